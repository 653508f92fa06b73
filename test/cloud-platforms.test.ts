import { gzipSync } from 'node:zlib'
import AnthropicAws from '@anthropic-ai/aws-sdk'
import { AnthropicBedrock, AnthropicBedrockMantle } from '@anthropic-ai/bedrock-sdk'
import AnthropicFoundry from '@anthropic-ai/foundry-sdk'
import Anthropic from '@anthropic-ai/sdk'
import { AnthropicVertex } from '@anthropic-ai/vertex-sdk'
import { GoogleGenAI } from '@google/genai'
import { parseConfig } from '@throughline/gateway'
import { awsError, sized } from '@throughline/spec'
import { OAuth2Client } from 'google-auth-library'
import { afterAll, beforeEach, describe, expect, test } from 'vitest'
import { open, post, send } from './support/caller.ts'
import { AWS_ENV, AWS_KEYS, onGoogle } from './support/cloud-env.ts'
import { setEnv } from './support/cloud-guards.ts'
import { signedFor, tokenReply, verifiedScope } from './support/clouds.ts'
import { failing } from './support/exits.ts'
import { as, exitOf, tenantsOf } from './support/fleet.ts'
import { testGateway, testProvider, until } from './support/gateway.ts'
import { answering, hanging, replying, resetting, startProvider } from './support/provider.ts'
import { CHAT, expectRefusal, MESSAGES } from './support/requests.ts'

const MODEL = 'claude-opus-4-8'
const ASK = { model: MODEL, max_tokens: 64, messages: MESSAGES }
const PATH = '/v1/messages'
const ON_VERTEX = '/v1/projects/acme/locations/europe-west1'

const tokens = await startProvider()
afterAll(() => tokens.close())
beforeEach(() => {
  tokens.requests.length = 0
  tokens.handler = (request, response) => replying(tokenReply(`token${tokens.requests.length}`))(request, response)
  setEnv({ ...AWS_ENV, ...onGoogle(tokens.url), IDENTITY_ENDPOINT: tokens.url, IDENTITY_HEADER: 'made-up' })
})

const onAws = (platform) => ({ platform, location: 'us-east-1', dialect: 'anthropic', key: { from: 'aws' } })
const CLIENTS = {
  anthropic: { dialect: 'anthropic', key: 'own-key' },
  bedrock: { ...onAws('bedrock'), dialect: ['anthropic', 'openai', 'bedrock'] },
  mantle: { ...onAws('bedrock-mantle'), dialect: ['anthropic', 'openai'] },
  aws: { ...onAws('anthropic-aws'), headers: { 'anthropic-workspace-id': 'wrkspc_1' } },
  vertex: {
    platform: 'vertex',
    project: 'acme',
    location: 'europe-west1',
    dialect: ['anthropic', 'gemini', 'openai'],
    key: { from: 'google' },
  },
  azure: { dialect: ['anthropic', 'openai'], key: { from: 'azure' } },
}

/** A mock for each of these clients, and one route through them in this order. */
async function through(settings, config = {}) {
  const mocks = {}
  const clients = {}
  for (const [name, own] of Object.entries(settings)) {
    mocks[name] = await testProvider()
    clients[name] = { ...CLIENTS[name], ...own, url: mocks[name].url + (own.url ?? '') }
  }
  const gateway = await testGateway({ routes: [{ exit: Object.keys(clients) }], clients, ...config })
  const ask = (fields = {}, headers = {}, path = PATH) => post(gateway.url + path, { ...ASK, ...fields }, headers)
  return { ...mocks, gateway, ask }
}

function googleLogin() {
  const authClient = new OAuth2Client()
  authClient.setCredentials({ access_token: 'token1' })
  return authClient
}

