import { describe, expect, test } from 'vitest'
import { ASK, BODY, CHUNKED, echo, POST, POST_1_0, stage } from './stage.ts'
import { chunk, dial, extremesOf, sized, splitsOf } from './wire.ts'

const CHUNKS = `${chunk(BODY)}0\r\n\r\n`
const withLines = (lines: string, body = BODY) => `${POST}\r\n${lines}\r\n\r\n${body}`
const withHeader = (line: string) => sized(BODY, `${POST}\r\n${line}`)
const chunked = (chunks: string) => withLines(CHUNKED, chunks)
const withLine = (line: string) => sized(BODY, `${line}\r\nHost: localhost`)

async function repliesTo(splits: string[][]) {
  const { gateway, provider } = await stage({ answer: echo })
  const callers = await Promise.all(
    splits.map(async (pieces) => {
      const caller = await dial(gateway.url)
      await caller.send(pieces)
      await caller.receive()
      return caller
    }),
  )
  return { callers, provider }
}

describe('a valid request arrives whole, however it is split', () => {
  // The last column is what the provider gets of the headers that start with X.
  const rows: [string, string, string[], typeof splitsOf?][] = [
    ['a length', withHeader('X-A: 1'), ['X-A: 1'], splitsOf],
    ['chunks', chunked(`${chunk('{"mod')}${chunk('el":"m"}')}0\r\n\r\n`), [], splitsOf],
    ['chunk extensions and trailers', chunked(`D;a=b;c="d e"\r\n${BODY}\r\n0;z\r\nX-Late: 1\r\n\r\n`), [], splitsOf],
    ['leading zeros in a chunk size', chunked(`000d\r\n${BODY}\r\n000\r\n\r\n`), []],
    ['leading zeros in a length', withLines('Content-Length: 0013'), []],
    ['framing in odd case', withLines('tRANSFER-eNCODING: Chunked', CHUNKS), []],
    ['an empty line before it', `\r\n${ASK}`, []],
    ['HTTP/1.0 with no Host', sized(BODY, POST_1_0), []],
    ['repeats, order and case', withHeader('X-B: 1\r\nx-a: 2\r\nX-b: 3'), ['X-B: 1', 'x-a: 2', 'X-b: 3']],
    ['an empty value', withHeader('X-A: \r\nX-B: 1'), ['X-A: ', 'X-B: 1']],
    ['bytes above 0x7f in a value', withHeader('X-A: \xc3\xa0\xff\xa0'), ['X-A: \xc3\xa0\xff\xa0']],
    ['headers that Connection names', withHeader('X-A: 1\r\nConnection: x-a ,X-C\r\nX-B: 2\r\nX-C: 3'), ['X-B: 2']],
    ['two Connection headers', withHeader('Connection: x-a\r\nConnection: x-b\r\nX-A: 1\r\nX-B: 2'), []],
    ['a Connection that names the length', withHeader('Connection: content-length'), []],
    ['hop-by-hop headers', withHeader('Keep-Alive: 5\r\nTE: trailers\r\nProxy-Authorization: a\r\nTrailer: b'), []],
    ['an offer of h2c', withHeader('Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AA'), []],
    ['Expect in HTTP/1.0', sized(BODY, `${POST_1_0}\r\nExpect: 100-continue`), []],
    ['a head of 60 KB', withHeader(`X-A: ${'a'.repeat(60_000)}`), [`X-A: ${'a'.repeat(60_000)}`]],
    ['3,000 headers', withHeader(Array(3000).fill('X: 1').join('\r\n')), Array(3000).fill('X: 1')],
    ['a target in absolute form', withLine('POST http://localhost/v1/chat/completions HTTP/1.1'), []],
  ]
  for (const [name, request, passed, split = extremesOf] of rows) {
    test(`request with ${name}`, async () => {
      const { callers } = await repliesTo(split(request))
      for (const { messages } of callers) {
        expect(messages.map(({ status }) => status)).toEqual([200])
        const { line, headers, body } = JSON.parse(messages[0].body)
        expect([line, body]).toEqual(['POST /v1/chat/completions HTTP/1.1', BODY])
        const ownLine = /^(host: 127|connection: keep-alive$|content-length: 13$|transfer-encoding: chunked$)/i
        expect(headers.filter((each) => !ownLine.test(each))).toEqual(passed)
      }
    })
  }
})

