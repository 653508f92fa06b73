import type { IncomingMessage } from 'node:http'
import type { Socket } from 'node:net'
import { parseConfig } from '@throughline/gateway'
import { describe, expect, test } from 'vitest'
import { post } from './support/caller.ts'
import { startCompany } from './support/company.ts'
import { type PairSettings, rawCall, rawChat, servedBy, testPair } from './support/exits.ts'
import { until } from './support/gateway.ts'
import { hanging, type Provider } from './support/provider.ts'
import { ASK } from './support/requests.ts'

const REALTIME = '/v1/realtime?model=gpt-realtime'
const ACCEPT = 'Sec-WebSocket-Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo='
const SWITCHING = `HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n${ACCEPT}\r\n\r\n`

function handshake(target = REALTIME, ...headers: string[]): string {
  const upgrade = ['Connection: Upgrade', 'Upgrade: websocket', 'Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==']
  return [`GET ${target} HTTP/1.1`, 'Host: 127.0.0.1', ...upgrade, ...headers, '\r\n'].join('\r\n')
}

/** Answers each upgrade with `answer`, and then echoes. */
function upgrades(provider: Provider, answer: string) {
  const seen: { request: IncomingMessage; socket: Socket }[] = []
  provider.server.on('upgrade', (request, socket: Socket) => {
    seen.push({ request, socket })
    socket.on('error', () => {}).write(answer)
    socket.pipe(socket)
  })
  return seen
}

async function stage(answer = `${SWITCHING}hello`, settings?: PairSettings) {
  const pair = await testPair(undefined, undefined, settings)
  return { ...pair, atA: upgrades(pair.a, answer), atB: upgrades(pair.b, `${SWITCHING}hello from b`) }
}

function refusal(status: number): string {
  return `HTTP/1.1 ${status} No\r\nTransfer-Encoding: chunked\r\n\r\n7\r\nrefused\r\n0\r\n\r\n`
}

test('a tunnel carries bytes both ways, those that came with either handshake too', async () => {
  const { gateway, atA } = await stage()
  const call = rawCall(gateway.url, `${handshake()}early`)
  await until(() => call.text.endsWith('\r\n\r\nhelloearly'))
  expect(call.text).toMatch(/^HTTP\/1.1 101 /)
  expect(call.text).toContain(ACCEPT)
  expect(call.text).not.toMatch(/transfer-encoding|connection: close/i)
  expect(atA[0]?.request.headers['sec-websocket-key']).toBe('dGhlIHNhbXBsZSBub25jZQ==')
  const large = '0123456789'.repeat(500_000)
  call.text = ''
  call.socket.write(large)
  await until(() => call.text.length >= large.length)
  expect(call.text === large).toBe(true)
})

test("the provider gets its own key and name for the model, and none of the caller's keys", async () => {
  const { gateway, atA } = await stage(undefined, { a: { rename: { 'gpt-realtime': 'prod' } } })
  const protocols = 'Sec-WebSocket-Protocol: realtime, openai-insecure-api-key.mine, openai-organization.mine'
  rawCall(gateway.url, handshake(`${REALTIME}&api-key=mine`, 'Authorization: Bearer mine', 'Cookie: s=mine', protocols))
  const { request } = await until(() => atA[0])
  expect(request.url).toBe('/v1/realtime?model=prod')
  expect(request.headers).toMatchObject({ authorization: 'Bearer key-a', 'sec-websocket-protocol': 'realtime' })
  expect(request.rawHeaders.join()).not.toContain('mine')
})

test('a tenant needs allow_paths, and its key in a subprotocol stays here', async () => {
  const tenants = {
    yes: { keys: ['key-of-tenant-yes'], allow_paths: ['/v1/realtime'] },
    no: { keys: ['key-of-tenant-no'] },
  }
  const { gateway, atA } = await stage(undefined, { tenants })
  const statusFor = async (tenant: string) => {
    const protocols = `Sec-WebSocket-Protocol: realtime, openai-insecure-api-key.key-of-tenant-${tenant}`
    const call = rawCall(gateway.url, handshake(REALTIME, protocols))
    return (await until(() => call.text)).split(' ')[1]
  }
  expect([await statusFor('unknown'), await statusFor('no'), await statusFor('yes')]).toEqual(['401', '403', '101'])
  expect(atA.map(({ request }) => request.rawHeaders.join().includes('key-of-tenant'))).toEqual([false])
})

test.each([
  ['a 503', refusal(503)],
  ['silence', ''],
])('the handshake fails over on %s', async (_, answer) => {
  const { gateway } = await stage(answer, { a: { timeouts: { first_byte: '150ms' } } })
  const call = rawCall(gateway.url, handshake())
  await until(() => call.text.endsWith('hello from b'))
  expect(call.text).toMatch(/^HTTP\/1.1 101 .*x-throughline-exit: b/s)
})

