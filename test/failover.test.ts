import { sized } from '@throughline/spec'
import { describe, expect, test } from 'vitest'
import { open, post, send } from './support/caller.ts'
import { failing, servedBy, testPair } from './support/exits.ts'
import { clientOf, testGateway, testProvider, until } from './support/gateway.ts'
import { answering, freePort, type Handler, hanging, replying, resetting } from './support/provider.ts'
import { ASK, CHAT, expectRefusal } from './support/requests.ts'

const CALLER_KEY = { authorization: 'Bearer mine' }

describe('what fails over', () => {
  test.each([401, 402, 403, 408, 429, 500, 502, 503, 504, 529])('%i', async (status) => {
    const { a, b, chat } = await testPair(failing(status))
    const reply = await post(chat, ASK)
    expect(servedBy(reply)).toBe('200 b')
    expect(JSON.parse(reply.headers['x-throughline-routing'] as string)).toMatchObject({ failovers: 1 })
    expect([...a.requests, ...b.requests].map(({ headers }) => headers.authorization)).toEqual([
      'Bearer key-a',
      'Bearer key-b',
    ])
  })

  test.each<[string, Handler]>([
    ['a reset', resetting],
    ['a timeout', hanging],
    ['an answer that is not HTTP', ({ socket }) => socket.end('SSH-2.0\r\n')],
    ['headers, then a close', ({ socket }) => socket.end('HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n')],
    ['headers, then silence', (_, response) => response.flushHeaders()],
    ['an error whose body never ends', (_, response) => response.writeHead(500).write('{')],
  ])('%s', async (_, handler) => {
    const { a, chat } = await testPair(handler, undefined, { a: { timeouts: { first_byte: '200ms' } } })
    expect(servedBy(await post(chat, ASK))).toBe('200 b')
    await until(() => a.requests[0]?.socketClosed)
    expect(a.requests).toHaveLength(1)
  })

  test('a refused connection', async () => {
    const { a, chat } = await testPair()
    await a.close()
    expect(servedBy(await post(chat, ASK))).toBe('200 b')
  })

  test.each([
    [CHAT, { type: 'invalid_request_error', code: 'billing_hard_limit_reached' }],
    ['/v1/messages', { type: 'invalid_request_error', message: 'Your credit balance is too low to access the API.' }],
  ])("a 400 from %s about our account, but not about the caller's", async (path, error) => {
    const ours = await testPair(replying(sized(400, { error })))
    expect(servedBy(await post(ours.gateway.url + path, ASK))).toBe('200 b')
    const theirs = await testPair(replying(sized(400, { error })), undefined, { a: { key: 'caller' } })
    expect(servedBy(await post(theirs.gateway.url + path, ASK, CALLER_KEY))).toBe('400 a')
  })
})

describe('what does not fail over', () => {
  test.each([400, 404, 409, 413, 422])('%i', async (status) => {
    const { b, chat } = await testPair(failing(status, 'your fault'))
    const reply = await post(chat, ASK)
    expect([servedBy(reply), reply.json]).toEqual([`${status} a`, { error: { message: 'your fault' } }])
    expect(b.requests).toEqual([])
  })

  test.each([401, 402, 403])("%i to the caller's own key", async (status) => {
    const { chat } = await testPair(failing(status), undefined, { a: { key: 'caller' } })
    expect(servedBy(await post(chat, ASK, CALLER_KEY))).toBe(`${status} a`)
  })

  test('a request whose caller has left', async () => {
    const { a, gateway, chat } = await testPair(hanging)
    const call = open(chat)
    call.request.end(JSON.stringify(ASK))
    await until(() => a.requests[0]?.complete)
    call.abort()
    expect(await gateway.record()).toMatchObject({ outcome: 'cancelled', attempts: [{ exit: 'a' }] })
    await until(() => a.last.socketClosed)
  })

  test.each([
    ['GET', '/v1/files/file-1'],
    ['POST', '/v1/batches'],
  ])('%s %s, which names no model, stays on the first exit', async (method, path) => {
    const routes = [
      {
        exit: [
          { to: 'a', weight: 1 },
          { to: 'b', weight: 1000 },
        ],
      },
    ]
    const { b, gateway } = await testPair(failing(503), undefined, { routes })
    const body = method === 'POST' ? { input_file_id: 'file-1' } : undefined
    for (let i = 0; i < 8; i++) {
      expect(servedBy(await send(gateway.url + path, { method, body, headers: CALLER_KEY }))).toBe('503 a')
    }
    expect(b.requests).toEqual([])
  })
})

