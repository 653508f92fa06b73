import { expect, test } from 'vitest'
import { post, send } from './support/caller.ts'
import { clientOf, testGateway, testProvider, testRelay } from './support/gateway.ts'
import { ASK, CHAT, expectRefusal } from './support/requests.ts'

const KEY = { authorization: 'Bearer acme-key' }
const VERTEX = '/projects/p/locations/l/publishers'

/** `gpt-5` has a route of its own before a catch-all, and is renamed so that the edit shows where the model was found. */
async function routing({ base = '', ...config } = {}) {
  const provider = await testProvider()
  const client = clientOf({ url: provider.url + base }, { key: 'none', local: true })
  const gateway = await testGateway({
    routes: [{ when: { model: 'gpt-5' }, exit: 'named' }, { exit: 'rest' }],
    clients: { named: { ...client, rename: { 'gpt-5': 'prod' } }, rest: client },
    metering: true,
    ...config,
  })
  return { gateway, provider }
}

test.for([
  ['/llm/v1/chat/completions', 'openai'],
  ['/llm/chat/completions', 'openai'],
  ['/chat/v1/chat/completions', 'openai'],
  ['/v1//chat/completions', 'openai'],
  ['//v1/chat//completions//', 'openai'],
  ['/v1/chat/%63ompletions', 'openai'],
  ['/llm//openai/deployments/gpt-5/chat/completions', 'openai'],
  ['/v1/v1/messages', 'anthropic'],
  ['/messages', 'anthropic'],
  [`${VERTEX}/anthropic/models/gpt-5:rawPredict`, 'anthropic'],
  [`${VERTEX}/google/models/gpt-5:generateContent`, 'gemini'],
  ['/models/gpt-5:generateContent', 'gemini'],
  ['/v1beta//models/gpt-5:generateContent', 'gemini'],
  ['/v1beta/models/gpt-5%3AgenerateContent', 'gemini'],
  ['/V1/Chat/Completions', 'openai'],
  ['/ollama/api/chat', 'ollama'],
])('%s is routed on its model as %s, metered, and forwarded as it was spelled', async ([path, dialect]) => {
  const { gateway, provider } = await routing()
  expect((await post(gateway.url + path, ASK)).headers['x-throughline-exit']).toBe('named')
  expect(provider.last.url).toBe(path.replace('gpt-5', 'prod'))
  const record = await gateway.record()
  expect(record).toMatchObject({ dialect, model: 'gpt-5' })
  expect(record.usage.input).toBeGreaterThan(0)
})

test.for([
  ['/v1', '/llm/v1/chat/completions', CHAT],
  ['/v1', '/llm/v1/messages', '/v1/messages'],
  ['/v1', `${VERTEX}/google/models/m:generateContent`, `/v1${VERTEX}/google/models/m:generateContent`],
  ['/v1beta', '/llm/v1/models/m:generateContent', '/v1beta/models/m:generateContent'],
  ['/v1', '/tokenize', '/tokenize'],
  ['/gpu/v1', '/v2/rerank', '/gpu/v2/rerank'],
])('a url that ends in %s gets %s as %s', async ([base, path, sent]) => {
  const { gateway, provider } = await routing({ base })
  await post(gateway.url + path, ASK)
  expect(provider.last.url).toBe(sent)
})

test("a tenant's prefix, which could name another model, goes on only under allow_paths", async () => {
  const tenants = { acme: { keys: 'acme-key', allow_paths: ['/llm/*'], routing: { deny_models: ['dear'] } } }
  const { gateway, provider } = await routing({ tenants })
  await post(`${gateway.url}/upstream/dear${CHAT}`, ASK, KEY)
  await post(`${gateway.url}/x/v1beta/models/gpt-5:generateContent`, {}, KEY)
  await post(`${gateway.url}/llm${CHAT}`, ASK, KEY)
  expect(provider.requests.map(({ url }) => url)).toEqual([CHAT, '/v1beta/models/prod:generateContent', `/llm${CHAT}`])
  expectRefusal(await post(`${gateway.url}/v1/engines/dear/completions`, ASK, KEY), 403, 'forbidden')
  expectRefusal(await post(`${gateway.url}/llm${CHAT}`, { model: 'dear' }, KEY), 403, 'forbidden')
})

test('padding a path does not hide its model', async () => {
  const { gateway, provider } = await routing({ routing: { deny_models: ['dear'] } })
  const padded = (slashes) =>
    post(`${gateway.url}/v1${'/'.repeat(slashes)}chat/completions`, { model: 'dear' }, { 'openai-project': 'p' })
  expectRefusal(await padded(100), 403, 'forbidden')
  expect(expectRefusal(await padded(3000), 400, 'invalid_request')).toContain('2048')
  expect(provider.requests).toEqual([])
})

