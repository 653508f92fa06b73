import { describe, expect, test } from 'vitest'
import { until } from '../support/gateway.ts'
import { ASK, BODY, CHUNKED, OPEN_STREAM, POST, stage } from './stage.ts'
import { chunk, extremesOf, messagesIn, sized, splitsOf } from './wire.ts'

const OK = 'HTTP/1.1 200 OK'
const HELLO = sized('hello')
const withHeader = (line: string) => sized('hello', `${OK}\r\n${line}`)

/** One caller for each split. The provider closes after each reply. */
async function relayed(splits: string[][]) {
  let asked = 0
  const { call } = await stage({
    async answer(request, peer) {
      // No connection becomes free, and then stale, while a request still needs one.
      asked++
      await until(() => asked === splits.length)
      await peer.send(splits[Number(request.header('x-split'))])
      peer.socket.end()
    },
  })
  const callers = await Promise.all(splits.map((_, index) => call(sized(BODY, `${POST}\r\nX-Split: ${index}`))))
  return Promise.all(callers.map((caller) => caller.receive()))
}

describe('a valid reply arrives whole, however it is split', () => {
  const rows: [string, string, { line?: string; body?: string; passed?: string[] }, typeof splitsOf?][] = [
    ['a length', withHeader('X-A: 1'), { passed: ['X-A: 1'] }, splitsOf],
    ['chunks', `${OPEN_STREAM}${chunk('he')}${chunk('llo')}0\r\n\r\n`, {}, splitsOf],
    ['chunk extensions and trailers', `${OPEN_STREAM}5;a=b\r\nhello\r\n0\r\nX-Late: 1\r\n\r\n`, {}, splitsOf],
    ['no framing', `${OK}\r\n\r\nhello`, {}],
    ['HTTP/1.0', 'HTTP/1.0 200 OK\r\n\r\nhello', {}],
    ['an empty body', sized(''), { body: '' }],
    ['a status and reason of its own', sized('hello', 'HTTP/1.1 299 Fine By Me'), { line: 'HTTP/1.1 299 Fine By Me' }],
    ['bytes above 0x7f in the reason', sized('hello', 'HTTP/1.1 200 Tr\xe8s'), { line: 'HTTP/1.1 200 Tr\xe8s' }],
    ['repeats, order and case', withHeader('X-B: 1\r\nx-a: 2\r\nX-b: 3'), { passed: ['X-B: 1', 'x-a: 2', 'X-b: 3'] }],
    ['bytes above 0x7f in a value', withHeader('X-A: \xc3\xa0\xff'), { passed: ['X-A: \xc3\xa0\xff'] }],
    ['headers that Connection names', withHeader('X-A: 1\r\nConnection: X-a\r\nX-B: 2'), { passed: ['X-B: 2'] }],
    ['hop-by-hop headers', withHeader('Trailer: X-A\r\nUpgrade: h2\r\nProxy-Authenticate: Basic'), {}],
    ['a head of 60 KB', withHeader(`X-A: ${'a'.repeat(60_000)}`), { passed: [`X-A: ${'a'.repeat(60_000)}`] }],
    ['an unasked 100 before it', `HTTP/1.1 100 Continue\r\n\r\n${HELLO}`, {}],
    ['102 and 103 before it', `HTTP/1.1 102 Processing\r\n\r\nHTTP/1.1 103 Early Hints\r\nX-A: 1\r\n\r\n${HELLO}`, {}],
    ['status 204', 'HTTP/1.1 204 No Content\r\n\r\n', { line: 'HTTP/1.1 204 No Content', body: '' }],
    [
      'status 304 and a length',
      'HTTP/1.1 304 Same\r\nContent-Length: 5\r\n\r\n',
      { line: 'HTTP/1.1 304 Same', body: '' },
    ],
    ['stray bytes after it', `${HELLO}junk`, {}],
  ]
  for (const [name, reply, { line = OK, body = 'hello', passed = [] }, split = extremesOf] of rows) {
    test(`reply with ${name}`, async () => {
      for (const messages of await relayed(split(reply))) {
        expect(messages).toMatchObject([{ line, body, whole: true }])
        const ownLine = /^(x-throughline-|x-accel-|connection: keep|keep-alive:|content-length:|transfer-encoding:)/i
        expect(messages[0].headers.filter((each) => !ownLine.test(each))).toEqual(passed)
      }
    })
  }
})

