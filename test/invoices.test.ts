import * as spec from '@throughline/spec'
import { describe, expect, test } from 'vitest'
import { billedBy, exactly, roughly } from './support/billing.ts'
import { post } from './support/caller.ts'
import { as, chat as ask, spendOf } from './support/fleet.ts'
import { replying } from './support/provider.ts'
import { CHAT, FORM_TYPE, formOf } from './support/requests.ts'

// Dollars are worked out by hand from the providers' rates, as the locked catalogue has them.

const events = (...data: object[]) => spec.streamed(data.map((it) => spec.dataEvent(it)))

describe.for([false, true])('streamed: %s', (stream) => {
  describe('OpenAI and compatible servers', () => {
    async function chat(provider: string, model: string, usage: object, more = {}, client = {}) {
      const { bill } = await billedBy(provider, {}, client)
      const reply = { choices: [], ...more, usage }
      const script = spec.streamed([
        spec.dataEvent({ choices: [{ delta: { content: 'a' } }] }),
        spec.dataEvent(reply),
        'data: [DONE]\n\n',
      ])
      return bill(CHAT, { model, stream }, stream ? script : reply)
    }
    const tokens = (prompt_tokens: number, completion_tokens: number, more = {}) => ({
      prompt_tokens,
      completion_tokens,
      ...more,
    })

    test.for([
      [
        'reasoning that only the total holds',
        'x-ai',
        'grok-4',
        tokens(100, 50, { total_tokens: 5150, completion_tokens_details: { reasoning_tokens: 5000 } }),
        0.07605,
      ],
      [
        'thoughts that nothing but the total shows',
        'google',
        'gemini-2.5-flash',
        tokens(100, 50, { total_tokens: 1150 }),
        0.002655,
      ],
      [
        'reasoning that the output holds',
        'openai',
        'gpt-5',
        tokens(100, 5050, { total_tokens: 5150, completion_tokens_details: { reasoning_tokens: 5000 } }),
        0.050625,
      ],
      [
        'audio',
        'openai',
        'gpt-audio',
        tokens(1100, 2200, {
          prompt_tokens_details: { audio_tokens: 1000 },
          completion_tokens_details: { audio_tokens: 2000 },
        }),
        0.16225,
      ],
      ['a cache under another name', 'x-ai', 'grok-4', tokens(1000, 0, { prompt_cache_hit_tokens: 800 }), 0.0012],
      [
        'a cache beside the prompt',
        'anthropic',
        'claude-haiku-4-5',
        tokens(100, 10, { total_tokens: 1110, cache_read_input_tokens: 1000 }),
        0.00025,
      ],
      [
        'research',
        'perplexity',
        'sonar-deep-research',
        tokens(1000, 1000, {
          total_tokens: 2000,
          reasoning_tokens: 10_000,
          citation_tokens: 5000,
          num_search_queries: 4,
        }),
        0.07,
      ],
      ["OpenRouter's own cost", 'openrouter', 'openai/gpt-5', tokens(100, 10, { cost: 0.02, is_byok: false }), 0.02],
      [
        "OpenRouter's fee and the provider's bill",
        'openrouter',
        'openai/gpt-5',
        tokens(100, 10, { cost: 0.001, is_byok: true, cost_details: { upstream_inference_cost: 0.02 } }),
        0.021,
      ],
      ["xAI's own cost", 'x-ai', 'grok-4', tokens(100, 10, { cost_in_usd_ticks: 254_500_000 }), 0.02545],
      ['tokens, whatever another provider calls `cost`', 'openai', 'gpt-5', tokens(1000, 0, { cost: 7 }), 0.00125],
    ] as const)('%s', async ([, provider, model, usage, usd]) => {
      expect(await chat(provider, model, usage)).toEqual(exactly(usd))
    })

    test.for([
      ['openai', 'default', exactly(0.8)],
      ['openai', 'priority', exactly(2)],
      ['openai', 'flex', exactly(0.4)],
      ['openai', 'scale', roughly(0.8)],
      ['azure', 'priority', roughly(2)],
    ] as const)("%s's %s tier", async ([provider, service_tier, expected]) => {
      expect(await chat(provider, 'gpt-5.5', tokens(100_000, 10_000), { service_tier })).toEqual(expected)
    })

    test('a search model has a fee that the catalogue lacks', async () => {
      expect(await chat('openai', 'gpt-4o-search-preview', tokens(1000, 0))).toEqual(roughly(0.0025))
    })

    test.for([{}, { total_tokens: 10 }, tokens(0, 0), { prompt_tokens: 10 }, { tokens: 5 }])(
      'the usage %j is no count',
      async (usage) => {
        const { usd, estimated } = await chat('openai', 'gpt-5', usage)
        expect([usd > 0, estimated]).toEqual([true, true])
      },
    )

    const search = (type: string) => ({ type: 'web_search_call', action: { type } })
    test.for([
      [
        'searches',
        [search('search'), search('open_page'), search('search'), { type: 'message' }],
        'default',
        exactly(0.82),
      ],
      ['file searches', [{ type: 'file_search_call' }], 'default', exactly(0.8025)],
      ['a hundred searches', Array(100).fill(search('search')), 'priority', exactly(3)],
      ['a container', [{ type: 'code_interpreter_call' }], 'default', roughly(0.8)],
      ['a hosted shell', [{ type: 'shell_call', environment: { container_id: 'c' } }], 'default', roughly(0.8)],
      ['a local shell', [{ type: 'shell_call', environment: { type: 'local' } }], 'default', exactly(0.8)],
      ['an image', [{ type: 'image_generation_call', result: 'A'.repeat(100_000) }], 'default', roughly(0.8)],
    ] as const)('a response with %s', async ([, output, service_tier, expected]) => {
      const { bill } = await billedBy('openai')
      const response = { id: 'r', output, service_tier, usage: { input_tokens: 100_000, output_tokens: 10_000 } }
      const created = {
        type: 'response.created',
        response: { service_tier: 'auto', max_output_tokens: null, output: [] },
      }
      const done = output.map((item) => ({ type: 'response.output_item.done', item }))
      const script = events(created, ...done, { type: 'response.completed', response })
      expect(await bill('/v1/responses', { model: 'gpt-5.5', stream }, stream ? script : response)).toEqual(expected)
    })

    test.for([
      ['gpt-image-1', 0.0005 + 0.01 + 0.16],
      ['gpt-image-1.5', 0.0005 + 0.008 + 0.128],
    ] as const)('text and images in, and an image out, on %s', async ([model, usd]) => {
      const { bill } = await billedBy('openai')
      const usage = {
        input_tokens: 1100,
        input_tokens_details: { text_tokens: 100, image_tokens: 1000 },
        output_tokens: 4000,
      }
      const reply = stream ? events({ type: 'image_generation.completed', usage }) : { data: [], usage }
      expect(await bill('/v1/images/generations', { model, stream }, reply)).toEqual(exactly(expect.closeTo(usd, 9)))
    })
  })

  describe('Anthropic', () => {
    const pass = (type: string, input_tokens: number, output_tokens: number, model?: string) => ({
      type,
      input_tokens,
      output_tokens,
      model,
    })

    /** A stream has the context in its first event, and the counts in its last. */
    async function messages(
      model: string,
      { speed, inference_geo, service_tier, ...usage },
      content = [],
      stop_details = null,
    ) {
      const { bill, gateway } = await billedBy('anthropic')
      const context = { speed, inference_geo, service_tier }
      const script = spec.streamed(
        [
          { type: 'message_start', message: { usage: { input_tokens: 1, output_tokens: 1, ...context } } },
          ...content.map((content_block) => ({ type: 'content_block_start', content_block })),
          { type: 'message_delta', delta: { stop_details }, usage },
          { type: 'message_stop' },
        ].map(spec.namedEvent),
      )
      const whole = { content, stop_details, usage: { ...usage, ...context } }
      const billed = await bill('/v1/messages', { model, stream }, stream ? script : whole)
      await gateway.close()
      return { billed, rows: (await spendOf(gateway)).map((row) => [row.model, row.requests, row.cost / 1e9]) }
    }

    test.for([[[]], [[pass('message', 1500, 400), pass('message', 500, 100, 'claude-haiku-4-5-20251001')]]])(
      "an advisor is charged at its own model's rates, in its own row",
      async ([own]) => {
        const iterations = [...own, pass('advisor_message', 50_000, 8000, 'claude-opus-4-6')]
        const { billed, rows } = await messages('claude-haiku-4-5', {
          input_tokens: 2000,
          output_tokens: 500,
          iterations,
        })
        expect(billed).toEqual(exactly(0.4545))
        expect(rows).toEqual([
          ['claude-haiku-4-5', 1, 0.0045],
          ['claude-opus-4-6', 0, 0.45],
        ])
      },
    )

    const handover = (category) => [{ type: 'fallback', trigger: { type: 'refusal', category } }]
    test.for([
      ['was skipped', [], [], exactly(0.0225)],
      ['declined at once, for free', [pass('message', 2000, 0)], handover('cyber'), exactly(0.0225)],
      ['declined at once, at a price', [pass('message', 2000, 0)], handover('bio'), exactly(0.0245)],
      ['declined at once, and does not say why', [pass('message', 2000, 0)], [], roughly(0.0225)],
      ['declined part of the way', [pass('message', 2000, 100)], handover('cyber'), exactly(0.025)],
    ] as const)('a fallback answers, and the first model %s', async ([, declined, content, expected]) => {
      const iterations = [...declined, pass('fallback_message', 2000, 500, 'claude-opus-4-6')]
      const { billed, rows } = await messages(
        'claude-haiku-4-5',
        { input_tokens: 2000, output_tokens: 500, iterations },
        content,
      )
      expect([billed, rows[0]]).toEqual([expected, ['claude-opus-4-6', 1, 0.0225]])
    })

    test.for([
      ['cyber', 0],
      ['bio', 0.002],
    ] as const)('a refusal before any output, for %s', async ([category, usd]) => {
      const { billed } = await messages('claude-haiku-4-5', { input_tokens: 2000, output_tokens: 0 }, [], { category })
      expect(billed).toEqual(exactly(usd))
    })

    test.for([
      ['compaction', 150_000, [pass('compaction', 150_000, 1000), pass('message', 150_000, 1000)]],
      ['a tool loop', 300_000, [pass('message', 150_000, 500), pass('message', 150_000, 1500)]],
    ] as const)('each pass of %s is tiered alone', async ([, input_tokens, iterations]) => {
      const output_tokens = input_tokens / 150
      expect((await messages('claude-sonnet-4-5', { input_tokens, output_tokens, iterations })).billed).toEqual(
        exactly(0.93),
      )
    })

    test.for([
      [{ speed: 'standard', inference_geo: 'not_available', service_tier: 'standard' }, exactly(0.75)],
      [{ server_tool_use: { web_search_requests: 3, web_fetch_requests: 9 } }, exactly(0.78)],
      [{ cache_creation_input_tokens: 3000, cache_creation: { ephemeral_1h_input_tokens: 1000 } }, exactly(0.7725)],
      [{ service_tier: 'batch' }, exactly(0.375)],
      [{ service_tier: 'priority' }, roughly(0.75)],
      [{ inference_geo: 'us' }, roughly(0.825)],
      [{ speed: 'fast' }, roughly(4.5)],
      [{ server_tool_use: { code_execution_requests: 1 } }, roughly(0.75)],
    ] as const)('%j', async ([more, expected]) => {
      expect(
        (await messages('claude-opus-4-6', { input_tokens: 100_000, output_tokens: 10_000, ...more })).billed,
      ).toEqual(expected)
    })
  })

  describe('Gemini', () => {
    const of = (modality: string, tokenCount: number) => ({ modality, tokenCount })

    async function generate(model: string, usageMetadata: object, candidate = {}, query = '', headers = {}) {
      const { bill } = await billedBy('google')
      const candidates = [{ ...candidate, finishReason: 'STOP' }]
      const path = `/v1beta/models/${model}:${stream ? 'streamGenerateContent?alt=sse' : 'generateContent?'}${query}`
      return bill(
        path,
        {},
        stream ? events({ candidates: [candidate] }, { candidates, usageMetadata }) : { candidates, usageMetadata },
        headers,
      )
    }
    const PLAIN = { promptTokenCount: 10_000, candidatesTokenCount: 1000 }

    test.for([
      [
        'text from an image model',
        'gemini-2.5-flash-image',
        { promptTokenCount: 10, candidatesTokenCount: 48 },
        0.000123,
      ],
      [
        'an image',
        'gemini-2.5-flash-image',
        { promptTokenCount: 10, candidatesTokenCount: 1338, candidatesTokensDetails: [of('IMAGE', 1290)] },
        0.038823,
      ],
      [
        'cached audio',
        'gemini-2.5-flash',
        {
          ...PLAIN,
          cachedContentTokenCount: 6000,
          promptTokensDetails: [of('AUDIO', 8000), of('TEXT', 2000)],
          cacheTokensDetails: [of('AUDIO', 5000), of('TEXT', 1000)],
        },
        0.00633,
      ],
      [
        'video',
        'gemini-omni-flash-preview',
        { promptTokenCount: 0, candidatesTokenCount: 1000, candidatesTokensDetails: [of('VIDEO', 1000)] },
        0.0175,
      ],
      [
        'thoughts and tool prompts',
        'gemini-2.5-flash',
        { ...PLAIN, thoughtsTokenCount: 1000, toolUsePromptTokenCount: 10_000, trafficType: 'ON_DEMAND' },
        0.011,
      ],
      ['an empty answer', 'gemini-2.5-flash', { promptTokenCount: 10_000, totalTokenCount: 10_000 }, 0.003],
    ] as const)('%s', async ([, model, usage, usd]) => {
      expect(await generate(model, usage)).toEqual(exactly(usd))
    })

    test.for([
      ['gemini-2.5-flash', { webSearchQueries: ['a', 'b'] }, exactly(0.0055 + 0.035)],
      ['gemini-3-pro-preview', { webSearchQueries: ['a', 'b'] }, exactly(0.032 + 0.028)],
      ['gemini-2.5-flash', { groundingChunks: [{ maps: { placeId: 'p' } }] }, roughly(0.0055)],
    ] as const)('%s grounded by %j', async ([model, groundingMetadata, expected]) => {
      expect(await generate(model, PLAIN, { groundingMetadata })).toEqual({
        ...expected,
        usd: expect.closeTo(expected.usd, 9),
      })
    })

    test.for([
      [{ totalTokenCount: 11_000 }, '&fields=usageMetadata.totalTokenCount', {}],
      [PLAIN, '&$fields=candidates,usageMetadata(promptTokenCount,candidatesTokenCount)', {}],
      [PLAIN, '&%66ields=candidates,usageMetadata', {}],
      [PLAIN, '', { 'x-goog-fieldmask': 'candidates' }],
      [{ ...PLAIN, trafficType: 'ON_DEMAND_PRIORITY' }, '', {}],
      [{ ...PLAIN, serviceTier: 'flex' }, '', {}],
    ] as const)('%j under %j and %j is an estimate', async ([usage, query, headers]) => {
      const { usd, estimated } = await generate('gemini-2.5-flash', usage, {}, query, headers)
      expect([usd > 0, estimated]).toEqual([true, true])
    })

    test.for([{}, { candidatesTokenCount: 10 }])(
      'output that a mask leaves only in the total is charged: %j',
      async (shown) => {
        const usage = { promptTokenCount: 10_000, totalTokenCount: 11_000, ...shown }
        expect(await generate('gemini-2.5-flash', usage, {}, '&fields=candidates,usageMetadata')).toEqual(
          roughly(0.0055),
        )
      },
    )

    test('an interaction with audio and searches', async () => {
      const { bill } = await billedBy('google')
      const usage = {
        total_input_tokens: 10_000,
        input_tokens_by_modality: [{ modality: 'audio', tokens: 9000 }],
        total_output_tokens: 600,
        total_thought_tokens: 400,
        grounding_tool_count: [{ type: 'google_search', count: 2 }],
      }
      const step = { event_type: 'step.stop', usage: { total_input_tokens: 10_000, total_output_tokens: 5 } }
      const reply = stream ? events(step, { event_type: 'interaction.completed', interaction: { usage } }) : { usage }
      expect(await bill('/v1beta/interactions', { model: 'gemini-2.5-flash', stream }, reply)).toEqual(exactly(0.0468))
    })
  })

  test("Ollama's cached prompt", async () => {
    const { bill } = await billedBy('ollama', {
      models: { tiny: { price: { input: 10, cached_input: 1, output: 20 } } },
    })
    const last = {
      done: true,
      total_duration: 1,
      prompt_eval_count: 1000,
      prompt_eval_cached_count: 900,
      eval_count: 10,
    }
    const reply = stream ? spec.streamed([`${JSON.stringify(last)}\n`], ['Content-Type', 'application/x-ndjson']) : last
    expect(await bill('/api/chat', { model: 'tiny:latest', stream }, reply)).toEqual(exactly(0.0021))
  })
})