describe("the plain SDK through the gateway sends what the platform's own SDK sends", () => {
  const awsLogin = {
    awsRegion: 'us-east-1',
    awsAccessKey: AWS_KEYS.accessKeyId,
    awsSessionToken: AWS_KEYS.sessionToken,
  }
  const awsSecretAccessKey = AWS_KEYS.secretAccessKey
  const version = { defaultHeaders: { 'anthropic-version': '2026-10-21' } }
  const ORACLES = {
    mantle: (url) =>
      new AnthropicBedrockMantle({ ...awsLogin, awsSecretAccessKey, baseURL: `${url}/anthropic`, ...version }),
    aws: (baseURL) =>
      new AnthropicAws({ ...awsLogin, awsSecretAccessKey, baseURL, workspaceId: 'wrkspc_1', ...version }),
    vertex: (url) =>
      new AnthropicVertex({
        baseURL: `${url}/v1`,
        projectId: 'acme',
        region: 'europe-west1',
        authClient: googleLogin(),
        ...version,
      }),
    azure: (url) =>
      new AnthropicFoundry({ baseURL: `${url}/anthropic`, azureADTokenProvider: async () => 'token1', ...version }),
  }
  const long = [{ role: 'user', content: 'é "model": '.repeat(30_000) }]
  const CALLS = [
    (sdk) => sdk.messages.create(ASK),
    (sdk) => sdk.messages.create({ messages: long, max_tokens: 64, model: 'claude-haiku-4-5@20251001' }),
    (sdk) => sdk.messages.stream({ ...ASK, messages: long }).finalMessage(),
    (sdk) => sdk.beta.messages.create({ ...ASK, betas: ['a-2099-01-01', 'b-2099-01-01'] }),
    (sdk) => sdk.messages.countTokens({ model: MODEL, messages: MESSAGES }),
  ]
  const seen = (request) => ({
    url: request.url,
    text: request.text,
    login: verifiedScope(request) ?? request.headers.authorization,
    headers: ['anthropic-version', 'anthropic-beta', 'anthropic-workspace-id', 'x-api-key'].map(
      (it) => request.headers[it],
    ),
  })

  test.for(Object.keys(ORACLES))('%s', async (name) => {
    const { gateway, [name]: mock } = await through({ [name]: { url: name === 'azure' ? '/anthropic' : '' } })
    const plain = new Anthropic({ baseURL: gateway.url, apiKey: 'callers-own', maxRetries: 0, ...version })
    for (const call of CALLS) {
      const { content } = await call(ORACLES[name](mock.url))
      const expected = seen(mock.last)
      expect(expected.login).toMatch(/^us-east-1\/|^Bearer token1$/)
      expect((await call(plain)).content).toEqual(content)
      expect(seen(mock.last)).toEqual(expected)
    }
  })

  test("Bedrock's SDK reaches InvokeModel as it would directly, under the gateway's signature and not its own", async () => {
    const { gateway, bedrock } = await through({ bedrock: {} })
    const direct = new AnthropicBedrock({ ...awsLogin, awsSecretKey: awsSecretAccessKey, baseURL: bedrock.url })
    const login = { awsRegion: 'us-west-2', awsAccessKey: 'CALLER', awsSecretKey: 'CALLER', awsSessionToken: 'CALLER' }
    const relayed = new AnthropicBedrock({ ...login, baseURL: gateway.url, maxRetries: 0 })
    const ask = { ...ASK, model: 'arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-opus-4-8-v1:0' }
    for (const call of [(sdk) => sdk.messages.create(ask), (sdk) => sdk.messages.stream(ask).finalMessage()]) {
      const message = await call(direct)
      const expected = seen(bedrock.last)
      expect(await call(relayed)).toEqual(message)
      expect(seen(bedrock.last)).toEqual({ ...expected, login: 'us-east-1/bedrock' })
      expect(bedrock.last.rawHeaders.join()).not.toContain('CALLER')
    }
  })

  test('Gemini on Vertex', async () => {
    const { gateway, vertex } = await through({ vertex: {} })
    const place = { project: 'acme', location: 'europe-west1', googleAuthOptions: { authClient: googleLogin() } }
    const direct = new GoogleGenAI({ vertexai: true, ...place, httpOptions: { baseUrl: vertex.url } })
    const plain = new GoogleGenAI({ apiKey: 'callers-own', httpOptions: { baseUrl: gateway.url } })
    const ask = { model: 'gemini-2.5-flash', contents: 'Hello' }
    const streamed = async ({ models }) => {
      for await (const _ of await models.generateContentStream(ask));
    }
    for (const call of [({ models }) => models.generateContent(ask), streamed]) {
      await call(direct)
      const expected = seen(vertex.last)
      await call(plain)
      expect(seen(vertex.last)).toEqual(expected)
      expect(vertex.last.headers['x-goog-api-key']).toBeUndefined()
    }
  })
})

