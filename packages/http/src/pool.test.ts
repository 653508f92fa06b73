import { once } from 'node:events'
import { connect } from 'node:net'
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises'
import { HeaderList, InvalidHeadError } from '@throughline/stream'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { chunk, type Message, type Peer, peerServer, sized } from '../../../test/conformance/wire.ts'
import { certificates } from '../../../test/support/certificates.ts'
import { until } from '../../../test/support/gateway.ts'
import { PooledBytes } from './index.ts'
import { pooling, TIMEOUTS } from './stage.suite.ts'

const STREAM = 'HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n'
const hello = (_: Message, peer: Peer) => peer.write(sized('hello'))
const { ca, ...tls } = certificates()

async function served(answer?: typeof hello, secure = false) {
  const server = await peerServer(answer, secure ? tls : undefined)
  return { server, ...pooling({ origin: server.url, ca }) }
}

describe.each([
  ['TCP', false],
  ['TLS', true],
])('over %s', (_, secure) => {
  test('a connection is reused, unless a fresh one is asked for, which takes its place', async () => {
    const { server, ask } = await served(hello, secure)
    for (let i = 0; i < 20; i++) expect(await ask().ending()).toBe('end')
    expect(server.peers).toHaveLength(1)
    await ask({ fresh: true }).ending()
    await server.peers[0].untilClosed()
    expect(server.peers).toHaveLength(2)
  })

  test.each([
    ['a length', (body: string) => sized(body)],
    ['chunks', (body: string) => `${STREAM}${chunk(body)}0\r\n\r\n`],
    ['the close', (body: string) => `HTTP/1.1 200 OK\r\n\r\n${body}`],
  ])('a reply framed by %s is whole if the server closes during a pause', async (_, frame) => {
    const body = 'abcdefg'.repeat(2000)
    const { server, ask } = await served(undefined, secure)
    const asked = ask({}, { onHead: () => asked.out.pause() })
    ;(await server.asked()).socket.end(frame(body))
    await sleep(50)
    expect([asked.pieces, asked.endings]).toEqual([[], []])
    asked.out.resume()
    expect([await asked.ending(), asked.pieces.join('')]).toEqual(['end', body])
  })

  test('a paused reply stops its server', async () => {
    const body = 'abcdefg'.repeat(3_000_000)
    const { server, ask } = await served((_, peer) => peer.write(sized(body)), secure)
    const asked = ask({}, { onHead: () => asked.out.pause() })
    const peer = await server.asked()
    await sleep(100)
    expect(peer.socket.writableLength).toBeGreaterThan(0)
    asked.out.resume()
    expect([await asked.ending(), asked.pieces.join('') === body]).toEqual(['end', true])
  })

  test('a held body that is released while it is queued still arrives as it was', async () => {
    const { server, ask } = await served(undefined, secure)
    const held = new PooledBytes()
    const chunks = Array.from({ length: 80 }, (_, index) => held.add(Buffer.alloc(100_000, index)))
    const expected = Buffer.concat(chunks).toString('latin1')
    const { out } = ask({ length: expected.length })
    for (const each of chunks) out.write(each.subarray(0))
    out.end()
    held.release()
    const [request] = (await server.asked()).messages
    expect(request.body === expected).toBe(true)
    await until(() => out.sent && chunks.every((each) => each[0] === 0xdd))
  })

  test('an early reply is read even if the server has closed on the upload', async () => {
    const { server, ask } = await served(undefined, secure)
    const asked = ask({ length: 30_000_000 })
    asked.out.write(Buffer.alloc(1))
    const { socket } = await server.asked(0, 0)
    socket.pause().write(sized('too big', 'HTTP/1.1 413 Too Big'), () => socket.destroy())
    asked.out.write(Buffer.alloc(29_999_999))
    asked.out.end()
    expect([await asked.ending(), asked.pieces, asked.out.sent]).toEqual(['end', ['too big'], false])
  })

  test('a reset does not end an unframed reply', async () => {
    const server = await peerServer(undefined, secure ? tls : undefined)
    const hop = await peerServer()
    const { ask } = pooling({ origin: server.url.replace(/\d+$/, new URL(hop.url).port), ca })
    const asked = ask()
    const near = await until(() => hop.peers[0]?.text && hop.peers[0])
    const far = connect(Number(new URL(server.url).port), '127.0.0.1').on('error', () => {})
    far.write(near.text, 'latin1')
    near.socket.pipe(far).pipe(near.socket)
    const peer = (await server.asked()).write('HTTP/1.1 200 OK\r\n\r\nhel')
    await until(() => asked.pieces[0])
    far.on('data', () => near.socket.resetAndDestroy())
    peer.write('lo')
    expect(await asked.ending()).toMatchObject({ kind: 'closed' })
  })
})

