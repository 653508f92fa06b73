import { gzipSync } from 'node:zlib'
import * as spec from '@throughline/spec'
import { dataEvent, JSON_TYPE, namedEvent, sized, streamed } from '@throughline/spec'
import { describe, expect, test } from 'vitest'
import { open, post } from './support/caller.ts'
import { failing, servedBy, testPair } from './support/exits.ts'
import { clientOf, testGateway, testProvider, testRelay, until } from './support/gateway.ts'
import { answering, replying, resetting } from './support/provider.ts'
import { ASK, CHAT, expectRefusal, piecesOf } from './support/requests.ts'

const MESSAGES = '/v1/messages'
const RESPONSES = '/v1/responses'
const GEMINI = '/v1beta/models/gpt-5:generateContent'
const GEMINI_SSE = '/v1beta/models/gpt-5:streamGenerateContent?alt=sse'
const INTERACTIONS = '/v1beta/interactions'
const IMAGES = '/v1/images/generations'
const OLLAMA = '/api/chat'
const STREAM = { ...ASK, stream: true }

const openai = (code: string | null, message: string, type = 'invalid_request_error') => ({
  error: { message, type, code },
})
const anthropic = (type: string, message: string, error_code?: string) => ({
  type: 'error',
  error: { type, message, details: { error_code } },
})
const gemini = (code: number, status: string, message: string, reason?: string) => ({
  error: { code, message, status, details: [{ reason }] },
})

/** Sends six requests, and says who answered the first and whether `a` was still asked the last. */
async function afterSix(path: string, script: spec.ProviderScript, body: object = { ...ASK, stream: false }) {
  const { a, gateway } = await testPair(replying(script))
  const first = await post(gateway.url + path, body)
  for (let i = 0; i < 5; i++) await post(gateway.url + path, body)
  return [servedBy(first), a.requests.length === 6 ? 'a is up' : 'a is down']
}