test.for([
  ['bedrock', '/v1/messages?beta=true', MODEL, '/anthropic/v1/messages?beta=true'],
  ['bedrock', '/chat/completions', 'openai.gpt-oss-20b-1:0', '/openai/v1/chat/completions'],
  ['mantle', '/v1/responses', 'openai.gpt-5.5', '/openai/v1/responses'],
  ['mantle', '/v1/responses', 'openai.gpt-oss-120b', '/v1/responses'],
  ['vertex', '/v1/chat/completions', 'google/gemini-2.5-pro', `${ON_VERTEX}/endpoints/openapi/chat/completions`],
  ['vertex', PATH, 'a\ud800', `${ON_VERTEX}/publishers/anthropic/models/a%EF%BF%BD:rawPredict`],
  ['vertex', PATH, '../a?b#c', `${ON_VERTEX}/publishers/anthropic/models/..%2Fa%3Fb%23c:rawPredict`],
  [
    'vertex',
    '/v1/projects/theirs/locations/us/publishers/google/models/g:countTokens',
    undefined,
    `${ON_VERTEX}/publishers/google/models/g:countTokens`,
  ],
  [
    'vertex',
    '/projects/theirs/locations/us/publishers/anthropic/models/c@1:streamRawPredict',
    undefined,
    `${ON_VERTEX}/publishers/anthropic/models/c@1:streamRawPredict`,
  ],
])('%s is sent %s for %s at %s', async ([name, path, model, expected]) => {
  const { ask, [name]: mock } = await through({ [name]: {} })
  expect((await ask({ model }, {}, path)).status).toBe(200)
  expect(mock.last.url).toBe(expected)
  if (name !== 'vertex') expect(verifiedScope(mock.last)).toBe(`us-east-1/${CLIENTS[name].platform}`)
})

test("Vertex's edit changes two members and no other byte, however the body comes", async () => {
  const { gateway, vertex } = await through({ vertex: { rename: { short: 'long@1' } } })
  const version = '"anthropic_version":"vertex-2023-10-16"'
  for (const [body, expected, verb] of [
    ['{"model":"short"}', `{${version}}`, 'raw'],
    [' { "model" : "short" } \n', ` { ${version}} \n`, 'raw'],
    ['{"model":"short", "seed":1.0,"stream":true}', `{ "seed":1.0,"stream":true,${version}}`, 'streamRaw'],
    ['{"a":{"model":"}","stream":true},"model":"short" }', `{"a":{"model":"}","stream":true} ,${version}}`, 'raw'],
    ['{"anthropic_version":"own","model":"short"}', '{"anthropic_version":"own"}', 'raw'],
  ]) {
    const zipped = { body: gzipSync(body), headers: { 'content-encoding': 'gzip' } }
    for (const how of [{ body }, { chunks: [...body] }, zipped]) {
      const reply = await send(gateway.url + PATH, how)
      expect(reply.headers['x-throughline-edits']).toBe('model, platform')
      expect([vertex.last.text, vertex.last.url.split('/').at(-1)]).toEqual([expected, `long@1:${verb}Predict`])
      expect(vertex.last.headers['content-encoding']).toBeUndefined()
    }
  }
})

test.for([
  ['vertex', {}],
  ['gemini', { dialect: 'gemini', key: 'own-key', url: '/v1beta' }],
])('a version inside the name of a model does not hide another model: %s', async ([name, client]) => {
  const tenants = tenantsOf({ acme: { routing: { allow_models: ['cheap*'] } } })
  const { ask, [name]: mock } = await through({ [name]: client }, { tenants })
  for (const start of ['/models/cheap', '/%6dodels/cheap', '/v%31beta/models/cheap']) {
    const reply = await ask({ model: undefined }, as('acme'), `${start}/v1/models/dear:generateContent`)
    expect([reply.status, mock.requests.length]).toEqual([403, 0])
  }
})