describe('a reply whose head is invalid is a 502', () => {
  const rows: [string, string][] = [
    ['no HTTP', 'SSH-2.0-OpenSSH\r\n'],
    ['half a head', `${OK}\r\nContent-Le`],
    ['a status of two digits', sized('hello', 'HTTP/1.1 20 OK')],
    ['a length and chunks', `${OK}\r\nContent-Length: 5\r\n${CHUNKED}\r\n\r\n${chunk('hello')}0\r\n\r\n`],
    ['two lengths', withHeader('Content-Length: 4')],
    ['a negative length', `${OK}\r\nContent-Length: -5\r\n\r\nhello`],
    ['a coding that was not asked for', `${OK}\r\nTransfer-Encoding: gzip, chunked\r\n\r\n${chunk('hello')}0\r\n\r\n`],
    ['a folded line', withHeader('X-A: 1\r\n 2')],
    ['a bare LF after a header', withHeader('X-A: 1\nX-B: 2')],
    ['a NUL in a value', withHeader('X-A: 1\x002')],
    ['a head of 70 KB', withHeader(`X-A: ${'a'.repeat(70_000)}`)],
    ['an unasked 101', 'HTTP/1.1 101 Switching Protocols\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\n'],
  ]
  for (const [name, reply] of rows) {
    test(`reply with ${name}`, async () => {
      for (const messages of await relayed(extremesOf(reply))) expect(messages).toMatchObject([{ status: 502 }])
    })
  }
})

describe('a reply whose body is cut or invalid never looks whole', () => {
  const rows: [string, string][] = [
    ['less than its length', HELLO.slice(0, -1)],
    ['no last chunk', OPEN_STREAM + chunk('hello')],
    ['half a chunk', `${OPEN_STREAM}5\r\nhel`],
    ['no end to its trailers', `${OPEN_STREAM}${chunk('hello')}0\r\n`],
    ['a chunk size that is not hex', `${OPEN_STREAM}${chunk('hello')}zz\r\n0\r\n\r\n`],
    ['a chunk longer than its size', `${OPEN_STREAM}4\r\nhello\r\n0\r\n\r\n`],
  ]
  for (const [name, reply] of rows) {
    test(`reply with ${name}`, async () => {
      for (const messages of await relayed(extremesOf(reply))) {
        expect(messages.filter(({ status, whole }) => whole && status !== 502)).toEqual([])
      }
    })
  }
})

describe('a reply with no body leaves both connections in step', () => {
  const HEAD = 'HEAD /v1/files HTTP/1.1\r\nHost: localhost\r\n\r\n'
  const rows: [string, string, string, string | undefined][] = [
    ['HEAD with a length', HEAD, `${OK}\r\nContent-Length: 5\r\n\r\n`, '5'],
    ['HEAD with chunks', HEAD, OPEN_STREAM, undefined],
    ['204', ASK, 'HTTP/1.1 204 No Content\r\n\r\n', undefined],
    ['304 with a length', ASK, 'HTTP/1.1 304 Not Modified\r\nContent-Length: 5\r\n\r\n', '5'],
  ]
  for (const [name, request, reply, length] of rows) {
    test(`no body follows ${name}`, async () => {
      const replies = [reply, HELLO]
      const { call } = await stage({ answer: (_, peer) => peer.write(replies.shift()) })
      const caller = await call(request)
      await until(() => caller.text)
      caller.write(ASK)
      await until(() => caller.closed || caller.text.endsWith('hello'))
      const [first, second] = messagesIn(caller.text, 1)
      expect([first.header('content-length'), second?.line, second?.body]).toEqual([length, OK, 'hello'])
    })
  }
})

describe("bytes after a reply are never another request's reply", () => {
  for (const late of [false, true]) {
    test(`a second reply ${late ? 'on an idle connection' : 'in the same read'}`, async () => {
      const { call, provider } = await stage()
      const caller = await call(ASK)
      const first = await provider.asked()
      first.write(late ? HELLO : HELLO + sized('stray'))
      await caller.receive()
      if (late) first.write(sized('stray'))
      await first.untilClosed()
      caller.write(ASK)
      ;(await provider.asked(1)).write(sized('again'))
      expect((await caller.receive(2)).map(({ body }) => body)).toEqual(['hello', 'again'])
    })
  }
})