test('the chunks of one read come as one piece, without their framing', async () => {
  const { ask } = await served((_, peer) => peer.write(`${STREAM}${chunk('a')}${chunk('bc')}${chunk('def')}0\r\n\r\n`))
  const asked = ask()
  await asked.ending()
  expect(asked.pieces).toEqual(['abcdef'])
})

describe('a closed connection', () => {
  test.each([
    ['that was stale', '', 0, { reused: true, answered: false }],
    ['that took the request', '', 150, { reused: true, answered: false }],
    ['that had begun to answer', 'HT', 0, { reused: true, answered: true }],
  ])('%s says so', async (_, text, delayMs, expected) => {
    const { server, ask } = await served()
    const first = ask()
    ;(await server.asked()).write(sized(''))
    await first.ending()
    const second = ask()
    const peer = await server.asked(0, 2)
    await sleep(delayMs)
    peer.socket.end(text)
    const failure = await second.ending()
    expect(failure).toMatchObject({ kind: 'closed', ...expected })
    expect(failure.afterMs).toBeGreaterThan(delayMs - 2)
  })

  test('that was idle is not used', async () => {
    const { server, ask } = await served(hello)
    await ask().ending()
    server.peers[0].socket.end()
    await server.peers[0].untilClosed()
    expect(await ask().ending()).toBe('end')
  })

  test("is ours, before the server's keep-alive time is up", async () => {
    const { server, ask } = await served((_, peer) => peer.write(sized('', 'HTTP/1.1 200 OK\r\nKeep-Alive: timeout=1')))
    await ask().ending()
    expect((await server.peers[0].untilClosed()).error).toBeUndefined()
  })

  test('follows the last exchange of a closed pool', async () => {
    const { server, ask, pool } = await served(hello)
    const asked = ask()
    pool.close()
    expect(await asked.ending()).toBe('end')
    await server.peers[0].untilClosed()
  })
})

describe('timeouts', () => {
  test('a pause of this process is not taken for silence of the server', async () => {
    const server = await peerServer()
    const asked = pooling({ origin: server.url }).ask({ timeouts: { ...TIMEOUTS, firstByteMs: 9000 } })
    const peer = await server.asked()
    // By now the deadline has read the clock. What follows comes after a poll, and before the next tick.
    await sleep(120)
    await nextTurn()
    peer.write(sized('hello'))
    const now = performance.now.bind(performance)
    const later = vi.spyOn(performance, 'now').mockImplementation(() => now() + 9500)
    onTestFinished(() => later.mockRestore())
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 60)
    expect(await asked.ending()).toBe('end')
  })

  test('connect covers the TLS handshake, and closes the socket', async () => {
    const server = await peerServer()
    const { ask } = pooling({ origin: server.url.replace('http', 'https') })
    expect(await ask({ timeouts: { ...TIMEOUTS, connectMs: 50 } }).ending()).toMatchObject({ kind: 'connect' })
    await server.peers[0].untilClosed()
  })

  test('first_byte does not run while the server waits for the upload', async () => {
    const asked = (await served()).ask({ length: 1, timeouts: { ...TIMEOUTS, firstByteMs: 20 } })
    await sleep(200)
    expect(asked.endings).toEqual([])
    asked.out.write(Buffer.from('a'))
    asked.out.end()
    expect(await asked.ending()).toMatchObject({ kind: 'first_byte' })
  })

  test('first_byte runs while the server does not read', async () => {
    const { server, ask } = await served()
    const asked = ask({ length: undefined, timeouts: { ...TIMEOUTS, firstByteMs: 200 } })
    ;(await server.asked(0, 0)).socket.pause()
    expect(asked.out.write(Buffer.alloc(30_000_000))).toBe(false)
    expect([await asked.ending(), asked.drains]).toMatchObject([{ kind: 'first_byte' }, 0])
  })

  test('first_byte goes on after the head if the body is awaited', async () => {
    const { ask } = await served((_, peer) => peer.write(STREAM))
    const timeouts = { ...TIMEOUTS, firstByteMs: 200, idleMs: 1 }
    const asked = ask({ timeouts }, { onHead: () => asked.out.awaitBody() })
    expect(await asked.ending()).toMatchObject({ kind: 'first_byte', answered: true })
  })

  test('idle ends a tunnel only if the server stops reading', async () => {
    const accepted = 'HTTP/1.1 101 OK\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\n'
    const { ask } = await served((_, peer) => peer.write(accepted).socket.pause())
    const asked = ask({ method: 'GET', upgrade: true, timeouts: { ...TIMEOUTS, idleMs: 20 } })
    await until(() => asked.head)
    asked.out.write(Buffer.from('a'))
    await sleep(200)
    expect(asked.endings).toEqual([])
    asked.out.write(Buffer.alloc(30_000_000))
    expect(await asked.ending()).toMatchObject({ kind: 'idle' })
  })

  test('idle does not run during a pause', async () => {
    const { ask } = await served((_, peer) => peer.write(STREAM + chunk('a')))
    const asked = ask({ timeouts: { ...TIMEOUTS, idleMs: 20 } }, { onData: () => false })
    await sleep(200)
    expect(asked.endings).toEqual([])
    asked.out.resume()
    expect(await asked.ending()).toMatchObject({ kind: 'idle' })
  })
})

