import { describe, expect, onTestFinished, test } from 'vitest'
import { folderWith, runCli, serveCli } from './support/cli.ts'
import { failing } from './support/exits.ts'
import {
  as,
  atNoon,
  chat,
  exitOf,
  flat,
  holdAnswers,
  spendOf,
  tenantsOf,
  testFleet,
  testRedis,
  testStores,
  testTenant,
  totalOf,
} from './support/fleet.ts'
import { type TestGateway, testGateway, until } from './support/gateway.ts'
import { answering, hanging } from './support/provider.ts'
import { hasRedis, startRedisCluster } from './support/redis.ts'
import { expectRefusal } from './support/requests.ts'

const CENT = { model: 'cent' }
const stores = testStores()
const shared = (): object => stores.find(({ name }) => name === 'Redis')?.fresh() as object
const replicaOf = ({ config }: TestGateway) => testGateway(config, { now: atNoon() })

async function expectTwoOfFiftyServed(store: object): Promise<void> {
  const { gateway, provider } = await testTenant({ limits: { usd_per_day: 0.02 } }, { store })
  const other = 'path' in store ? gateway : await replicaOf(gateway)
  const release = holdAnswers(provider)
  const statuses: number[] = []
  const all = Array.from({ length: 50 }, async (_, i) =>
    statuses.push((await chat(i % 2 ? gateway : other, CENT)).status),
  )
  await until(() => statuses.length + provider.requests.length === 50)
  release()
  await Promise.all(all)
  expect(statuses).toEqual([...Array(48).fill(429), 200, 200])
  await Promise.all([gateway.close(), other.close()])
  expect(totalOf(await spendOf(gateway))).toBe(20_000_000)
}

describe.for(stores)('on the $name store', (store) => {
  test('a budget for two serves two of fifty slow requests', () => expectTwoOfFiftyServed(store.fresh()))

  test('settled spend survives kill -9: `spend` shows it, and the budget counts it', async () => {
    const { clients } = await testFleet({ main: {} })
    const tenants = tenantsOf({ acme: { limits: { usd_per_month: 0.03 } } })
    const config = { routes: [{ exit: 'main' }], clients, models: { cent: flat(0.01) }, tenants, store: store.fresh() }
    const cwd = folderWith({ 'throughline.yaml': config })
    const first = await serveCli([], { cwd })
    for (let i = 0; i < 3; i++) expect((await chat(first, CENT)).status).toBe(200)
    // Redis is written to just after a reply ends. The embedded store is written to before.
    if (store.name === 'Redis') await until(async () => totalOf(await spendOf({ config })) === 30_000_000)
    first.signal('SIGKILL')
    await first.exited

    const [{ stdout }, second] = await Promise.all([runCli(['spend', '--json'], { cwd }), serveCli([], { cwd })])
    expect(JSON.parse(stdout)).toMatchObject([{ tenant: 'acme', usd: 0.03, requests: 3, estimated_requests: 0 }])
    expectRefusal(await chat(second, CENT), 402, 'budget_exceeded')
  })
})

