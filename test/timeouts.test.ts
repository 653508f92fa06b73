import { SSE_TYPE } from '@throughline/spec'
import { describe, expect, test } from 'vitest'
import { open, post } from './support/caller.ts'
import { rawServer, testPair } from './support/exits.ts'
import { testRelay, until } from './support/gateway.ts'
import { hanging } from './support/provider.ts'
import { ASK, bodyOfSize, CHAT, expectRefusal } from './support/requests.ts'

const EVENT = 'data: {"choices":[{"delta":{"content":"Hi"}}]}\n\n'

describe('each timeout is named in its error', () => {
  test('connect', async () => {
    const silent = await rawServer((socket) => socket.resume())
    const client = { url: `https://127.0.0.1:${silent.port}`, proxy: 'none', timeouts: { connect: '150ms' } }
    const { gateway } = await testRelay({ client })
    const message = expectRefusal(await post(gateway.url + CHAT, ASK), 504, 'upstream_timeout')
    expect(message).toContain('clients.main.timeouts.connect (150')
    await until(() => silent.sockets[0]?.destroyed)
  })

  test('first_byte', async () => {
    const { provider, gateway } = await testRelay({ handler: hanging, client: { timeouts: { first_byte: '150ms' } } })
    const message = expectRefusal(await post(gateway.url + CHAT, ASK), 504, 'upstream_timeout')
    expect(message).toContain('clients.main.timeouts.first_byte (150')
    await until(() => provider.requests[0]?.socketClosed)
  })

  test('first_byte, when the provider does not read the upload', async () => {
    const deaf = await rawServer((socket) => socket.pause())
    const { gateway } = await testRelay({ client: { url: deaf.url, timeouts: { first_byte: '150ms' } } })
    const reply = await post(gateway.url + CHAT, bodyOfSize(30_000_000, true))
    expect(expectRefusal(reply, 504, 'upstream_timeout')).toContain('timeouts.first_byte')
  })

  test('idle, which breaks the connection and does not fail over', async () => {
    const { a, b, gateway, chat } = await testPair(hanging, undefined, { a: { timeouts: { idle: '150ms' } } })
    a.handler = (_, response) => response.writeHead(200, [...SSE_TYPE]).write(EVENT)
    expect(await post(chat, ASK)).toMatchObject({ status: 200, text: EVENT, whole: false })
    const { outcome, error } = await gateway.record()
    expect([outcome, error?.message]).toEqual(['truncated', expect.stringContaining('clients.a.timeouts.idle (150')])
    expect(b.requests).toEqual([])
  })

  test.each(['{"messages":[', '{"model":"gpt-5","messages":['])('upload, stalled after %s', async (start) => {
    const { provider, gateway } = await testRelay({ server: { timeouts: { upload: '150ms' } } })
    const call = open(gateway.url + CHAT)
    call.request.write(start)
    expect(expectRefusal(await call.done, 408, 'request_timeout')).toContain('server.timeouts.upload (150')
    await until(() => provider.requests.every((request) => request.socketClosed && !request.complete))
  })
})
