import { brotliCompressSync, gzipSync } from 'node:zlib'
import * as spec from '@throughline/spec'
import { describe, expect, test } from 'vitest'
import { open, post } from './support/caller.ts'
import { failing } from './support/exits.ts'
import { as, chat, spendOf, tenantsOf, testFleet, testTenant } from './support/fleet.ts'
import { testGateway, testRelay, until } from './support/gateway.ts'
import { answering, hanging, replying } from './support/provider.ts'
import { CHAT, FORM_TYPE, formOf } from './support/requests.ts'

/** In nano-dollars a token: 1,000, 100, 1,250 and 8,000. */
const PRICE = { input: 1, cached_input: 0.1, cache_write: 1.25, output: 8 }
const models = { m: { price: PRICE }, whisper: { price: { per_minute: 0.006 } } }
const ASKS_USAGE = { stream: true, stream_options: { include_usage: true } }

/** `meter` sends one request, and gives its reply and what it was charged. */
async function metered(client: object = {}, config: object = { models }) {
  const { gateway, provider } = await testTenant({}, config, client)
  const meter = async (path: string, body: object, headers = {}) => {
    const index = gateway.records.length
    const payload = Buffer.isBuffer(body) ? body : { model: 'm', ...body }
    const reply = await post(gateway.url + path, payload, { ...as('acme'), ...headers })
    const { usage, cost } = await gateway.record(index)
    return { reply, usage, cost }
  }
  return { gateway, provider, meter }
}

const CALLS = [
  [CHAT, {}],
  [CHAT, { stream: true }],
  [CHAT, ASKS_USAGE],
  ['/v1/responses', {}],
  ['/v1/responses', { stream: true }],
  ['/v1/messages', {}],
  ['/v1/messages', { stream: true }],
  ['/v1beta/models/m:generateContent', {}],
  ['/v1beta/models/m:streamGenerateContent?alt=sse', {}],
  ['/v1beta/models/m:streamGenerateContent', {}],
  ['/api/chat', { stream: false }],
  ['/api/chat', {}],
] as const

test.for(CALLS)('%s with %j is charged as the provider bills it', async ([path, fields]) => {
  const { gateway, provider, meter } = await metered()
  const cachedInput = path === '/api/chat' ? 0 : 900
  const cacheWrite = path.startsWith('/v1/') ? 40 : 0
  provider.handler = answering({ tokens: { input: 100, cachedInput, cacheWrite, output: 25, reasoning: 10 } })
  const { usage, cost } = await meter(path, fields)
  expect(usage).toMatchObject({ input: 100, cachedInput, cacheWrite, output: 25, estimated: false })
  expect(cost).toBe(100 * 1000 + cachedInput * 100 + cacheWrite * 1250 + 25 * 8000)
  await gateway.close()
  expect(await spendOf(gateway)).toMatchObject([{ tenant: 'acme', model: 'm', requests: 1, outputTokens: 25, cost }])
})

test.for([
  ['openai', CHAT, 'gpt-4o-2024-08-06', 100 * 2500 + 900 * 1250 + 10 * 10_000],
  ['anthropic', '/v1/messages', 'claude-haiku-4-5-20251001', 100 * 1000 + 900 * 100 + 10 * 5000],
] as const)("the catalogue prices %s's dated id", async ([name, path, model, expected]) => {
  const { provider, meter } = await metered({ provider: name })
  provider.handler = answering({ tokens: { input: 100, cachedInput: 900, output: 10 } })
  expect((await meter(path, { model })).cost).toBe(expected)
})

