import { Agent } from 'node:http'
import { dialects } from '@throughline/dialects'
import fc from 'fast-check'
import { describe, expect, onTestFinished, test } from 'vitest'
import { post, send } from './support/caller.ts'
import { as, chat, flat, tenantsOf, testFleet, testTenant } from './support/fleet.ts'
import { testGateway } from './support/gateway.ts'
import { answering } from './support/provider.ts'
import { CHAT, expectRefusal } from './support/requests.ts'

const RESPONSES = '/v1/responses'
const MESSAGES = '/v1/messages'
const GEMINI = '/v1beta/models/cheap:generateContent'
const INTERACTIONS = '/v1beta/interactions'

const URLS = {
  openai: {
    chat: CHAT,
    completions: '/v1/completions',
    llama: '/completion',
    responses: RESPONSES,
    compaction: '/v1/responses/compact',
    images: '/v1/images/generations',
    speech: '/v1/audio/speech',
  },
  anthropic: {
    messages: MESSAGES,
    tokenCount: '/v1/messages/count_tokens',
    vertexTokenCount: '/v1/projects/p/locations/l/publishers/anthropic/models/count-tokens:rawPredict',
  },
  bedrock: {
    invoke: '/model/cheap/invoke',
    streamedInvoke: '/model/cheap/invoke-with-response-stream',
    converse: '/model/cheap/converse',
    streamedConverse: '/model/cheap/converse-stream',
    tokenCount: '/model/cheap/count-tokens',
  },
  gemini: {
    content: GEMINI,
    streamedContent: '/v1beta/models/cheap:streamGenerateContent',
    tokenCount: '/v1beta/models/cheap:countTokens',
    embeddings: '/v1beta/models/cheap:embedContent',
    batchEmbeddings: '/v1beta/models/cheap:batchEmbedContents',
    interactions: INTERACTIONS,
  },
}

/** `acme` may not use `dear` or leave the US, and `trusted` may do anything. */
async function strangers() {
  const { providers, clients } = await testFleet({ main: { region: 'us' } })
  const tenants = tenantsOf({
    acme: { routing: { deny_models: ['dear'], region: 'us' } },
    trusted: { allow_paths: ['/*'] },
  })
  const gateway = await testGateway({ routes: [{ exit: 'main' }], clients, tenants })
  const ask = (url, fields, tenant = 'acme') =>
    post(gateway.url + url, url.includes('/cheap:') ? fields : { model: 'cheap', ...fields }, as(tenant))
  return { gateway, provider: providers.main, ask }
}

