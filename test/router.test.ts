import { describe, expect, test } from 'vitest'
import { parse } from 'yaml'
import { post } from './support/caller.ts'
import { failing } from './support/exits.ts'
import { as, chat, exitOf, routingOf, tenantsOf, testFleet } from './support/fleet.ts'
import { testGateway } from './support/gateway.ts'
import { answering } from './support/provider.ts'
import { expectRefusal, MESSAGES } from './support/requests.ts'

const POLICY = parse(`
routing:
  default_strategy: balanced
  weights:
    cost: 0.4
    latency: 0.4
    quality: 0.2
  class_map:
    frontier: [claude-opus-4-8, gpt-5]
    balanced: [claude-sonnet-4-6, gpt-5-mini]
    fast:     [claude-haiku-4-5, gpt-5-mini]
  allow_providers: [anthropic, openai, azure]
  deny_models: []
  region: us
  data_residency: strict
  local_only: false
`)

const priced = (input: number, output: number) => ({ price: { input, output } })

async function company(routing: object = POLICY.routing) {
  const { providers, clients } = await testFleet({
    anthropic: { region: 'us' },
    openai: { region: 'us' },
    azure: { region: 'eu' },
    discount: { region: 'us' },
    gpu: { region: 'us', local: true },
  })
  const gateway = await testGateway({
    routes: [
      { when: { model: 'claude-*' }, exit: 'anthropic' },
      { when: { model: 'gpt-5-nano' }, exit: 'azure' },
      { when: { model: ['gpt-*', 'text-embedding-*'] }, exit: ['azure', 'openai'] },
      { when: { model: 'bargain' }, exit: 'discount' },
      { when: { model: 'house' }, with: { model: 'gpt-5' }, exit: 'openai' },
      { when: { model: ['qwen', 'bge'] }, exit: 'gpu' },
    ],
    clients,
    models: {
      'claude-opus-4-8': { ...priced(5, 25), quality: 0.97, class: 'frontier', capabilities: ['chat', 'vision'] },
      'claude-sonnet-4-6': { ...priced(3, 15), quality: 0.9, class: 'balanced' },
      'claude-haiku-4-5': { ...priced(1, 5), quality: 0.8, class: 'fast' },
      'gpt-5': { ...priced(1.25, 10), quality: 0.95, class: 'frontier' },
      'gpt-5-mini': { ...priced(0.25, 2), quality: 0.75, class: 'fast', context_window: 1000 },
      'gpt-5-nano': { ...priced(0.05, 0.4), capabilities: 'chat' },
      bargain: { ...priced(0.01, 0.01), capabilities: 'chat' },
      qwen: { quality: 0.5 },
      'text-embedding-3-small': { ...priced(0.02, 0), class: 'embedding', capabilities: ['embeddings'] },
      bge: { capabilities: ['embeddings'] },
    },
    tenants: tenantsOf({ acme: { routing } }),
  })
  const select = (model_selector: object, more = {}) => chat(gateway, { model_selector, ...more })
  const embed = (fields: object) => post(`${gateway.url}/v1/embeddings`, { input: 'a', ...fields }, as('acme'))
  return { ...providers, gateway, select, embed }
}

describe('the example requests', () => {
  test('the cheapest chat model in the region', async () => {
    const { select, openai } = await company()
    const reply = await select({ capability: 'chat', strategy: 'lowest_cost' })
    expect(openai.last.json).toEqual({ messages: MESSAGES, model: 'gpt-5-mini' })
    expect(reply.json.routing).toMatchObject({ mode: 'selector', strategy: 'lowest_cost', selected_provider: 'openai' })
    expect(reply.json.routing.excluded).toEqual(
      expect.arrayContaining([
        { model: 'gpt-5-nano', exit: 'azure', reason: 'residency' },
        { model: 'bargain', exit: 'discount', reason: 'provider' },
        { model: 'bge', reason: 'capability' },
      ]),
    )
  })

  test('a pinned model, with its class to fail over to', async () => {
    const { select, anthropic } = await company()
    const ask = async () => (await select({ class: 'frontier' }, { model: 'claude-opus-4-8' })).json.routing
    expect(await ask()).toMatchObject({ mode: 'pinned', selected_model: 'claude-opus-4-8', failovers: 0 })
    anthropic.handler = failing(529)
    expect(await ask()).toMatchObject({ selected_model: 'gpt-5', selected_provider: 'openai', failovers: 1 })
  })

  test('local embeddings, which never leave even when the local server is down', async () => {
    const { embed, gpu, openai } = await company({ ...POLICY.routing, allow_providers: ['*'] })
    const ask = () => embed({ model_selector: { capability: 'embeddings', class: 'local' } })
    expect([exitOf(await ask()), gpu.last.json]).toEqual(['gpu', { input: 'a', model: 'bge' }])
    gpu.handler = failing()
    expect([(await ask()).status, openai.requests]).toEqual([500, []])
  })
})

