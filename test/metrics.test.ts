import { spawnSync } from 'node:child_process'
import { parseConfig } from '@throughline/gateway'
import { expect, test } from 'vitest'
import { billedBy } from './support/billing.ts'
import { open, post, send } from './support/caller.ts'
import { folderWith, serveCli } from './support/cli.ts'
import { failing } from './support/exits.ts'
import { clientOf, testGateway, testProvider, testRelay, until } from './support/gateway.ts'
import { answering } from './support/provider.ts'
import { CHAT } from './support/requests.ts'

const admin = { listen: '127.0.0.1:0' }

const scrape = async (adminUrl) => (await send(`${adminUrl}/metrics`)).text

/** The sum of a metric's samples that have these labels. */
function sum(text, name, labels = {}) {
  const wanted = Object.entries(labels).map(([label, value]) => `${label}="${value}"`)
  const lines = text.split('\n').filter((line) => line.split(/[{ ]/)[0] === name)
  const matching = lines.filter((line) => wanted.every((pair) => line.includes(pair)))
  return matching.length > 0 ? matching.reduce((total, line) => total + Number(line.split(' ').at(-1)), 0) : undefined
}

/** A scrape after six metered requests whose first exit fails, one for an odd name, and one with no key. */
async function busyScrape() {
  const broken = await testProvider(failing(503))
  const spare = await testProvider(answering({ tokens: { input: 1000, output: 100 } }))
  const gateway = await testGateway({
    admin,
    routes: [{ when: { model: 'm' }, exit: ['broken', 'spare'] }, { exit: 'odd' }],
    clients: {
      broken: clientOf(broken, { key: 'none' }),
      spare: clientOf(spare, { key: 'none', provider: 'openai' }),
      odd: clientOf(spare, { key: 'none', local: true }),
    },
    models: { m: { price: { input: 1, output: 10 } } },
    tenants: { acme: { projects: { search: { keys: 'search-key' } } } },
  })
  for (const model of [...Array(6).fill('m'), 'a"} \\b']) {
    await post(gateway.url + CHAT, { model }, { authorization: 'Bearer search-key' })
  }
  await post(gateway.url + CHAT, { model: 'm' })
  await gateway.record(7)
  return scrape(gateway.adminUrl)
}

test('requests, latency, tokens, spend, failovers and breakers are counted', async () => {
  const text = await busyScrape()
  const call = { gen_ai_operation_name: 'chat', gen_ai_provider_name: 'openai', gen_ai_request_model: 'm' }
  expect(sum(text, 'throughline_requests_total', { exit: 'spare', outcome: 'ok', status: 200 })).toBe(6)
  expect(sum(text, 'gen_ai_server_request_duration_seconds_bucket', { ...call, le: '+Inf' })).toBe(6)
  expect(sum(text, 'gen_ai_server_request_duration_seconds_count', { error_type: 'unauthenticated' })).toBe(1)
  expect(sum(text, 'gen_ai_server_time_to_first_token_seconds_count', call)).toBe(6)
  expect(sum(text, 'gen_ai_client_token_usage_sum', { ...call, gen_ai_token_type: 'input' })).toBe(6000)
  expect(sum(text, 'gen_ai_client_token_usage_bucket', { ...call, le: 256 })).toBe(6)
  expect(sum(text, 'throughline_spend_usd_total', call)).toBe(0.012)
  expect(sum(text, 'throughline_tenant_spend_usd_total', { tenant: 'acme', project: 'search' })).toBe(0.012)
  expect(sum(text, 'throughline_failovers_total', { from: 'broken', to: 'spare' })).toBe(5)
  expect(sum(text, 'throughline_failed_attempts_total', { exit: 'broken', error_type: 503 })).toBe(5)
  expect(sum(text, 'throughline_breaker_state', { exit: 'broken', gen_ai_request_model: 'm' })).toBe(2)
  expect(text).not.toContain('search-key')
})

test('promtool accepts a scrape', async ({ skip }) => {
  if (spawnSync('promtool', ['--version']).error) {
    const missing = 'promtool is not on PATH, so the scrape was not checked. Install it with: apt install prometheus'
    if (process.env.CI === 'true') throw new Error(missing)
    console.warn(missing)
    skip(missing)
  }
  const { status, stdout, stderr } = spawnSync('promtool', ['check', 'metrics'], { input: await busyScrape() })
  expect({ status, said: `${stdout}${stderr}` }).toEqual({ status: 0, said: '' })
})

test('the gauges follow an upload whose model has not come yet', async () => {
  const { gateway } = await testRelay({ admin })
  const call = open(gateway.url + CHAT)
  call.request.write(`{"messages":"${'x'.repeat(100_000)}`)
  await until(async () => sum(await scrape(gateway.adminUrl), 'throughline_held_bytes') >= 100_000)
  expect(sum(await scrape(gateway.adminUrl), 'throughline_requests_in_flight')).toBe(1)
  call.request.end('","model":"m"}')
  await gateway.record()
  const text = await scrape(gateway.adminUrl)
  expect([sum(text, 'throughline_held_bytes'), sum(text, 'throughline_requests_in_flight')]).toEqual([0, 0])
})

test('made-up models and paths add no series', async () => {
  const { gateway } = await testRelay({ admin, handler: failing(404) })
  const linesAfter = async (from, to) => {
    for (let n = from; n < to; n++) {
      await post(gateway.url + CHAT, { model: `made-up-${n}` })
      await post(`${gateway.url}/made-up-${n}`, {})
    }
    await gateway.record(2 * to - 1)
    return (await scrape(gateway.adminUrl)).split('\n')
  }
  const before = await linesAfter(0, 1)
  const after = await linesAfter(1, 40)
  expect(after).toHaveLength(before.length)
  expect(after.join()).not.toContain('made-up')
})

test('there is no admin listener unless the config has one', async () => {
  expect((await testRelay()).gateway.adminUrl).toBeUndefined()
})

test('with no token it serves only loopback hosts, and only reads', async () => {
  const { adminUrl } = (await testRelay({ admin })).gateway
  expect((await send(adminUrl, { headers: { host: 'localhost:9' } })).status).toBe(200)
  expect((await send(adminUrl, { headers: { host: '127.0.0.1.example.test' } })).status).toBe(403)
  expect((await post(`${adminUrl}/metrics`, {})).status).toBe(405)
  expect((await send(`${adminUrl}/../files.ts`)).status).toBe(404)
  expect((await send(`${adminUrl}/status.json?range=year`)).status).toBe(400)
})

test('a token is taken as a Bearer or a password, and a reload changes it, but not by removing `admin`', async () => {
  const { gateway } = await testRelay({ admin: { ...admin, token: 'to:ken' } })
  const statusWith = async (authorization, path = '/metrics') =>
    (await send(gateway.adminUrl + path, { headers: authorization ? { authorization } : {} })).status
  for (const path of ['/', '/main.js', '/status.json', '/metrics']) expect(await statusWith('', path)).toBe(401)
  expect(await statusWith('Bearer to:ke')).toBe(401)
  expect(await statusWith('Bearer to:ken')).toBe(200)
  expect(await statusWith(`Basic ${btoa('anyone:to:ken')}`)).toBe(200)

  await gateway.reload(parseConfig({ ...gateway.config, admin: { ...admin, token: 'next' } }))
  expect([await statusWith('Bearer to:ken'), await statusWith('Bearer next')]).toEqual([401, 200])
  await gateway.reload(parseConfig({ ...gateway.config, admin: undefined }))
  expect(await statusWith('')).toBe(401)
})

test('an admin port that is taken is named', async () => {
  const { port } = await testProvider()
  await expect(testRelay({ admin: { listen: port } })).rejects.toThrow(/admin\.listen.*EADDRINUSE/)
})

test("one scrape and one page cover all workers, and a worker's death takes nothing off a counter", async () => {
  const config = { admin, routes: [{ exit: 'main' }], clients: { main: clientOf(await testProvider()) } }
  const cli = await serveCli(['--workers', '2'], { cwd: folderWith({ 'throughline.yaml': config }) })
  const { url: adminUrl } = await cli.logged('console and metrics')
  const served = () => cli.logs.filter(({ msg }) => msg === 'request')
  let sent = 0
  async function sendUntil(workers) {
    while (new Set(served().map(({ pid }) => pid)).size < workers) {
      await post(cli.url + CHAT, { model: 'm' })
      await cli.logged('request', sent++)
    }
  }

  await sendUntil(2)
  const text = await scrape(adminUrl)
  expect([sum(text, 'throughline_requests_total'), sum(text, 'throughline_workers')]).toEqual([sent, 2])
  const page = (await send(`${adminUrl}/status.json`)).json
  const requests = (await send(`${adminUrl}/api/requests?limit=1000`)).json
  expect(page).toMatchObject({ totals: { ok: sent }, problems: [], backends: [{ name: 'main', state: 'up' }] })
  expect(requests.map(({ id }) => id).sort()).toEqual(
    served()
      .map(({ id }) => id)
      .sort(),
  )

  process.kill(served()[0].pid, 'SIGKILL')
  await cli.logged(/worker/)
  expect(sum(await scrape(adminUrl), 'throughline_requests_total')).toBe(sent)
  await sendUntil(3)
  expect(sum(await scrape(adminUrl), 'throughline_requests_total')).toBe(sent)
})

test.for([
  ['advisor_message', [0.0045, 0.45]],
  ['fallback_message', [undefined, 0.45]],
] as const)(
  'the spend of a reply with a pass of type %s is under each model that billed it',
  async ([type, expected]) => {
    const { gateway, bill } = await billedBy('anthropic', { admin })
    const iterations = [{ type, model: 'claude-opus-4-6', input_tokens: 50_000, output_tokens: 8000 }]
    const usage = { input_tokens: 2000, output_tokens: 500, iterations }
    await bill('/v1/messages', { model: 'claude-haiku-4-5' }, { usage })
    const text = await scrape(gateway.adminUrl)
    const spent = (model) => sum(text, 'throughline_spend_usd_total', { gen_ai_request_model: model })
    expect([spent('claude-haiku-4-5'), spent('claude-opus-4-6')]).toEqual(expected)
  },
)
