import { digestOf } from '../format.ts'
import { type Client, clientMaker, connect, nameOf, within } from '../redis/client.ts'
import { Keys } from '../redis/keys.ts'
import { DEFAULT_TIMEOUT_MS, type RedisSettings } from '../redis/settings.ts'
import { type Failure, type FailureArchive, type FairQueue, KEPT_BYTES, KEPT_MS } from './fair-queue.ts'

const ENTRIES_PER_READ = 500

/**
 * KEYS[1] is a stream of failures. Beside it are a list for each tenant of "ID BYTES", oldest first, and a sorted set of
 * the bytes that each tenant holds, in which the member "total" is negative so that it never ranks first.
 * ARGV is pairs of a tenant's digest and a failure.
 */
const ADD = `
local stream, sizes = KEYS[1], KEYS[1] .. ':sizes'
local function count(tenant, bytes)
  if tonumber(redis.call('ZINCRBY', sizes, bytes, tenant)) <= 0 then redis.call('ZREM', sizes, tenant) end
  return -tonumber(redis.call('ZINCRBY', sizes, -bytes, 'total'))
end
local function dropOldest(tenant)
  local item = redis.call('LPOP', stream .. ':' .. tenant)
  if not item then return count(tenant, -tonumber(redis.call('ZSCORE', sizes, tenant) or 0)) end
  local id, bytes = string.match(item, '(%S+) (%d+)')
  redis.call('XDEL', stream, id)
  return count(tenant, -tonumber(bytes))
end

local total, id
for i = 1, #ARGV, 2 do
  local tenant, failure = ARGV[i], ARGV[i + 1]
  id = redis.call('XADD', stream, '*', tenant, failure)
  redis.call('RPUSH', stream .. ':' .. tenant, id .. ' ' .. #failure)
  redis.call('PEXPIRE', stream .. ':' .. tenant, ${KEPT_MS})
  total = count(tenant, #failure)
end
local oldest = string.format('%d', string.match(id, '%d+') - ${KEPT_MS})
for _, expired in ipairs(redis.call('XRANGE', stream, '-', oldest, 'COUNT', 1000)) do
  total = dropOldest(expired[2][1])
  redis.call('XDEL', stream, expired[1])
end
while total > ${KEPT_BYTES} do
  local largest = redis.call('ZRANGE', sizes, -1, -1)[1]
  if largest == 'total' then redis.call('DEL', sizes) break end
  total = dropOldest(largest)
end
redis.call('PEXPIRE', stream, ${KEPT_MS})
redis.call('PEXPIRE', sizes, ${KEPT_MS})
`

/** Every replica adds to one stream. One that is searched keeps a copy, and reads only what is new. */
export class FailureStream<Entry extends Failure> implements FailureArchive<Entry> {
  readonly #settings: RedisSettings
  readonly #key: string
  readonly #kept: FairQueue<Entry>
  #makeClient: (() => Client) | undefined
  #client: Client | undefined
  #lastId = '0'

  constructor(settings: RedisSettings, kept: FairQueue<Entry>) {
    this.#settings = settings
    this.#key = new Keys(settings.prefix).failures
    this.#kept = kept
  }

  async write(entries: readonly Entry[]): Promise<void> {
    const pairs = entries.flatMap((entry) => [digestOf(entry.tenant), JSON.stringify(entry)])
    await this.#call((client) => client.eval(ADD, 1, this.#key, ...pairs))
  }

  async load(): Promise<void> {
    for (;;) {
      const streams = await this.#call((client) =>
        client.xread('COUNT', ENTRIES_PER_READ, 'STREAMS', this.#key, this.#lastId),
      )
      const items = streams?.[0]?.[1] ?? []
      for (const [id, [, text = '']] of items) {
        this.#lastId = id
        this.#kept.add(JSON.parse(text), text.length)
      }
      if (items.length < ENTRIES_PER_READ) return
    }
  }

  close(): void {
    this.#client?.disconnect()
    this.#client = undefined
  }

  async #call<Result>(operation: (client: Client) => Promise<Result>): Promise<Result> {
    const { timeoutMs = DEFAULT_TIMEOUT_MS } = this.#settings
    try {
      if (this.#client?.status !== 'ready') {
        this.close()
        this.#makeClient ??= await clientMaker(this.#settings)
        this.#client = this.#makeClient()
        await within(timeoutMs, connect(this.#client, this.#settings))
      }
      return await within(timeoutMs, operation(this.#client))
    } catch (error) {
      this.close()
      throw new Error(`${nameOf(this.#settings)} is unavailable: ${(error as Error).message}`)
    }
  }
}
