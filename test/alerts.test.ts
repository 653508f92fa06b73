import { randomUUID } from 'node:crypto'
import { parseConfig } from '@throughline/gateway'
import { sized } from '@throughline/spec'
import { expect, test } from 'vitest'
import { callsOn, startCompany } from './support/company.ts'
import { failing } from './support/exits.ts'
import { testRedis } from './support/fleet.ts'
import { testGateway, testProvider, until } from './support/gateway.ts'
import { hanging, replying } from './support/provider.ts'
import { hasRedis } from './support/redis.ts'

const NOON = { now: () => Date.parse('2030-01-30T12:00:00Z') }
const ok = replying(sized(200, 'ok'))

async function webhook(handler = ok) {
  const hook = await testProvider(handler)
  const bodies = () => hook.requests.filter(({ complete }) => complete).map(({ json }) => json)
  return Object.assign(hook, {
    bodies,
    alert: (index) => until(() => bodies()[index]),
    address: `${hook.url}/T0/s3cret`,
  })
}

test('each threshold raises one alert in a period, across restarts, and a budget that refuses has run out', async () => {
  const hook = await webhook()
  const name = '<!channel> & `co`'
  const tenants = { acme: { projects: { [name]: { keys: 'key', limits: { usd_per_day: 2.5 } } } } }
  const first = await startCompany({ tenants, alerts: { url: hook.address } }, NOON)
  for (let i = 0; i < 4; i++) await first.ask('key')
  await first.gateway.close()
  const owner = "Project `&lt;!channel&gt; &amp; 'co'` of tenant `acme`"
  const rest = 'its daily budget: $2.00 of $2.50 is spent. It resets at 2030-01-31 00:00 UTC.'
  expect(hook.bodies()).toMatchObject([
    { text: `${owner} has passed 80% of ${rest}`, event: 'budget', threshold: 0.8, tenant: 'acme', project: name },
    { text: `${owner} has run out of ${rest}`, threshold: 1, period: 'day', limit_usd: 2.5, spent_usd: 2 },
  ])

  const second = await testGateway(first.gateway.config, NOON)
  expect((await callsOn(second).ask('key')).status).toBe(402)
  await second.close()
  expect(hook.bodies()).toHaveLength(2)

  const nextDay = await testGateway(first.gateway.config, { now: () => NOON.now() + 86_400_000 })
  for (let i = 0; i < 2; i++) await callsOn(nextDay).ask('key')
  await nextDay.close()
  expect(hook.bodies().slice(2)).toMatchObject([{ threshold: 0.8, resets_at: '2030-02-01T00:00:00.000Z' }])
})

test('delivery is retried, holds up no request, and keeps the URL out of the log', async () => {
  const hook = await webhook(hanging)
  const { gateway, ask } = await startCompany({ alerts: { url: hook.address, at: 0.5 } }, NOON)
  await ask('search-key')
  await hook.alert(0)
  expect((await ask('search-key')).status).toBe(200)
  hook.handler = ok
  hook.last.socket.destroy()
  expect(await hook.alert(1)).toEqual(hook.bodies()[0])
  await gateway.close()
  expect(hook.requests).toHaveLength(2)
  expect(JSON.stringify(gateway.logs)).not.toContain('s3cret')
})

test('a backend and the config raise alerts when they fail and recover, and flapping is held back', async () => {
  const hook = await webhook()
  const { gateway, provider, ask } = await startCompany()
  const config = { ...gateway.config, alerts: { url: hook.address } }
  await gateway.reload(parseConfig(config))
  const answers = provider.handler
  provider.handler = failing(500)
  // Two of a tenant's projects must fail before that says anything of the backend.
  await until(async () => (await Promise.all([ask('acme-key'), ask('search-key')])) && hook.requests.length > 0)
  expect(await hook.alert(0)).toMatchObject({ event: 'backend_down', client: 'main', model: 'gpt-5', tenant: 'acme' })
  provider.handler = answers
  gateway.advance(600_000)
  await until(async () => (await ask('acme-key')) && hook.requests.length > 1)
  expect((await hook.alert(1)).text).toMatch(
    /^Model `gpt-5` on backend `main` is back for tenant `acme`\. \(on `.+`\)$/,
  )

  const failToReload = () =>
    gateway.reload(parseConfig({ ...config, store: { path: `${config.store.path}/2` } })).catch(() => {})
  for (let i = 0; i < 3; i++) {
    await failToReload()
    await gateway.reload(parseConfig(config))
  }
  await failToReload()
  await hook.alert(3)
  expect(hook.bodies().slice(2)).toMatchObject([
    { event: 'config_failed', cause: expect.stringMatching(/`store` cannot change/) },
    { event: 'config_recovered' },
  ])
  gateway.advance(60_000)
  expect((await hook.alert(4)).event).toBe('config_failed')
})

test.skipIf(!hasRedis)(
  'replicas send one budget alert between them, and a store that fails raises an alert',
  async () => {
    const [hook, redis] = [await webhook(), await testRedis()]
    const settings = {
      store: { url: redis.url, prefix: randomUUID(), timeout: '10s' },
      alerts: { url: hook.address, at: 0.5 },
    }
    const [one, other] = [await startCompany(settings, NOON), await startCompany(settings, NOON)]
    await Promise.all([one.ask('search-key'), other.ask('search-key')])
    await Promise.all([other.gateway.close(), hook.alert(0)])

    await redis.kill('persisted')
    expect((await hook.alert(1)).text).toMatch(/^The store is failing: `Redis at 127.0.0.1:\d+ is unavailable/)
    expect((await one.api('GET', '/metrics')).text).toContain('throughline_store_up 0\n')
    await redis.start()
    await hook.alert(2)
    await one.gateway.close()
    expect(hook.bodies().map(({ event }) => event)).toEqual(['budget', 'store_failed', 'store_recovered'])
  },
)

test('a backend that is down for one tenant raises another alert when it is down for everybody', async () => {
  const hook = await webhook()
  const { provider, ask } = await startCompany({ alerts: { url: hook.address } })
  provider.handler = failing(500)
  await until(async () => (await Promise.all([ask('acme-key'), ask('search-key')])) && hook.requests.length > 0)
  await until(async () => (await ask('other-key')) && hook.requests.length > 1)
  expect(hook.bodies().map(({ event, tenant }) => [event, tenant])).toEqual([
    ['backend_down', 'acme'],
    ['backend_down', null],
  ])
})