describe('a handler', () => {
  const fail = () => {
    throw new Error('boom')
  }

  test.each(['onHead', 'onData'])('that throws in %s fails its own exchange only', async (method) => {
    const { ask } = await served(hello)
    const [bad, good] = [ask({}, { [method]: fail }), ask()]
    expect(await bad.ending()).toMatchObject({ kind: 'fault', cause: { message: 'boom' } })
    expect([await good.ending(), good.pieces, bad.endings.length]).toEqual(['end', ['hello'], 1])
  })

  test('that throws in its last call is reported', async () => {
    const { ask, errors } = await served(hello)
    ask({}, { onEnd: fail })
    expect(await until(() => errors[0])).toEqual(new Error('boom'))
  })

  test.each(['onHead', 'onData'])('that aborts in %s hears no more', async (method) => {
    const { ask, server } = await served(hello)
    const asked = ask({}, { [method]: () => asked.out.abort() })
    await (await server.asked()).untilClosed()
    expect([asked.pieces, asked.endings]).toEqual([[], []])
  })

  test("cannot abort the connection's next exchange", async () => {
    const { ask } = await served(hello)
    const first = ask()
    await first.ending()
    const second = ask()
    first.out.abort()
    expect(await second.ending()).toBe('end')
  })
})

test.each([{ method: 'GET /' }, { target: '/a b' }, { target: '/\r\n' }, { headers: HeaderList.of(['a', '\n']) }])(
  'a request with %j is refused before it is sent',
  async (start) => {
    const { ask } = await served()
    expect(() => ask(start)).toThrow(InvalidHeadError)
  },
)

describe('TLS', () => {
  test('names the server, and resumes its session on a new connection', async () => {
    const server = await peerServer(hello, tls)
    const { ask } = pooling({ origin: server.url.replace('127.0.0.1', 'localhost'), ca })
    await ask().ending()
    expect(server.peers[0].socket.servername).toBe('localhost')
    await ask({ fresh: true }).ending()
    expect(server.peers[1].socket.isSessionReused()).toBe(true)
  })

  test('refuses a certificate for another name, every time', async () => {
    const origin = (await peerServer(hello, tls)).url.replace('127.0.0.1', 'other.test')
    const { ask } = pooling({ origin, ca, address: '127.0.0.1' })
    const refusal = { kind: 'unreachable', cause: { code: 'ERR_TLS_CERT_ALTNAME_INVALID' } }
    for (let i = 0; i < 2; i++) expect(await ask().ending()).toMatchObject(refusal)
  })
})

describe('a proxy', () => {
  test('that speaks TLS has its own certificate checked', async () => {
    const proxy = await peerServer(undefined, tls)
    const failure = await pooling({ origin: proxy.url, proxy: proxy.url, ca }).ask().ending()
    expect(failure.cause.message).toMatch(/did not open a tunnel \(UNABLE_TO_VERIFY/)
  })

  test.each([false, true])('carries many requests in one tunnel, with its password. TLS inside: %s', async (secure) => {
    const server = await peerServer(hello, secure ? tls : undefined)
    const proxy = await peerServer()
    const { ask } = pooling({ origin: server.url, ca, proxy: proxy.url.replace('//', '//me:50%25%@') })
    const first = ask()
    const peer = await proxy.asked()
    expect(peer.messages[0].header('proxy-authorization')).toBe(`Basic ${btoa('me:50%%')}`)
    const onward = connect(Number(new URL(server.url).port), '127.0.0.1').on('error', () => {})
    await once(onward, 'connect')
    peer.write('HTTP/1.1 200 OK\r\n\r\n').socket.pipe(onward).pipe(peer.socket)
    expect([await first.ending(), await ask().ending(), proxy.peers.length]).toEqual(['end', 'end', 1])
  })

  test.each([
    ['HTTP/1.1 407 Who\r\n\r\n', 'status 407'],
    ['HTTP/1.1 200 OK\r\n\r\nHTTP/1.1 200 OK\r\n\r\n', 'it sent bytes after its reply'],
    ['', 'it closed the connection'],
  ])('that answers %j is named as the cause', async (reply, cause) => {
    const proxy = await peerServer((_, peer) => peer.socket.end(reply))
    const failure = await pooling({ origin: proxy.url, proxy: proxy.url }).ask().ending()
    const message = `the proxy ${new URL(proxy.url).host} did not open a tunnel (${cause})`
    expect(failure).toMatchObject({ kind: 'unreachable', cause: { message } })
  })
})
