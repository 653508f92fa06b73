import { connect } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, onTestFinished, test } from 'vitest'
import { certificates } from '../support/certificates.ts'
import { clientOf, testGateway, until } from '../support/gateway.ts'
import { ASK, BODY, CHUNKED, echo, OPEN_STREAM, POST, POST_1_0, stage } from './stage.ts'
import { chunk, dial, type Message, type Peer, peerServer, sized } from './wire.ts'

const { ca, ...identity } = certificates()
const hello = (_: Message, peer: Peer) => peer.write(sized('hello'))

describe('persistence', () => {
  const rows: [string, string, boolean][] = [
    ['HTTP/1.1', POST, true],
    ['HTTP/1.1 with close', `${POST}\r\nConnection: close`, false],
    ['HTTP/1.1 with close among other options', `${POST}\r\nConnection: x-a, CLOSE`, false],
    ['HTTP/1.0', POST_1_0, false],
    ['HTTP/1.0 with keep-alive', `${POST_1_0}\r\nConnection: keep-alive`, true],
  ]
  for (const [name, head, persists] of rows) {
    test(`${name} ${persists ? 'persists' : 'closes'}`, async () => {
      const caller = await (await stage({ answer: hello })).call(sized(BODY, head))
      const [reply] = await caller.receive()
      expect(reply.header('connection')).toBe(persists ? 'keep-alive' : 'close')
      if (persists) expect(await caller.write(ASK).receive(2)).toHaveLength(2)
      else expect((await caller.untilClosed()).error).toBeUndefined()
    })
  }

  test("a provider's close is not passed on, and its connection is not used again", async () => {
    const answer = (_: Message, peer: Peer) => peer.write(sized('hello', 'HTTP/1.1 200 OK\r\nConnection: close'))
    const { call, provider } = await stage({ answer })
    const caller = await call(ASK)
    await caller.receive()
    expect(await caller.write(ASK).receive(2)).toMatchObject([{ status: 200 }, { status: 200 }])
    expect(provider.peers).toHaveLength(2)
  })

  test('a request after one that said close is not served', async () => {
    const { call, provider } = await stage({ answer: hello })
    await (await call(sized(BODY, `${POST}\r\nConnection: close`) + ASK)).untilClosed()
    expect(provider.peers.flatMap(({ messages }) => messages).length).toBeLessThan(2)
  })
})

describe('pipelining', () => {
  test('pipelined requests are answered in order', async () => {
    const requests = ['a', 'b', 'c'].map((name) => sized(BODY, `${POST}\r\nX-Name: ${name}`))
    const caller = await (await stage({ answer: echo })).call(requests.join(''))
    expect((await caller.receive(3)).map(({ body }) => /X-Name: (.)/.exec(body)?.[1])).toEqual(['a', 'b', 'c'])
  })

  test('pipelined requests are served one at a time', async () => {
    const { call, provider } = await stage()
    await call(ASK.repeat(50))
    await provider.asked()
    await sleep(50)
    expect(provider.peers).toHaveLength(1)
  })

  test('a bad request behind a good one does not take its reply', async () => {
    const caller = await (await stage({ answer: hello })).call(`${ASK}junk\r\n\r\n`)
    expect((await caller.untilClosed()).messages.map(({ status }) => status)).toEqual([200, 400])
  })
})

describe('Expect', () => {
  const expecting = (length: number) => `${POST}\r\nExpect: 100-Continue\r\nContent-Length: ${length}\r\n\r\n`

  test('100 comes before the body, and the provider is not asked for one', async () => {
    const caller = await (await stage({ answer: echo })).call(expecting(BODY.length))
    expect(await caller.receive()).toMatchObject([{ status: 100 }])
    const [, reply] = await caller.write(BODY).receive(2)
    expect([reply.status, /expect/i.test(reply.body)]).toEqual([200, false])
  })

  test('a refusal comes with no 100, and closes', async () => {
    const caller = await (await stage()).call(expecting(2 ** 40))
    expect((await caller.untilClosed()).messages).toMatchObject([{ status: 413, whole: true }])
  })
})

