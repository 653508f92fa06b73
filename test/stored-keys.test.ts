import { randomUUID } from 'node:crypto'
import { connect } from 'node:net'
import { pipeline } from 'node:stream'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { adminUrlOf } from '../packages/gateway/src/commands/manage.ts'
import { folderWith, runCli, serveCli } from './support/cli.ts'
import { callsOn, companyConfig, MANAGE_TOKEN, startCompany } from './support/company.ts'
import { rawServer } from './support/exits.ts'
import { until } from './support/gateway.ts'
import { hasRedis, startRedis } from './support/redis.ts'
import { expectRefusal } from './support/requests.ts'

async function serveCompany(cwd, ...args) {
  const cli = await serveCli(args, { cwd })
  const adminUrl = (await until(() => cli.logs.find(({ msg, url }) => url && msg !== 'listening'))).url
  return { ...cli, adminUrl, ...callsOn({ url: cli.url, adminUrl }) }
}

/** Makes two keys, a revocation and a grant, kills the gateway at the last acknowledgement, and starts it again. */
async function expectToSurviveKill(store, alsoKill = async () => {}) {
  const cwd = folderWith({ 'throughline.yaml': (await companyConfig({ store })).config })
  const first = await serveCompany(cwd)
  const revoked = await first.addKey()
  const [kept] = await Promise.all([
    first.addKey(),
    first.api('DELETE', `/api/keys/${revoked.id}`),
    first.api('POST', '/api/tenants/acme/projects/ci/grants', { usd: 5, period: 'day' }),
  ])
  first.signal('SIGKILL')
  await Promise.all([first.exited, alsoKill()])
  const second = await serveCompany(cwd)
  expect((await second.me(kept.key)).json.budgets[0]).toMatchObject({ limit_usd: 7, granted_usd: 5 })
  expect(expectRefusal(await second.me(revoked.key), 401, 'unauthenticated')).toMatch(/revoked/)
}

test('keys, revocations and grants survive kill -9 on the embedded store', () => expectToSurviveKill({}))

test('the commands add, list and revoke keys and make grants, by the config or by flags', async () => {
  const { gateway, me } = await startCompany()
  const admin = { listen: new URL(gateway.adminUrl).host, manage_token: '${{env.TOKEN}}' }
  const cwd = folderWith({ 'throughline.yaml': { ...gateway.config, admin } })
  const run = (line, ...more) => runCli([...line.split(' '), ...more], { cwd, env: { TOKEN: MANAGE_TOKEN } })
  const { id, key } = JSON.parse((await run('key add --tenant acme --project a/b --expires-in 1d --json')).stdout)
  const [listed, granted, tokenless, dots] = await Promise.all([
    runCli(['key', 'list', '--admin', gateway.adminUrl], { env: { THROUGHLINE_MANAGE_TOKEN: MANAGE_TOKEN } }),
    run('grant --tenant acme --project a/b --usd 2.5'),
    runCli(['key', 'revoke', id], { cwd }),
    run('grant --tenant acme --project .. --usd 1 --period month'),
  ])
  expect(listed.stdout).toMatch(new RegExp(`\n${id}  acme +a/b +20`))
  expect(granted.stdout).toMatch(/Granted \$2.5.*the budget is \$4.5/)
  expect(tokenless).toMatchObject({ code: 1, stderr: expect.stringMatching(/THROUGHLINE_MANAGE_TOKEN/) })
  expect(dots).toMatchObject({ code: 1, stderr: 'error: ".." is not a name\n' })
  expect((await me(key)).json.budgets.map(({ limit_usd }) => limit_usd)).toEqual([4.5, 100])
  // As it is pasted: with a space before it and a line break after it.
  expect((await run('key revoke', ` ${key}\n`)).stdout).toBe(`Revoked ${id}.\n`)
  expect((await me(key)).status).toBe(401)
})

