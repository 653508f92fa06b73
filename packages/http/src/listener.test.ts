import { connect } from 'node:net'
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises'
import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'
import { HeaderList, InvalidHeadError } from '@throughline/stream'
import { describe, expect, onTestFinished, test } from 'vitest'
import { chunk, dial, sized } from '../../../test/conformance/wire.ts'
import { certificates } from '../../../test/support/certificates.ts'
import { until } from '../../../test/support/gateway.ts'
import { keep } from './index.ts'
import { GET, listening, type Served } from './stage.suite.ts'

const POST = 'POST / HTTP/1.1\r\nHost: a'
const CHUNKED = `${POST}\r\nTransfer-Encoding: chunked\r\n\r\n`
const hello = (served: Served) => served.answer('hello')
const { ca, ...tls } = certificates()
const TRANSPORTS = [
  ['TCP', {}, undefined],
  ['TLS', { tls }, ca],
] as const

/** Writes until the listener has asked for a pause and no drain follows. Returns the bytes written. */
async function fill(served: Served, piece: Buffer): Promise<number> {
  for (let bytes = piece.length; ; bytes += piece.length) {
    if (served.request.write(piece)) continue
    const calls = served.calls.length
    await sleep(1)
    if (served.calls.length === calls) await sleep(60)
    if (served.calls.length === calls) return bytes
  }
}

describe.each(TRANSPORTS)('flow control over %s', (_, settings, trusted) => {
  test('a paused upload stops its sender, and goes on whole', async () => {
    const { call, served } = await listening(({ request }) => request.pause(), settings)
    const body = 'abcdefg'.repeat(3_000_000)
    const caller = await call(sized(body, POST), trusted)
    const upload = await served()
    await sleep(100)
    expect([upload.body, caller.socket.writableLength > 0]).toEqual(['', true])
    upload.request.resume()
    await upload.told('end')
    expect(upload.body === body).toBe(true)
  })

  test('a stalled reader stops a stream of small events, and later gets them all in order', async () => {
    const { call, served } = await listening(undefined, settings)
    const caller = await call('GET / HTTP/1.0\r\n\r\n', trusted)
    caller.socket.pause()
    const reply = await served()
    reply.begin()
    const bytes = await fill(reply, Buffer.from('0123456789'.repeat(30)))
    expect(bytes).toBeLessThan(30_000_000)
    reply.request.end()
    caller.socket.resume()
    await caller.untilClosed()
    expect([caller.messages[0].body === '0123456789'.repeat(bytes / 10), caller.error]).toEqual([true, undefined])
    expect(reply.calls.at(-1)).toBe('sent')
  })

  test('a caller that never reads is dropped, also if its upload ends after the reply has backed up', async () => {
    const { call, served } = await listening(undefined, { ...settings, unreadMs: 400 })
    const caller = await call(`${POST}\r\nContent-Length: 1\r\n\r\n`, trusted)
    caller.socket.pause()
    const reply = await served()
    reply.begin()
    await fill(reply, Buffer.alloc(64_000))
    caller.write('a')
    await reply.told('unread')
    expect(reply.calls.slice(-2)).toEqual(['end', 'unread'])
  })

  test('4,000 pipelined requests are served one at a time, in order', async () => {
    let most = 0
    const { call, listener } = await listening((served) => {
      most = Math.max(most, listener.inFlight)
      queueMicrotask(() => served.answer(`<${served.request.head.target}>`))
    }, settings)
    const targets = Array.from({ length: 4000 }, (_, index) => `/${index}`)
    const caller = await call(targets.map((target) => GET.replace('/', target)).join(''), trusted)
    await until(() => caller.text.endsWith('</3999>'), 20_000)
    expect([most, caller.text.match(/(?<=<)[^>]+/g)]).toEqual([1, targets])
  })
})

test('stalled readers of small events hold little more than their unsent bytes', async () => {
  setFlagsFromString('--expose-gc')
  const heldBytes = () => {
    for (let i = 0; i < 2; i++) runInNewContext('gc')()
    return process.memoryUsage().arrayBuffers
  }
  const { call, served, all } = await listening((each) => each.begin())
  for (let i = 0; i < 20; i++) (await call(GET)).socket.pause()
  await served(19)
  const before = heldBytes()
  // Each event comes from a slab of its own, as it does when live streams take the rest of the slab.
  const event = () => Buffer.allocUnsafeSlow(8192).subarray(0, 300)
  const filler = Buffer.alloc(16_000)
  await Promise.all(all.map((each) => fill(each, filler)))
  for (let i = 0; i < 400; i++) for (const { request } of all) request.write(event())
  await nextTurn()
  expect(heldBytes() - before).toBeLessThan(15_000_000)
})