describe('an invalid request is refused, its connection is closed, and no provider gets it whole', () => {
  const rows: [string, string, number][] = [
    ['a length and chunks', withLines(`Content-Length: 13\r\n${CHUNKED}`, CHUNKS), 400],
    ['chunks and a length', withLines(`${CHUNKED}\r\nContent-Length: 13`, CHUNKS), 400],
    ['two lengths that differ', withLines('Content-Length: 13\r\nContent-Length: 0'), 400],
    ['two equal lengths', withLines('Content-Length: 13\r\nContent-Length: 13'), 400],
    ['a list of lengths', withLines('Content-Length: 13, 13'), 400],
    ['a signed length', withLines('Content-Length: +13'), 400],
    ['a negative length', withLines('Content-Length: -1'), 400],
    ['a length in hex', withLines('Content-Length: 0xd'), 400],
    ['an empty length', withLines('Content-Length:'), 400],
    ['a length beyond 64 bits', withLines('Content-Length: 18446744073709551629'), 400],
    ['a coding after chunked', withLines('Transfer-Encoding: chunked, gzip', CHUNKS), 400],
    ['a coding that only resembles chunked', withLines('Transfer-Encoding: xchunked', CHUNKS), 400],
    ['a coding before chunked', withLines('Transfer-Encoding: gzip, chunked', CHUNKS), 501],
    ['an empty coding and a length', withLines('Transfer-Encoding:\r\nContent-Length: 13'), 400],
    ['chunks in HTTP/1.0', `${POST_1_0}\r\n${CHUNKED}\r\n\r\n${CHUNKS}`, 400],
    ['a chunk size that is not hex', chunked(`0xd\r\n${BODY}\r\n0\r\n\r\n`), 400],
    ['a chunk size beyond 64 bits', chunked(`1000000000000000d\r\n${BODY}\r\n0\r\n\r\n`), 400],
    ['a space after a chunk size', chunked(`d \r\n${BODY}\r\n0\r\n\r\n`), 400],
    ['a bare LF after a chunk size', chunked(`d\n${BODY}\r\n0\r\n\r\n`), 400],
    ['a bare LF in a chunk extension', chunked(`d;a\nb\r\n${BODY}\r\n0\r\n\r\n`), 400],
    ['a chunk longer than its size', chunked(`d\r\n${BODY}  \r\n0\r\n\r\n`), 400],
    ['a length in a trailer', chunked(`${chunk(BODY)}0\r\nContent-Length: 1\r\n\r\n`), 400],
    ['endless chunk extensions', chunked(`d;${'a'.repeat(20_000)}\r\n${BODY}\r\n0\r\n\r\n`), 400],
    ['a DEL in a quoted chunk extension', chunked(`d;a="\x7f"\r\n${BODY}\r\n0\r\n\r\n`), 400],
    ['a DEL in the last chunk', chunked(`${chunk(BODY)}0;a="\x7f"\r\n\r\n`), 400],
    ['a space before a colon', withLines('Content-Length : 13'), 400],
    ['a folded line', withHeader('X-A: 1\r\n 2'), 400],
    ['a space before the first header', sized(BODY, POST.replace('Host', ' Host')), 400],
    ['a bare LF after a header', withHeader('X-A: 1\nX-B: 2'), 400],
    ['a bare CR in a value', withHeader('X-A: 1\rX-B: 2'), 400],
    ['a NUL in a value', withHeader('X-A: 1\x002'), 400],
    ['an empty name', withHeader(': 1'), 400],
    ['a name that is no token', withHeader('X(A): 1'), 400],
    ['no Host', sized(BODY, 'POST /v1/chat/completions HTTP/1.1'), 400],
    ['two Hosts', withHeader('Host: localhost'), 400],
    ['a space in the target', withLine('POST /v1/chat/completions?a b HTTP/1.1'), 400],
    ['a byte above 0x7f in the target', withLine('POST /v1/chat/completions?\xe9 HTTP/1.1'), 400],
    ['a method in lower case', withLine('post /v1/chat/completions HTTP/1.1'), 400],
    ['a version that does not exist', withLine('POST /v1/chat/completions HTTP/1.7'), 400],
    ['HTTP/2.0 in its line', withLine('POST /v1/chat/completions HTTP/2.0'), 505],
    ['the method CONNECT', 'CONNECT localhost:1 HTTP/1.1\r\nHost: localhost:1\r\n\r\n', 400],
    ['a head of 70 KB', withHeader(`X-A: ${'a'.repeat(70_000)}`), 431],
    ['a head padded with 70 KB of spaces', withHeader(`X-A:${' '.repeat(70_000)}a`), 431],
    ['an expectation that is unknown', withHeader('Connection: close\r\nExpect: 200-ok'), 417],
  ]
  for (const [name, request, status] of rows) {
    test(`request with ${name}`, async () => {
      const { callers, provider } = await repliesTo(extremesOf(request))
      for (const caller of callers) {
        expect(caller.messages[0]?.status).toBe(status)
        expect((await caller.untilClosed()).messages).toHaveLength(1)
      }
      expect(provider.peers.flatMap(({ messages }) => messages).filter(({ whole }) => whole)).toEqual([])
    })
  }
})
