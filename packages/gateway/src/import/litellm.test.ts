import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import fc from 'fast-check'
import { afterAll, describe, expect, test } from 'vitest'
import { parse, stringify } from 'yaml'
import { loadConfig } from '../config/index.ts'
import { importLiteLlm } from './litellm.ts'

const folder = mkdtempSync(join(tmpdir(), 'throughline-import-'))
afterAll(() => rmSync(folder, { recursive: true }))

function write(name: string, content: string | object): string {
  const file = join(folder, name)
  mkdirSync(dirname(file), { recursive: true })
  writeFileSync(file, typeof content === 'string' ? content : stringify(content))
  return file
}

function standIn(name: string): string {
  if (/REDIS_URL/.test(name)) return 'redis://redis'
  if (/ROLE/.test(name)) return 'arn:aws:iam::1:role/r'
  return /BASE|URL/.test(name) ? 'https://backend.example/' : /PORT/.test(name) ? '6379' : 'value'
}

/** Every import here must load, with just the variables that its report asks for. */
function imported(content: string | object, options = {}) {
  const { config: text, report } = importLiteLlm(write('litellm.yaml', content), { env: {}, ...options })
  if (text === undefined) return { report }
  const asked =
    report
      .split('Variables to set')[1]
      ?.match(/^ {4}.*/gm)
      ?.join()
      .match(/\w+/g) ?? []
  const { config } = loadConfig(write('out.yaml', text), Object.fromEntries(asked.map((name) => [name, standIn(name)])))
  return { ...parse(text), text, report, config }
}

const entry = (name: string, model = `openai/${name}`, params = {}, info?: object) => ({
  model_name: name,
  litellm_params: { model, ...params },
  model_info: info,
})
const entries = (names: string) => [...names].map((name) => entry(name))
const routeOf = ({ routes }, name: string) => routes.find(({ when }) => when.model === name)
const tried = (result, name: string) => [routeOf(result, name).exit].flat().map((exit) => exit.model ?? name)
/** The subjects that the report lists under the remark with these words. */
const listed = ({ report }, words: string) =>
  report.split('\n').flatMap((line, at, lines) => (line.includes(words) ? lines[at + 1].trim().split(', ') : []))

