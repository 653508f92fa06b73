import { randomUUID } from 'node:crypto'
import { type ConfigInput, parseConfig } from '@throughline/gateway'
import type { SpendRow } from '@throughline/ledger'
import type { DecisionRecord } from '@throughline/stream'
import { afterAll, beforeAll, onTestFinished } from 'vitest'
import { post, type Reply } from './caller.ts'
import { clientOf, type TestGateway, tempFolder, testGateway, testProvider } from './gateway.ts'
import { answering, type Provider } from './provider.ts'
import { hasRedis, type RedisServer, type RedisServerOptions, startRedis } from './redis.ts'
import { CHAT, MESSAGES } from './requests.ts'
import { readSpend } from './spend.ts'

export const keyOf = (holder: string): string => `tl-${holder}-0123456789abcdef`
export const as = (holder: string): Record<string, string> => ({ authorization: `Bearer ${keyOf(holder)}` })

/** A `tenants` block in which each tenant has the key `keyOf(name)`. */
export function tenantsOf(terms: Record<string, object>): Record<string, { keys: string[] }> {
  return Object.fromEntries(Object.entries(terms).map(([name, own]) => [name, { keys: [keyOf(name)], ...own }]))
}

/** A mock provider for each client. Each client speaks every dialect and has the key `key-of-NAME`. */
export async function testFleet<Name extends string>(settings: Record<Name, object>) {
  const providers = {} as Record<Name, Provider>
  const clients: ConfigInput['clients'] = {}
  for (const name of Object.keys(settings) as Name[]) {
    providers[name] = await testProvider()
    clients[name] = clientOf(providers[name], { key: `key-of-${name}`, ...settings[name] })
  }
  return { providers, clients }
}

/** Each request to it costs exactly what is reserved for it. */
export const flat = (usd: number): object => ({ price: { per_request: usd } })

/** One provider behind the tenant `acme`. The model `cent` costs a cent a request. */
export async function testTenant(terms: object, config: Partial<ConfigInput> = {}, client: object = {}) {
  const { providers, clients } = await testFleet({ main: client })
  const base = { routes: [{ exit: 'main' }], clients, models: { cent: flat(0.01) } }
  const gateway = await testGateway({ ...base, tenants: tenantsOf({ acme: terms }), ...config }, { now: atNoon() })
  return { provider: providers.main, gateway }
}

const NOON = Date.parse('2031-03-10T12:00:00Z')
const loadedAt = Date.now()

/** A running clock that is far from midnight, so no budget resets in the middle of a test. */
export function atNoon(): () => number {
  return () => NOON + Date.now() - loadedAt
}

/** A chat request of tenant `acme`, unless `headers` carry another key. */
export function chat({ url }: { url: string }, fields: object, headers: object = {}): Promise<Reply> {
  return post(url + CHAT, { messages: MESSAGES, ...fields }, { ...as('acme'), ...headers })
}

export const exitOf = (reply: Reply): unknown => reply.headers['x-throughline-exit'] ?? reply.text
export const routingOf = (reply: Reply): DecisionRecord => JSON.parse(String(reply.headers['x-throughline-routing']))

/** Makes the provider keep its answers back until the returned function is called. */
export function holdAnswers(provider: Provider): () => void {
  let release = (): void => {}
  const released = new Promise<void>((resolve) => {
    release = resolve
  })
  provider.handler = (request, response) => released.then(() => answering()(request, response))
  return release
}

/** What the store holds, as `throughline spend` reads it. */
export async function spendOf({ config }: Pick<TestGateway, 'config'>): Promise<SpendRow[]> {
  return readSpend(parseConfig(config).store)
}

export const totalOf = (rows: readonly SpendRow[]): number => rows.reduce((sum, { cost }) => sum + cost, 0)

/** A Redis of the test's own, which it may stop or restart. */
export async function testRedis(options?: RedisServerOptions): Promise<RedisServer> {
  const redis = await startRedis(options)
  onTestFinished(() => redis.stop())
  return redis
}

export interface TestStore {
  readonly name: 'embedded' | 'Redis'
  /** The `store` block of an empty store. */
  fresh(): object
}

/** Both stores, for `describe.for`. Call it once, at the top of a file. */
export function testStores(): TestStore[] {
  const embedded: TestStore = { name: 'embedded', fresh: () => ({ path: tempFolder() }) }
  if (!hasRedis) return [embedded]
  let redis: RedisServer
  beforeAll(async () => {
    redis = await startRedis()
  })
  afterAll(() => redis.stop())
  return [embedded, { name: 'Redis', fresh: () => ({ url: redis.url, prefix: randomUUID(), timeout: '10s' }) }]
}
