import { createHash } from 'node:crypto'
import { parseConfig } from '@throughline/gateway'
import { describe, expect, test } from 'vitest'
import { post, send } from './support/caller.ts'
import { failing } from './support/exits.ts'
import { as, chat, exitOf, keyOf, tenantsOf, testFleet, testTenant } from './support/fleet.ts'
import { testGateway } from './support/gateway.ts'
import { ASK, CHAT, expectRefusal } from './support/requests.ts'

const KEY = keyOf('acme')
const GEMINI = '/v1beta/models/gpt-5:generateContent'

describe('keys', () => {
  test.for([
    [CHAT, { authorization: `Bearer ${KEY}` }],
    [CHAT, { 'api-key': KEY }],
    [CHAT, { 'x-throughline-key': KEY }],
    ['/v1/messages', { 'x-api-key': KEY }],
    ['/v1/messages', { authorization: `Bearer ${KEY}` }],
    [GEMINI, { 'x-goog-api-key': KEY }],
    [`${GEMINI}?key=${KEY}`, {}],
    ['/api/chat', { authorization: `Bearer ${KEY}` }],
  ] as const)('%s takes one in %j', async ([path, headers]) => {
    const { gateway } = await testTenant({})
    expect((await post(gateway.url + path, ASK, headers)).status).toBe(200)
    expect((await gateway.record()).principal?.tenant).toBe('acme')
  })

  test('a hashed key admits the key, and not the hash', async () => {
    const hash = createHash('sha256').update(KEY).digest('hex')
    const { gateway, provider } = await testTenant({ keys: [`sha256:${hash}`] })
    for (const wrong of [hash, `sha256:${hash}`, `${KEY}x`, '']) {
      expectRefusal(await chat(gateway, ASK, { authorization: `Bearer ${wrong}` }), 401, 'unauthenticated')
    }
    expectRefusal(await send(`${gateway.url}/v1/models`), 401, 'unauthenticated')
    expect(provider.requests).toEqual([])
    expect((await chat(gateway, ASK)).status).toBe(200)
  })

  test.for([CHAT, '/v1/messages', GEMINI, '/api/chat'])(
    'on %s each backend sees only its own key, and no log holds any',
    async (path) => {
      const { providers, clients } = await testFleet({ first: {}, second: {} })
      providers.first.handler = failing()
      const routes = [{ exit: ['first', 'second'] }]
      const gateway = await testGateway({ routes, clients, tenants: tenantsOf({ acme: {} }) })
      const places = ['x-throughline-key', 'x-api-key', 'api-key', 'x-goog-api-key'].map((name) => [name, KEY])
      const headers = { ...as('acme'), ...Object.fromEntries(places), cookie: `session=${KEY}` }
      expect(exitOf(await post(`${gateway.url}${path}?key=${KEY}&api-key=${KEY}`, ASK, headers))).toBe('second')

      const keysIn = (value: unknown) => JSON.stringify(value).match(/key-of-\w+|tl-acme/g) ?? []
      for (const [name, { last }] of Object.entries(providers)) {
        expect(keysIn([last.url, last.rawHeaders, last.text])).toEqual([`key-of-${name}`])
      }
      await gateway.record()
      expect(JSON.stringify(gateway.logs)).toContain('acme')
      expect(keysIn(gateway.logs)).toEqual([])
    },
  )

  test("a key: caller client gets the caller's provider key, and never the tenant key", async () => {
    const { gateway, provider } = await testTenant({}, {}, { key: 'caller' })
    expect(expectRefusal(await chat(gateway, ASK), 401, 'unauthenticated')).toContain('x-throughline-key')
    const headers = { 'x-throughline-key': KEY, 'api-key': KEY, cookie: `k=${KEY}`, authorization: 'Bearer sk-own' }
    await post(`${gateway.url}${CHAT}?key=${KEY}`, ASK, headers)
    expect(provider.last.headers.authorization).toBe('Bearer sk-own')
    expect(provider.last.url + provider.last.rawHeaders).not.toContain(KEY)
  })

  test('a reload adds tenants to a gateway that had none, and takes a key away', async () => {
    const { gateway } = await testTenant({}, { tenants: undefined, models: undefined })
    const reload = (tenants: object) => gateway.reload(parseConfig({ ...gateway.config, tenants }))
    const statuses = async () => [(await chat(gateway, ASK)).status, (await chat(gateway, ASK, as('globex'))).status]
    expect(await statuses()).toEqual([200, 200])
    await reload(tenantsOf({ acme: { limits: { requests_per_minute: 1 } } }))
    expect([await statuses(), await statuses()].flat()).toEqual([200, 401, 429, 401])
    await reload(tenantsOf({ globex: {} }))
    expect(await statuses()).toEqual([401, 200])
  })
})