describe('an error reply', () => {
  test.for([
    [CHAT, 404, openai('model_not_found', 'The model `gpt-5` does not exist or you do not have access to it.')],
    [
      CHAT,
      404,
      { error: { code: 'DeploymentNotFound', message: 'The API deployment for this resource does not exist.' } },
    ],
    [CHAT, 404, { object: 'error', message: 'The model `gpt-5` does not exist.', type: 'NotFoundError', code: 404 }],
    [CHAT, 400, { error: { message: 'gpt-5 is not a valid model ID', code: 400 } }],
    [CHAT, 400, openai('model_decommissioned', 'It has been decommissioned.')],
    [CHAT, 400, openai('account_deactivated', 'This account is deactivated.')],
    [CHAT, 400, [gemini(400, 'INVALID_ARGUMENT', 'API key not valid. Please pass a valid API key.')]],
    [CHAT, 400, { code: 'Client specified an invalid argument', error: 'Incorrect API key provided: xa***.' }],
    [CHAT, 400, { message: 'The provided model identifier is invalid.' }],
    [CHAT, 400, openai('invalid_request_error', 'Model Not Exist')],
    [CHAT, 400, openai('400', '/chat/completions: Invalid model name passed in model=gpt-5.')],
    [MESSAGES, 404, anthropic('not_found_error', 'model: claude-opus-5-5')],
    [MESSAGES, 400, anthropic('invalid_request_error', 'This organization has been disabled.')],
    [MESSAGES, 400, anthropic('invalid_request_error', 'On hold.', 'organization_on_hold')],
    [GEMINI, 404, gemini(404, 'NOT_FOUND', 'models/gpt-5 is not found for API version v1beta')],
    [GEMINI, 400, gemini(400, 'FAILED_PRECONDITION', 'User location is not supported for the API use.')],
    [GEMINI, 400, gemini(400, 'INVALID_ARGUMENT', 'No.', 'API_KEY_INVALID')],
    [OLLAMA, 404, { error: 'model "gpt-5" not found, try pulling it first' }],
  ] as const)("that is the backend's fault counts against it: %s %i %j", async ([path, status, body]) => {
    expect(await afterSix(path, sized(status, body))).toEqual(['200 b', 'a is down'])
  })

  test.for([
    [RESPONSES, 400, openai('invalid_encrypted_content', 'The encrypted content gAAA could not be verified.')],
    [RESPONSES, 404, openai(null, "Item with id 'rs_0a1' not found. Items are not persisted when `store` is false.")],
    [RESPONSES, 404, '404 page not found'],
    [RESPONSES, 404, { detail: 'Not Found' }],
    [
      MESSAGES,
      400,
      anthropic('invalid_request_error', 'messages.1.content.0: Invalid `signature` in `thinking` block'),
    ],
    [
      MESSAGES,
      400,
      anthropic('invalid_request_error', 'messages.3.content.0: Invalid `data` in `redacted_thinking` block'),
    ],
    [GEMINI, 400, gemini(400, 'INVALID_ARGUMENT', 'Corrupted thought signature.')],
    [
      CHAT,
      500,
      {
        error: { code: 500, message: 'image input is not supported - hint: provide the mmproj', type: 'server_error' },
      },
    ],
    [CHAT, 500, openai('context_length_exceeded', 'Too long.', 'server_error')],
    [CHAT, 429, openai('rate_limit_exceeded', 'Request too large for gpt-5 on tokens per min.', 'tokens')],
    [OLLAMA, 400, { error: 'library/tiny:latest does not support tools' }],
  ] as const)(
    'about this request on this backend fails over, and does not count against it: %s %i %j',
    async ([path, status, body]) => {
      expect(await afterSix(path, sized(status, body))).toEqual(['200 b', 'a is up'])
    },
  )

  test.for([
    [CHAT, 400, openai('context_length_exceeded', "This model's maximum context length is 8192 tokens.")],
    [CHAT, 400, openai(null, "Unknown parameter: 'model not found'.")],
    [RESPONSES, 404, openai(null, "File with id 'file-1' not found.")],
    [MESSAGES, 400, anthropic('invalid_request_error', 'model: Field required')],
    [MESSAGES, 404, anthropic('not_found_error', 'File not found: file_1')],
    [GEMINI, 400, gemini(400, 'INVALID_ARGUMENT', 'Request contains an invalid argument.')],
  ] as const)('about the request is relayed: %s %i %j', async ([path, status, body]) => {
    expect(await afterSix(path, sized(status, body))).toEqual([`${status} a`, 'a is up'])
  })

  test.for([301, 302, 307, 308])('%i is a failure, and is never shown to the caller', async (status) => {
    const moved = sized(status, '', ['Location', 'http://127.0.0.1:9/elsewhere'])
    expect(await afterSix(CHAT, moved)).toEqual(['200 b', 'a is down'])
    const { gateway } = await testRelay({ handler: replying(moved) })
    const reply = await post(gateway.url + CHAT, ASK)
    expect(expectRefusal(reply, 502, 'upstream_unreachable')).toContain('clients.main.url')
    expect(reply.headers.location).toBeUndefined()
  })

  test('is logged with its type, code, request id and the start of its message, and with who asked', async () => {
    const error = anthropic('invalid_request_error', 'prompt is too long: 9 tokens > 8 in "my secret" [1]', 'too_long')
    const { gateway } = await testRelay({ handler: replying(sized(400, error, [...JSON_TYPE, 'Request-Id', 'req_1'])) })
    await post(gateway.url + MESSAGES, ASK, { 'x-claude-code-session-id': 'one', 'user-agent': 'claude-cli/2.1' })
    await gateway.record()
    expect(gateway.logs.at(-1)).toMatchObject({
      outcome: 'upstream_error',
      provider_error: {
        type: 'invalid_request_error',
        code: 'too_long',
        request_id: 'req_1',
        message: 'prompt is too long: 9 tokens > 8 in',
      },
      session_id: 'one',
      user_agent: 'claude-cli/2.1',
    })
    expect(JSON.stringify(gateway.logs)).not.toContain('secret')
  })
})