test('a Bedrock API key is a plain secret', async () => {
  const { ask, bedrock, mantle } = await through({ bedrock: { key: 'api-key' }, mantle: { key: 'api-key' } })
  bedrock.handler = failing()
  await ask({}, { authorization: 'Bearer callers-own' })
  const keys = [bedrock, mantle].map(({ last }) => [last.headers['x-api-key'], last.headers.authorization])
  expect(keys).toEqual([
    ['api-key', undefined],
    [undefined, 'Bearer api-key'],
  ])
})

describe('failover', () => {
  const vertexError = (code, status) => sized(code, [{ error: { code, status, message: 'No.' } }])
  const claudeError = (message) => sized(400, { type: 'error', error: { type: 'invalid_request_error', message } })

  test.for([
    ['bedrock', awsError(400, 'ServiceQuotaExceededException', 'No.'), true],
    ['bedrock', awsError(424, 'ModelErrorException', 'No.'), true],
    ['bedrock', awsError(404, 'ResourceNotFoundException', 'No.'), true],
    ['bedrock', awsError(403, 'AccessDeniedException', 'No.'), true],
    ['bedrock', claudeError('invalid beta flag'), true],
    ['bedrock', claudeError('inference_geo: Extra inputs are not permitted'), true],
    ['bedrock', awsError(400, 'ValidationException', 'No.'), false],
    ['vertex', vertexError(400, 'FAILED_PRECONDITION'), true],
    ['vertex', vertexError(404, 'NOT_FOUND'), true],
    ['vertex', claudeError('max_tokens: Field required'), false],
  ])('%s, error %#', async ([name, script, movesOn]) => {
    const { ask, [name]: mock } = await through({ [name]: {}, anthropic: {} })
    mock.handler = replying(script)
    expect(exitOf(await ask())).toBe(movesOn ? 'anthropic' : name)
  })

  test('each client is charged at the price of the id that it was sent', async () => {
    const { ask, gateway, ...mocks } = await through(
      {
        anthropic: {},
        bedrock: { rename: { 'claude-*': 'us.anthropic.claude-*' } },
        mantle: { rename: { 'claude-*': 'global.anthropic.claude-*' } },
        vertex: {},
      },
      { metering: true, routes: [{ exit: ['anthropic', 'bedrock', 'mantle', 'vertex'], with: { max_failovers: 3 } }] },
    )
    const answer = answering({ tokens: { input: 1000, cachedInput: 10_000, output: 100 } })
    for (const mock of Object.values(mocks)) mock.handler = answer
    mocks.bedrock.handler = signedFor('us-east-1/bedrock', answer)
    const costs = {}
    for (const [index, mock] of Object.values(mocks).entries()) {
      await ask({ stream: true })
      const { served, cost, usage } = await gateway.record(index)
      costs[served.exit] = usage.estimated || cost / 1e9
      mock.handler = failing(529)
    }
    expect(costs).toEqual({ anthropic: 0.0125, bedrock: 0.01375, mantle: 0.0125, vertex: 0.01375 })
  })

  test('a body that is still coming when the first exit fails is signed whole for the next', async () => {
    const { gateway, anthropic, bedrock } = await through({ anthropic: { dialect: 'openai' }, bedrock: {} })
    anthropic.server.on('request', ({ socket }) => socket.destroy())
    // Chat has no member that the route must wait for, so the first exit gets the start.
    const call = open(gateway.url + CHAT)
    call.request.write(`{"model":"${MODEL}","a":"`)
    await until(() => anthropic.requests.length > 0)
    call.request.end(`${'x'.repeat(1_000_000)}"}`)
    expect(exitOf(await call.done)).toBe('bedrock')
    expect([bedrock.last.json.a.length, verifiedScope(bedrock.last)]).toEqual([1_000_000, 'us-east-1/bedrock'])
  })

  test('an upload is held to be signed, and refused past max_buffered', async () => {
    const { gateway, aws } = await through({ aws: {} }, { max_buffered: '2MiB' })
    const upload = (count) =>
      send(`${gateway.url}/v1/files`, {
        chunks: Array(count).fill(Buffer.alloc(100_000, 1)),
        headers: { 'anthropic-version': '2023-06-01' },
      })
    await upload(5)
    expect([aws.last.body.length, verifiedScope(aws.last)]).toEqual([500_000, 'us-east-1/aws-external-anthropic'])
    await upload(30)
    expect((await gateway.record(1)).error.code).toBe('overloaded')
    expect(aws.requests).toHaveLength(1)
  })

  test('an endpoint that a platform lacks skips its exit', async () => {
    const { ask, gateway, bedrock } = await through({ bedrock: {}, vertex: {} })
    expect(exitOf(await ask({}, {}, `${PATH}/count_tokens`))).toBe('vertex')
    expect((await gateway.record()).attempts).toHaveLength(1)
    const reply = await send(`${gateway.url}${PATH}/batches`)
    expect(expectRefusal(reply, 404, 'model_not_found')).toContain('platform')
    expect(bedrock.requests).toEqual([])
    const batch = await ask({ model: undefined }, {}, '/v1beta/models/gemini-embedding-001:batchEmbedContents')
    expect(batch.json.error.message).toContain('platform')
  })
})