test.for([
  ['repeating', { input_tokens: 40, cache_read_input_tokens: 900 }],
  ['omitting', {}],
  ['nulling', { input_tokens: null, cache_read_input_tokens: null }],
] as const)("Anthropic's deltas are cumulative, %s the rest", async ([, rest]) => {
  const { provider, meter } = await metered()
  const opening = { usage: { input_tokens: 40, cache_read_input_tokens: 900, output_tokens: 1 } }
  const deltas = [10, 25].map((output_tokens) => ({ type: 'message_delta', usage: { ...rest, output_tokens } }))
  const events = [{ type: 'message_start', message: opening }, ...deltas, { type: 'message_stop' }]
  provider.handler = replying(spec.streamed(events.map(spec.namedEvent)))
  const { usage } = await meter('/v1/messages', { stream: true })
  expect(usage).toMatchObject({ input: 40, cachedInput: 900, output: 25, estimated: false })
})

test.for([
  ['gzip', gzipSync, spec.chatReply, {}],
  ['br', brotliCompressSync, spec.chatStream, ASKS_USAGE],
] as const)('a %s reply is metered, and arrives as it was sent', async ([encoding, compress, scriptOf, fields]) => {
  const { provider, meter } = await metered()
  const script = scriptOf(spec.answerOf())
  const bytes = compress(Buffer.concat(script.writes))
  const headers = [...script.headers, 'Content-Encoding', encoding]
  provider.handler = replying({ ...script, headers, writes: [bytes.subarray(0, 30), bytes.subarray(30)] })
  const { reply, usage } = await meter(CHAT, fields, { 'accept-encoding': encoding })
  expect(reply.body).toEqual(bytes)
  expect(usage).toMatchObject({ input: 12, output: 5, estimated: false })
})

describe('estimates', () => {
  const words = Array.from({ length: 50 }, () => 'word ')
  const answer = spec.answerOf({ words })

  test.for([
    [CHAT, spec.chatStream],
    ['/v1/responses', spec.responsesStream],
    ['/v1/messages', spec.messagesStream],
    ['/v1beta/models/m:streamGenerateContent?alt=sse', spec.geminiStream],
    ['/api/chat', spec.ollamaStream],
  ] as const)('a cut stream on %s is charged an estimate, marked as one', async ([path, streamOf]) => {
    const { gateway, provider, meter } = await metered()
    provider.handler = replying(spec.cutAfter(streamOf(answer), 40, 5), 1)
    const { reply, usage, cost } = await meter(path, { stream: true })
    expect([reply.status, reply.whole, usage?.estimated]).toEqual([200, false, true])
    expect(Math.min(usage?.input ?? 0, usage?.output ?? 0)).toBeGreaterThan(0)
    await gateway.close()
    expect(await spendOf(gateway)).toMatchObject([{ requests: 1, estimatedRequests: 1, cost }])
  })

  test.for([
    ['has no usage', spec.sized(200, { choices: [words] })],
    ['is not the gzip that it claims', spec.sized(200, words, [...spec.JSON_TYPE, 'Content-Encoding', 'gzip'])],
  ] as const)('a success that %s is delivered, and is not free', async ([, script]) => {
    const { provider, meter } = await metered()
    provider.handler = replying(script)
    const { reply, usage, cost } = await meter(CHAT, { max_tokens: 20 })
    expect([reply.body, usage?.estimated]).toEqual([script.writes[0], true])
    expect(usage?.output).toBeLessThanOrEqual(20)
    expect(cost).toBeGreaterThan(0)
  })

  test('a caller that hangs up before the reply pays for its prompt', async () => {
    const { gateway, provider } = await metered()
    provider.handler = hanging
    const call = open(gateway.url + CHAT, { headers: as('acme') })
    call.request.end(JSON.stringify({ model: 'm', messages: ['x'.repeat(3000)] }))
    await until(() => provider.requests[0]?.complete)
    call.abort()
    expect((await gateway.record()).usage).toMatchObject({ input: expect.closeTo(1000, -2), estimated: true })
  })

  test.for([
    ['its seconds', spec.sized(200, { text: 'a', usage: { type: 'duration', seconds: 30 } }), 3_000_000],
    ['a minute, if it reports none', spec.sized(200, 'a', ['Content-Type', 'text/plain']), 6_000_000],
  ] as const)('a transcription that is billed by time is charged %s', async ([, script, expected]) => {
    const { provider, meter } = await metered()
    provider.handler = replying(script)
    const form = formOf(['file', Buffer.from('RIFF')], ['model', 'whisper'])
    expect((await meter('/v1/audio/transcriptions', form, FORM_TYPE)).cost).toBe(expected)
  })

  test('an image counts at a flat rate, not by its base64', async () => {
    const { provider, meter } = await metered()
    provider.handler = replying(spec.sized(200, {}))
    const { usage } = await meter(CHAT, { messages: [{ url: `data:image/png;base64,${'A'.repeat(300_000)}` }] })
    expect(usage?.input).toBeCloseTo(2000, -3)
  })
})

