import { gzipSync } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import { gzipBomb, zstdBomb } from './soak/bombs.ts'
import { open, post, send } from './support/caller.ts'
import { failing, type PairSettings, servedBy, testPair } from './support/exits.ts'
import { as, tenantsOf } from './support/fleet.ts'
import { until } from './support/gateway.ts'
import { hanging, resetting } from './support/provider.ts'
import { ASK, bodyOfSize, expectRefusal } from './support/requests.ts'

const MB = 1_000_000
const TENANTS = tenantsOf({ one: {}, two: {} })

async function stage(settings: PairSettings = {}) {
  const pair = await testPair(undefined, undefined, {
    max_buffered: '4MiB',
    server: { max_body: '4MiB' },
    admin: { listen: '127.0.0.1:0' },
    ...settings,
  })
  const held = async (): Promise<number> => (await send(`${pair.gateway.adminUrl}/status.json`)).json.held_bytes
  return {
    ...pair,
    held,
    emptied: () => until(async () => (await held()) === 0),
    /** Sends all of a body but its model, and waits until the gateway holds that. */
    async occupy(size: number, headers = {}) {
      const before = await held()
      const call = open(pair.chat, { headers })
      call.request.write(`{"input":"${'x'.repeat(size)}`)
      await until(async () => (await held()) >= before + size)
      return { ...call, finish: () => call.request.end('","model":"gpt-5"}') && call.done }
    },
  }
}

describe('max_buffered', () => {
  test('a body that does not fit fails at once and is let go, while small ones and the one already held are served', async () => {
    const { chat, occupy, held, emptied } = await stage()
    const holder = await occupy(3 * MB)
    const refused = await post(chat, bodyOfSize(2 * MB))
    expect(expectRefusal(refused, 503, 'overloaded')).toContain('max_buffered')
    expect(refused.headers['retry-after']).toBe('1')
    expect(await held()).toBeLessThan(3.1 * MB)
    expect(servedBy(await post(chat, ASK))).toBe('200 a')
    expect(servedBy(await holder.finish())).toBe('200 a')
    await emptied()
  })

  test('bytes kept for replay count, and the provider never gets the whole of a refused body', async () => {
    const { a, b, chat, occupy } = await stage()
    await occupy(3 * MB)
    expectRefusal(await post(chat, bodyOfSize(2 * MB, true)), 503, 'overloaded')
    expect([...a.requests, ...b.requests].filter(({ complete }) => complete)).toEqual([])
  })

  test('a body that need not be held passes while max_buffered is used up', async () => {
    const { a, gateway, chat, occupy } = await stage({ routes: [{ exit: 'a' }] })
    await occupy(3.9 * MB)
    expect(servedBy(await post(chat, bodyOfSize(3 * MB, true)))).toBe('200 a')
    expect(a.last.body.length).toBe(3 * MB)
    expect(servedBy(await post(`${gateway.url}/v1/files`, Buffer.alloc(20 * MB), as('none')))).toBe('200 a')
    expect(a.last.body.length).toBe(20 * MB)
  })

  test('decoded copies count', async () => {
    const { chat, occupy } = await stage()
    await occupy(3 * MB)
    expectRefusal(await post(chat, gzipSync(bodyOfSize(2 * MB)), { 'content-encoding': 'gzip' }), 503, 'overloaded')
  })

  test('a body is let go when its reply begins', async () => {
    const { a, chat, held } = await stage()
    a.handler = (_, response) => response.write('{')
    const call = open(chat)
    call.request.end(bodyOfSize(3 * MB))
    await call.begun
    expect(await held()).toBe(0)
    call.abort()
  })

  test('a body is let go when its request is cancelled, malformed or failed', async () => {
    const { a, b, chat, occupy, emptied } = await stage({ a: { timeouts: { first_byte: '100ms' } } })
    ;(await occupy(MB)).abort()
    await emptied()
    await post(chat, bodyOfSize(MB).subarray(0, -5))
    await emptied()
    b.handler = resetting
    for (const handler of [failing(500), resetting, hanging]) {
      a.handler = handler
      for (const modelFirst of [true, false]) await post(chat, bodyOfSize(MB, modelFirst))
      await emptied()
    }
  })

  test('a stalled upload is let go', async () => {
    const { occupy, held } = await stage({ server: { max_body: '4MiB', timeouts: { upload: '1s' } } })
    expectRefusal(await (await occupy(3 * MB)).done, 408, 'request_timeout')
    expect(await held()).toBe(0)
  })
})

describe('with tenants', () => {
  test('no tenant takes all of max_buffered', async () => {
    const { chat, occupy } = await stage({ tenants: TENANTS })
    await occupy(1.5 * MB, as('one'))
    const second = await post(chat, bodyOfSize(1.5 * MB), as('one'))
    expect(expectRefusal(second, 503, 'overloaded')).toContain('tenant')
    expect(servedBy(await post(chat, bodyOfSize(1.5 * MB), as('two')))).toBe('200 a')
  })

  test('the key is checked before anything is held', async () => {
    const { chat, held } = await stage({ tenants: TENANTS })
    const call = open(chat, { headers: as('unknown') })
    call.request.write(`{"input":"${'x'.repeat(MB)}`)
    expectRefusal(await call.done, 401, 'unauthenticated')
    expect(await held()).toBe(0)
  })
})

describe('a compression bomb', () => {
  // Decoding one of these to its end would outlast the test.
  test.each([
    ['gzip', gzipBomb(3000)],
    ['zstd', zstdBomb(100_000)],
  ])('in %s is refused at max_body', async (encoding, bomb) => {
    const { a, chat, emptied } = await stage({ max_buffered: '64MiB' })
    const reply = await post(chat, bomb, { 'content-encoding': encoding })
    expect(expectRefusal(reply, 413, 'request_too_large')).toContain('max_body')
    expect(a.requests).toEqual([])
    await emptied()
  })

  test('in zstd cannot ask for a 1 GiB window', async () => {
    const { chat } = await stage({ max_buffered: '64MiB' })
    const reply = await post(chat, zstdBomb(1, 30), { 'content-encoding': 'zstd' })
    expect(expectRefusal(reply, 400, 'invalid_request')).toContain('window')
  })
})