describe('audio', () => {
  const form = (model: string, bytes = 4) => formOf(['file', Buffer.alloc(bytes)], ['model', model])
  const TRANSCRIBE = '/v1/audio/transcriptions'

  test.for([3600, '3600.0'])('a transcription is charged its duration, %j', async (duration) => {
    const { bill } = await billedBy('openai')
    expect(await bill(TRANSCRIBE, form('whisper-1'), { duration, text: 'a' }, FORM_TYPE)).toEqual(exactly(0.36))
  })

  test('a transcription that reports nothing is charged by the size of its file', async () => {
    const { bill } = await billedBy('openai')
    const tenMinutes = form('whisper-1', 9_600_000)
    expect(await bill(TRANSCRIBE, tenMinutes, { text: 'a' }, FORM_TYPE)).toEqual(roughly(expect.closeTo(0.06, 3)))
  })

  test('a duration is not free on a model that is billed by tokens', async () => {
    const { bill } = await billedBy('openai')
    expect(await bill(TRANSCRIBE, form('gpt-4o-transcribe'), { duration: 60 }, FORM_TYPE)).toEqual(
      roughly(expect.closeTo(0.01, 2)),
    )
  })

  test.for([
    ['Hi', 0.00001, 0.0001],
    ['A minute of speech. '.repeat(45), 0.013, 0.017],
  ] as const)('speech is charged by its text, not by the bytes of its sound: %#', async ([input, least, most]) => {
    const { bill } = await billedBy('openai')
    const sound = spec.sized(200, 'x'.repeat(200_000), ['Content-Type', 'audio/mpeg'])
    const { usd, estimated } = await bill('/v1/audio/speech', { model: 'gpt-4o-mini-tts', input }, sound)
    expect([usd > least, usd < most, estimated]).toEqual([true, true, true])
  })
})