describe('modes', () => {
  test('a pinned model is used as named, and its reply is left alone', async () => {
    const { gateway, openai } = await company()
    const reply = await chat(gateway, { model: 'gpt-5' })
    expect([exitOf(reply), openai.last.json.model]).toEqual(['openai', 'gpt-5'])
    expect([reply.json.routing, reply.headers['x-throughline-routing']]).toEqual([undefined, undefined])
  })

  test.for([
    [{ model: 'claude-haiku-4-5' }, 'claude-haiku-4-5'],
    [{ class: 'fast' }, 'gpt-5-mini'],
  ] as const)('enforce: %j overrides the model and the selector, but not for embeddings', async ([enforce, model]) => {
    const { select, embed } = await company({ ...POLICY.routing, enforce })
    const reply = await select({ class: 'frontier', strategy: 'highest_quality' }, { model: 'gpt-5' })
    expect([reply.json.model, reply.json.routing.mode]).toEqual([model, 'policy'])
    expect((await embed({ model: 'text-embedding-3-small' })).json.model).toBe('text-embedding-3-small')
  })

  test.for([
    ['auto', 'balanced', 'gpt-5-mini'],
    ['auto/frontier', 'balanced', 'gpt-5'],
    ['auto/frontier/highest_quality', 'highest_quality', 'claude-opus-4-8'],
  ])('the name %s is a selector', async ([model, strategy, selected_model]) => {
    const { gateway } = await company({ ...POLICY.routing, weights: { cost: 1, latency: 0, quality: 0 } })
    const reply = await chat(gateway, { model })
    expect(routingOf(reply)).toMatchObject({ mode: 'selector', strategy, selected_model })
    expect([reply.json.model, reply.json.routing]).toEqual([selected_model, undefined])
  })
})

describe('classes and capabilities', () => {
  const candidatesOf = (reply) => [...new Set(reply.json.routing.candidates.map(({ model }) => model))].sort()

  test.for([
    [{ class: 'frontier' }, ['claude-opus-4-8', 'gpt-5']],
    [{ class: 'balanced' }, ['claude-sonnet-4-6']],
    [{ class: 'fast' }, ['claude-haiku-4-5', 'gpt-5-mini']],
    [{ class: 'local' }, ['qwen']],
    [{ capability: 'vision' }, ['claude-opus-4-8']],
  ] as const)("%j brings up the registry's %j", async ([selector, models]) => {
    expect(candidatesOf(await (await company({})).select(selector))).toEqual(models)
  })

  test('class_map re-points a class, and adds one', async () => {
    const { select } = await company({ class_map: { frontier: ['gpt-6'], coding: ['qwen'] } })
    expect(candidatesOf(await select({ class: 'frontier' }))).toEqual(['gpt-6'])
    expect(candidatesOf(await select({ class: 'coding' }))).toEqual(['qwen'])
  })

  test('an embeddings selector changes exit, never model', async () => {
    const { embed, azure, openai, gpu } = await company({})
    azure.handler = failing()
    expect((await embed({ model_selector: { class: 'embedding' } })).json.model).toBe('text-embedding-3-small')
    openai.handler = failing()
    expect([(await embed({ model: 'auto' })).status, gpu.requests]).toEqual([500, []])
  })

  test('a model whose context window is too small ranks last', async () => {
    const { select } = await company()
    const reply = await select({ class: 'fast', strategy: 'lowest_cost' }, { messages: ['word '.repeat(2000)] })
    expect(reply.json.routing.candidates.map(({ model }) => model)).toEqual(['claude-haiku-4-5', 'gpt-5-mini'])
  })

  test('a class yields only the models that have a route in the dialect', async () => {
    const { clients } = await testFleet({ claude: { dialect: 'anthropic' }, gpt: { dialect: 'openai' } })
    const routes = ['claude', 'gpt'].map((exit) => ({ when: { model: `${exit}-*` }, exit }))
    const gateway = await testGateway({ routes, clients, routing: { class_map: POLICY.routing.class_map } })
    const reply = await post(`${gateway.url}/v1/messages`, { model: 'auto/frontier', max_tokens: 9 })
    expect([exitOf(reply), reply.json.model]).toEqual(['claude', 'claude-opus-4-8'])
    expect(routingOf(reply).excluded).toContainEqual({ model: 'gpt-5', reason: 'dialect' })
  })
})

