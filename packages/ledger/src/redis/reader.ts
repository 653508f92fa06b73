import { Calendar, type DayRange } from '../calendar.ts'
import { FormatError } from '../format.ts'
import type { Entry } from '../registry/tables.ts'
import { type Counts, packRow, restoreRow, Tally } from '../spend-rows.ts'
import type { SpendRow, StoreReader } from '../store.ts'
import {
  type Client,
  CONNECT_TIMEOUT_MS,
  checkStoredFormat,
  clientMaker,
  connect,
  DatabaseError,
  nameOf,
  within,
} from './client.ts'
import { Keys, RESERVED } from './keys.ts'
import { DEFAULT_LEASE_MS, type RedisSettings } from './settings.ts'

const TENANTS_AT_ONCE = 50
const SUMS_TTL_SECONDS = 35 * 86_400

/** What a field of a day's rows holds, once its tabs are commas. */
type Item = [project: string | null, model: string, client?: string | null]

/** Reads on a connection of its own, and fails at the first error. */
export class RedisReader implements StoreReader {
  readonly #settings: RedisSettings
  readonly #client: Client
  readonly #keys: Keys
  /** The tenants that have rows on each day, as `stamps` found them. */
  readonly #tenantsByDate = new Map<string, Tenant[]>()

  static async open(settings: RedisSettings): Promise<RedisReader> {
    const reader = new RedisReader(settings, (await clientMaker(settings))())
    try {
      await connect(reader.#client, settings)
      await within(CONNECT_TIMEOUT_MS, checkStoredFormat(reader.#client, reader.#keys, nameOf(settings)))
      return reader
    } catch (error) {
      reader.close()
      throw reader.#cannotRead(error as Error)
    }
  }

  private constructor(settings: RedisSettings, client: Client) {
    this.#settings = settings
    this.#client = client
    this.#keys = new Keys(settings.prefix)
  }

  async entry(table: string, name: string): Promise<Entry | undefined> {
    const text = await this.#answer(this.#client.hget(this.#keys.table(table), name))
    return text === null ? undefined : JSON.parse(text)
  }

  /** A stamp is the number of tenants with rows on that day, and the sum of their revisions. */
  async stamps({ since, until }: DayRange): Promise<Map<string, string>> {
    const { leaseMs = DEFAULT_LEASE_MS } = this.#settings
    const query = JSON.stringify([new Calendar().dayAt(Date.now()).date, leaseMs, since, until])
    const tenants = (await this.#answer(this.#client.smembers(this.#keys.tenants))).map((quoted): Tenant => {
      const name = JSON.parse(quoted) ?? undefined
      return { name, key: this.#keys.tenant(name) }
    })
    const revisions = new Map<string, number>()
    await forEachTenant(tenants, async (tenant) => {
      const days: Record<string, number> = JSON.parse(await this.#answer(this.#client.listDays(tenant.key, query)))
      for (const [date, revision] of Object.entries(days)) {
        if (!revisions.has(date)) this.#tenantsByDate.set(date, [])
        this.#tenantsByDate.get(date)?.push(tenant)
        revisions.set(date, (revisions.get(date) ?? 0) + revision)
      }
    })
    return new Map([...revisions].map(([date, sum]) => [date, `${this.#tenantsByDate.get(date)?.length} ${sum}`]))
  }

  async day(date: string, only?: string): Promise<readonly SpendRow[]> {
    const tenants = this.#tenantsByDate.get(date)?.filter(({ name }) => only === undefined || name === only) ?? []
    const rows: SpendRow[] = []
    await forEachTenant(tenants, async (tenant) => {
      for (const row of await this.#rowsOf(tenant, date)) rows.push(row)
    })
    return rows
  }

  /** Sums that are read stay. Those of a month that was deleted expire. */
  async loadSums(name: string): Promise<string> {
    const key = this.#keys.sums(name)
    const [text] = await this.#answer(Promise.all([this.#client.get(key), this.#client.expire(key, SUMS_TTL_SECONDS)]))
    return text ?? ''
  }

  async saveSums(name: string, text: string): Promise<void> {
    await this.#answer(this.#client.set(this.#keys.sums(name), text, 'EX', SUMS_TTL_SECONDS))
  }

  close(): void {
    this.#client.disconnect()
  }

  /** By scanning, so that a day of ten thousand projects does not hold up the gateways. */
  async #rowsOf({ name, key }: Tenant, date: string): Promise<readonly SpendRow[]> {
    // A scan may give a field twice.
    const fields = new Map<string, string>()
    let cursor = '0'
    do {
      const [next, page] = await this.#answer(this.#client.hscan(`${key}:rows:${date}`, cursor, 'COUNT', 1000))
      for (let i = 0; i < page.length; i += 2) fields.set(page[i] as string, page[i + 1] as string)
      cursor = next
    } while (cursor !== '0')
    if (fields.size === 0) return []

    // Parsed all at once, which is several times quicker than a row at a time.
    const names = [...fields.keys()]
    const items: Item[] = JSON.parse(`[[${names.join('],[').replaceAll('\t', ',')}]]`)
    const counts: Counts[] = JSON.parse(`[${[...fields.values()].join()}]`)
    const rows = items.map(([project, model, client], i) =>
      restoreRow(date, packRow(name, project, model, client, counts[i] as Counts)),
    )
    return names.some((field) => field.endsWith(RESERVED)) ? new Tally().add(rows).rows : rows
  }

  #answer<T>(command: Promise<T>): Promise<T> {
    return within(CONNECT_TIMEOUT_MS, command).catch((error: Error) => Promise.reject(this.#cannotRead(error)))
  }

  #cannotRead(error: Error): Error {
    if (error instanceof FormatError || error instanceof DatabaseError) return error
    return new Error(`Cannot read from ${nameOf(this.#settings)}: ${error.message}`, { cause: error })
  }
}

interface Tenant {
  readonly name: string | undefined
  readonly key: string
}

async function forEachTenant(tenants: readonly Tenant[], read: (tenant: Tenant) => Promise<void>): Promise<void> {
  for (let at = 0; at < tenants.length; at += TENANTS_AT_ONCE) {
    await Promise.all(tenants.slice(at, at + TENANTS_AT_ONCE).map(read))
  }
}
