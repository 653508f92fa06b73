import { renameSync, symlinkSync } from 'node:fs'
import type { ServerResponse } from 'node:http'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { sized } from '@throughline/spec'
import { describe, expect, test } from 'vitest'
import { open, post, send } from './support/caller.ts'
import { folderWith, runCli, serveCli, writeInto } from './support/cli.ts'
import { testRedis } from './support/fleet.ts'
import { clientOf, testProvider, until } from './support/gateway.ts'
import { answering, replying } from './support/provider.ts'
import { hasRedis } from './support/redis.ts'

const FIRST_EVENT = 'data: {"choices":[{"delta":{"content":"a"}}]}\n\n'
const LAST_EVENTS = 'data: {"choices":[],"usage":{"prompt_tokens":1000,"completion_tokens":500}}\n\ndata: [DONE]\n\n'
const STREAM = { model: 'm', stream: true, stream_options: { include_usage: true } }
const PRICED = { metering: true, models: { m: { price: { input: 1000, output: 2000 } } } }
const RELOADED = 'config reloaded'
const NOT_RELOADED = /^config not reloaded/

const chat = (url, headers?) => post(`${url}/v1/chat/completions`, { model: 'm' }, headers)
const exitOf = async (url) => (await chat(url)).headers['x-throughline-exit']
const configOf = (provider, exit = 'one', client = {}) => ({
  routes: [{ exit }],
  clients: { [exit]: clientOf(provider, { key: 'none', ...client }) },
})

/** Begins a stream that stays open until the function returned is called, which then gives the caller's reply. */
async function holdStream(provider, url) {
  let response: ServerResponse
  provider.handler = (_request, reply) => {
    response = reply.writeHead(200, { 'content-type': 'text/event-stream' })
    response.write(FIRST_EVENT)
    provider.handler = answering()
  }
  const call = open(`${url}/v1/chat/completions`)
  call.request.end(JSON.stringify(STREAM))
  await until(() => call.reply.text === FIRST_EVENT)
  return () => {
    response.end(LAST_EVENTS)
    return call.done
  }
}

async function serving(config = {}, args = []) {
  const provider = await testProvider()
  const cwd = folderWith({ 'throughline.yaml': { ...configOf(provider), ...config } })
  return { provider, cwd, cli: await serveCli(args, { cwd }) }
}