describe('backends', () => {
  const PROFILE = 'arn:aws:bedrock:eu-west-3:1:application-inference-profile/abc'

  test.each([
    ['groq/meta/llama', {}, 'meta/llama', { url: 'https://api.groq.com/openai/v1', key: '${{env.GROQ_API_KEY}}' }],
    ['gpt-5', {}, 'gpt-5', { dialect: 'openai', url: 'https://api.openai.com/v1' }],
    ['claude-haiku-4-5', {}, 'claude-haiku-4-5', { dialect: 'anthropic', url: 'https://api.anthropic.com' }],
    ['gemini/gemini-3-pro', {}, 'gemini-3-pro', { dialect: 'gemini', key: '${{env.GEMINI_API_KEY}}' }],
    ['fireworks_ai/kimi', {}, 'accounts/fireworks/models/kimi', {}],
    ['meta/llama', { custom_llm_provider: 'openai' }, 'meta/llama', { dialect: 'openai' }],
    ['ollama_chat/qwen3:4b', {}, 'qwen3:4b', { url: 'http://localhost:11434', key: 'none', local: true }],
    ['hosted_vllm/m', {}, 'm', { url: '${{env.HOSTED_VLLM_API_BASE}}', key: 'none', local: true }],
    [
      'openai/m',
      { api_base: 'http://gpu:8000/v1/', api_key: 'EMPTY' },
      'm',
      { url: 'http://gpu:8000/v1', key: 'none' },
    ],
    ['openai/m', { api_key: '${MY_KEY}' }, 'm', { key: '${{env.MY_KEY}}' }],
    ['anthropic/m', { api_base: 'https://p.example/a/v1/messages' }, 'm', { url: 'https://p.example/a' }],
    ['openai/m', { organization: 'org-1' }, 'm', { headers: { 'openai-organization': 'org-1' } }],
    [
      'azure/gpt-5',
      { api_base: 'https://openai.openai.azure.com/' },
      'gpt-5',
      { url: 'https://openai.openai.azure.com/openai/v1', key_header: 'api-key', provider: 'azure' },
    ],
    [
      'azure/other',
      { api_base: 'https://r.openai.azure.com/openai/deployments/gpt-5/chat/completions?api-version=2024-10-21' },
      'gpt-5',
      { url: 'https://r.openai.azure.com/openai/v1' },
    ],
    [
      'azure_ai/claude-opus-4-8',
      { api_base: 'https://r.services.ai.azure.com/anthropic/v1/messages' },
      'claude-opus-4-8',
      { dialect: 'anthropic', url: 'https://r.services.ai.azure.com/anthropic' },
    ],
    [
      'bedrock/converse/us.anthropic.claude-opus-4-8',
      { aws_region_name: 'us-east-2', aws_role_name: 'os.environ/ROLE' },
      'us.anthropic.claude-opus-4-8',
      {
        dialect: ['anthropic', 'bedrock'],
        platform: 'bedrock',
        location: 'us-east-2',
        key: { from: 'aws', role_arn: '${{env.ROLE}}' },
      },
    ],
    [
      'bedrock/eu-west-1/amazon.nova-pro-v1:0',
      {},
      'amazon.nova-pro-v1:0',
      { dialect: 'bedrock', location: 'eu-west-1' },
    ],
    [
      'bedrock/openai.gpt-oss-120b-1:0',
      { api_key: 'os.environ/KEY' },
      'openai.gpt-oss-120b-1:0',
      { dialect: ['openai', 'bedrock'], location: '${{env.AWS_REGION}}', key: '${{env.KEY}}' },
    ],
    [
      'bedrock/anthropic.claude-opus-4-8',
      { model_id: PROFILE },
      'anthropic.claude-opus-4-8',
      { location: 'eu-west-3', rename: { 'anthropic.claude-opus-4-8': PROFILE } },
    ],
    ['bedrock_mantle/qwen.qwen3', {}, 'qwen.qwen3', { dialect: 'openai', platform: 'bedrock-mantle' }],
    [
      'bedrock/claude_platform/claude-opus-4-8',
      { workspace_id: 'w' },
      'claude-opus-4-8',
      { platform: 'anthropic-aws', headers: { 'anthropic-workspace-id': 'w' } },
    ],
    [
      'vertex_ai/claude-haiku-4-5@20251001',
      { vertex_project: 'p', vertex_ai_location: 'global' },
      'claude-haiku-4-5@20251001',
      { dialect: 'anthropic', platform: 'vertex', project: 'p', location: 'global', key: { from: 'google' } },
    ],
    ['gemini-2.5-pro', {}, 'gemini-2.5-pro', { dialect: 'gemini', project: '${{env.VERTEXAI_PROJECT}}' }],
    ['vertex_ai/meta/llama-4-maas', {}, 'meta/llama-4-maas', { dialect: 'openai', platform: 'vertex' }],
    ['azure/gpt-5', { tenant_id: 't', client_id: 'c' }, 'gpt-5', { key: { from: 'azure' } }],
  ])('%s with %j', (written, params, model, client) => {
    const { routes, clients } = imported({ model_list: [entry('it', written, params)] })
    expect(routes[0].exit.model).toBe(model)
    expect(clients[routes[0].exit.to]).toMatchObject(client)
  })

  test('entries share a client unless they differ in a setting, or in the price of one model', () => {
    const price = { input_cost_per_token: 0.0000011, output_cost_per_token: 0 }
    const { clients, metering } = imported({
      model_list: [
        ...entries('ab'),
        entry('c', 'openai/c', {}, price),
        entry('dear-a', 'openai/a', price),
        entry('slow', 'openai/a', { timeout: 900 }),
      ],
    })
    expect(Object.keys(clients)).toEqual(['openai', 'openai-2', 'openai-3'])
    expect(clients.openai.prices).toEqual({ c: { input: 1.1, output: 0 } })
    expect(clients['openai-2']).toMatchObject({ provider: 'openai', prices: { a: { input: 1.1 } } })
    expect(metering).toBe(true)
  })

  test("a known host behind openai/ has that provider's prices", () => {
    const { config } = imported({ model_list: [entry('a', 'openai/a', { api_base: 'https://api.x.ai/v1' })] })
    expect([...config.clients.values()].map(({ provider }) => provider)).toEqual(['x-ai'])
  })

  test("Ollama's cloud is not local", () => {
    const model_list = [entry('a', 'ollama/big:120b-cloud'), entry('b', 'ollama/b', { api_base: 'https://ollama.com' })]
    expect([...imported({ model_list }).config.clients.values()].map(({ local }) => local)).toEqual([false, false])
  })

  test("an Azure deployment is routed under its model's name, and a wildcard's names are not renamed", () => {
    const result = imported({
      model_list: [
        entry('gpt-5', 'azure/prod'),
        entry('vectors', 'azure/emb', {}, { base_model: 'azure/text-embedding-3-large' }),
        entry('azure/*', 'azure/*'),
      ],
    })
    expect(result.clients.azure.rename).toEqual({ 'gpt-5': 'prod', 'text-embedding-3-large': 'emb' })
    expect(result.clients[routeOf(result, 'azure/*').exit.to].rename).toBeUndefined()
    expect(result.config.clients.get('azure').url).toBe('https://backend.example/openai/v1')
  })

  test("an entry's timeout comes before request_timeout, and that before the router's", () => {
    const { clients } = imported({
      model_list: [entry('a'), entry('b', 'openai/b', { timeout: 2.5, stream_timeout: 1 })],
      litellm_settings: { request_timeout: '1_200' },
      router_settings: { timeout: 30 },
    })
    expect(Object.values(clients).map(({ timeouts }) => timeouts)).toEqual([
      { first_byte: '1200s', idle: '1200s' },
      { first_byte: '2.5s', idle: '1s' },
    ])
  })

  test('named credentials and environment_variables say where an entry goes', () => {
    const { clients, routes } = imported(
      {
        model_list: [entry('a', 'groq/a', { litellm_credential_name: 'shared' }), entry('b', 'os.environ/MODEL')],
        credential_list: [{ credential_name: 'shared', credential_values: { api_key: 'os.environ/SHARED' } }],
        environment_variables: { OPENAI_API_BASE: 'http://inside/v1' },
      },
      { env: { MODEL: 'openai/house' } },
    )
    expect(clients.groq.key).toBe('${{env.SHARED}}')
    expect(routes[1].exit.model).toBe('house')
    expect(clients.openai.url).toBe('${{env.OPENAI_API_BASE}}')
  })
})

