import { Agent, type ServerResponse } from 'node:http'
import type { Socket } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import { answerOf, chatStream } from '@throughline/spec'
import { beforeEach, describe, expect, test, vi } from 'vitest'
import { open, post, send } from './support/caller.ts'
import { failing, rawCall, rawChat, rawServer, servedBy, testPair } from './support/exits.ts'
import { clientOf, testGateway, testProvider, testRelay, until } from './support/gateway.ts'
import { answering, type Handler, hanging, replying, resetting } from './support/provider.ts'
import { ASK, bodyOfSize, CHAT } from './support/requests.ts'

/** Answers once on each connection. To the gateway, the next request meets a socket that was closed unannounced. */
function oncePerSocket(): Handler {
  const used = new WeakSet<Socket>()
  return (request, response) => {
    const handler = used.has(request.socket) ? resetting : answering()
    used.add(request.socket)
    handler(request, response)
  }
}

async function relayToRaw(answer: string | Buffer) {
  const raw = await rawServer((socket) => socket.once('data', () => socket.end(answer)))
  return (await testRelay({ client: { url: raw.url } })).gateway
}

describe('stale sockets', () => {
  // A drop counts as stale only within 300 ms. With the clock stopped, a busy machine cannot make the mock too late.
  beforeEach(() => {
    const clock = vi.spyOn(performance, 'now').mockReturnValue(performance.now())
    return () => clock.mockRestore()
  })

  test('a burst on connections that the backend has dropped has no failure', async () => {
    const { provider, gateway } = await testRelay({ handler: oncePerSocket() })
    for (const body of [ASK, ASK, bodyOfSize(300_000), bodyOfSize(300_000, true)]) {
      const replies = await Promise.all(Array.from({ length: 25 }, () => post(gateway.url + CHAT, body)))
      expect(new Set(replies.map(servedBy))).toEqual(new Set(['200 main']))
    }
    expect(provider.requests.length).toBeGreaterThan(100)
  })

  test('a balancer may reuse its connection after far more than 60 s', async () => {
    const { gateway } = await testRelay()
    expect((await post(gateway.url + CHAT, ASK)).headers['keep-alive']).toBe('timeout=900')
  })

  test('connections are reused, and the same client is tried again only once', async () => {
    const { provider, gateway } = await testRelay()
    for (let i = 0; i < 3; i++) await post(gateway.url + CHAT, ASK)
    expect(new Set(provider.requests.map(({ socket }) => socket)).size).toBe(1)
    provider.handler = resetting
    expect(servedBy(await post(gateway.url + CHAT, ASK))).toBe('502 upstream_unreachable')
    expect(provider.requests).toHaveLength(5)
  })

  test('a request is not sent again once a byte of its reply has come', async () => {
    const { provider, gateway } = await testRelay()
    await post(gateway.url + CHAT, ASK)
    provider.handler = ({ socket }) => socket.end('HTTP/1.1 2')
    expect(servedBy(await post(gateway.url + CHAT, ASK))).toBe('502 upstream_unreachable')
    expect(provider.requests).toHaveLength(2)
  })

  test('a request that creates something is sent once, and still does not fail', async () => {
    const { provider, gateway } = await testRelay({ handler: oncePerSocket() })
    await post(gateway.url + CHAT, ASK)
    expect(servedBy(await post(`${gateway.url}/v1/batches`, {}, { authorization: 'Bearer k' }))).toBe('200 main')
    expect(provider.requests).toHaveLength(2)
  })

  test("a fallback's stale socket is retried even if the primary's was", async () => {
    const routes = [{ when: [{ model: 'warm-b' }], exit: 'b' }, { exit: ['a', 'b'] }]
    const { a, chat } = await testPair(undefined, oncePerSocket(), { routes })
    await Promise.all([post(chat, ASK), post(chat, { model: 'warm-b' })])
    a.handler = resetting
    expect(servedBy(await post(chat, ASK))).toBe('200 b')
  })
})

describe('early replies', () => {
  test.each([
    ['keep-alive', {}],
    ['close', { connection: 'close' }],
  ])('a 413 to a 16 MB upload reaches a %s caller, and the next request is served', async (_, headers) => {
    const provider = await testProvider(failing(413, 'too big'), { early: true })
    const gateway = await testGateway({ routes: [{ exit: 'main' }], clients: { main: clientOf(provider) } })
    const agent = new Agent({ keepAlive: true, maxSockets: 1 })
    const reply = await send(gateway.url + CHAT, { body: bodyOfSize(16_000_000, true), headers, agent })
    expect([servedBy(reply), reply.json.error.message]).toEqual(['413 main', 'too big'])
    provider.handler = failing(404)
    expect(servedBy(await send(gateway.url + CHAT, { body: ASK, agent }))).toBe('404 main')
    agent.destroy()
  })
})