describe.each([1, 2])('with %i workers', (workers) => {
  const args = ['--workers', `${workers}`]

  test.each(['SIGTERM', 'SIGINT'])('%s during a stream: not ready, the stream finishes, exit 0', async (signal) => {
    const { provider, cli } = await serving({}, args)
    const finish = await holdStream(provider, cli.url)
    expect((await send(`${cli.url}/readyz`)).status).toBe(200)
    cli.signal(signal)
    await cli.logged('draining')
    await until(async () => (await send(`${cli.url}/readyz`)).status !== 200)
    expect(await finish()).toMatchObject({ whole: true, text: FIRST_EVENT + LAST_EVENTS })
    expect(await cli.exited).toMatchObject({ code: 0, stderr: '' })
    expect(cli.logs).toContainEqual(expect.objectContaining({ outcome: 'ok' }))
  })

  test('a second signal ends it at once', async () => {
    const { provider, cli } = await serving({}, args)
    const finish = await holdStream(provider, cli.url)
    cli.signal('SIGTERM')
    await cli.logged('draining')
    await sleep(300)
    cli.signal('SIGTERM')
    expect((await cli.exited).code).toBe(143)
    expect((await finish()).whole).toBe(false)
  })

  test('shutdown_timeout bounds the drain', async () => {
    const { provider, cli } = await serving({ shutdown_timeout: '100ms' }, args)
    const finish = await holdStream(provider, cli.url)
    expect((await cli.stop()).code).toBe(0)
    expect((await finish()).whole).toBe(false)
  })

  test('reloads on a write, a rename, a symlink swap and SIGHUP, and outlives a bad config', async () => {
    const { provider, cwd, cli } = await serving({}, args)
    const finish = await holdStream(provider, cli.url)
    const at = (name) => join(cwd, name)
    const expectExit = async (exit) => expect([await exitOf(cli.url), await exitOf(cli.url)]).toEqual([exit, exit])

    writeInto(cwd, 'throughline.yaml', configOf(provider, 'written'))
    await cli.logged(RELOADED, 0)
    await expectExit('written')

    // A Kubernetes volume: the file is a link through `..data`, which is itself a link that gets swapped.
    writeInto(cwd, 'v1/throughline.yaml', configOf(provider, 'renamed'))
    writeInto(cwd, 'v2/throughline.yaml', configOf(provider, 'swapped'))
    symlinkSync('v1', at('..data'))
    symlinkSync('..data/throughline.yaml', at('next'))
    renameSync(at('next'), at('throughline.yaml'))
    await cli.logged(RELOADED, 1)
    await expectExit('renamed')

    symlinkSync('v2', at('next'))
    renameSync(at('next'), at('..data'))
    await cli.logged(RELOADED, 2)
    await expectExit('swapped')

    cli.signal('SIGHUP')
    expect(await cli.logged(RELOADED, 3)).toMatchObject({ cause: 'SIGHUP' })

    writeInto(cwd, 'throughline.yaml', 'routes: [')
    expect((await cli.logged(NOT_RELOADED)).error).toMatch(/^throughline.yaml:1:\d+: invalid YAML/)
    await expectExit('swapped')
    expect(await finish()).toMatchObject({ whole: true, text: FIRST_EVENT + LAST_EVENTS })
    expect(cli.logs.filter(({ msg }) => msg === 'listening')).toHaveLength(1)
  })
})

test('the spend of a stream that ends during the drain is written', async () => {
  const { provider, cwd, cli } = await serving(PRICED)
  const finish = await holdStream(provider, cli.url)
  cli.signal('SIGTERM')
  await cli.logged('draining')
  await finish()
  await cli.exited
  expect(JSON.parse((await runCli(['spend', '--json'], { cwd })).stdout)).toMatchObject([{ usd: 2 }])
})

test('what a tenant has used survives a reload', async () => {
  const tenants = { acme: { keys: 'k', limits: { requests_per_minute: 1 } } }
  const { cli } = await serving({ tenants })
  expect((await chat(cli.url, { authorization: 'Bearer k' })).status).toBe(200)
  cli.signal('SIGHUP')
  await cli.logged(RELOADED)
  expect((await chat(cli.url, { authorization: 'Bearer k' })).status).toBe(429)
})

test('follows a secret file, also one that comes after the config that names it', async () => {
  const { provider, cwd, cli } = await serving()
  const sentKey = () => chat(cli.url).then(() => provider.last.headers.authorization)
  writeInto(cwd, 'throughline.yaml', configOf(provider, 'one', { key: '${{file.key}}' }))
  await cli.logged(NOT_RELOADED)
  for (const [index, key] of ['first', 'second'].entries()) {
    writeInto(cwd, 'key', `${key}\n`)
    await cli.logged(RELOADED, index)
    expect(await sentKey()).toBe(`Bearer ${key}`)
  }
})