describe('what policy and metering cannot cover', () => {
  test.for([
    ['/v1/files', {}, '/v1/files*'],
    ['/v1/batches', {}, '/v1/batches'],
    ['/v1/messages/batches', {}, '/v1/messages/batches*'],
    ['/v1/chat/completions/other', ASK, '/v1/chat/*'],
    ['/api/pull', { model: 'qwen' }, '/api/pull'],
    ['/v1/images/generations', { prompt: 'a cat' }, '/v1/images/*'],
    ['/v1/responses', { ...ASK, background: true }, '/v1/responses'],
    ['/v1/responses', { ...ASK, conversation: 'conv_1' }, '/v1/conversations*'],
    [GEMINI, { cachedContent: 'cachedContents/1' }, '/v1beta/cachedContents*'],
  ] as const)('%s with %j needs allow_paths: %s', async ([path, body, allowed]) => {
    const tenants = tenantsOf({ acme: { allow_paths: ['/v1/other'] }, trusted: { allow_paths: [allowed] } })
    const { gateway, provider } = await testTenant({}, { tenants })
    expect(expectRefusal(await post(gateway.url + path, body, as('acme')), 403, 'forbidden')).toContain('allow_paths')
    expect(provider.requests).toEqual([])
    expect((await post(gateway.url + path, body, as('trusted'))).status).toBe(200)
  })

  test('a WebSocket needs allow_paths too', async () => {
    const { gateway } = await testTenant({})
    const headers = { ...as('acme'), connection: 'Upgrade', upgrade: 'websocket' }
    expectRefusal(await send(`${gateway.url}/v1/realtime?model=cent`, { headers }), 403, 'forbidden')
  })

  test('an allowed path goes to the first exit that the constraints permit, and stays there', async () => {
    const { providers, clients } = await testFleet({ eu: { region: 'eu' }, a: { region: 'us' }, b: { region: 'us' } })
    const tenants = tenantsOf({ acme: { allow_paths: ['/v1/files*'], routing: { region: 'us' } } })
    const gateway = await testGateway({ routes: [{ exit: ['eu', 'a', 'b'] }], clients, tenants })
    providers.a.handler = failing()
    const reply = await send(`${gateway.url}/v1/files`, { headers: as('acme') })
    expect([reply.status, exitOf(reply), providers.b.requests]).toEqual([500, 'a', []])
  })
})

describe('projects only narrow', () => {
  const withProject = (tenant: object, project: object) =>
    testTenant({ ...tenant, projects: { search: { keys: [keyOf('search')], ...project } } })

  test('allow-lists intersect and deny-lists add up', async () => {
    const { gateway } = await withProject(
      { routing: { allow_models: ['a-*'], deny_models: ['*-old'] } },
      { routing: { allow_models: ['*-small*'], deny_models: ['*-beta'] } },
    )
    const allowedTo = async (holder: string) => {
      const models = ['a-small', 'a-big', 'b-small', 'a-small-old', 'a-small-beta']
      const replies = await Promise.all(models.map((model) => chat(gateway, { model }, as(holder))))
      return models.filter((_, index) => replies[index]?.status === 200)
    }
    expect(await allowedTo('acme')).toEqual(['a-small', 'a-big', 'a-small-beta'])
    expect(await allowedTo('search')).toEqual(['a-small'])
  })

  test("the tenant's enforce stays, and a project cannot re-point its class", async () => {
    const { gateway } = await withProject(
      { routing: { enforce: { class: 'fast' }, class_map: { fast: ['small'] } } },
      { routing: { class_map: { fast: ['big'] } } },
    )
    expect((await chat(gateway, { model: 'big' }, as('search'))).json.model).toBe('small')
  })

  test('a path must be allowed by both', async () => {
    const { gateway } = await withProject({ allow_paths: ['/v1/files*', '/v1/batches'] }, { allow_paths: ['/v1/f*'] })
    const get = async (path: string) => (await send(gateway.url + path, { headers: as('search') })).status
    expect([await get('/v1/files'), await get('/v1/batches'), await get('/v1/fine_tuning')]).toEqual([200, 403, 403])
  })
})

test.for([`${CHAT}/`, '/chat/completions', '/openai/deployments/gpt%2D5/chat/completions'])(
  'a denied model stays denied on %s, even with every path allowed',
  async (path) => {
    const { gateway } = await testTenant({ allow_paths: ['/*'], routing: { deny_models: ['gpt-5'] } })
    expect(expectRefusal(await post(gateway.url + path, ASK, as('acme')), 403, 'forbidden')).toContain('deny_models')
  },
)

test('a route can be for one tenant', async () => {
  const { clients } = await testFleet({ own: {}, shared: {} })
  const routes = [{ when: { tenant: 'acme' }, exit: 'own' }, { exit: 'shared' }]
  const gateway = await testGateway({ routes, clients, tenants: tenantsOf({ acme: {}, globex: {} }) })
  expect([await chat(gateway, ASK), await chat(gateway, ASK, as('globex'))].map(exitOf)).toEqual(['own', 'shared'])
})

test("a tenant's model list has what it can call, and is empty if that is nothing", async () => {
  const tenants = tenantsOf({
    acme: {},
    limited: { routing: { deny_models: ['big'] } },
    barred: { routing: { allow_models: ['other-*'] } },
  })
  const { gateway, provider } = await testTenant({}, { tenants, models: { big: {}, small: {} } })
  provider.handler = (_, response) => response.end('{"data":[{"id":"big"},{"id":"small"}]}')
  const list = async (tenant: string) =>
    (await send(`${gateway.url}/v1/models`, { headers: as(tenant) })).json.data.map(({ id }) => id)
  expect([await list('acme'), await list('limited'), await list('barred')]).toEqual([['big', 'small'], ['small'], []])
})