describe('what costs nothing', () => {
  test('an error reply, a stream that opens with an error, and counting tokens', async () => {
    const { gateway, provider, meter } = await metered()
    await meter('/v1/messages/count_tokens', {})
    const overloaded = spec.namedEvent({ type: 'error', error: { type: 'overloaded_error' } })
    for (const handler of [failing(400), failing(500), replying(spec.streamed([overloaded]))]) {
      provider.handler = handler
      await meter('/v1/messages', { stream: true })
    }
    await gateway.close()
    expect([provider.requests.length, await spendOf(gateway)]).toEqual([4, []])
  })

  test('a local client, whatever the price of its model', async () => {
    expect(await (await metered({ local: true })).meter(CHAT, {})).toMatchObject({ cost: 0, usage: { output: 5 } })
  })
})

describe('with a fallback', () => {
  async function withFallback() {
    const { providers, clients } = await testFleet({ first: {}, second: { rename: { dear: 'private-name' } } })
    const gateway = await testGateway({
      routes: [{ exit: ['first', { to: 'second', model: 'dear' }] }],
      clients,
      models: { ...models, dear: { price: { input: 10, output: 10 } } },
      tenants: tenantsOf({ acme: {} }),
    })
    return { ...providers, gateway }
  }

  test('only the model that served is charged, at its own price', async () => {
    const { gateway, first } = await withFallback()
    first.handler = failing()
    await chat(gateway, { model: 'm' })
    await gateway.close()
    expect(await spendOf(gateway)).toMatchObject([{ model: 'dear', requests: 1, cost: 17 * 10_000 }])
  })

  test.for(CALLS)('an empty answer on %s with %j is charged, and not asked for again', async ([path, fields]) => {
    const { gateway, first, second } = await withFallback()
    first.handler = answering({ words: [''] })
    await post(gateway.url + path, { model: 'm', ...fields }, as('acme'))
    expect([second.requests.length, (await gateway.record()).cost]).toEqual([0, 12 * 1000 + 5 * 8000])
  })
})

test('metering needs no tenants, and records a model with no price as unpriced', async () => {
  const { gateway, meter } = await metered({}, { tenants: undefined, models: undefined, metering: true })
  await meter(CHAT, { stream: true })
  await gateway.close()
  expect(await spendOf(gateway)).toMatchObject([{ model: 'm', outputTokens: 5, cost: 0, unpricedRequests: 1 }])
})

test('a stream with no content type is metered, and keeps our usage event from the caller', async () => {
  const content = 'data: {"choices":[{"delta":{"content":"a"}}]}\n\n'
  const usage = 'data: {"choices":[],"usage":{"prompt_tokens":7,"completion_tokens":3}}\n\n'
  const { gateway } = await testRelay({
    metering: true,
    handler: (_request, response) => response.end(content + usage),
  })
  expect((await post(`${gateway.url}/v1/chat/completions`, { model: 'm', stream: true })).text).toBe(content)
  expect((await gateway.record()).usage).toMatchObject({ input: 7, output: 3, estimated: false })
})