describe('deadlines', () => {
  test('a head has one deadline, however it trickles', async () => {
    const caller = await (await listening(hello, { headMs: 100 })).call(`${POST}\r\nA: `)
    await until(() => caller.text || void caller.write('a'))
    expect((await caller.untilClosed()).messages).toMatchObject([{ status: 408 }])
  })

  test.each(TRANSPORTS)('a %s connection that says nothing is closed', async (_, settings) => {
    const { url } = await listening(hello, { ...settings, headMs: 50 })
    expect((await (await dial(url)).untilClosed()).text).toBe('')
  })

  test('an idle connection is closed silently, and empty lines do not keep it', async () => {
    const caller = await (await listening(hello, { keepAliveMs: 1 })).call(GET)
    await until(() => caller.closed || void caller.write('\r\n'))
    expect(caller.messages).toMatchObject([{ status: 200 }])
  })

  test('a stalled upload is told once, and the answer closes the connection', async () => {
    const { call, served } = await listening(undefined, { uploadMs: 50 })
    const caller = await call(CHUNKED + chunk('a'))
    const upload = await served()
    await upload.told('stalled')
    caller.write(`${chunk('b')}0\r\n\r\n`)
    upload.answer('late', 408)
    expect((await caller.untilClosed()).messages[0].header('connection')).toBe('close')
    expect([upload.body, upload.calls]).toEqual(['a', ['stalled', 'sent']])
  })

  test('the rest of an answered upload cannot trickle in for ever', async () => {
    const caller = await (await listening(hello, { uploadMs: 100 })).call(CHUNKED)
    await until(() => caller.closed || void caller.write(chunk('a')))
    expect(caller.messages).toMatchObject([{ status: 200, whole: true }])
  })

  test('a pause does not count against an upload', async () => {
    const { call, served } = await listening(({ request }) => request.pause(), { uploadMs: 20 })
    await call(CHUNKED)
    await sleep(200)
    expect((await served()).calls).toEqual([])
  })
})

describe('a throw from a handler', () => {
  const fail = () => {
    throw new Error('boom')
  }

  test.each(['onRequest', 'onData', 'onEnd'])('in %s is a 500, and a request beside it is unharmed', async (method) => {
    const { call, served, errors, listener } = await listening((each) => {
      if (each.request.head.method !== 'PUT') return
      if (method === 'onRequest') fail()
      Object.assign(each, { [method]: fail })
    })
    const other = await call(`${CHUNKED}5\r\nhe`)
    const beside = await served()
    const caller = await call(sized('a', 'PUT / HTTP/1.1\r\nHost: a') + GET)
    expect((await caller.untilClosed()).messages).toMatchObject([{ status: 500 }])
    other.write('llo\r\n0\r\n\r\n')
    await beside.told('end')
    expect([beside.body, errors, listener.inFlight]).toEqual(['hello', [new Error('boom')], 1])
    if (method !== 'onRequest') expect((await served(1)).calls).toEqual(['fault'])
  })

  test('after the reply has begun breaks the connection', async () => {
    const { call } = await listening((served) => Object.assign(served, { onEnd: fail }).begin())
    expect((await (await call(GET)).untilClosed()).messages.filter(({ whole }) => whole)).toEqual([])
  })

  test('in onClose is only reported', async () => {
    const { call, errors } = await listening((served) => hello(Object.assign(served, { onClose: fail })))
    expect(await (await call(GET + GET)).receive(2)).toMatchObject([{ status: 200 }, { status: 200 }])
    expect(errors).toHaveLength(2)
  })
})