test('a rate that varies by the hour is taken at the time of the request', async () => {
  const { bill, gateway } = await billedBy('deepseek')
  const reply = { usage: { prompt_tokens: 1_000_000, completion_tokens: 0 } }
  expect(await bill(CHAT, { model: 'deepseek-chat' }, reply)).toEqual(exactly(0.27))
  gateway.advance(6 * 3_600_000)
  expect(await bill(CHAT, { model: 'deepseek-chat' }, reply)).toEqual(exactly(0.135))
})

test('a rate that changes on a date changes while the gateway runs', async () => {
  const { bill, gateway } = await billedBy('anthropic')
  const reply = { usage: { input_tokens: 300_000, output_tokens: 0 } }
  gateway.advance(Date.parse('2026-03-12') - Date.parse('2031-03-10'))
  expect(await bill('/v1/messages', { model: 'claude-opus-4-6' }, reply)).toEqual(exactly(3))
  gateway.advance(86_400_000)
  expect(await bill('/v1/messages', { model: 'claude-opus-4-6' }, reply)).toEqual(exactly(1.5))
})

describe('llama.cpp', () => {
  const timings = { prompt_n: 100, cache_n: 900, predicted_n: 10 }
  const priced = () => billedBy('gpu', { models: { tiny: { price: { input: 10, cached_input: 1, output: 20 } } } })

  test.for([false, true])('is charged by its timings on its own path, streamed: %s', async (stream) => {
    const last = { content: '', stop: true, timings }
    const { bill } = await priced()
    expect(
      await bill('/completion', { model: 'tiny', stream }, stream ? events({ content: 'a', stop: false }, last) : last),
    ).toEqual(exactly(0.0021))
  })

  test('has its timings reach the caller, though they are in the usage event that we asked for', async () => {
    const { gateway, provider } = await priced()
    provider.handler = replying(
      events(
        { choices: [{ finish_reason: 'stop' }] },
        { choices: [], usage: { prompt_tokens: 1, completion_tokens: 1 }, timings },
      ),
    )
    expect((await ask(gateway, { model: 'tiny', stream: true })).text).toContain('predicted_n')
  })
})