describe('betas', () => {
  const refusing =
    (...unknown) =>
    (request, response) => {
      const named = unknown.filter((it) => request.headers['anthropic-beta']?.includes(it)).map((it) => `\`${it}\``)
      const message = `Unexpected value(s) ${named.join(', ')} for the \`anthropic-beta\` header. Please consult our documentation.`
      return (named.length > 0 ? replying(sized(400, { message })) : answering())(request, response)
    }
  const sent = (mock) => mock.requests.splice(0).map(({ headers }) => headers['anthropic-beta'])
  const betas = { 'anthropic-beta': 'old, new-1,new-2' }

  test.for(['bedrock', 'vertex'])('a value that %s refuses is left out, then and from then on', async (name) => {
    const { ask, gateway, [name]: mock } = await through({ [name]: {} })
    mock.handler = refusing('new-1', 'new-2')
    const messages = [{ role: 'user', content: 'x'.repeat(200_000) }]
    expect((await ask({ messages, stream: true }, betas)).text).toContain('message_stop')
    expect(mock.last.json.messages).toEqual(messages)
    expect(sent(mock)).toEqual(['old, new-1,new-2', 'old'])
    await ask({}, betas)
    await ask({}, { 'anthropic-beta': 'new-1' })
    expect(sent(mock)).toEqual(['old', undefined])
    expect(gateway.logs.filter(({ msg }) => msg.includes('new-1'))).toHaveLength(1)

    mock.handler = answering()
    await ask({ model: 'claude-other' }, betas)
    gateway.advance(25 * 3_600_000)
    await ask({}, betas)
    expect(sent(mock)).toEqual(['old, new-1,new-2', 'old, new-1,new-2'])
  })

  test('a request is sent again once, and what did not help is not remembered', async () => {
    const { ask, bedrock } = await through({ bedrock: {} })
    bedrock.handler = (request, response) =>
      refusing(bedrock.requests.length === 1 ? 'new-1' : 'new-2')(request, response)
    expect((await ask({}, betas)).json.message).toContain('new-2')
    bedrock.handler = answering()
    await ask({}, betas)
    expect(sent(bedrock)).toEqual(['old, new-1,new-2', 'old,new-2', 'old, new-1,new-2'])
  })

  test("what is refused when counting tokens, or to a caller's own key, is still sent in other requests", async () => {
    for (const [client, path] of [
      [{}, `${PATH}/count_tokens`],
      [{ key: 'caller' }, PATH],
    ]) {
      const { ask, vertex } = await through({ vertex: client })
      vertex.handler = refusing('new-1')
      await ask({}, betas, path)
      vertex.handler = answering()
      await ask({}, betas)
      expect(sent(vertex)).toEqual(['old, new-1,new-2', 'old,new-2', 'old, new-1,new-2'])
    }
  })

  test('drop_betas leaves values out ahead of time, on any client', async () => {
    const { ask, anthropic } = await through({ anthropic: { drop_betas: ['new-*'] } })
    await ask({}, betas)
    expect(sent(anthropic)).toEqual(['old'])
  })
})