test.each([
  ['4101', 'http://127.0.0.1:4101'],
  [':4101', 'http://127.0.0.1:4101'],
  ['gateway:4101/', 'http://gateway:4101'],
  ['https://admin.example.com/llm/', 'https://admin.example.com/llm'],
])('--admin %s is %s', (given, url) => expect(adminUrlOf(given)).toBe(url))

test.for(['', ' ', '/', 'http://', 'http:///api', '70000', 'ftp://gateway'])('--admin %j names no listener', (given) =>
  expect(() => adminUrlOf(given)).toThrow('--admin takes a port or a URL'),
)

describe.skipIf(!hasRedis)('on Redis', () => {
  let redis: Awaited<ReturnType<typeof startRedis>>
  beforeAll(async () => {
    redis = await startRedis({ flags: ['--save', '', '--appendonly', 'yes'] })
  })
  afterAll(() => redis.stop())
  const fresh = () => ({ url: redis.url, prefix: randomUUID(), timeout: '10s' })

  /** A way to Redis that can be cut. */
  async function relayToRedis() {
    let isCut = false
    const { port, sockets } = await rawServer((socket) => {
      if (isCut) socket.destroy()
      else pipeline(socket, connect(redis.port, '127.0.0.1'), socket, () => {})
    })
    return {
      url: `redis://127.0.0.1:${port}`,
      cut() {
        isCut = true
        for (const socket of sockets) socket.destroy()
      },
      mend() {
        isCut = false
      },
    }
  }

  test('keys, revocations and grants survive kill -9 of the gateway and of Redis', () =>
    expectToSurviveKill(fresh(), () => redis.restart()))

  test('a replica that is cut off serves the keys it knows, and refuses a revoked one from the moment it is back', async () => {
    const [store, line] = [fresh(), await relayToRedis()]
    const one = await startCompany({ store })
    // It has no part in management, and the tenant has no limit that would need the store.
    const other = await startCompany({ store: { ...store, url: line.url }, admin: undefined })
    const known = await one.addKey('ci', {}, 'other')
    expect((await other.ask(known.key)).status).toBe(200)

    line.cut()
    await until(() => other.gateway.logs.some(({ msg }) => /unavailable/.test(msg)))
    const unknown = await one.addKey('ci', {}, 'other')
    await one.api('DELETE', `/api/keys/${known.id}`)
    expect((await other.ask(known.key)).status).toBe(200)
    expectRefusal(await other.ask(unknown.key), 503, 'store_unavailable')

    line.mend()
    await until(() => other.gateway.logs.some(({ msg }) => /is back/.test(msg)))
    expect(expectRefusal(await other.ask(known.key), 401, 'unauthenticated')).toMatch(/revoked/)
    expect((await other.ask(unknown.key)).status).toBe(200)
  })

  test('with workers, a key and a grant hold on all at once, a revocation soon after, and each alert comes once', async () => {
    const hook = (await companyConfig()).provider
    const { config, provider } = await companyConfig({ store: fresh(), alerts: { url: hook.url, at: 0.5 } })
    const cwd = folderWith({ 'throughline.yaml': config })
    const { api, ask, me, addKey, stop } = await serveCompany(cwd, '--workers', '2')
    const { id, key } = await addKey()
    // Each call has a connection of its own, and the workers take them in turn.
    const onAll = async (call) => (await Promise.all([call(), call(), call(), call()])).map(({ status }) => status)
    await api('POST', '/api/tenants/acme/projects/ci/grants', { usd: 2, period: 'day' })
    expect(await onAll(() => ask(key))).toEqual([200, 200, 200, 200])
    await api('DELETE', `/api/keys/${id}`)
    await until(async () => (await onAll(() => me(key))).every((status) => status === 401))
    expect((await api('GET', '/metrics')).text).toMatch(/budget_spent_usd\{.*"ci".*\} 4\n/)

    await provider.close()
    await until(async () => (await onAll(() => ask('other-key'))) && hook.requests.length >= 2)
    await stop()
    expect(hook.requests.map(({ json }) => json.event).sort()).toEqual(['backend_down', 'budget'])
  })
})