describe('a reply', () => {
  test('with a bad head sends nothing, and another can take its place', async () => {
    const { call, served } = await listening()
    const caller = await call(GET)
    const reply = await served()
    const start = { status: 200, headers: HeaderList.of(), length: 0 }
    const faults = [
      { headers: HeaderList.of(['a', 'b\r\nc: d']) },
      { reason: 'a\r\n' },
      { status: 101 },
      { length: -1 },
    ]
    for (const fault of faults) expect(() => reply.request.begin({ ...start, ...fault })).toThrow(InvalidHeadError)
    reply.answer('sorry', 500)
    expect(await caller.receive()).toMatchObject([{ status: 500, body: 'sorry' }])
  })

  test('is held to its length', async () => {
    const { call, served } = await listening()
    await call(GET)
    const request = (await served()).begin(2)
    expect(() => request.write(Buffer.from('abc'))).toThrow('longer')
    expect(() => request.end()).toThrow('shorter')
  })

  test('that is aborted delivers what was written first', async () => {
    const { call, served } = await listening((each) => {
      each.begin().write(Buffer.alloc(3_000_000))
      each.request.abort()
    })
    const [reply] = (await (await call(GET)).untilClosed()).messages
    expect([reply.body.length, reply.whole, (await served()).calls]).toEqual([3_000_000, false, ['aborted']])
  })

  test("that is over cannot touch the connection's next request", async () => {
    const { call, served } = await listening()
    const caller = await call(GET + sized('body', POST))
    const first = await served()
    first.answer('one')
    const second = await served(1)
    first.request.pause()
    first.request.write(Buffer.from('stray'))
    first.request.abort()
    second.answer('two')
    expect((await caller.receive(2)).map(({ body }) => body)).toEqual(['one', 'two'])
  })

  test('ends with a malformed body, which the caller is told', async () => {
    const { call, served } = await listening()
    const caller = await call(`${CHUNKED}zz\r\n`)
    expect((await caller.untilClosed()).messages).toMatchObject([{ status: 400 }])
    expect((await served()).calls).toEqual(['malformed'])
  })
})

test('a lent chunk is gone after its call, and a kept one stays', async () => {
  const chunks: Buffer[] = []
  const onData = (lent: Buffer) => chunks.push(lent, keep(lent)) > 0
  await (await listening((served) => Object.assign(served, { onData }))).call(sized('abc', POST))
  await until(() => chunks[0])
  expect([chunks[0].toString('hex'), `${chunks[1]}`, chunks[1].buffer.byteLength]).toEqual(['dddddd', 'abc', 3])
})

describe('the listener', () => {
  test('can give up its address and listen again, while its connections go on', async () => {
    const { call, listener, url } = await listening(hello)
    const old = await call(GET)
    await old.receive()
    listener.stopAccepting()
    await expect(call(GET)).rejects.toThrow('ECONNREFUSED')
    await listener.listen('127.0.0.1', Number(new URL(url).port))
    expect([await (await call(GET)).receive(), await old.write(GET).receive(2)].flat()).toHaveLength(3)
  })

  test('keeps a connection after an offer of h2c, unless bytes came behind the offer', async () => {
    const offer = sized('a', `${POST}\r\nConnection: upgrade\r\nUpgrade: h2c`)
    const caller = await (await listening(hello)).call(offer)
    await caller.receive()
    expect((await caller.write(offer + GET).untilClosed()).messages).toHaveLength(2)
  })

  test('closes connections beyond its limit', async () => {
    const { call } = await listening(hello, { maxConnections: 1 })
    const first = await call(GET)
    expect((await (await call(GET)).untilClosed()).text).toBe('')
    expect(await first.receive()).toMatchObject([{ status: 200 }])
  })

  test('takes a new certificate and keep-alive time, while an old connection goes on', async () => {
    const { call, listener, settings } = await listening(hello, { tls })
    const old = await call('', ca)
    const { ca: newCa, ...renewed } = certificates()
    listener.reconfigure({ ...settings, tls: renewed, keepAliveMs: 7000 })
    await expect(call(GET, ca)).rejects.toThrow()
    for (const caller of [await call(GET, newCa), old.write(GET)]) {
      expect((await caller.receive())[0].header('keep-alive')).toBe('timeout=7')
    }
  })

  test('drains: it serves newcomers for a while, lets requests finish, and breaks the rest', async () => {
    const { call, served, listener } = await listening()
    const [quick, slow] = [await call(GET), await call(GET)]
    await served(1)
    const drained = listener.drain(400, 300)
    const late = await call(GET)
    hello(await served(2))
    hello(await served(0))
    await drained
    for (const caller of [quick, late])
      expect((await caller.untilClosed()).messages[0].header('connection')).toBe('close')
    expect([(await slow.untilClosed()).text, (await served(1)).calls, listener.inFlight]).toEqual([
      '',
      ['end', 'shutdown'],
      0,
    ])
    await expect(call(GET)).rejects.toThrow('ECONNREFUSED')
  })

  test('does not wait for ever for a caller to close', async () => {
    const { url } = await listening(hello)
    const socket = connect({ host: '127.0.0.1', port: Number(new URL(url).port), allowHalfOpen: true })
    onTestFinished(() => void socket.destroy())
    socket
      .on('error', () => {})
      .resume()
      .write('GET / HTTP/1.0\r\n\r\n')
    await nextTurn()
    await until(() => socket.destroyed || void socket.write('a'))
    expect(socket.bytesRead).toBeGreaterThan(0)
  })
})