describe('half-close', () => {
  test('a caller that half-closes in its body is not taken for whole', async () => {
    const { call, provider } = await stage()
    const caller = await call(`${POST}\r\n${CHUNKED}\r\n\r\n${chunk('{"model":"m","a":"')}`)
    const upstream = await provider.asked(0, 0)
    caller.socket.end()
    expect((await upstream.untilClosed()).messages).toMatchObject([{ whole: false }])
  })

  test('a caller that half-closes after its request has left', async () => {
    const { call, provider, gateway } = await stage()
    const caller = await call(ASK)
    const upstream = await provider.asked()
    caller.socket.end()
    await upstream.untilClosed()
    expect((await gateway.record()).outcome).toBe('cancelled')
  })
})

describe('early replies', () => {
  const upload = sized(`{"model":"m","a":"${'x'.repeat(4_000_000)}"}`, POST)
  const refusal = sized('too big', 'HTTP/1.1 413 Too Big')

  for (const closes of [false, true]) {
    test(`an early reply is relayed from a provider that ${closes ? 'closes' : 'stops reading'}`, async () => {
      const { call, provider } = await stage()
      const caller = await call(upload.slice(0, 100_000))
      const upstream = await provider.asked(0, 0)
      upstream.socket.pause().write(refusal, () => closes && upstream.socket.destroy())
      caller.write(upload.slice(100_000) + ASK)
      ;(await provider.asked(1)).write(sized('hello'))
      expect((await caller.receive(2)).map(({ body }) => body)).toEqual(['too big', 'hello'])
    })
  }
})

test('an upload that one exit has paused goes on when the next takes over', async () => {
  // The first never finishes its handshake, and only its long header fills what a connection keeps unsent.
  const [silent, next] = [await peerServer(), await peerServer()]
  const first = { url: silent.url.replace('http:', 'https:') }
  const gateway = await testGateway({
    routes: [{ exit: ['a', 'b'] }],
    clients: {
      a: clientOf(first, { key: 'none', headers: { 'x-a': 'a'.repeat(60_000) } }),
      b: clientOf(next, { key: 'none' }),
    },
  })
  const upload = sized(`{"model":"m","a":"${'x'.repeat(200_000)}"}`, POST)
  const caller = (await dial(gateway.url)).write(upload.slice(0, 200))
  const stalled = await until(() => silent.peers[0])
  await caller.send([upload.slice(200, 100_000), '', ''])
  stalled.socket.destroy()
  await next.asked(0, 0)
  caller.write(upload.slice(100_000))
  ;(await next.asked()).write(sized('hello'))
  expect(await caller.receive()).toMatchObject([{ body: 'hello' }])
})

test('a request that a shutdown cuts before its reply is not logged as the caller leaving', async () => {
  const { call, provider, gateway } = await stage({ config: { shutdown_timeout: '1ms' } })
  await call(ASK)
  await provider.asked()
  await gateway.close()
  const { status, outcome, error } = await gateway.record()
  expect([status, outcome, error?.message]).toEqual([undefined, 'truncated', expect.stringMatching('shutdown_timeout')])
})

describe('a cut reply to an HTTP/1.0 caller is a reset', () => {
  for (const tls of [false, true]) {
    for (const cause of ['the provider', 'a shutdown']) {
      test(`cut by ${cause}${tls ? ', over TLS' : ''}`, async () => {
        const { call, provider, gateway } = await stage({ config: tls ? { server: { tls: identity } } : {} })
        const caller = await call(sized(BODY, POST_1_0), tls ? ca : undefined)
        const upstream = (await provider.asked()).write(OPEN_STREAM + chunk('hello'))
        await until(() => caller.text.endsWith('\r\n\r\nhello'))
        if (cause === 'a shutdown') await gateway.close()
        else upstream.socket.destroy()
        expect((await caller.untilClosed()).error).toBe('ECONNRESET')
        expect(await gateway.record()).toMatchObject({ status: 200, outcome: 'truncated' })
      })
    }
  }

  test('a reset that comes with the last bytes of an unframed reply is a cut', async () => {
    const { call, provider } = await stage()
    const caller = await call(ASK)
    const upstream = (await provider.asked()).write('HTTP/1.1 200 OK\r\n\r\nhel')
    await until(() => caller.text.includes('hel'))
    upstream.write('lo').socket.resetAndDestroy()
    expect(await caller.receive()).toMatchObject([{ whole: false }])
  })
})