describe('a 200 that is no answer', () => {
  const BUSY = JSON.stringify({ error: { message: 'Provider returned error', code: 502 } })
  test.for([
    ['an error', CHAT, sized(200, BUSY)],
    ['an error after white space', CHAT, streamed(['\n  \n', ' '.repeat(900), ...BUSY], JSON_TYPE)],
    ['a gzipped error', CHAT, sized(200, gzipSync(BUSY), [...JSON_TYPE, 'Content-Encoding', 'gzip'])],
    ["Anthropic's error", MESSAGES, sized(200, anthropic('overloaded_error', 'Overloaded'))],
    ["Ollama's error", OLLAMA, sized(200, { error: 'the runner stopped' })],
    [
      'a failed response',
      RESPONSES,
      sized(200, {
        id: 'r',
        status: 'failed',
        error: { code: 'server_error', message: 'No.' },
        instructions: 'x'.repeat(9000),
      }),
    ],
    ['a web page', CHAT, sized(200, '<html>Sign in</html>', ['Content-Type', 'text/html'])],
    ['an empty body', CHAT, sized(200, '')],
  ] as const)('%s fails over, and is neither ok nor charged', async ([, path, script]) => {
    expect(await afterSix(path, script)).toEqual(['200 b', 'a is down'])
    for (const metering of [true, false]) {
      const { gateway } = await testRelay({ handler: replying(script), metering })
      const reply = await post(gateway.url + path, { ...ASK, stream: false })
      expect([reply.status, reply.body]).toEqual([200, Buffer.concat(script.writes)])
      expect(await gateway.record()).toMatchObject({ outcome: 'upstream_error', usage: undefined })
    }
  })

  test.for([
    [RESPONSES, { id: 'r', error: null, output: [] }],
    [MESSAGES, { content: [{ type: 'tool_use', input: { type: 'error', error: { message: 'data' } } }] }],
  ] as const)('a reply on %s that only mentions an error is an answer', async ([path, body]) => {
    expect(await afterSix(path, sized(200, body))).toEqual(['200 a', 'a is up'])
  })
})

describe("a stream's opening", () => {
  const failed = (code: string) =>
    namedEvent({ type: 'response.failed', response: { error: { code, message: 'No.' } } })
  const CREATED = namedEvent({ type: 'response.created', response: { error: null } })

  test.for([
    [
      MESSAGES,
      [
        { type: 'message_start' },
        { type: 'content_block_start', content_block: { type: 'thinking', thinking: '' } },
        anthropic('overloaded_error', 'Overloaded'),
      ],
    ],
    [
      RESPONSES,
      [
        { type: 'response.output_item.added' },
        { type: 'response.content_part.added' },
        { type: 'error', code: 'server_error' },
      ],
    ],
  ] as const)('on %s lasts through events that start something empty', async ([path, events]) => {
    expect(await afterSix(path, streamed(events.map(namedEvent)), STREAM)).toEqual(['200 b', 'a is down'])
  })

  test.for([
    [CHAT, ''],
    [CHAT, ': waiting\n\n'],
    [CHAT, dataEvent({ choices: [{ delta: { role: 'assistant' } }] })],
    [CHAT, 'error: {"code":500,"message":"Busy.","type":"server_error"}\n\n'],
    [RESPONSES, CREATED],
  ] as const)('on %s is no answer if [DONE] follows %j', async ([path, opening]) => {
    const script = streamed([`${opening}data: [DONE]\n\n`])
    expect(await afterSix(path, script, STREAM)).toEqual(['200 b', 'a is down'])
    const { gateway } = await testRelay({ handler: replying(script) })
    await post(gateway.url + path, STREAM)
    expect((await gateway.record()).outcome).toBe('upstream_error')
  })

  test.for([
    'image_too_large',
    'invalid_prompt',
    'bio_policy',
    'empty_image_file',
    'unsupported_image_media_type',
    'failed_to_download_image',
  ])('with %s blames the request', async (code) => {
    expect(await afterSix(RESPONSES, streamed([CREATED, failed(code)]), STREAM)).toEqual(['200 a', 'a is up'])
  })
})

