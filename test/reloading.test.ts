import { readdirSync, rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { parseConfig } from '@throughline/gateway'
import { sized } from '@throughline/spec'
import { describe, expect, onTestFinished, test } from 'vitest'
import { stringify } from 'yaml'
import { open, post, send } from './support/caller.ts'
import { certificates } from './support/certificates.ts'
import { folderWith, runCli, serveCli, startCli, writeInto } from './support/cli.ts'
import { clientOf, tempFolder, testGateway, testProvider, testRelay, until } from './support/gateway.ts'
import { startIssuer } from './support/issuer.ts'
import { freePort, replying } from './support/provider.ts'
import { ASK, CHAT, expectRefusal } from './support/requests.ts'

const RELOADED = 'config reloaded'
const NOT_RELOADED = /^config not reloaded/
const admin = { listen: '127.0.0.1:0' }
const { cert, key, ca } = certificates()

const configOf = (provider, exit = 'one') => ({
  admin,
  routes: [{ exit }],
  clients: { [exit]: clientOf(provider, { key: 'none' }) },
})

/** The metric, and the cause that the page is given. */
async function staleness(adminUrl) {
  const [metrics, status] = await Promise.all([send(`${adminUrl}/metrics`), send(`${adminUrl}/status.json`)])
  return [
    Number(/^throughline_config_stale (\d)$/m.exec(metrics.text)[1]),
    status.json.problems.find(({ title }) => title.includes('config'))?.detail,
  ]
}

test.for([
  ["a tenant's keys: []", { keys: [] }],
  ['a blank keys', { keys: null }],
  ["a project's keys: []", { projects: { leaver: { keys: [] } } }],
  ['a project with no keys', { projects: { leaver: {} } }],
  ['a blank projects', { projects: null }],
])('%s revokes', async ([, acme]) => {
  const { gateway } = await testRelay({ tenants: { acme: { keys: 'a', projects: { leaver: { keys: 'b' } } } } })
  await gateway.reload(parseConfig({ ...gateway.config, tenants: { acme } }))
  for (const key of ['a', 'b']) expect((await post(gateway.url + CHAT, ASK, { 'api-key': key })).status).toBe(401)
})

test.for([{}, null])('tenants: %j lets nobody in, though a route names the last one', async (tenants) => {
  const routes = [{ when: { tenant: 'acme' }, exit: 'main' }, { exit: 'main' }]
  const { gateway } = await testRelay({ routes, tenants: { acme: { keys: 'a' } } })
  await gateway.reload(parseConfig({ ...gateway.config, tenants }))
  for (const headers of [{ 'api-key': 'a' }, {}])
    expect((await post(gateway.url + CHAT, ASK, headers)).status).toBe(401)
})

test('an emptied key file revokes its key, and only auth: none opens a gateway that had tenants', async () => {
  const base = configOf(await testProvider())
  const tenants = { acme: { keys: ['tl-${{file.leaver}}', 'stays'] } }
  const cwd = folderWith({ 'throughline.yaml': { ...base, tenants }, leaver: 'key\n' })
  const cli = await serveCli([], { cwd })
  const callers = [{ 'api-key': 'tl-key' }, { 'api-key': 'stays' }, { 'api-key': 'tl-' }, {}]
  const statuses = () => Promise.all(callers.map(async (headers) => (await post(cli.url + CHAT, ASK, headers)).status))
  expect(await statuses()).toEqual([200, 200, 401, 401])
  const steps = [
    ['leaver', '\n', [401, 200, 401, 401]],
    ['throughline.yaml', base, [401, 401, 401, 401]],
    ['throughline.yaml', { ...base, server: { auth: 'none' } }, [200, 200, 200, 200]],
  ] as const
  for (const [file, content, expected] of steps) {
    writeInto(cwd, file, content)
    cli.signal('SIGHUP')
    await expect.poll(statuses, { timeout: 20_000 }).toEqual(expected)
  }
  await cli.logged(/^there are no tenants/)
})

describe('a reload that fails', () => {
  /** `reject` saves a config, and waits until it has failed twice, which is when keys are revoked. */
  async function serving(settings, files = {}) {
    const base = { ...configOf(await testProvider()), server: [{ listen: 0 }] }
    const cwd = folderWith({ 'throughline.yaml': { ...base, ...settings }, ...files })
    const cli = startCli(['serve'], { cwd })
    const { url } = await cli.logged('listening')
    const hangUp = (message) => {
      const index = cli.logs.filter(({ msg }) => message.test(msg)).length
      cli.signal('SIGHUP')
      return cli.logged(message, index)
    }
    const save = (next, suffix = '') => writeInto(cwd, 'throughline.yaml', stringify({ ...base, ...next }) + suffix)
    return {
      cwd,
      url,
      adminUrl: (await cli.logged('console and metrics')).url,
      async reject(next, suffix?) {
        save(next, suffix)
        // Reloads run one at a time, so the third shows that the second has finished.
        await hangUp(NOT_RELOADED)
        await hangUp(NOT_RELOADED)
        return (await hangUp(NOT_RELOADED)).error
      },
      async accept(next) {
        save(next)
        await hangUp(/^config reloaded/)
      },
      async working(...keys) {
        const replies = await Promise.all(keys.map((key) => post(url + CHAT, ASK, { 'api-key': key })))
        return keys.filter((_, index) => replies[index].status === 200)
      },
    }
  }
  const routesFor = (tenant) => [{ when: { tenant }, exit: 'one' }, { exit: 'one' }]

  test('still revokes what was removed, and grants nothing', async () => {
    const routes = routesFor('gone')
    const acme = { keys: ['${{file.leaver}}', 'stays'] }
    const tenants = { acme: { ...acme, projects: { old: { keys: 'project' } } }, gone: { keys: 'tenant' } }
    const { cwd, adminUrl, reject, accept, working } = await serving({ routes, tenants }, { leaver: 'file' })
    const old = ['stays', 'file', 'project', 'tenant']
    const next = { routes, tenants: { acme, added: { keys: 'new' } } }

    await reject(next)
    expect(await working(...old, 'new')).toEqual(['stays', 'file'])
    expect(await staleness(adminUrl)).toEqual([1, expect.stringContaining('unknown tenant "gone"')])

    rmSync(join(cwd, 'leaver'))
    await reject(next)
    expect(await working(...old, 'new')).toEqual(['stays'])

    writeInto(cwd, 'leaver', 'file')
    await accept({ routes, tenants })
    expect(await working(...old, 'new')).toEqual(old)
  })

  test('locks out no key that may still be in the files', async () => {
    const routes = routesFor('acme')
    const acme = { keys: ['${{file.key}}', 'tenant'], projects: { web: { keys: 'project' } } }
    const { cwd, reject, working } = await serving({ routes, tenants: { acme } }, { key: 'file' })
    const keys = ['file', 'tenant', 'project']
    const expectAllToWork = async (cause, next, suffix?) => {
      expect(await reject(next, suffix)).toContain(cause)
      expect.soft(await working(...keys), cause).toEqual(keys)
    }
    await expectAllToWork('tenents', { tenents: { acme } })
    await expectAllToWork('unknown tenant "acme"', { routes, tenants: { renamed: acme } })
    await expectAllToWork('unknown tenant "typo"', {
      routes: routesFor('typo'),
      tenants: { acme: { projects: { moved: { keys } } } },
    })
    await expectAllToWork('is already set', { tenants: { acme } }, '  acme: { keys: pasted }\n')

    // A link to itself cannot be read even by root, who is refused no permission.
    rmSync(join(cwd, 'key'))
    symlinkSync('key', join(cwd, 'key'))
    await expectAllToWork('cannot read the file', { tenants: { acme } })
  })

  test('does not free a token from the limits of a project that was removed', async () => {
    const issuer = await startIssuer()
    onTestFinished(issuer.close)
    const strict = { routing: { deny_models: ['gpt-5'] } }
    const jwt = issuer.settings
    const acme = { projects: { 'ada@example.com': { ...strict, keys: 'ada' } } }
    const { url, reject } = await serving({ jwt, tenants: { acme } })
    await reject({ jwt, routes: routesFor('typo'), tenants: { acme: { project_defaults: strict } } })
    expectRefusal(await post(url + CHAT, ASK, { 'api-key': 'ada' }), 401, 'unauthenticated')
    expect((await post(url + CHAT, ASK, { 'api-key': await issuer.sign() })).status).toBe(403)
  })

  test('with auth: none revokes no key, and opens the gateway neither then nor later', async () => {
    const squatter = await testProvider()
    const { reject, accept, working } = await serving({ tenants: { acme: { keys: 'known' } } })
    const server = [{ listen: 0, auth: 'none' }, { listen: squatter.port }]
    expect(await reject({ server })).toContain('EADDRINUSE')
    expect(await working('known', 'unknown')).toEqual(['known'])
    await accept({})
    expect(await working('known', 'unknown')).toEqual([])
  })
})

test('a reload that fails shows as stale, is logged once, and is retried until its cause has passed', async () => {
  const [provider, squatter] = [await testProvider(), await testProvider()]
  const server = [{ listen: 0 }]
  const cwd = folderWith({ 'throughline.yaml': { ...configOf(provider), server } })
  const cli = startCli(['serve'], { cwd })
  const { url: adminUrl } = await cli.logged('console and metrics')
  const { url } = await cli.logged('listening')
  expect(await staleness(adminUrl)).toEqual([0, undefined])

  writeInto(cwd, 'throughline.yaml', 'routes: [')
  await cli.logged(NOT_RELOADED)
  expect(await staleness(adminUrl)).toEqual([1, expect.stringContaining('invalid YAML')])

  writeInto(cwd, 'throughline.yaml', { ...configOf(provider, 'two'), server: [...server, { listen: squatter.port }] })
  await cli.logged(NOT_RELOADED, 1)
  expect(await staleness(adminUrl)).toEqual([1, expect.stringContaining('EADDRINUSE')])
  await squatter.close()
  expect(await cli.logged(RELOADED)).toMatchObject({ cause: 'retry' })
  expect((await post(url + CHAT, ASK)).headers['x-throughline-exit']).toBe('two')
  expect(await staleness(adminUrl)).toEqual([0, undefined])
  expect(cli.logs.filter(({ msg }) => NOT_RELOADED.test(msg))).toHaveLength(2)
})

test('after a port was busy at a reload, a replacement worker can still listen on it', async () => {
  const [provider, squatter] = [await testProvider(), await testProvider()]
  const cwd = folderWith({ 'throughline.yaml': { ...configOf(provider), server: { listen: 0 } } })
  const cli = startCli(['serve', '--workers', '2'], { cwd })
  const { workers } = await cli.logged('listening')
  writeInto(cwd, 'throughline.yaml', { ...configOf(provider), server: { listen: squatter.port } })
  expect((await cli.logged(NOT_RELOADED)).error).toContain('EADDRINUSE')
  await squatter.close()
  await cli.logged(RELOADED)
  process.kill(workers[0], 'SIGKILL')
  expect((await cli.logged(/^a new worker/)).msg).toBe('a new worker is serving')
})

test('a change that waits for a restart shows as stale', async () => {
  const { gateway } = await testRelay({ admin })
  await gateway.reload(parseConfig({ ...gateway.config, admin: undefined }))
  expect(await staleness(gateway.adminUrl)).toEqual([1, expect.stringContaining('next start')])
})

test('a stopped worker does not keep the others from reloading, and catches up when it runs again', async () => {
  const provider = await testProvider()
  const cwd = folderWith({ 'throughline.yaml': configOf(provider) })
  const cli = await serveCli(['--workers', '2'], { cwd })
  const { url: adminUrl } = await cli.logged('console and metrics')
  const [stopped] = (await cli.logged('listening')).workers
  process.kill(stopped, 'SIGSTOP')
  onTestFinished(() => void process.kill(stopped, 'SIGCONT'))
  for (const [index, exit] of ['two', 'three'].entries()) {
    writeInto(cwd, 'throughline.yaml', configOf(provider, exit))
    await cli.logged(RELOADED, index)
  }
  // The stopped worker is handed one connection, so of two requests one is answered.
  const replies = [post(cli.url + CHAT, ASK), post(cli.url + CHAT, ASK)]
  expect((await Promise.race(replies)).headers['x-throughline-exit']).toBe('three')
  expect(await staleness(adminUrl)).toEqual([1, expect.stringContaining(`${stopped}`)])

  process.kill(stopped, 'SIGCONT')
  await until(async () => (await staleness(adminUrl))[0] === 0)
  const servedBy = () => new Set(cli.logs.filter(({ exit }) => exit === 'three').map(({ pid }) => pid))
  await until(async () => (await post(cli.url + CHAT, ASK)) && servedBy().has(stopped))
})

describe('a reload that turns metering on', () => {
  const issuing = (id) => replying(sized(200, { id }))
  async function twoExits(store) {
    const [a, b] = [await testProvider(replying(sized(503, {}))), await testProvider(issuing('resp_1'))]
    const clients = { a: clientOf(a, { key: 'none' }), b: clientOf(b, { key: 'none' }) }
    const gateway = await testGateway({ store, routes: [{ exit: ['a', 'b'] }], clients })
    const respond = (body = {}) => post(`${gateway.url}/v1/responses`, { model: 'm', ...body })
    const holderOf = async (id) => (await respond({ previous_response_id: id })).headers['x-throughline-exit']
    return { gateway, b, respond, holderOf }
  }

  test('and is rejected leaves the store open, so ids issued after it outlive a restart', async () => {
    const store = { path: tempFolder() }
    const { gateway, b, respond } = await twoExits(store)
    const server = [gateway.config.server, { listen: b.port }]
    await expect(gateway.reload(parseConfig({ ...gateway.config, metering: true, server }))).rejects.toThrow('in use')
    await respond()
    await gateway.close()
    expect(await (await twoExits(store)).holderOf('resp_1')).toBe('b')
  })

  test('keeps the ids that were issued before it', async () => {
    const { gateway, respond, holderOf } = await twoExits({ path: tempFolder() })
    await respond()
    await gateway.reload(parseConfig({ ...gateway.config, metering: true }))
    expect(await holderOf('resp_1')).toBe('b')
    expect((await gateway.record(1)).usage).toBeDefined()
  })
})

describe('a listener that keeps its port', () => {
  test('gains TLS and loses it again, while a request on the old one goes on', async () => {
    const listen = await freePort()
    const { gateway, provider } = await testRelay({ server: { listen }, shutdown_timeout: '10s' })
    const call = open(gateway.url + CHAT)
    call.request.write('{"model":"gpt-5",')
    await until(() => provider.requests[0])
    await gateway.reload(parseConfig({ ...gateway.config, server: { listen, tls: { cert, key } } }))
    expect((await send(`https://127.0.0.1:${listen}/readyz`, { ca })).status).toBe(200)
    await gateway.reload(parseConfig(gateway.config))
    expect((await send(`http://127.0.0.1:${listen}/readyz`)).status).toBe(200)
    call.request.end('"messages":[]}')
    expect((await call.done).status).toBe(200)
  })

  test('is put back if what was to take its place cannot listen', async () => {
    const listen = await freePort()
    const { gateway } = await testRelay({ server: { listen } })
    const server = [{ listen, tls: { cert, key } }, { listen: `localhost:${listen}` }, { listen: `127.1:${listen}` }]
    await expect(gateway.reload(parseConfig({ ...gateway.config, server }))).rejects.toThrow('Cannot listen')
    expect((await post(gateway.url + CHAT, ASK)).status).toBe(200)
  })

  test('gains TLS on every worker', async () => {
    const [provider, listen] = [await testProvider(), await freePort()]
    const cwd = folderWith({ 'throughline.yaml': { ...configOf(provider), server: { listen } } })
    const cli = startCli(['serve', '--workers', '2'], { cwd })
    await cli.logged('listening')
    writeInto(cwd, 'throughline.yaml', { ...configOf(provider), server: { listen, tls: { cert, key } } })
    const { url } = await cli.logged('listening', 1)
    for (let i = 0; i < 4; i++) expect((await send(url + CHAT, { body: ASK, ca })).status).toBe(200)
  })
})

test.runIf(process.platform === 'linux')(
  'a start on a disk that takes no more bytes names the path, and leaves no lock behind',
  async () => {
    const cwd = folderWith({
      'throughline.yaml': { ...configOf({ url: 'http://127.0.0.1:1' }), metering: true },
      'full.cjs': "require('child_process').execFileSync('prlimit', ['--pid', String(process.pid), '--fsize=0'])",
    })
    const { code, stderr } = await runCli(['--listen', '0'], { cwd, env: { NODE_OPTIONS: '--require ./full.cjs' } })
    const folder = join(cwd, '.throughline')
    expect([code, stderr]).toEqual([
      1,
      expect.stringContaining(`Cannot open the store in ${folder} (store.path): EFBIG`),
    ])
    expect(readdirSync(folder)).toEqual([])
  },
)