describe('groups', () => {
  const weightsOf = (...params: object[]) =>
    imported({ model_list: params.map((given, at) => entry('a', `openai/m${at}`, given)) }).routes[0].exit.map(
      ({ model, weight }) => `${model} ${weight ?? '-'}`,
    )

  test('share their load by weight, else rpm, else tpm, else evenly', () => {
    expect(weightsOf({ weight: 3, rpm: 1 }, { weight: 1 }, { rpm: 9 })).toEqual(['m0 3', 'm1 1', 'm2 -'])
    expect(weightsOf({ rpm: 60, tpm: 1 }, { rpm: 30, tpm: 5 })).toEqual(['m0 60', 'm1 30'])
    expect(weightsOf({ tpm: 1 }, { tpm: 5 })).toEqual(['m0 1', 'm1 5'])
    expect(weightsOf({}, {})).toEqual(['m0 1', 'm1 1'])
  })

  test('share it between providers that have a dialect in common', () => {
    const { routes } = imported({
      model_list: [entry('a', 'ollama/a', { weight: 2 }), entry('a', 'groq/a'), entry('a', 'openai/a', { weight: 1 })],
    })
    expect(routes[0].exit).toEqual([{ to: 'ollama', weight: 2 }, 'groq', { to: 'openai', weight: 1 }])
  })

  test('try a later order only after the first', () => {
    expect(weightsOf({ order: 2 }, { order: 1 }, { order: 1 })).toEqual(['m1 1', 'm2 1', 'm0 -'])
  })

  test('take the strategy only where it cannot rank a fallback first', () => {
    const result = imported({
      model_list: [entry('a'), entry('a', 'groq/a'), entry('b'), entry('b', 'groq/b')],
      router_settings: { routing_strategy: 'cost-based-routing', fallbacks: [{ b: ['a'] }] },
    })
    expect(routeOf(result, 'a')).toMatchObject({ with: { strategy: 'lowest_cost' }, exit: ['openai', 'groq'] })
    expect(routeOf(result, 'b').with).toBeUndefined()
    expect(listed(result, 'would rank the fallbacks')).toEqual(['b'])
  })

  test('go to the least busy member, and each member has a cap of its own', () => {
    const { routes, clients } = imported({
      model_list: [
        entry('a', 'openai/x', { max_parallel_requests: 2 }),
        entry('a', 'openai/y'),
        entry('a', 'openai/z'),
      ],
      router_settings: { routing_strategy: 'least-busy', default_max_parallel_requests: 8 },
    })
    expect(routes[0].with).toEqual({ strategy: 'least_busy' })
    expect(Object.values(clients).map(({ limits }) => limits.concurrent_requests)).toEqual([2, 8, 8])
  })

  test('names come before patterns, the longer pattern first, and bare names last', () => {
    const { routes } = imported({
      model_list: [entry('openai/*', 'openai/*'), entry('openai/o*', 'groq/x-*'), entry('openai/o3', 'groq/o3')],
    })
    expect(routes.map(({ when, exit }) => [[when.model].flat()[0], exit.model])).toEqual([
      ['openai/o3', 'o3'],
      ['openai/o*', 'x-*'],
      ['openai/*', '*'],
      ['gpt-*', undefined],
    ])
  })
})

