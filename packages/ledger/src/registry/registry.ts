import { randomUUID } from 'node:crypto'
import { digestOf } from '../format.ts'
import type { Change, Entry, Tables } from './tables.ts'

/** How long a revoked or expired key, or a deleted project, is still told from an unknown one. */
const REMEMBERED_MS = 30 * 86_400_000
const KEY_ID = /^[\da-f]{16}$/
/** Each kind of entry is spread over this many tables, by two hex digits. With 100,000 keys, one loads in a millisecond. */
const SHARDS = Array.from({ length: 256 }, (_, shard) => shard.toString(16).padStart(2, '0'))
const SHARDS_AT_ONCE = 16

/** Times are in milliseconds since the epoch. */
export interface StoredKey extends Entry {
  /** The key's SHA-256, in hex. */
  readonly digest: string
  readonly tenant: string
  readonly project: string
  readonly note?: string | undefined
  readonly createdAt: number
  readonly expiresAt?: number | undefined
  readonly revokedAt?: number | undefined
}

export interface StoredProject extends Entry {
  readonly tenant: string
  readonly project: string
  /** As a config would spell them. */
  readonly settings: object
}

/** A deleted project leaves an entry, so that a replica does not take its absence for a loss and put it back. */
type ProjectEntry = StoredProject | Entry

export interface ListQuery<T> {
  readonly isWanted?: (entry: T) => boolean
  /** Only those with a greater id. */
  readonly after?: string | undefined
  readonly limit: number
}

interface Mark extends Entry {
  /** Missing once the alert is sent. */
  readonly claim?: { readonly by: string; readonly until: number }
}

/** A key's public name. It is the start of its digest, so a key and its id lead to the same table. */
export function keyIdOf(digest: string): string {
  return digest.slice(0, 16)
}

export function projectIdOf(tenant: string, project: string): string {
  return digestOf(tenant, project)
}

/** For names from tokens and the API. None can pass for another by a character that does not show, or in a URL. */
export function isProjectName(name: string): boolean {
  return /^[^\p{Cc}\p{Cf}\p{Cs}]{1,256}$/u.test(name) && name === name.trim() && name !== '.' && name !== '..'
}

/** The keys and projects that the management API makes, and the marks of alerts that were sent. */
export class Registry {
  readonly #tables: Tables
  readonly #now: () => number
  readonly #replica = randomUUID()

  constructor(tables: Tables, now: () => number) {
    this.#tables = tables
    this.#now = now
  }

  /** While it stays equal to itself, every key and project that was found is still as it was. */
  get revision(): number {
    return this.#tables.revision
  }

  preload(): void {
    this.#tables.preload()
  }

  /** Finds a revoked or expired one too. A key is reported missing only on the store's word. */
  async findKey(digest: string): Promise<StoredKey | undefined> {
    const id = keyIdOf(digest)
    const key = await this.#find(async () => (await this.#tables.read<StoredKey>(keysTable(id))).get(id))
    return key?.digest === digest ? key : undefined
  }