describe('workers', () => {
  const TWO = ['--workers', '2']

  test('share the load, and a replacement gets the last good config', async () => {
    const { provider, cwd, cli } = await serving({}, TWO)
    const servedBy = (exit) => new Set(cli.logs.filter((line) => line.exit === exit).map(({ pid }) => pid))
    const untilBothServe = (exit) => until(async () => (await exitOf(cli.url)) === exit && servedBy(exit).size === 2)
    await untilBothServe('one')
    const { workers } = await cli.logged('listening')
    expect(servedBy('one')).toEqual(new Set(workers))

    writeInto(cwd, 'throughline.yaml', configOf(provider, 'two'))
    await cli.logged(RELOADED)
    writeInto(cwd, 'throughline.yaml', 'routes: [')
    await cli.logged(NOT_RELOADED)
    process.kill(workers[0], 'SIGKILL')
    await cli.logged('a new worker is serving')
    await untilBothServe('two')
    expect(servedBy('two')).not.toContain(workers[0])
    expect((await cli.stop()).code).toBe(0)
  })

  test.each([
    ['`metering`', { metering: true }],
    ['`tenants`', { tenants: { acme: { keys: 'k' } } }],
    ['`sticky`', { routing: { default_strategy: 'sticky' } }],
  ])('refuse %s without Redis', async (setting, state) => {
    const cwd = folderWith({ 'throughline.yaml': { ...configOf({ url: 'http://127.0.0.1:1' }), ...state } })
    const { code, stderr } = await runCli(['--listen', '0', ...TWO], { cwd })
    expect([code, stderr]).toEqual([1, expect.stringMatching(new RegExp(`${setting}.* only through Redis`))])
  })

  test('share response ids and open breakers without Redis', async () => {
    let issued = 0
    const issuing = (name) => (request, response) =>
      replying(sized(200, { id: `resp_${name}${issued++}`, asked: request.json.previous_response_id }))(
        request,
        response,
      )
    const [a, b] = await Promise.all([testProvider(issuing('a')), testProvider(issuing('b'))])
    const exit = ['a', 'b'].map((to) => ({ to, weight: 1 }))
    const clients = { a: clientOf(a, { key: 'none' }), b: clientOf(b, { key: 'none' }) }
    const { cli } = await serving({ routes: [{ exit }], clients }, TWO)
    for (let turn = 0; turn < 12; turn++) {
      const first = await post(`${cli.url}/v1/responses`, { model: 'm' })
      const second = await post(`${cli.url}/v1/responses`, { model: 'm', previous_response_id: first.json.id })
      expect(second.headers['x-throughline-exit']).toBe(first.headers['x-throughline-exit'])
    }

    a.handler = replying(sized(429, { error: {} }, ['retry-after', '60']))
    const before = a.requests.length
    await until(async () => (await exitOf(cli.url)) && a.requests.length > before)
    await sleep(200)
    for (let i = 0; i < 20; i++) await chat(cli.url)
    expect(a.requests).toHaveLength(before + 1)
    expect(await cli.stop()).toMatchObject({ code: 0, stderr: '' })
  })

  test.runIf(hasRedis)('share a limit and their spend through Redis', async () => {
    const redis = await testRedis()
    const tenants = { acme: { keys: 'k', limits: { requests_per_minute: 3 } } }
    const { cwd, cli } = await serving({ ...PRICED, tenants, store: { url: redis.url } }, TWO)
    const statuses = []
    for (let i = 0; i < 5; i++) statuses.push((await chat(cli.url, { authorization: 'Bearer k' })).status)
    expect(statuses).toEqual([200, 200, 200, 429, 429])
    await cli.stop()
    expect(JSON.parse((await runCli(['spend', '--json'], { cwd })).stdout)).toMatchObject([{ requests: 3 }])
  })

  test('refuse state that a reload brings', async () => {
    const { provider, cwd, cli } = await serving({}, TWO)
    writeInto(cwd, 'throughline.yaml', { ...configOf(provider, 'two'), metering: true })
    expect((await cli.logged(NOT_RELOADED)).error).toContain('Redis')
    expect(await exitOf(cli.url)).toBe('one')
  })

  test('serve a route with several exits without Redis', async () => {
    const { cli } = await serving({ routes: [{ exit: ['one', { to: 'one', model: 'other' }] }] }, TWO)
    const respond = async () => (await post(`${cli.url}/v1/responses`, { model: 'm' })).status
    expect([await respond(), await respond()]).toEqual([200, 200])
  })
})