describe('fallbacks', () => {
  const model_list = [...entries('abcdefghi'), entry('openai/*', 'openai/*')]
  const chain = [...'abcdefgh'].map((name, at) => ({ [name]: ['bcdefghi'[at]] }))

  // Each order is the one in which LiteLLM 1.116 called backends that all failed.
  test.each([
    ["a fallback's own come first", 'a', { fallbacks: [{ a: ['b', 'c'] }, { b: ['d', 'a'] }] }, 'a b d c'],
    ['a chain ends after five', 'a', { fallbacks: chain }, 'a b c d e f'],
    ['a list does not', 'a', { fallbacks: [{ a: [...'bcdefghi'] }] }, 'a b c d e f g h i'],
    ['defaults yield to a list', 'a', { fallbacks: [{ a: ['b', 'c'] }], default_fallbacks: ['e'] }, 'a b c'],
    ['even an empty one', 'a', { fallbacks: [{ a: [] }], default_fallbacks: ['e'] }, 'a'],
    ['defaults serve the rest', 'b', { fallbacks: [{ a: [] }], default_fallbacks: ['e'] }, 'b e'],
    ["an alias has its group's", 'x', { fallbacks: [{ a: ['b'] }], model_group_alias: { x: 'a' } }, 'a b'],
    ['or its own', 'x', { fallbacks: [{ a: ['b'] }, { x: ['c'] }], model_group_alias: { x: { model: 'a' } } }, 'a c'],
    ['an alias hides a group', 'b', { model_group_alias: { b: 'a' } }, 'a'],
    ['an alias as a fallback', 'a', { fallbacks: [{ a: ['x'] }], model_group_alias: { x: 'c' } }, 'a c'],
    ['a name that a pattern serves', 'a', { fallbacks: [{ a: ['openai/z'] }] }, 'a z'],
    ['a name with its prefix', 'openai/gpt-5', { fallbacks: [{ 'gpt-5': ['b'] }] }, 'gpt-5 b'],
    ['a pattern has none', 'openai/*', { fallbacks: [{ 'openai/*': ['b'] }] }, '*'],
  ])('%s', (_, asked, router_settings, order) => {
    const result = imported({ model_list, router_settings })
    expect(tried(result, asked).join(' ')).toBe(order)
    expect(routeOf(result, asked).with?.max_failovers ?? 3).toBeGreaterThanOrEqual(order.split(' ').length - 1)
  })

  test('a name with no known maker is given no prefix', () => {
    const router_settings = { fallbacks: [{ a: ['gone'] }] }
    const result = imported({ model_list: [entry('a'), entry('*/*', 'openrouter/*/*')], router_settings })
    expect(tried(result, 'a')).toEqual(['a'])
  })

  test("never serve a dialect that the model's own backends lack", () => {
    const result = imported({
      model_list: [entry('claude', 'anthropic/c'), entry('gpt'), entry('local', 'ollama/l')],
      litellm_settings: { fallbacks: [{ claude: ['gpt', 'local', 'gone'] }] },
    })
    expect(routeOf(result, 'claude').when.dialect).toBe('anthropic')
    expect(tried(result, 'claude')).toEqual(['c', 'l'])
    expect(listed(result, 'another API')).toEqual(['claude → gpt'])
    expect(listed(result, 'The fallback is no single model')).toEqual(['claude → gone'])
    expect(listed(result, "Use Anthropic's SDK")).toEqual(['claude'])
  })

  test("cross providers through their imitations of OpenAI's API, when asked", () => {
    const { routes, clients } = imported(
      {
        model_list: [entry('gpt'), entry('claude', 'anthropic/c'), entry('gemini', 'gemini/g')],
        router_settings: { fallbacks: [{ gpt: ['claude', 'gemini'] }] },
      },
      { openaiCompatible: true },
    )
    expect(routes[0].exit.map((exit) => clients[exit.to ?? exit].url)).toEqual([
      'https://api.openai.com/v1',
      'https://api.anthropic.com/v1',
      'https://generativelanguage.googleapis.com/v1beta/openai',
    ])
  })
})