describe.skipIf(!hasRedis)('replicas', () => {
  test('on a three-node Cluster serve two of fifty slow requests on a budget for two', async () => {
    const cluster = await startRedisCluster()
    onTestFinished(cluster.stop)
    await expectTwoOfFiftyServed({ ...cluster.settings, timeout: '10s' })
  })

  test("a killed replica's slots come back, and its requests are charged an estimate", async () => {
    const { providers, clients } = await testFleet({ main: {} })
    const gateway = await testGateway({
      routes: [{ exit: 'main' }],
      clients,
      models: { cent: flat(0.01) },
      tenants: tenantsOf({ acme: { limits: { concurrent_requests: 2, usd_per_month: 1 } } }),
      store: { ...shared(), lease: '1500ms' },
    })
    const doomed = await serveCli([], { cwd: folderWith({ 'throughline.yaml': gateway.config }) })
    providers.main.handler = hanging
    const lost = [chat(doomed, CENT), chat(doomed, CENT)]
    await until(() => providers.main.requests.length === 2)
    providers.main.handler = answering()
    expectRefusal(await chat(gateway, CENT), 429, 'quota_exceeded')
    doomed.signal('SIGKILL')
    await Promise.all(lost)

    await until(async () => (await chat(gateway, CENT)).status === 200)
    const release = holdAnswers(providers.main)
    const both = [chat(gateway, CENT), chat(gateway, CENT)]
    await until(() => providers.main.requests.length === 5)
    release()
    await Promise.all(both)
    await gateway.close()
    expect(await spendOf(gateway)).toMatchObject([{ requests: 5, estimatedRequests: 2, cost: 50_000_000 }])
  })

  test("1,000 requests at once on three replicas stay within the budget, and match the provider's tally", async () => {
    const budget = 20_000_000
    const { gateway, provider } = await testTenant(
      { limits: { usd_per_day: budget / 1e9 } },
      { store: shared(), models: { m: { price: { input: 1.25, cached_input: 0.125, output: 10 } } } },
    )
    const tally = { requests: 0, cost: 0 }
    provider.handler = (request, response) => {
      const n = ++tally.requests
      const tokens = { input: 1 + (n % 11), cachedInput: n % 7, output: 1 + ((n * 13) % request.json.max_tokens) }
      tally.cost += tokens.input * 1250 + tokens.cachedInput * 125 + tokens.output * 10_000
      return answering({ tokens, gapMs: n % 3 })(request, response)
    }
    const replicas = [gateway, await replicaOf(gateway), await replicaOf(gateway)]
    const replies = await Promise.all(
      Array.from({ length: 1000 }, (_, i) =>
        chat(replicas[i % 3] as TestGateway, { model: 'm', max_tokens: 20, stream: i % 2 === 0 }),
      ),
    )
    await Promise.all(replicas.map((replica) => replica.close()))

    expect(replies.filter(({ status }) => ![200, 402, 429].includes(status))).toEqual([])
    expect(replies.filter(({ status }) => status === 200)).toHaveLength(tally.requests)
    expect(await spendOf(gateway)).toMatchObject([{ ...tally, estimatedRequests: 0 }])
    expect(tally.requests).toBeLessThan(1000)
    expect(tally.cost).toBeLessThanOrEqual(budget)
    expect(tally.cost).toBeGreaterThan(budget / 3)
  })

  test('a breaker that one replica opens is open on the others', async () => {
    const { providers, clients } = await testFleet({ first: {}, second: {} })
    const gateway = await testGateway({ routes: [{ exit: ['first', 'second'] }], clients, store: shared() })
    const other = await testGateway(gateway.config)
    providers.first.handler = failing()
    for (let i = 0; i < 5; i++) await chat(gateway, CENT)
    providers.first.handler = answering()
    await until(async () => exitOf(await chat(other, CENT)) === 'second')
  })
})

describe.skipIf(!hasRedis)('when Redis is away', () => {
  async function behindOwnRedis(absentAtStart: boolean, terms: object = {}) {
    const redis = await testRedis()
    if (absentAtStart) await redis.kill()
    const tenants = tenantsOf({ acme: { limits: { usd_per_day: 1 } }, free: {} })
    const { gateway } = await testTenant({}, { tenants, store: { url: redis.url, timeout: '500ms', ...terms } })
    const notices = () => gateway.logs.filter(({ msg }) => /redis/i.test(String(msg))).map(({ level }) => level)
    const spent = async (tenant: string) => totalOf((await spendOf(gateway)).filter((row) => row.tenant === tenant))
    return { redis, gateway, notices, spent }
  }

  test.for(['frozen', 'absent at start', 'restarted empty'])(
    'with Redis %s, only limited requests are refused, and it recovers by itself',
    async (outage) => {
      const { redis, gateway, notices, spent } = await behindOwnRedis(outage === 'absent at start')
      if (outage === 'frozen') redis.freeze()
      else await redis.kill()
      for (let i = 0; i < 3; i++) {
        const refused = await chat(gateway, CENT)
        expectRefusal(refused, 503, 'store_unavailable')
        expect(refused.headers['retry-after']).toBeDefined()
        expect((await chat(gateway, CENT, as('free'))).status).toBe(200)
      }
      if (outage === 'frozen') redis.thaw()
      else await redis.start()
      await until(async () => (await chat(gateway, CENT)).status === 200)
      await gateway.close()
      expect([await spent('acme'), await spent('free')]).toEqual([10_000_000, 30_000_000])
      expect(notices()).toHaveLength(2)
    },
  )

  test('on_failure: allow serves limited requests meanwhile, and writes their spend afterwards', async () => {
    const { redis, gateway, spent } = await behindOwnRedis(false, { on_failure: 'allow' })
    await redis.kill()
    for (let i = 0; i < 2; i++) expect((await chat(gateway, CENT)).status).toBe(200)
    expectRefusal(await chat(gateway, { model: 'unpriced' }), 402, 'budget_exceeded')
    await redis.start()
    await until(async () => (await spent('acme')) === 20_000_000)
  })
})