describe('when candidates run out', () => {
  test.each<[string, Handler]>([
    ['fails too', failing(500)],
    ['is unreachable', resetting],
    ['rejects the request', failing(400)],
    ['lacks the model', failing(404)],
  ])('the first real reply is returned if the fallback %s', async (_, fallback) => {
    const { chat } = await testPair(failing(429, 'first', 'Retry-After', '7', 'X-Request-Id', 'req-a'), fallback)
    const reply = await post(chat, ASK)
    expect([servedBy(reply), reply.text]).toEqual(['429 a', '{"error":{"message":"first"}}'])
    expect(reply.headers).toMatchObject({ 'retry-after': '7', 'x-request-id': 'req-a' })
  })

  test('a long first reply is returned whole', async () => {
    const message = 'x'.repeat(2_000_000)
    const { chat } = await testPair(failing(503, message), failing(500))
    const reply = await post(chat, ASK)
    expect([servedBy(reply), reply.whole, reply.json.error.message === message]).toEqual(['503 a', true, true])
  })

  test("the fallback's reply is the first real one if the primary gave none", async () => {
    const { chat } = await testPair(resetting, failing(400))
    expect(servedBy(await post(chat, ASK))).toBe('400 b')
  })

  test("with no real reply, the error is the gateway's, names each client and hides the address", async () => {
    const { b, chat } = await testPair(resetting)
    await b.close()
    const message = expectRefusal(await post(chat, ASK), 502, 'upstream_unreachable')
    expect(message).toBe('Client "b" is unreachable: ECONNREFUSED. Also tried: a.')
  })

  test.each([
    [undefined, 4],
    [1, 2],
    [0, 1],
  ])('max_failovers of %s makes %i attempts, in order', async (max_failovers, attempts) => {
    const provider = await testProvider(failing(500))
    const names = [...'abcdef']
    const gateway = await testGateway({
      routes: [{ exit: names, with: { max_failovers } }],
      clients: Object.fromEntries(names.map((name) => [name, clientOf(provider, { key: name })])),
    })
    expect(servedBy(await post(gateway.url + CHAT, ASK))).toBe('500 a')
    expect(provider.requests.map(({ headers }) => headers.authorization?.at(-1))).toEqual(names.slice(0, attempts))
  })
})

describe('candidates', () => {
  test('weighted exits share the load, and are all tried before an unweighted one', async () => {
    const [heavy, light, spare] = await Promise.all([testProvider(), testProvider(), testProvider()])
    const gateway = await testGateway({
      routes: [{ exit: ['spare', { to: 'heavy', weight: 3 }, { to: 'light', weight: 1 }] }],
      clients: {
        heavy: clientOf(heavy, { key: 'none' }),
        light: clientOf(light, { key: 'none' }),
        spare: clientOf(spare, { key: 'none' }),
      },
    })
    await Promise.all(Array.from({ length: 300 }, () => post(gateway.url + CHAT, ASK)))
    // Six standard deviations either way.
    expect(Math.abs(light.requests.length - 75)).toBeLessThan(45)
    expect(spare.requests).toEqual([])
    await heavy.close()
    for (let i = 0; i < 4; i++) expect(servedBy(await post(gateway.url + CHAT, ASK))).toBe('200 light')
    await light.close()
    expect(servedBy(await post(gateway.url + CHAT, ASK))).toBe('200 spare')
  })

  test("a caller's key goes to one origin only, also once its breaker is open", async () => {
    const [other, ours] = await Promise.all([testProvider(), testProvider()])
    const gateway = await testGateway({
      routes: [{ exit: ['down', 'other', 'ours'] }],
      clients: {
        down: clientOf({ url: `http://127.0.0.1:${await freePort()}` }),
        other: clientOf(other),
        ours: clientOf(ours, { key: 'ours' }),
      },
    })
    for (let i = 0; i < 8; i++) expect(servedBy(await post(gateway.url + CHAT, ASK, CALLER_KEY))).toBe('200 ours')
    expect(other.requests).toEqual([])
    expect(ours.requests.flatMap(({ rawHeaders }) => rawHeaders).join()).not.toContain('mine')
  })

  test("a caller's key may try another model at the same origin", async () => {
    const busy: Handler = (request, response) =>
      (request.json.model === 'gpt-5' ? failing(429) : answering())(request, response)
    const routes = [{ exit: ['a', { to: 'a', model: 'gpt-5-mini' }] }]
    const { a, chat } = await testPair(busy, undefined, { routes, a: { key: 'caller' } })
    expect((await post(chat, ASK, CALLER_KEY)).json.model).toBe('gpt-5-mini')
    expect(a.last.headers).toMatchObject(CALLER_KEY)
  })

  test('an embedding changes exit, never model', async () => {
    const routes = [{ exit: ['a', { to: 'b', model: 'other' }, 'b'] }]
    const { b, gateway } = await testPair(failing(503), undefined, { routes })
    const embed = () => post(`${gateway.url}/v1/embeddings`, { model: 'embed', input: 'x' })
    expect(servedBy(await embed())).toBe('200 b')
    b.handler = failing(500)
    expect(servedBy(await embed())).toBe('503 a')
    expect(b.requests.map(({ json }) => json.model)).toEqual(['embed', 'embed'])
  })
})

test('with one of two exits killed under load, only replies that had begun are lost', async () => {
  const { a, b, chat } = await testPair(answering({ gapMs: 2 }), answering({ gapMs: 2 }))
  const results = new Set<string>()
  await Promise.all([
    until(() => a.requests.length > 150).then(() => a.close()),
    ...Array.from({ length: 30 }, async (_, caller) => {
      while (b.requests.length < 150) {
        const reply = await post(chat, { ...ASK, stream: caller % 2 === 0 })
        results.add(`${servedBy(reply)}${reply.whole ? '' : ' cut'}`)
      }
    }),
  ])
  results.delete('200 a cut')
  expect([...results].sort()).toEqual(['200 a', '200 b'])
})