describe('at each place in the tables, at any split', () => {
  const FORBIDDEN = {
    toolModel: () => 'dear',
    fallbackModel: () => 'dear',
    providerChoice: () => 'default',
    region: () => 'global',
    unmetered: () => true,
    nestedList: () => ({}),
    responseId: () => 'resp_theirs',
    state: ({ kind, store, scheme }) =>
      scheme ? `${scheme}//theirs/a` : kind === 'item' ? 'msg_1' : store.endsWith('voices') ? 'voice_theirs' : 'theirs',
  }
  const choices = fc.infiniteStream(fc.nat())

  /** A document with `value` at `path`, among harmless neighbours, in any order and with escaped keys. */
  function documentWith(path, value, { within }, more, pick, keyOf = (name) => name) {
    const steps = path.match(/\[\*\]|[^$.[]+/g)
    const escaped = (name) => (pick(4) ? name : `\\u00${name.charCodeAt(0).toString(16)}${name.slice(1)}`)
    const among = (own, others) => others.toSpliced(pick(others.length + 1), 0, own).join(pick(2) ? ',' : ' ,\n')
    const build = (depth, at) => {
      const step = steps[depth]
      if (step === undefined) return JSON.stringify(value)
      if (step === '[*]') return `[${among(build(depth + 1, at + step), ['{}', '{"x":[1,"]"]}'].slice(pick(3)))}]`
      const others = ['"x":"\\"}"', '"y":{"model":"dear"}'].slice(pick(3))
      if (depth === 0) others.push(...more)
      if (path.includes('parameters') && within?.objects.includes(at)) others.push('"type":"openrouter:advisor"')
      const key = step === '*' ? 'any' : escaped(keyOf(step))
      return `{${among(`"${key}":${build(depth + 1, `${at}.${step}`)}`, others)}}`
    }
    return Buffer.from(build(0, '$'))
  }

  const apis = [...dialects.values()].flatMap(({ name, apis }) =>
    Object.entries(apis)
      .map(([api, { fields = [] }]) => ({ name, api, fields: fields.filter(({ role }) => role in FORBIDDEN) }))
      .filter(({ fields }) => fields.length > 0),
  )

  test.for(apis)('no denied model or foreign id reaches a provider: $name $api', async ({ name, api, fields }) => {
    const { gateway, provider, ask } = await strangers()
    provider.handler = answering({ id: 'theirs' })
    await ask(RESPONSES, { input: 'secret' }, 'trusted')
    provider.handler = (_, response) => response.end()
    const agent = new Agent({ keepAlive: true })
    onTestFinished(() => agent.destroy())
    const url = URLS[name][api]
    const more = url.includes('/cheap') ? [] : ['"model":"cheap"']

    const property = fc.asyncProperty(choices, async (stream) => {
      const pick = (bound) => stream.next().value % bound
      const sendSplit = (body, tenant) => {
        const cuts = [0, pick(body.length), pick(body.length), pick(body.length)].sort((a, b) => a - b)
        const chunks = cuts.map((cut, i) => body.subarray(cut, cuts[i + 1])).filter((chunk) => chunk.length > 0)
        return send(gateway.url + url, { chunks, agent, headers: as(tenant) })
      }
      for (const field of fields) {
        for (const path of field.paths) {
          const value = FORBIDDEN[field.role](field)
          const body = documentWith(path, value, field, more, pick)
          const refusal = field.role === 'nestedList' ? 400 : 403
          provider.requests.length = 0
          expect((await sendSplit(body, 'acme')).status, String(body)).toBe(refusal)
          if (field.paths.length < 10 || pick(10) === 0) {
            const shouted = documentWith(path, value, field, more, pick, (key) => key.toUpperCase())
            expect((await sendSplit(shouted, 'acme')).status, String(shouted)).toBe(400)
          }
          expect(provider.requests).toEqual([])
          // It is the field that is refused, and not the document.
          if (refusal === 403 && (field.paths.length < 10 || pick(10) === 0)) {
            expect((await sendSplit(body, 'trusted')).status, String(body)).toBe(200)
            expect(provider.last.text).toBe(String(body))
          }
        }
      }
    })
    await fc.assert(property, { seed: 11, numRuns: 1, endOnFailure: true })
  })
})

const user = (...content) => [{ role: 'user', content }]
const advisor = (model, more = {}) => ({ type: 'advisor_20260301', name: 'advisor', model, ...more })
const upload = { type: 'document', source: { type: 'file', file_id: 'file_1' } }
const fileData = (fileUri) => ({ contents: [{ parts: [{ fileData: { fileUri } }] }] })
const externalApi = (authConfig) => ({ tools: [{ retrieval: { externalApi: { authConfig } } }] })

test.for([
  [CHAT, { messages: user({ type: 'file', file: { file_id: 'file-1' } }) }, '/v1/files'],
  [CHAT, { messages: user({ type: 'image_url', image_url: { url: ' GS://bucket/a.png' } }) }, '/v1beta/files'],
  [RESPONSES, { input: user({ type: 'input_image', image_url: 's3://bucket/a.png' }) }, '/s3'],
  [RESPONSES, { input: user({ type: 'input_image', image_url: 's3://bucket/a.png?'.padEnd(9000, 'a') }) }, '/s3'],
  [CHAT, { messages: user({ image_url: { url: '\0g\ts://bucket/a.png' } }) }, '/v1beta/files'],
  [RESPONSES, { input: user({ type: 'input_file', file_id: 'file-1' }) }, '/v1/files'],
  [RESPONSES, { input: [{ type: 'item_reference', id: 'msg_1' }] }, '/v1/responses'],
  [RESPONSES, { input: [{ id: 'msg_1', type: null }] }, '/v1/responses'],
  [RESPONSES, { input: [{ id: 'msg_1', type: 'item_reference', role: 'user', content: 'a' }] }, '/v1/responses'],
  [RESPONSES, { input: [{ type: 'reasoning', id: 'rs_1', content: [], encrypted_content: '' }] }, '/v1/responses'],
  [RESPONSES, { input: [{ type: 'image_generation_call', id: 'ig_1' }] }, '/v1/responses'],
  [RESPONSES, { tools: [{ type: 'file_search', vector_store_ids: ['vs_1'] }] }, '/v1/vector_stores'],
  [MESSAGES, { messages: user(upload) }, '/v1/files'],
  [MESSAGES, { messages: user({ type: 'tool_result', content: [upload] }) }, '/v1/files'],
  [MESSAGES, { container: { skills: [{ type: 'custom', skill_id: 'skill_1' }] } }, '/v1/skills'],
  [MESSAGES, { container: 'c'.repeat(9000) }, '/v1/containers'],
  [GEMINI, fileData('https://generativelanguage.googleapis.com/v1beta/files/a'), '/v1beta/files'],
  [GEMINI, fileData('gs://bucket/a.pdf'), '/v1beta/files'],
  [GEMINI, fileData('https://Storage.GoogleApis.com./bucket/a.pdf'), '/v1beta/files'],
  [GEMINI, { contents: { parts: { file_data: { file_uri: 'files/a' } } } }, '/v1beta/files'],
  [GEMINI, externalApi({ apiKeyConfig: { apiKeySecret: 'projects/p/secrets/s/versions/1' } }), '/v1beta/credentials'],
  [GEMINI, externalApi({ oauthConfig: { serviceAccount: 'theirs@p.test' } }), '/v1beta/credentials'],
  [INTERACTIONS, { environment: 'env_1' }, '/v1beta/environments'],
  [INTERACTIONS, { environment: { type: 'remote', environment_id: 'env_1' } }, '/v1beta/environments'],
  [INTERACTIONS, { cached_content: 'cachedContents/a' }, '/v1beta/cachedContents'],
] as const)('stored state needs allow_paths to cover its store: %#', async ([url, fields, store]) => {
  const { providers, clients } = await testFleet({ main: {} })
  const tenants = tenantsOf({ acme: { allow_paths: ['/v1/batches*'] }, allowed: { allow_paths: [`${store}*`] } })
  const gateway = await testGateway({ routes: [{ exit: 'main' }], clients, tenants })
  const body = { model: 'cheap', ...fields }
  expect(expectRefusal(await post(gateway.url + url, body, as('acme')), 403, 'forbidden')).toContain(store)
  expect(providers.main.requests).toEqual([])
  expect((await post(gateway.url + url, body, as('allowed'))).status).toBe(200)
})

const LOOKALIKE = {
  model: 'dear',
  file_id: 'a',
  id: 'b',
  type: 'item_reference',
  source: { file_id: 'c' },
  uri: 'gs://d',
}
const SCHEMA = { type: 'object', model: 'dear', analysis_models: ['dear'], properties: LOOKALIKE }

test.for([
  ['a chat tool', CHAT, { tools: [{ type: 'function', function: { name: 'f', parameters: SCHEMA } }] }],
  [
    'a Responses tool',
    RESPONSES,
    { tools: [{ parameters: SCHEMA, name: 'f', type: 'function' }], metadata: LOOKALIKE },
  ],
  [
    "Anthropic's tools",
    MESSAGES,
    {
      tools: [{ name: 'f', input_schema: SCHEMA, input_examples: [LOOKALIKE] }],
      messages: user(
        { type: 'tool_use', id: 'toolu_1', input: LOOKALIKE },
        { type: 'fallback', to: { model: 'dear' } },
      ),
      diagnostics: { previous_message_id: 'msg_1' },
    },
  ],
  [
    "Gemini's tools",
    GEMINI,
    {
      tools: [{ functionDeclarations: [{ name: 'f', parameters: SCHEMA }] }],
      contents: [{ parts: [{ functionResponse: { response: fileData('gs://a').contents[0] } }] }],
    },
  ],
  ["a function's result", INTERACTIONS, { input: [{ type: 'function_result', result: LOOKALIKE }] }],
  [
    'items that are sent whole, as Codex does',
    RESPONSES,
    {
      store: false,
      input: [
        { type: 'message', id: 'msg_1', role: 'assistant', content: [{ annotations: [{ file_id: 'a' }] }] },
        { id: 'msg_2', role: 'assistant', content: 'no type' },
        { type: 'reasoning', id: 'rs_1', summary: [], content: null, encrypted_content: 'g'.repeat(20_000) },
        { type: 'reasoning', id: 'rs_2', summary: [], content: [{ text: 'a' }, { text: 'b' }] },
        { type: 'function_call', id: 'fc_1', call_id: 'a', arguments: JSON.stringify(LOOKALIKE) },
        { type: 'web_search_call', id: 'ws_1', action: { type: 'search' } },
      ],
    },
  ],
  [
    'images',
    CHAT,
    { messages: user({ image_url: 'https://a.test' }, { image_url: { url: 'data:'.padEnd(9000, 'A') } }) },
  ],
  ['a new container', RESPONSES, { tools: [{ type: 'code_interpreter', container: { type: 'auto' } }] }],
  ['a built-in skill', MESSAGES, { container: { skills: [{ skill_id: 'xlsx', type: 'anthropic' }] } }],
  ['a web page', GEMINI, fileData('https://www.youtube.com/watch?v=a')],
  ['a new environment', INTERACTIONS, { environment: 'remote' }],
  ['a large one', INTERACTIONS, { environment: { type: 'remote', sources: [{ content: 'x'.repeat(20_000) }] } }],
  ['allowed models', MESSAGES, { tools: [advisor('wise')], fallbacks: [{ model: 'cheap' }], inference_geo: 'us' }],
] as const)('%s: served, and unchanged', async ([, url, fields]) => {
  const { provider, ask } = await strangers()
  expect((await ask(url, fields)).status).toBe(200)
  expect(provider.last.json).toMatchObject(fields)
})

test.for([
  [MESSAGES, '"tools":[{"model":"dear","model":"cheap"}]', 403],
  [MESSAGES, '"tools":[{"model":"cheap"}],"tools":[{"model":"dear"}]', 403],
  [MESSAGES, '"thread":{"type":"create"},"thread":{"previous_message_id":"msg_1"}', 400],
  [MESSAGES, '"fallbacks":[{"model":"cheap","max_tokens":1,"max_tokens":99999}]', 400],
  [MESSAGES, '"container":{"skills":[{"type":"anthropic","skill_id":"skill_1","Type":"custom"}]}', 400],
  [RESPONSES, '"input":[{"type":"item_reference","id":"msg_1","type":"message"}]', 400],
  [RESPONSES, '"input":[{"type":"reasoning","id":"rs_1","content":[{}],"content":[]}]', 400],
  [RESPONSES, '"input":[{"type":"item_\\u0072eference","id":"msg_1"}]', 403],
  [INTERACTIONS, '"previous_interaction_id":"a","previousInteractionId":"b"', 400],
  [GEMINI, '"contents":[[[{"parts":[{"fileData":{"fileUri":"files/a"}}]}]]]', 400],
  [GEMINI, `"x":['"'],"cachedContent":"cachedContents/a","y":['"']`, 400],
] as const)('nothing hides a field: %s %s', async ([url, members, status]) => {
  const { gateway, provider } = await strangers()
  expect((await post(gateway.url + url, `{"model":"cheap",${members}}`, as('acme'))).status).toBe(status)
  expect(provider.requests).toEqual([])
})

const ZEROS = '0'.repeat(9000)
const image = (url) => `"messages":[{"content":[{"image_url":{"url":"${url}"}}]}]`

test.for([
  ['a bucket after spaces', CHAT, image('gs://bucket/a'.padStart(9000)), 403],
  ['a bucket in escapes', CHAT, image(`\\u0067\\u0073://bucket/a#${ZEROS}`), 403],
  ['a bucket that is not valid JSON', CHAT, image('gs://bucket/a\t'), 403],
  ["OpenRouter's tool", CHAT, `"tools":[{"type":"openrouter:${ZEROS}","parameters":{"model":"dear"}}]`, 403],
  ['choices', CHAT, `"n":128.${ZEROS}`, 400],
  ['a second cap', CHAT, `"max_tokens":1,"max_completion_tokens":99999.${ZEROS}`, 400],
  ['a cap that is not valid JSON', CHAT, '"max_tokens":1,"max_completion_tokens":+99999', 400],
  ["a fallback's cap", MESSAGES, `"fallbacks":[{"model":"cheap","max_tokens":99999.${ZEROS}}]`, 400],
  ['stream', CHAT, `"stream":1.${ZEROS}`, 400],
  ['a tier', CHAT, `"service_tier":"${'priority'.padEnd(9000)}"`, 400],
] as const)('a value that cannot be read is not taken as harmless: %s', async ([, url, members, status]) => {
  const { gateway, provider } = await strangers()
  expect((await post(gateway.url + url, `{"model":"cheap",${members}}`, as('acme'))).status).toBe(status)
  expect(provider.requests).toEqual([])
})

test('the models and ids of one request are bounded', async () => {
  const { ask } = await strangers()
  const models = Array.from({ length: 65 }, (_, i) => `m${i}`)
  const input = Array.from({ length: 10_001 }, (_, i) => ({ id: `msg_${i}` }))
  expect(expectRefusal(await ask(CHAT, { models }), 400, 'invalid_request')).toContain('more than 64')
  expect(expectRefusal(await ask(RESPONSES, { input }), 400, 'invalid_request')).toContain('more than 10000')
  expect((await ask(RESPONSES, { input }, 'trusted')).status).toBe(200)
})

describe('policy', () => {
  test.for([
    [
      'dear',
      ['dear:latest', 'DEAR', 'models/dear', 'library/dear:latest', 'dear:nitro', 'dear@preset/a', 'dear-20260101'],
      ['dearer', 'dear:7b'],
    ],
    ['dear:latest', ['dear', 'dear:latest'], ['dear:7b']],
    ['dear:*', ['dear', 'dear:7b'], ['dearer']],
    ['*:*', ['any:free'], ['any']],
  ] as const)('deny_models: [%s] holds in each spelling', async ([glob, denied, served]) => {
    const { gateway } = await testTenant({ routing: { deny_models: [glob] } })
    for (const model of denied) {
      expectRefusal(await chat(gateway, { model }), 403, 'forbidden')
      expectRefusal(await chat(gateway, { model: 'cent', models: [model] }), 403, 'forbidden')
    }
    for (const model of served) expect((await chat(gateway, { model, models: [model] })).status, model).toBe(200)
  })

  test('allow_models and enforce hold for the other models too', async () => {
    for (const routing of [{ allow_models: ['cent'] }, { enforce: { model: 'cent' } }]) {
      const { gateway } = await testTenant({ routing })
      expect((await chat(gateway, { model: 'cent', models: ['cent:latest'] })).status).toBe(200)
      const refused = await chat(gateway, { model: 'cent', models: ['cent', 'dear'] })
      expect(expectRefusal(refused, 403, 'forbidden')).toContain('"models[*]" names the model "dear"')
    }
  })

  test('with no tenants, the top-level policy holds for them', async () => {
    const { gateway } = await testTenant({}, { tenants: undefined, routing: { deny_models: ['dear'] } })
    expectRefusal(await post(gateway.url + MESSAGES, { model: 'a', tools: [advisor('dear')] }), 403, 'forbidden')
  })

  test('deny-lists add up from the top level, the tenant, its defaults and the project', async () => {
    const denying = (model, more = {}) => ({ routing: { deny_models: [model], ...more } })
    const projects = { p: { keys: ['tl-p-0123456789abcdef'], ...denying('d') } }
    const { gateway } = await testTenant({ ...denying('b'), project_defaults: denying('c'), projects }, denying('a'))
    const statuses = (holder) =>
      Promise.all([...'abcde'].map(async (model) => (await chat(gateway, { model }, as(holder))).status))
    expect(await statuses('acme')).toEqual([403, 403, 200, 200, 200])
    expect(await statuses('p')).toEqual([403, 403, 403, 403, 200])

    const providers = await testTenant(
      { routing: { deny_providers: ['x'] } },
      { routing: { deny_providers: ['main'] } },
    )
    expectRefusal(await chat(providers.gateway, { model: 'cent' }), 403, 'forbidden')
  })

  test.for([
    [{ region: 'us' }, 'global', 403],
    [{ region: 'us' }, 'US', 200],
    [{ region: 'us', data_residency: 'preferred' }, 'global', 200],
    [{}, 'global', 200],
  ] as const)('under %j, inference_geo: %s gets %i', async ([routing, inference_geo, status]) => {
    const { gateway } = await testTenant({ routing }, {}, { region: 'us' })
    expect((await post(gateway.url + MESSAGES, { model: 'cent', inference_geo }, as('acme'))).status).toBe(status)
  })
})

describe('limits', () => {
  // A dollar for each 1,000 tokens of output.
  const models = { cent: flat(0.01), half: flat(0.5), slow: { price: { input: 0, output: 1000 } } }

  test.for([
    [{ fallbacks: [{ model: 'slow' }] }, 200],
    [{ fallbacks: [{ max_tokens: 2000, model: 'slow' }] }, 402],
    [{ fallbacks: [{ model: 'slow' }, { model: 'cent', max_tokens: 2000 }] }, 200],
    [{ fallbacks: [{ model: 'half' }, { model: 'slow', max_tokens: 900 }] }, 200],
    [{ tools: [advisor('slow', { max_tokens: 900 })] }, 200],
    [{ tools: [advisor('slow', { max_tokens: 900 }), advisor('half')] }, 402],
    [{ tools: [advisor('slow')] }, 402],
  ] as const)('under a usd_per_request of 1, %j gets %i', async ([fields, status]) => {
    const { gateway } = await testTenant({ limits: { usd_per_request: 1 } }, { models })
    const reply = await post(gateway.url + MESSAGES, { model: 'cent', max_tokens: 10, ...fields }, as('acme'))
    expect(reply.status, reply.text).toBe(status)
  })

  test('under a budget, another model must have a price and fit', async () => {
    const { gateway, provider } = await testTenant({ limits: { usd_per_day: 0.2 } }, { models })
    const naming = (model) => chat(gateway, { model: 'cent', models: [model] })
    expect(expectRefusal(await naming('nameless'), 402, 'budget_exceeded')).toContain('"nameless" on main has no price')
    expectRefusal(await naming('half'), 402, 'budget_exceeded')
    expect(provider.requests).toEqual([])
  })

  test.for([
    [{ n_predict: 900 }, 200],
    [{ n_predict: 2000, max_tokens: 10 }, 402],
    [{ n_predict: -1, max_tokens: 10 }, 402],
    [{ n_predict: 900, n_cmpl: 2 }, 402],
  ] as const)("llama.cpp's %j is a cap, and gets %i", async ([fields, status]) => {
    const { gateway } = await testTenant({ limits: { usd_per_request: 1 } }, { models })
    expect((await chat(gateway, { model: 'slow', ...fields })).status).toBe(status)
  })
})

test.for(['anthropic-user-profile-id', 'x-goog-quota-user'])("%s goes only with the caller's own key", async (name) => {
  const { providers, clients } = await testFleet({ ours: {}, theirs: { key: 'caller' } })
  const routes = [{ when: { model: 'a' }, exit: 'ours' }, { exit: 'theirs' }]
  const { url } = await testGateway({ routes, clients })
  for (const model of ['a', 'b']) await post(url + MESSAGES, { model }, { 'x-api-key': 'k', [name]: 'someone' })
  expect([providers.ours.last.headers[name], providers.theirs.last.headers[name]]).toEqual([undefined, 'someone'])
})