describe('a reply that ends when its connection closes', () => {
  test.each([
    ['text/event-stream', 'data: {}\n\ndata: [DONE]\n\n', true],
    ['text/event-stream', 'data: {}\n\ndata: {"cho', false],
    ['text/event-stream', 'data: {}\n\ndata: {}\n', false],
    ['application/x-ndjson', '{"done":true}\n', true],
    ['application/x-ndjson', '{"done":false}\n{"do', false],
    ['application/json', '{"id":1}', true],
    ['application/json', '{"id":', false],
  ])('%s %j is whole: %s', async (type, text, whole) => {
    const gateway = await relayToRaw(`HTTP/1.1 200 OK\r\nContent-Type: ${type}\r\n\r\n${text}`)
    expect(await post(gateway.url + CHAT, ASK)).toMatchObject({ status: 200, text, whole })
  })

  const body = 'x'.repeat(12_000_000)
  test.each([
    ['nothing else', `\r\n${body}`],
    ['a length', `Content-Length: ${body.length}\r\n\r\n${body}`],
    ['chunks', `Transfer-Encoding: chunked\r\n\r\n${body.length.toString(16)}\r\n${body}\r\n0\r\n\r\n`],
  ])('framed by %s, it reaches a slow reader whole', async (_, rest) => {
    const gateway = await relayToRaw(`HTTP/1.1 200 OK\r\nConnection: close\r\n${rest}`)
    const call = open(gateway.url + CHAT)
    call.request.end(JSON.stringify(ASK))
    const message = await call.begun
    message.on('data', () => sleep(1, message.pause()).then(() => message.resume()))
    const reply = await call.done
    expect([reply.whole, reply.body.length]).toEqual([true, body.length])
  })
})

describe('an HTTP/1.0 caller', () => {
  const stream = chatStream(answerOf())

  test('gets a whole stream, unchunked, and a clean close', async () => {
    const { gateway } = await testRelay({ handler: replying(stream) })
    const call = rawCall(gateway.url, rawChat(ASK, '1.0'))
    await until(() => call.socket.destroyed)
    expect([call.text.split('\r\n\r\n')[1], call.error]).toEqual([Buffer.concat(stream.writes).toString(), undefined])
  })
})

describe('a caller that pipelines', () => {
  const THREE = ['m1', 'm2', 'm3'].map((model) => rawChat({ model })).join('')

  test('gets nothing after a reply that was cut', async () => {
    const handler = ({ json: { model } }, response: ServerResponse) =>
      model === 'm2' ? response.write('<m2>', () => response.destroy()) : response.end(`<${model}>`)
    const { gateway, provider } = await testRelay({ handler })
    const call = rawCall(gateway.url, THREE)
    await until(() => call.socket.destroyed)
    expect([call.text.match(/<m\d>/g), provider.requests.length]).toEqual([['<m1>', '<m2>'], 2])
    expect(call.text).not.toMatch(/\r\n0\r\n\r\n$/)
  })

  test('4,000 requests has only the first sent on while it is unanswered', async () => {
    const { provider, gateway } = await testRelay({ handler: hanging })
    const call = rawCall(gateway.url, rawChat(ASK).repeat(4000))
    await until(() => provider.requests.length > 0)
    await sleep(100)
    call.socket.resetAndDestroy()
    await gateway.close()
    expect([provider.requests.length, gateway.records.length]).toEqual([1, 1])
  })
})

test("a provider's early 413 to a long upload is relayed, and is nobody's fault", async () => {
  const tooLarge = (_request, response) => response.writeHead(413, { connection: 'close' }).end('{}')
  const { b, chat } = await testPair(tooLarge, undefined, { early: true })
  const body = Buffer.from(JSON.stringify({ input: 'x'.repeat(8 * 2 ** 20), model: 'm' }))
  for (let i = 0; i < 12; i++) expect(servedBy(await post(chat, body))).toBe('413 a')
  expect(b.requests).toEqual([])
})

test('a reply that only closing would end is broken if the provider resets', async () => {
  const provider = await rawServer((socket) => {
    socket.once('data', () => socket.write('HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\ndata: {}\n\n'))
  })
  const gateway = await testGateway({ routes: [{ exit: 'a' }], clients: { a: clientOf(provider) } })
  const call = open(`${gateway.url}/v1/chat/completions`)
  call.request.end('{"model":"m"}')
  await until(() => call.reply.text)
  provider.sockets[0].resetAndDestroy()
  expect(await call.done).toMatchObject({ text: 'data: {}\n\n', whole: false })
})