describe('credentials', () => {
  test('a token is shared by clients, kept across a reload, dropped after a 401, and never logged', async () => {
    const { ask, gateway, vertex } = await through({ vertex: {} })
    const { vertex: client } = gateway.config.clients
    await ask()
    const clients = { vertex: { ...client, rename: { a: 'b' } }, other: { ...client, location: 'us' } }
    await gateway.reload(parseConfig({ ...gateway.config, clients, routes: [{ exit: ['vertex', 'other'] }] }))
    await ask()
    vertex.handler = (request, response) =>
      (request.headers.authorization.endsWith('1') ? failing(401) : answering())(request, response)
    expect(exitOf(await ask())).toBe('other')
    expect(vertex.requests.map(({ headers }) => headers.authorization.slice(7))).toEqual([
      'token1',
      'token1',
      'token1',
      'token2',
    ])
    expect(JSON.stringify(gateway.logs)).not.toMatch(/token\d/)
  })

  // Azure's library picks one kind of managed identity for a process, and this file's is App Service.
  test("App Service's token is dropped after a 401, renewed ahead of time, and not used once it has expired", async () => {
    const { ask, gateway, azure } = await through({ azure: {}, anthropic: {} })
    const tokenSent = async () => exitOf(await ask()) === 'azure' && azure.last.headers.authorization.slice(7)
    azure.handler = (request, response) =>
      (request.headers.authorization.endsWith('1') ? failing(401) : answering())(request, response)
    expect([await tokenSent(), await tokenSent()]).toEqual([false, 'token2'])
    expect(tokens.last.headers['x-identity-header']).toBe('made-up')
    gateway.advance(3_400_000)
    expect(await tokenSent()).toBe('token2')
    await until(async () => (await tokenSent()) === 'token3')
    tokens.handler = failing(403)
    gateway.advance(100_000)
    expect(await tokenSent()).toBe('token3')
    gateway.advance(100_000)
    expect(await tokenSent()).toBe(false)
  })

  test('a caller that leaves while a token is fetched causes no request', async () => {
    const { ask, gateway, vertex } = await through({ vertex: {} })
    const answer = tokens.handler
    const asked = new Promise((resolve) => (tokens.handler = (...both) => resolve(both)))
    const call = open(gateway.url + PATH)
    call.request.end(JSON.stringify(ASK))
    const held = await asked
    call.abort()
    expect((await gateway.record()).outcome).toBe('cancelled')
    answer(...held)
    await ask({ max_tokens: 1 })
    expect(vertex.requests.map(({ json }) => json.max_tokens)).toEqual([1])
  })

  test('model lists are fetched with them, and not from a platform that has none', async () => {
    const routes = [{ when: { model: 'gpt-oss' }, exit: ['bedrock', 'vertex'] }, { exit: ['mantle', 'azure'] }]
    const { gateway, ask, ...mocks } = await through(
      { bedrock: {}, vertex: {}, mantle: {}, azure: { url: '/openai/v1' } },
      { routes },
    )
    mocks.mantle.handler = signedFor('us-east-1/bedrock-mantle', replying(sized(200, { data: [{ id: 'on-mantle' }] })))
    mocks.azure.handler = replying(sized(200, { data: [{ id: 'on-azure' }] }))
    const list = async () => (await send(`${gateway.url}/v1/models`)).json.data.map(({ id }) => id)
    await until(async () => (await list()).length === 3)
    expect(await list()).toEqual(['gpt-oss', 'on-mantle', 'on-azure'])
    expect(Object.values(mocks).flatMap(({ requests }) => requests.map(({ url }) => url))).toEqual([
      '/v1/models',
      '/openai/v1/models',
    ])
    expect(mocks.azure.last.headers.authorization).toBe('Bearer token1')
    expect(gateway.logs.filter(({ level }) => level >= 40)).toEqual([])
  })

  // These come last, since the libraries go on retrying.
  test.for([
    ['vertex', hanging],
    ['azure', hanging],
    ['vertex', failing(403)],
    ['azure', failing(403)],
    ['vertex', resetting],
    ['azure', resetting],
  ])('when %s gets none, the next exit serves (%#)', async ([name, handler]) => {
    tokens.handler = handler
    const { ask, gateway, [name]: mock } = await through({ [name]: { timeouts: { connect: '150ms' } }, anthropic: {} })
    expect(exitOf(await ask())).toBe('anthropic')
    expect((await gateway.record()).attempts[0].error.message).toContain(`Client "${name}" got no credential`)
    expect(gateway.logs.map(({ msg }) => msg).join()).toContain('Cannot get a credential')
    expect(mock.requests).toEqual([])
  })
})