test.for([
  ['/v1/agents/completions', 'openai'],
  ['/v1/threads/t/messages', 'openai'],
  ['/v1beta/openai/chat/completions', 'gemini'],
])('%s only ends like a path that we know, and needs no model', async ([path, dialect]) => {
  const { gateway } = await routing()
  expect((await post(gateway.url + path, {})).headers['x-throughline-exit']).toBe('rest')
  expect((await gateway.record()).dialect).toBe(dialect)
})

test.for([
  ['/completion', true],
  ['/infill', true],
  ['/embedding', true],
  ['/pooling', true],
  ['/classify', true],
  ['/v1/score', true],
  ['/v2/rerank', true],
  ['/tokenize', false],
  ['/detokenize', false],
  ['/apply-template', false],
])("llama.cpp's or vLLM's %s is routed on its model, if it names one (metered: %s)", async ([path, metered]) => {
  const { gateway } = await routing()
  expect((await post(gateway.url + path, { model: 'gpt-5' })).headers['x-throughline-exit']).toBe('named')
  expect((await gateway.record()).usage !== undefined).toBe(metered)
  expect((await post(gateway.url + path, {})).headers['x-throughline-exit']).toBe('rest')
})

test("a tenant may read a server's /props, but not change them or see its slots", async () => {
  const { gateway, provider } = await routing({ tenants: { acme: { keys: 'acme-key' } } })
  await send(`${gateway.url}/props`, { headers: KEY })
  await send(`${gateway.url}/props?model=gpt-5`, { headers: KEY })
  expect(provider.requests.map(({ url }) => url)).toEqual(['/props', '/props?model=prod'])
  expectRefusal(await post(`${gateway.url}/props`, {}, KEY), 403, 'forbidden')
  expectRefusal(await send(`${gateway.url}/slots`, { headers: KEY }), 403, 'forbidden')
})

test("an Ollama client's heartbeat is answered with no key, where a client speaks Ollama", async () => {
  const { gateway } = await testRelay({ tenants: { acme: { keys: 'acme-key' } } })
  expect(await send(`${gateway.url}/`)).toMatchObject({ status: 200, text: 'Ollama is running' })
  expect(await send(`${gateway.url}/`, { method: 'HEAD' })).toMatchObject({ status: 200, text: '' })
  const without = await testRelay({ client: { dialect: 'openai' } })
  expectRefusal(await send(`${without.gateway.url}/`), 404, 'unknown_dialect')
})

test.for([
  [{ model: '', name: 'gpt-5' }, 'named', { model: '', name: 'prod' }],
  [{ name: 'gpt-5', model: '' }, 'named', { name: 'prod', model: '' }],
  [{ name: 'gpt-5' }, 'named', { name: 'prod' }],
  [{ name: 'gpt-5', model: 'other' }, 'rest', { name: 'gpt-5', model: 'other' }],
  [{ model: 'gpt-5', name: '' }, 'named', { model: 'prod', name: '' }],
])('/api/show is routed on the name that Ollama reads in %j', async ([body, exit, sent]) => {
  const { gateway, provider } = await routing({ metering: false })
  const text = JSON.stringify(body)
  const reply = await send(`${gateway.url}/api/show`, { chunks: [text.slice(0, 16), text.slice(16)] })
  expect([reply.headers['x-throughline-exit'], provider.last.json]).toEqual([exit, sent])
})

test.for(['/api/version', '/api/ps', '/props'])(
  '%s reaches a server though every route names a model',
  async (path) => {
    const provider = await testProvider()
    const client = (local) => clientOf(provider, { key: 'none', local })
    const gateway = await testGateway({
      routes: ['cloud', 'barred', 'home'].map((name) => ({ when: { model: name }, exit: name })),
      clients: { cloud: client(false), barred: client(true), home: client(true) },
      tenants: { acme: { keys: 'acme-key', routing: { deny_providers: ['barred'] } } },
    })
    expect((await send(gateway.url + path, { headers: KEY })).headers['x-throughline-exit']).toBe('home')
  },
)

test.for([false, true])("llama.cpp's /completion is metered from its timings (streamed: %s)", async (stream) => {
  const last = JSON.stringify({ content: '', stop: true, timings: { cache_n: 90, prompt_n: 10, predicted_n: 3 } })
  const events = `data: {"content":"a","stop":false}\n\ndata: ${last}\n\n`
  const { gateway, provider } = await routing()
  provider.handler = (_, response) =>
    response
      .writeHead(200, { 'content-type': stream ? 'text/event-stream' : 'application/json' })
      .end(stream ? events : last)
  await post(`${gateway.url}/completion`, { prompt: 'a', stream })
  expect(provider.last.json).toEqual({ prompt: 'a', stream })
  expect(await gateway.record()).toMatchObject({
    outcome: 'ok',
    usage: { input: 10, cachedInput: 90, output: 3, estimated: false },
  })
})