  /** Asks the store only if this replica has no copy, so a project that is new elsewhere may be missing for a second. */
  async knownProject(tenant: string, project: string): Promise<StoredProject | undefined> {
    const id = projectIdOf(tenant, project)
    const entry = (await this.#tables.read<ProjectEntry>(projectsTable(id))).get(id)
    return isProject(entry) ? entry : undefined
  }

  findProject(tenant: string, project: string): Promise<StoredProject | undefined> {
    return this.#find(() => this.knownProject(tenant, project))
  }

  /** In the order of their ids, without those that are revoked. */
  listKeys(query: ListQuery<StoredKey>): Promise<StoredKey[]> {
    return this.#list(keysTable, (key) => key.revokedAt === undefined, query)
  }

  listProjects(query: ListQuery<StoredProject>): Promise<StoredProject[]> {
    return this.#list(projectsTable, isProject, query)
  }

  /** False if its id is taken. */
  addKey(key: StoredKey): Promise<boolean> {
    const entry = { ...key, forgetAt: key.expiresAt && key.expiresAt + REMEMBERED_MS }
    return this.#tables.update(keysTable(key.digest), keyIdOf(key.digest), (old) => (old ? undefined : entry))
  }

  /** Gives the key, also if it was revoked before, so that a call whose answer was lost can be made again. */
  async revokeKey(id: string): Promise<StoredKey | undefined> {
    if (!KEY_ID.test(id)) return undefined
    const now = this.#now()
    let revoked: StoredKey | undefined
    await this.#tables.update<StoredKey>(keysTable(id), id, (key) => {
      revoked = key && { revokedAt: now, ...key, version: 1, forgetAt: now + REMEMBERED_MS }
      return revoked
    })
    return revoked
  }

  async setProject(stored: StoredProject): Promise<void> {
    await this.#changeProject(stored.tenant, stored.project, (old) => ({ ...stored, version: this.#versionAfter(old) }))
  }

  /** With no settings, unless it is there already. Tells whether it was new. */
  ensureProject(tenant: string, project: string): Promise<boolean> {
    // A first entry has no version, so that it gives way to any settings that the store has lost.
    return this.#changeProject(tenant, project, (old) =>
      isProject(old) ? undefined : { tenant, project, settings: {}, version: old && this.#versionAfter(old) },
    )
  }

  /** Tells whether it was there. Its keys are the caller's to revoke. */
  deleteProject(tenant: string, project: string): Promise<boolean> {
    return this.#changeProject(tenant, project, (old) =>
      isProject(old) ? { version: this.#versionAfter(old), forgetAt: this.#now() + REMEMBERED_MS } : undefined,
    )
  }

  /**
   * Takes or renews the right to send an alert, for `forMs`. If its holder has not called `markSent` by then, it has died or
   * given up, and the next to ask gets it. Nobody may ask for the same `alert` after `forgetAt`.
   */
  async claimAlert(alert: string, forMs: number, forgetAt: number): Promise<'claimed' | 'busy' | 'sent'> {
    const name = digestOf(alert)
    const now = this.#now()
    let isSent = false
    const claimed = await this.#tables.update<Mark>(marksTable(name), name, (mark) => {
      isSent = mark !== undefined && !mark.claim
      const isFree = !mark || (mark.claim && (mark.claim.by === this.#replica || mark.claim.until <= now))
      return isFree ? { claim: { by: this.#replica, until: now + forMs }, forgetAt } : undefined
    })
    return claimed ? 'claimed' : isSent ? 'sent' : 'busy'
  }

  async markSent(alert: string, forgetAt: number): Promise<void> {
    const name = digestOf(alert)
    await this.#tables.update<Mark>(marksTable(name), name, () => ({ version: 1, forgetAt }))
  }

  #changeProject(tenant: string, project: string, change: Change<ProjectEntry>): Promise<boolean> {
    const id = projectIdOf(tenant, project)
    return this.#tables.update(projectsTable(id), id, change)
  }

  /** The time, so that it is also above any version that the store has lost. */
  #versionAfter(old: Entry | undefined): number {
    return Math.max(this.#now(), (old?.version ?? 0) + 1)
  }

  /** What another replica has just added is found at once. */
  async #find<T>(read: () => Promise<T | undefined>): Promise<T | undefined> {
    const known = await read()
    if (known) return known
    await this.#tables.catchUp()
    return read()
  }

  async #list<T extends Entry>(
    tableOf: (hex: string) => string,
    isListed: (entry: T) => boolean,
    { isWanted = () => true, after = '', limit }: ListQuery<T>,
  ): Promise<T[]> {
    const wanted = ([id, entry]: [string, T]): boolean => id > after && isListed(entry) && isWanted(entry)
    await this.#tables.catchUp()
    const found: [string, T][] = []
    const shards = SHARDS.filter((shard) => shard >= after.slice(0, 2))
    while (shards.length > 0 && found.length < limit) {
      const reads = shards.splice(0, SHARDS_AT_ONCE).map((shard) => this.#tables.read<T>(tableOf(shard)))
      for (const table of await Promise.all(reads)) found.push(...[...table].filter(wanted))
      // Requests are served between the reads.
      await new Promise(setImmediate)
    }
    return found
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .slice(0, limit)
      .map(([, entry]) => entry)
  }
}

export function isProject(entry: ProjectEntry | undefined): entry is StoredProject {
  return entry !== undefined && 'settings' in entry
}

function keysTable(hex: string): string {
  return `keys-${hex.slice(0, 2)}`
}

export function projectsTable(hex: string): string {
  return `projects-${hex.slice(0, 2)}`
}

function marksTable(hex: string): string {
  return `alerts-${hex.slice(0, 2)}`
}