test('a refusal is relayed, and the connection is closed', async () => {
  const { gateway, atB } = await stage(refusal(404))
  const call = rawCall(gateway.url, handshake())
  await until(() => call.socket.destroyed)
  expect(call.text).toMatch(/^HTTP\/1.1 404 .*refused/s)
  expect(atB).toEqual([])
})

test('a Responses upgrade gets 426 at once', async () => {
  const { gateway, atA } = await stage()
  const call = rawCall(gateway.url, handshake('/v1/responses', 'Authorization: Bearer mine'))
  await until(() => call.socket.destroyed)
  expect(call.text).toMatch(/^HTTP\/1.1 426 .*x-throughline-error: upgrade_required/s)
  expect(atA).toEqual([])
})

describe('closing', () => {
  test.each([
    ['caller', 'end'],
    ['caller', 'resetAndDestroy'],
    ['provider', 'end'],
    ['provider', 'resetAndDestroy'],
  ] as const)("the %s's %s closes both ends and is recorded once", async (who, how) => {
    const { gateway, atA } = await stage()
    const call = rawCall(gateway.url, handshake())
    await until(() => call.text.endsWith('hello'))
    const ends = { caller: call.socket, provider: atA[0]?.socket as Socket }
    ends[who][how]()
    await until(() => ends.caller.destroyed && ends.provider.destroyed)
    await gateway.close()
    expect(gateway.records).toMatchObject([{ status: 101, model: 'gpt-realtime' }])
  })

  test("the provider's last bytes arrive before the close", async () => {
    const { gateway, atA } = await stage()
    const call = rawCall(gateway.url, handshake())
    ;(await until(() => atA[0])).socket.end(`${'x'.repeat(8_000_000)}bye`)
    await until(() => call.socket.destroyed)
    expect(call.text.slice(-4)).toBe('xbye')
  })

  test('a caller that leaves during the handshake is let go, with no failover', async () => {
    const { gateway, atA, atB } = await stage('')
    const call = rawCall(gateway.url, handshake())
    const { socket } = await until(() => atA[0])
    call.socket.destroy()
    await until(() => socket.destroyed)
    expect([(await gateway.record()).outcome, atB]).toEqual(['cancelled', []])
  })

  test('a shutdown closes a tunnel after shutdown_timeout', async () => {
    const { gateway, atA } = await stage()
    const call = rawCall(gateway.url, handshake())
    await until(() => call.text.endsWith('hello'))
    await gateway.close()
    await until(() => call.socket.destroyed && atA[0]?.socket.destroyed)
    expect(gateway.records).toHaveLength(1)
  })
})

test('an offer of h2c on an ordinary request is no upgrade', async () => {
  const { chat } = await stage()
  expect(servedBy(await post(chat, ASK, { connection: 'Upgrade', upgrade: 'h2c' }))).toBe('200 a')
})

test('an upgrade pipelined behind unanswered requests harms nothing, and leaves nothing behind', async () => {
  const { a, gateway } = await stage()
  a.handler = hanging
  const call = rawCall(gateway.url, rawChat(ASK) + rawChat(ASK) + handshake())
  await until(() => a.requests.length > 0)
  call.socket.destroy()
  await until(() => gateway.records.length > 0)
  await until(() => a.requests.every(({ socketClosed }) => socketClosed))
  expect(gateway.records.map(({ method, outcome }) => [method, outcome])).toEqual([['POST', 'cancelled']])
})

test('a tunnel is closed when its key is revoked, expires, leaves the config or loses the path, and no other is', async () => {
  const tenant = (keys) => ({ acme: { keys, allow_paths: ['/v1/realtime'] } })
  const { gateway, provider, api, addKey } = await startCompany({ tenants: tenant(['kept', 'removed']) })
  const upstream = upgrades(provider, `${SWITCHING}hello`)
  const stored = await Promise.all([addKey(), addKey('ci', { expires_in: '1h' }), addKey('narrowed')])
  // The gateway takes the prefix off, so allow_paths need not list it.
  const [kept, ...ended] = ['kept', 'removed', ...stored.map(({ key }) => key)].map((key) =>
    rawCall(gateway.url, handshake(`/llm${REALTIME}`, `Authorization: Bearer ${key}`)),
  )
  await until(() => [kept, ...ended].every(({ text }) => text.endsWith('hello')))
  await api('DELETE', `/api/keys/${stored[0].id}`)
  gateway.advance(3_600_000)
  await api('PUT', '/api/tenants/acme/projects/narrowed', { allow_paths: [] })
  await gateway.reload(parseConfig({ ...gateway.config, tenants: tenant('kept') }))
  await until(() => ended.every(({ socket }) => socket.closed))
  await until(() => upstream.filter(({ socket }) => socket.closed).length === 4)
  expect((await gateway.record(3)).error.code).toMatch(/unauthenticated|forbidden/)
  kept.socket.write(' again')
  await until(() => kept.text.endsWith('hello again'))
})
