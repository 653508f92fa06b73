import { randomBytes } from 'node:crypto'
import type { ServerResponse } from 'node:http'
import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { open, post, send } from './support/caller.ts'
import { failing, servedBy, testPair } from './support/exits.ts'
import { until } from './support/gateway.ts'
import { type Handler, hanging, replying, resetting } from './support/provider.ts'
import { FORM_TYPE, formOf, piecesOf } from './support/requests.ts'

const ok = replying({ status: 200, headers: [], writes: [Buffer.from('{}')], framing: 'sized' })
const okAtTheEnd: Handler = (request, response) => response.req.on('end', () => ok(request, response))

/** No two stretches are alike, so a chunk that is lost, repeated or out of order shows. */
function chatOf(size: number, where: string): Buffer {
  const rest = `"seed" : 9223372036854775807,"t":1.0,"input":"\\u00e9${randomBytes(size / 2).toString('hex')}"`
  return Buffer.from(where === 'first' ? `{"model":"gpt-5", ${rest}}` : `{${rest}, "model":"gpt-5"}`)
}

test.each([
  ['first', 200],
  ['last', 200],
  ['first', 30_000_000],
  ['last', 30_000_000],
])('model %s, %i bytes: every attempt gets the same bytes', async (where, size) => {
  const { a, b, chat } = await testPair(failing(503), ok)
  const body = chatOf(size, where)
  expect(servedBy(await post(chat, body))).toBe('200 b')
  expect([a.last.body.equals(body), b.last.body.equals(body)]).toEqual([true, true])
  expect(b.last.headers['content-length']).toBe(`${body.length}`)
})

test.each(['first', 'last'])('model %s, chunked: the next attempt gets the same bytes', async (where) => {
  const { b, chat } = await testPair(resetting, ok)
  const body = chatOf(100_000, where)
  expect(servedBy(await send(chat, { chunks: piecesOf(body, 997) }))).toBe('200 b')
  expect(b.last.body.equals(body)).toBe(true)
})

test.each<[string, Handler]>([
  ['answers 503', failing(503)],
  ['resets', resetting],
  ['stops reading', ({ socket }, response) => [response.req.pause(), socket.pause()]],
])('the next exit gets the whole body if the first %s in the middle of an upload', async (_, handler) => {
  const { b, chat } = await testPair(handler, okAtTheEnd, { early: true, a: { timeouts: { first_byte: '300ms' } } })
  const body = chatOf(24_000_000, 'first')
  const call = open(chat, { headers: { 'content-length': `${body.length}` } })
  call.request.write(body.subarray(0, 20_000_000))
  await until(() => b.requests.length > 0)
  call.request.end(body.subarray(20_000_000))
  expect(servedBy(await call.done)).toBe('200 b')
  expect(b.last.body.equals(body)).toBe(true)
})

test('an exit whose early error is returned in the end never gets a body with a hole in it', async () => {
  const replies: ServerResponse[] = []
  const { a, b, chat } = await testPair((_, response) => replies.push(response), hanging, { early: true })
  b.handler = a.handler
  const call = open(chat)
  call.request.write('{"model":"gpt-5","input":"one ')
  ;(await until(() => replies[0])).writeHead(503).write('busy')
  await until(() => replies[1])
  call.request.write('two ')
  await until(() => b.last.text.includes('two'))
  replies[1]?.writeHead(500).end()
  await call.begun
  call.request.end('three"}')
  await until(() => a.last.complete, 300).catch(() => {})
  replies[0]?.end()
  expect(servedBy(await call.done)).toBe('503 a')
  expect('{"model":"gpt-5","input":"one two three"}').toContain(a.last.text)
})

test.each(['first', 'last'])("model %s: each attempt is edited from the caller's bytes", async (where) => {
  const { a, b, chat } = await testPair(failing(503), failing(503), {
    routes: [{ exit: ['a', { to: 'a', model: 'gpt-5-mini' }, 'b'] }],
    a: { rename: { 'gpt-5': 'a-much-longer-name' } },
  })
  b.handler = ok
  const body = chatOf(400_000, where).toString()
  const reply = await post(chat, body)
  expect([servedBy(reply), reply.headers['x-throughline-edits']]).toEqual(['200 b', undefined])
  const expected = ['a-much-longer-name', 'gpt-5-mini', 'gpt-5'].map((name) => body.replace('gpt-5', name))
  expect([...a.requests, ...b.requests].map(({ text }, i) => text === expected[i])).toEqual([true, true, true])
})

test('a compressed body goes decoded to an exit that renames, and as it came to one that does not', async () => {
  const { a, b, chat } = await testPair(failing(503), ok, { a: { rename: { 'gpt-5': 'prod' } } })
  const body = chatOf(300_000, 'last')
  const packed = gzipSync(body)
  expect(servedBy(await post(chat, packed, { 'content-encoding': 'gzip' }))).toBe('200 b')
  expect(a.last.text === body.toString().replace('gpt-5', 'prod')).toBe(true)
  expect(b.last.body.equals(packed)).toBe(true)
  expect([a.last, b.last].map(({ headers }) => headers['content-encoding'])).toEqual([undefined, 'gzip'])
})

test('a fallback to another model edits a form, and a path', async () => {
  const routes = [{ exit: ['a', { to: 'b', model: 'other' }] }]
  const { b, gateway } = await testPair(failing(503), ok, { routes })
  const file = randomBytes(500_000)
  const reply = await post(`${gateway.url}/v1/audio/transcriptions`, formOf(['model', 'w'], ['file', file]), FORM_TYPE)
  expect([servedBy(reply), reply.headers['x-throughline-edits']]).toEqual(['200 b', 'model'])
  expect(b.last.body.equals(formOf(['model', 'other'], ['file', file]))).toBe(true)

  await post(`${gateway.url}/v1beta/models/gemini:generateContent?a=%2F`, '{ "contents": [] }')
  expect([b.last.url, b.last.text]).toEqual(['/v1beta/models/other:generateContent?a=%2F', '{ "contents": [] }'])
})