describe('constraints', () => {
  test.for([
    [{ allow_providers: ['anthropic'] }, 'gpt-5', 'allow_providers'],
    [{ deny_providers: ['open*', 'azure'] }, 'gpt-5', 'deny_providers'],
    [{ allow_models: ['claude-*'] }, 'gpt-5', 'allow_models'],
    [{ deny_models: ['gpt-5'] }, 'house', 'deny_models'],
    [{ region: 'us' }, 'gpt-5-nano', 'data_residency'],
    [{ local_only: true }, 'gpt-5', 'local_only'],
  ] as const)('%j forbids %s, and the error names %s', async ([routing, model, setting]) => {
    const { gateway, openai, azure } = await company(routing)
    expect(expectRefusal(await chat(gateway, { model }), 403, 'forbidden')).toContain(setting)
    expect([...openai.requests, ...azure.requests]).toEqual([])
  })

  test.for([
    ['strict', 500],
    ['preferred', 200],
  ] as const)('with %s residency, an outage at home ends in %i', async ([data_residency, status]) => {
    const { gateway, openai } = await company({ region: 'us', data_residency })
    expect(exitOf(await chat(gateway, { model: 'gpt-5' }))).toBe('openai')
    openai.handler = failing()
    expect((await chat(gateway, { model: 'gpt-5' })).status).toBe(status)
  })
})

describe('health', () => {
  test('an open breaker excludes a candidate, and a half-open one ranks last beside its one trial', async () => {
    const { select, openai, gateway } = await company()
    const ask = async () => (await select({ class: 'frontier', strategy: 'lowest_cost' })).json.routing
    openai.handler = failing()
    for (let i = 0; i < 5; i++) expect((await ask()).failovers).toBe(1)
    const open = await ask()
    expect([open.failovers, openai.requests.length]).toEqual([0, 5])
    expect(open.excluded).toContainEqual({ model: 'gpt-5', exit: 'openai', reason: 'health' })

    gateway.advance(16_000)
    const endTrial = await new Promise<() => Promise<unknown>>((resolve) => {
      const trial = ask()
      openai.handler = (request, response) => resolve(() => Promise.all([answering()(request, response), trial]))
    })
    expect((await ask()).candidates.map(({ exit }) => exit)).toEqual(['anthropic', 'openai'])
    openai.handler = answering()
    await endTrial()
    expect((await ask()).selected_provider).toBe('openai')
  })

  test('with every breaker open, a selector is still served by a backend that works', async () => {
    const { select, anthropic } = await company()
    anthropic.handler = failing()
    for (let i = 0; i < 5; i++) await select({ capability: 'vision' })
    anthropic.handler = answering()
    expect((await select({ capability: 'vision' })).status).toBe(200)
  })
})

test('the record is the same in the reply, its header and the log', async () => {
  const { select, gateway, openai } = await company({ ...POLICY.routing, weights: { cost: 1, latency: 0, quality: 0 } })
  openai.handler = failing()
  const reply = await select({ class: 'frontier' })
  expect(reply.json.routing).toMatchObject({
    strategy: 'balanced',
    weights: { cost: 1, latency: 0, quality: 0 },
    candidates: [{ model: 'gpt-5' }, { model: 'claude-opus-4-8' }],
    excluded: expect.arrayContaining([{ model: 'gpt-5-mini', reason: 'class' }]),
    selected_model: 'claude-opus-4-8',
    failovers: 1,
  })
  expect(routingOf(reply)).toEqual(reply.json.routing)
  await gateway.record()
  expect(gateway.logs.flatMap(Object.values)).toContainEqual(reply.json.routing)
})

test.for([
  [{ model_selector: 'fast' }, 400, /model_selector.*object/],
  [{ model_selector: { klass: 'fast' } }, 400, /klass.*unknown/],
  [{ model_selector: { class: 7 } }, 400, /class.*not a string/],
  [{ model_selector: { class: 'huge' } }, 400, /class "huge".*frontier/],
  [{ model_selector: { strategy: 'best' } }, 400, /strategy "best".*lowest_cost/],
  [{ model_selector: { capability: 'smell' } }, 400, /capability "smell".*vision/],
  [{ model: 'auto/fast/sticky/more' }, 400, /auto\/CLASS\/STRATEGY/],
  [{ model_selector: { capability: 'vision', class: 'fast' } }, 404, /vision, class fast/],
  [{ model: 'auto/local' }, 403, /class local.*allow_providers/],
] as const)('%j is refused with %i, and the error says why', async ([fields, status, cause]) => {
  const reply = await chat((await company()).gateway, fields)
  const code = { 400: 'invalid_request', 403: 'forbidden', 404: 'model_not_found' }[status]
  expect(expectRefusal(reply, status, code)).toMatch(cause)
  expect(reply.headers['x-should-retry']).toBe('false')
})