describe('upgrades', () => {
  const lines = 'Connection: Upgrade\r\nUpgrade: websocket'
  const upgrade = `GET /v1/realtime?model=m HTTP/1.1\r\nHost: localhost\r\n${lines}\r\n\r\n`
  const accepted = `HTTP/1.1 101 Switching Protocols\r\n${lines}\r\n\r\n`

  async function tunnel() {
    const { call, provider, gateway } = await stage()
    const caller = await call(`${upgrade}early`)
    const upstream = (await provider.asked()).write(`${accepted}first`)
    await until(() => caller.text.endsWith('\r\n\r\nfirst') && upstream.text.endsWith('\r\n\r\nearly'))
    return { caller, upstream, gateway }
  }

  test('a tunnel carries the last bytes before a close, either way', async () => {
    const [one, two] = await Promise.all([tunnel(), tunnel()])
    one.caller.socket.end('bye')
    two.upstream.socket.end('bye')
    expect((await one.upstream.untilClosed()).text).toMatch(/earlybye$/)
    expect((await two.caller.untilClosed()).text).toMatch(/firstbye$/)
  })

  test("a tunnel's bytes are counted", async () => {
    const { upstream, gateway } = await tunnel()
    upstream.socket.end('!')
    expect(await gateway.record()).toMatchObject({ requestBytes: 5, replyBytes: 6 })
  })

  test('bytes behind a refused upgrade are not a request', async () => {
    const { call, provider } = await stage({ answer: (_, peer) => peer.write(sized('no', 'HTTP/1.1 400 No')) })
    expect((await (await call(upgrade + ASK)).untilClosed()).messages).toMatchObject([{ status: 400, body: 'no' }])
    expect(provider.peers.flatMap(({ messages }) => messages)).toHaveLength(1)
  })
})

describe('TLS and proxies', () => {
  test('TLS on both sides relays a request that comes a byte at a time', async () => {
    const config = { server: { tls: identity } }
    const { gateway } = await stage({ answer: echo, providerTls: identity, client: { ca }, config })
    const caller = await dial(gateway.url, ca)
    await caller.send([...ASK])
    expect(JSON.parse((await caller.receive())[0].body).body).toBe(BODY)
  })

  test('a provider with an unknown authority gets no byte', async () => {
    const { call, provider } = await stage({ answer: hello, providerTls: identity })
    expect(await (await call(ASK)).receive()).toMatchObject([{ status: 502 }])
    expect(provider.peers.map(({ text }) => text).join('')).toBe('')
  })

  const rows: [string, string, number][] = [
    ['200', 'HTTP/1.1 200 Connection established\r\n\r\n', 200],
    ['200 in HTTP/1.0', 'HTTP/1.0 200 OK\r\nProxy-Agent: a\r\n\r\n', 200],
    ['200 with a length', 'HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\n', 200],
    ['407', sized('who?', 'HTTP/1.1 407 Proxy Authentication Required'), 502],
    ['no HTTP', '\x05\xff', 502],
  ]
  for (const [name, reply, status] of rows) {
    test(`a proxy that answers CONNECT with ${name}`, async () => {
      const proxy = await peerServer()
      const { call, provider } = await stage({ answer: hello, providerTls: identity, client: { ca, proxy: proxy.url } })
      const caller = await call(ASK)
      const asker = await proxy.asked()
      const { host, port } = new URL(provider.url)
      expect(asker.messages[0].line).toBe(`CONNECT ${host} HTTP/1.1`)
      const onward = connect(Number(port), '127.0.0.1').on('error', () => {})
      onTestFinished(() => void onward.destroy())
      asker.socket.pipe(onward).pipe(asker.socket)
      await asker.send([...reply])
      expect(await caller.receive()).toMatchObject([{ status }])
    })
  }
})