describe("a stream's ending", () => {
  const answer = spec.answerOf({ words: Array(60).fill('word ') })
  const LONG = 'x'.repeat(50_000)
  const STREAMS = [
    [CHAT, spec.chatStream(answer, false), 2, dataEvent(openai(null, 'Busy.', 'server_error'))],
    [
      CHAT,
      spec.chatStream(answer, false),
      2,
      `${dataEvent({ error: { code: 502, message: 'Busy.' } })}data: [DONE]\n\n`,
    ],
    [
      RESPONSES,
      spec.responsesStream(answer),
      1,
      namedEvent({ type: 'response.failed', response: { error: { code: 'server_error' }, instructions: LONG } }),
    ],
    [MESSAGES, spec.messagesStream(answer), 1, namedEvent(anthropic('overloaded_error', 'Overloaded'))],
    [GEMINI_SSE, spec.geminiStream(answer), 1, JSON.stringify(gemini(503, 'UNAVAILABLE', 'Busy.'), null, 2)],
    [
      '/v1beta/models/gpt-5:streamGenerateContent',
      spec.geminiArrayStream(answer),
      2,
      `,\n${JSON.stringify(gemini(503, 'UNAVAILABLE', 'Busy.'), null, 2)}\n]`,
    ],
    [OLLAMA, spec.ollamaStream(answer), 1, '{"error":"the runner stopped"}\n'],
  ] as const

  describe.for(STREAMS)('on %s (%#)', ([path, good, finalEvents, error]) => {
    const cut = { ...good, writes: good.writes.slice(0, -finalEvents) }
    const failed = { ...good, writes: [...cut.writes, Buffer.from(error)] }

    test.for([
      ['ok', good],
      ['truncated', cut],
      ['upstream_error', failed],
    ] as const)('is relayed as it is, and recorded as %s', async ([outcome, script]) => {
      const { gateway, provider } = await testRelay()
      const bytes = Buffer.concat(script.writes)
      const zipped = { ...script, headers: [...script.headers, 'Content-Encoding', 'gzip'], writes: [gzipSync(bytes)] }
      const forms = [
        script,
        zipped,
        ...[997, bytes.length].map((size) => ({ ...script, writes: piecesOf(bytes, size) })),
      ]
      for (const [index, form] of forms.entries()) {
        provider.handler = replying(form, index === 2 ? 1 : 0)
        const reply = await post(gateway.url + path, STREAM)
        expect([reply.whole, reply.body.equals(Buffer.concat(form.writes))]).toEqual([true, true])
        expect((await gateway.record(index)).outcome, `form ${index}`).toBe(outcome)
      }
    })

    test('counts against the backend if it is an error or is missing', async () => {
      for (const script of [cut, failed]) expect(await afterSix(path, script, STREAM)).toEqual(['200 a', 'a is down'])
    })

    test.for([
      ['ok', good],
      ['cancelled', cut],
      ['upstream_error', failed],
    ] as const)('is recorded as %s if the caller hangs up just after it', async ([outcome, { headers, writes }]) => {
      const bytes = Buffer.concat(writes)
      const { gateway } = await testRelay({
        handler: (_, response) => response.writeHead(200, [...headers]).write(bytes),
      })
      const call = open(gateway.url + path)
      call.request.end(JSON.stringify(STREAM))
      await until(() => call.reply.body.length === bytes.length)
      call.abort()
      expect((await gateway.record()).outcome).toBe(outcome)
    })
  })

  test.for([
    [RESPONSES, namedEvent({ type: 'response.completed', response: { error: null, instructions: LONG } })],
    [CHAT, dataEvent({ choices: [{ delta: { content: LONG }, finish_reason: 'stop' }] })],
    [CHAT, `${dataEvent({ choices: [{ delta: { content: '{"error":{"message":"text"}}' } }] })}data: [DONE]`],
    [CHAT, dataEvent({ choices: [{ delta: {}, finish_reason: 'stop' }] }) + dataEvent({ choices: [], ids: LONG })],
    [GEMINI_SSE, dataEvent({ candidates: [{ content: LONG, finishReason: 'STOP', groundingMetadata: LONG }] })],
    [INTERACTIONS, dataEvent({ interaction: LONG, event_type: 'interaction.completed' })],
    [IMAGES, dataEvent({ b64_json: LONG, type: 'image_generation.completed', usage: { type: 'tokens' } })],
    [OLLAMA, `${JSON.stringify({ message: { tool_calls: [{ error: 'data', text: LONG }] }, done: true })}\n`],
    [OLLAMA, `${JSON.stringify({ response: LONG, done: true, context: LONG })}\n`],
  ] as const)('on %s is good, however long its last event and whatever that says', async ([path, last]) => {
    expect(await outcomeOf(path, last)).toBe('ok')
  })

  test.for([
    [CHAT, dataEvent({ choices: [{ delta: { content: `${LONG}"finish_reason":"stop"` }, finish_reason: null }] })],
    [GEMINI_SSE, dataEvent({ candidates: [{ content: LONG }] })],
    [INTERACTIONS, dataEvent({ delta: LONG, event_type: 'step.delta' })],
    [IMAGES, dataEvent({ b64_json: LONG, type: 'image_generation.partial_image' })],
    [OLLAMA, `${JSON.stringify({ message: { content: LONG }, done: false })}\n`],
    [OLLAMA, `${JSON.stringify({ message: { tool_calls: [{ arguments: { done: true } }] }, done: false })}\n`],
  ] as const)('on %s is missing, however long its last event and whatever that says', async ([path, last]) => {
    expect(await outcomeOf(path, last)).toBe('truncated')
  })

  test.for([
    'error: {"code":500,"message":"Busy.","type":"server_error"}',
    'error: Busy.',
    'event: error\ndata: {"message":"Busy."}',
  ])('is an error if its field says so: %j', async (error) => {
    const content = dataEvent({ choices: [{ delta: { content: 'Hi' } }] })
    expect(await outcomeOf(CHAT, `${content}${error}\n\ndata: [DONE]\n\n`)).toBe('upstream_error')
  })

  async function outcomeOf(path: string, stream: string) {
    const type = path === OLLAMA ? spec.NDJSON_TYPE : spec.SSE_TYPE
    const { gateway } = await testRelay({ handler: replying(streamed(piecesOf(Buffer.from(stream), 7000), type), 1) })
    await post(gateway.url + path, STREAM)
    return (await gateway.record()).outcome
  }
})