describe('the rest of the file', () => {
  test('includes add to lists, replace the rest, and may nest or loop', () => {
    write('parts/one.yaml', { include: ['two.yaml'], model_list: entries('b'), router_settings: { timeout: 7 } })
    write('parts/two.yaml', { include: ['../litellm.yaml'], model_list: entries('c') })
    const file = { include: ['parts/one.yaml'], model_list: entries('a'), router_settings: { timeout: 1 } }
    const { routes, clients } = imported(file)
    expect(routes.map(({ when }) => when.model)).toEqual(['a', 'b', 'c'])
    expect(clients.openai.timeouts.idle).toBe('7s')
  })

  test('the master key, a budget, Redis and metrics', () => {
    const { tenants, store, admin } = imported({
      model_list: entries('a'),
      general_settings: { master_key: 'os.environ/MASTER', global_max_parallel_requests: 50 },
      litellm_settings: { max_budget: 100, budget_duration: '30d', callbacks: ['prometheus'] },
      router_settings: { redis_host: 'redis', redis_port: 'os.environ/PORT' },
    })
    const limits = { usd_per_month: 100, concurrent_requests: 50 }
    expect(tenants).toEqual({ default: { keys: ['${{env.MASTER}}'], limits } })
    expect(store).toEqual({ url: 'redis://redis:${{env.PORT}}' })
    expect(admin).toBeDefined()
  })

  test('every setting that is not used is reported, known or not', () => {
    const result = imported({
      model_list: [{ ...entry('a', 'openai/a', { temperature: 0, novel: 1 }, { access_groups: ['x'] }), odd: 1 }],
      guardrails: [{ guardrail_name: 'pii' }],
      litellm_settings: { max_budget: 5, budget_duration: '7d', brand_new: false },
    })
    for (const path of ['litellm_params.temperature', 'litellm_params.novel', 'model_info.access_groups', 'odd']) {
      expect(listed(result, `${path}: `)).toEqual(['a'])
    }
    expect(listed(result, 'NOT ENFORCED')).toEqual(
      expect.arrayContaining(['guardrails', 'litellm_settings.max_budget']),
    )
    expect(listed(result, 'There is no equivalent')).toContain('litellm_settings.brand_new')
  })

  test.each([
    [entry('x', 'sagemaker/m'), 'The provider sagemaker is not known'],
    [entry('x', 'bedrock/agent/a/b'), "Only Bedrock's"],
    [entry('x', 'vertex_ai/mistral-large'), 'On Vertex, only'],
    [entry('x', 'llama3'), 'names no provider'],
    [entry('x', 'os.environ/MODEL'), 'is in MODEL: set it and import again'],
    [entry('x', 'openai/*'), 'as many *'],
    [entry('x', 'openai/m', { api_base: 'gpu:8000' }), "the client's url must be a URL"],
    [entry('x', 'openai/m', { mock_response: 'hi' }), 'mock_response'],
    [entry('x', 'openai/m', {}, { blocked: true }), 'It is blocked'],
    [entry('x', 'openai/m', { litellm_credential_name: 'gone' }), 'not in credential_list'],
    [entry('x', 'openai/m', { extra_headers: { 'x-title': '${{file.private}}' } }), 'has a ${{'],
    [{ model_name: 'x', litellm_params: 'openai/m' }, 'litellm_params must be a mapping'],
  ])('an entry that cannot be served is left out: %j', (bad, reason) => {
    const result = imported({ model_list: [entry('*', 'openai/*'), bad] })
    expect(listed(result, reason)).toEqual(['x (model_list[1])'])
    expect(listed(result, 'a wildcard route now takes')).toEqual(['x'])
    expect(result.report).toContain('Imported 1 of 2')
  })

  test('no secret that is written out reaches the config or the report', () => {
    const { text, report, clients } = imported({
      model_list: [
        entry('a', 'openai/a', { api_key: 'SECRET1', extra_headers: { 'x-team': 'SECRET2' }, novel: 'SECRET3' }),
        entry('b', 'openai/b', { api_key: 'SECRET1', api_base: 'https://b.example/v1?code=SECRET4' }),
        entry('c', 'openai/c', { api_key: 'SECRET5', headers: { Authorization: 'Bearer SECRET6' } }),
        entry('d', 'openai/d', { api_base: 'https://me:SECRET7@d.example/v1' }),
        entry('f', 'bedrock/f', { aws_access_key_id: 'SECRET14', aws_secret_access_key: 'SECRET15' }),
        entry('g', 'vertex_ai/g', { vertex_credentials: { private_key: 'SECRET16' } }),
        entry('h', 'azure/h', { client_id: 'c', client_secret: 'SECRET17', azure_ad_token: 'SECRET18' }),
        entry('e', 'openai/e', { litellm_credential_name: 'e', timeout: 'SECRET8' }),
      ],
      credential_list: [{ credential_name: 'e', credential_values: { api_key: 'SECRET9' } }],
      environment_variables: { OPENAI_API_KEY: 'SECRET10' },
      general_settings: { master_key: 'SECRET11', database_url: 'postgres://me:SECRET12@db' },
      router_settings: { redis_url: 'redis://:SECRET13@redis' },
    })
    expect(text + report).not.toMatch(/SECRET\d/)
    expect(listed({ report }, 'aws_secret_access_key, which was not copied')).toEqual(['AWS_SECRET_ACCESS_KEY'])
    expect(clients.b.key).toBe(clients.openai.key)
    expect(clients['openai-2'].key).not.toBe(clients.openai.key)
  })
})

