import { hash, randomBytes } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { post } from './support/caller.ts'
import { failing, rawServer } from './support/exits.ts'
import { clientOf, testGateway, testProvider, until } from './support/gateway.ts'

// Held chunks go back to a pool when the reply begins. Too soon, and one request would be sent another's bytes.

const bodyOf = (bytes) => Buffer.from(`{"input":"${randomBytes(bytes / 2).toString('hex')}","model":"m"}`)
const digestOf = (bytes) => hash('sha256', bytes)

test('a provider that answers before it has read the body still gets the right bytes', async () => {
  const received = []
  const slow = await rawServer((socket) => {
    socket.once('data', (first) => {
      received.push(first)
      socket.pause().on('data', (chunk) => received.push(chunk))
      socket.write('HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n1\r\na\r\n')
    })
  })
  const other = await testProvider()
  const gateway = await testGateway({
    routes: [{ when: { path: '/v1/embeddings' }, exit: 'other' }, { exit: 'slow' }],
    clients: { slow: clientOf(slow), other: clientOf(other) },
  })
  const body = bodyOf(24 * 2 ** 20)
  const reply = post(`${gateway.url}/v1/chat/completions`, body)
  await until(() => received.length > 0)
  await sleep(100)
  for (let i = 0; i < 4; i++) await post(`${gateway.url}/v1/embeddings`, bodyOf(8 * 2 ** 20))

  slow.sockets[0].resume()
  await until(() => received.at(-1).includes('"m"}'))
  expect(digestOf(Buffer.concat(received).subarray(-body.length))).toBe(digestOf(body))
  slow.sockets[0].write('0\r\n\r\n')
  expect((await reply).whole).toBe(true)
})

test('an exit that refuses a body while it is still queued, and reads on, gets only bytes of that body', async () => {
  const received = []
  const refusing = await rawServer((socket) => {
    socket.once('data', (first) => {
      received.push(first.subarray(first.indexOf('\r\n\r\n') + 4))
      socket.pause().on('data', (chunk) => received.push(chunk))
      socket.write('HTTP/1.1 400 Bad Request\r\ncontent-length: 0\r\n\r\n')
    })
  })
  const keyless = (provider) => clientOf(provider, { key: 'none' })
  const last = await testProvider()
  const gateway = await testGateway({
    routes: [{ exit: ['a', 'b', 'c'] }],
    clients: { a: keyless(await testProvider(failing(503))), b: keyless(refusing), c: keyless(last) },
  })
  const body = bodyOf(8 * 2 ** 20)
  expect((await post(`${gateway.url}/v1/chat/completions`, body)).status).toBe(200)
  refusing.sockets[0].resume()
  await until(() => refusing.sockets[0].destroyed)
  const prefix = Buffer.concat(received)
  expect([digestOf(prefix), digestOf(last.requests[0].body)]).toEqual([
    digestOf(body.subarray(0, prefix.length)),
    digestOf(body),
  ])
})

test("a chunk that a user's binding has kept stays as it was", async () => {
  const kept = []
  const intercept = (exit) => ({
    begin(request, caller) {
      kept.push(...request.held)
      return exit.begin(request, caller)
    },
  })
  const config = { routes: [{ exit: 'main' }], clients: { main: clientOf(await testProvider()) } }
  const gateway = await testGateway(config, { intercept })
  const body = bodyOf(2 ** 20)
  await post(`${gateway.url}/v1/chat/completions`, body)
  expect(digestOf(Buffer.concat(kept))).toBe(digestOf(body))
})