test.for([
  ['shows only the answer', { usageMetadata: { promptTokenCount: 10, candidatesTokenCount: 1 } }],
  ['shows no counts', {}],
] as const)('a minute of thought is charged under a field mask that %s', async ([, shown]) => {
  const { gateway, provider } = await billedBy('google')
  provider.handler = (request, response) => {
    gateway.advance(60_000)
    return replying(spec.sized(200, { candidates: [], ...shown }))(request, response)
  }
  await post(`${gateway.url}/v1beta/models/gemini-2.5-pro:generateContent?fields=candidates`, {}, as('acme'))
  expect((await gateway.record()).usage).toMatchObject({ output: expect.closeTo(3000, -2.5), estimated: true })
})

describe('a tier that the request asks for', () => {
  const usage = { prompt_tokens: 100_000, completion_tokens: 10_000 }
  const models = { 'gpt-5.5': { price: { input: 5, output: 30 } } }

  test.for([
    ['openai', 'priority', undefined, exactly(0.8)],
    ['compatible', 'priority', undefined, roughly(2)],
    ['compatible', 'flex', undefined, roughly(0.8)],
    ['compatible', 'priority', 'default', exactly(0.8)],
    ['compatible', 'auto', undefined, exactly(0.8)],
  ] as const)('of %s, %s, where the reply says %s', async ([provider, service_tier, said, expected]) => {
    const { bill } = await billedBy(provider, { models })
    expect(await bill(CHAT, { model: 'gpt-5.5', service_tier }, { usage, service_tier: said })).toEqual(expected)
  })

  test('makes an estimate of a Gemini reply or a Claude one that is silent about it', async () => {
    const google = await billedBy('google')
    const usageMetadata = { promptTokenCount: 100, candidatesTokenCount: 10 }
    const path = '/v1beta/models/gemini-2.5-flash:generateContent'
    expect((await google.bill(path, { serviceTier: 'priority' }, { usageMetadata })).estimated).toBe(true)
    const { bill } = await billedBy('compatible', {
      models: { 'claude-opus-4-6': { price: { input: 5, output: 25 } } },
    })
    const reply = { usage: { input_tokens: 100_000, output_tokens: 10_000, service_tier: 'standard' } }
    expect(await bill('/v1/messages', { model: 'claude-opus-4-6', speed: 'fast' }, reply)).toEqual(roughly(4.5))
  })
})

test.for([
  ['/v2/embed', { meta: { billed_units: { input_tokens: 700, image_tokens: null } } }, exactly(0.7)],
  ['/v2/embed', { meta: { billed_units: { input_tokens: 0, image_tokens: 300 } } }, exactly(0.3)],
  ['/embedding', [{ index: 0, embedding: [Array(4096).fill(0.5)] }], roughly(0.1)],
] as const)("a self-hosted server's %s is charged for its input alone: %#", async ([path, reply, expected]) => {
  const { bill } = await billedBy('gpus', { models: { e5: { price: { input: 1000, output: 1000 } } } })
  expect(await bill(path, { model: 'e5', input: 'x'.repeat(275) }, reply)).toEqual(expected)
})

test("an interaction's total that is more than its parts makes an estimate", async () => {
  const { bill } = await billedBy('google')
  const usage = { total_input_tokens: 10_000, total_output_tokens: 1000, total_tokens: 12_000 }
  expect(await bill('/v1beta/interactions', { model: 'gemini-2.5-flash' }, { usage })).toEqual(roughly(0.0055))
})