describe('when the first exit is down', () => {
  const TOO_LONG = replying(sized(400, openai('context_length_exceeded', 'Too long.')))
  const SEALED = replying(sized(400, openai('invalid_encrypted_content', 'Not ours.')))

  test("and the second's window is too small, the third serves, also once the first is skipped", async () => {
    const providers = await Promise.all([failing(500), TOO_LONG, answering()].map((handler) => testProvider(handler)))
    const clients = Object.fromEntries(providers.map((provider, i) => ['abc'[i], clientOf(provider, { key: 'ours' })]))
    const gateway = await testGateway({ routes: [{ exit: ['a', 'b', 'c'] }], clients })
    for (let i = 0; i < 7; i++) expect(servedBy(await post(gateway.url + CHAT, ASK))).toBe('200 c')
    expect(providers[0].requests).toHaveLength(5)
  })

  test.for([
    [failing(529), SEALED, '529 a'],
    [SEALED, failing(529), '529 b'],
    [resetting, SEALED, '502 upstream_unreachable'],
    [SEALED, SEALED, '400 a'],
  ] as const)(
    'or an exit cannot decrypt the reasoning, the caller gets an error worth retrying if there is one: $2',
    async ([first, second, served]) => {
      const { chat } = await testPair(first, second)
      expect(servedBy(await post(chat, ASK))).toBe(served)
    },
  )
})

test('a provider that takes the prompt and drops the connection later is not sent it again', async () => {
  const { a, chat } = await testPair()
  await post(chat, ASK)
  a.handler = ({ socket }) => setTimeout(() => socket.destroy(), 600)
  expect([servedBy(await post(chat, ASK)), a.requests.length]).toEqual(['200 b', 2])
})

test("when every exit fails, the record has each provider's reason", async () => {
  const { gateway, chat } = await testPair(failing(503, 'first reason'), failing(500, 'last reason'))
  expect(servedBy(await post(chat, ASK))).toBe('503 a')
  const { attempts } = await gateway.record()
  expect(attempts.map(({ error }) => error?.reported?.message)).toEqual(['first reason', 'last reason'])
})