test('whatever the entries hold, the config loads', () => {
  const name = fc.constantFrom(
    'a',
    'b',
    '1',
    '__proto__',
    '*',
    'openai/*',
    '*/*',
    'a: b #',
    '$A_URL',
    'é\n',
    'auto',
    '.',
  )
  const model = fc.constantFrom(
    'openai/a',
    'openai/*',
    'azure/*',
    'azure/d',
    'anthropic/*',
    'ollama/*-*',
    'gemini/g',
    'bedrock/*',
    'vertex_ai/gemini-3',
    '*',
  )
  const value = fc.oneof(name, fc.constantFrom('os.environ/A_URL', 'http://h/v1', 0, -1, 1e21, 1e-9, true, null, [1]))
  const param = fc.constantFrom('api_base', 'api_key', 'weight', 'order', 'timeout', 'input_cost_per_token', 'headers')
  const params = fc.dictionary(param, value, { maxKeys: 2 })
  const file = fc.record({
    model_list: fc.array(
      fc.tuple(name, model, params).map((parts) => entry(...parts)),
      { minLength: 1, maxLength: 6 },
    ),
    router_settings: fc.record({
      fallbacks: fc.array(fc.dictionary(name, fc.array(name, { maxLength: 3 }), { maxKeys: 1 }), { maxLength: 3 }),
      model_group_alias: fc.dictionary(name, fc.constantFrom('a', 'openai/x', '*', 'gone'), { maxKeys: 2 }),
    }),
  })
  const loads = (content: object) => {
    expect(imported(content).report).toContain('Imported')
  }
  fc.assert(fc.property(file, loads), { seed: 1, numRuns: 150 })
})
