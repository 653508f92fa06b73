import { describe, expect, test } from 'vitest'
import { post, send, valuesOf } from './support/caller.ts'
import { testRelay, until } from './support/gateway.ts'
import { ASK, CHAT, expectRefusal } from './support/requests.ts'

const GEMINI = '/v1beta/models/gemini-2.5-pro:generateContent'
const OWN_KEY = { key: 'sk-of-the-gateway' }
const CALLERS = {
  authorization: 'Bearer callers-1',
  'x-api-key': 'callers-2',
  'api-key': 'callers-3',
  'x-goog-api-key': 'callers-4',
  cookie: 'session=callers-5',
  'openai-organization': 'callers-6',
  'openai-project': 'callers-7',
  'x-goog-user-project': 'callers-8',
}

describe('credentials', () => {
  const QUERY = '?a=%2F&key=callers-9&b=+&k%65y=callers-10'
  const everythingIn = ({ url, rawHeaders }) => [url, ...rawHeaders].join('\n')

  test.for([
    [CHAT, 'authorization', 'Bearer sk-of-the-gateway'],
    ['/v1/messages', 'x-api-key', 'sk-of-the-gateway'],
    [GEMINI, 'x-goog-api-key', 'sk-of-the-gateway'],
    ['/api/chat', 'authorization', 'Bearer sk-of-the-gateway'],
  ])("on %s a client gets its own key in %s, and nothing of the caller's", async ([path, header, value]) => {
    const { gateway, provider } = await testRelay({ client: OWN_KEY })
    await post(gateway.url + path + QUERY, ASK, { ...CALLERS, 'X-API-KEY': 'callers-again' })
    expect(valuesOf(provider.last.rawHeaders, header)).toEqual([value])
    expect(everythingIn(provider.last)).not.toContain('callers')
    expect(provider.last.url).toBe(`${path}?a=%2F&b=+`)
  })

  test('key_header moves the key', async () => {
    const { gateway, provider } = await testRelay({ client: { ...OWN_KEY, key_header: 'api-key' } })
    await post(gateway.url + CHAT, ASK, CALLERS)
    expect(provider.last.headers['api-key']).toBe(OWN_KEY.key)
    expect(provider.last.headers.authorization).toBeUndefined()
  })

  test('key: none sends no credential', async () => {
    const { gateway, provider } = await testRelay({ client: { key: 'none' } })
    await post(gateway.url + GEMINI + QUERY, ASK, CALLERS)
    expect(everythingIn(provider.last)).not.toMatch(/callers|authorization|api-key/i)
  })

  test("key: caller passes on all of the caller's, but not x-throughline-key", async () => {
    const { gateway, provider } = await testRelay()
    await post(gateway.url + GEMINI + QUERY, ASK, { ...CALLERS, 'x-throughline-key': 'for-the-gateway' })
    expect(provider.last).toMatchObject({ url: GEMINI + QUERY, headers: CALLERS })
    expect(everythingIn(provider.last)).not.toContain('for-the-gateway')
  })
})

describe('a server that would spend configured keys', () => {
  test('refuses to start off loopback, and names the setting that allows it', async () => {
    await expect(testRelay({ client: OWN_KEY, server: { listen: '0.0.0.0:0' } })).rejects.toThrow(/auth: none/)
  })

  test.for([
    { origin: 'https://pages.example' },
    { origin: 'null' },
    { origin: 'http://localhost.pages.example' },
    { host: 'rebound.example:4000' },
    { host: '127.0.0.1.rebound.example' },
  ])("refuses a web page's request with %j", async (headers) => {
    const { gateway, provider } = await testRelay({ client: OWN_KEY })
    const message = expectRefusal(await post(gateway.url + CHAT, ASK, headers), 403, 'forbidden')
    expect(message.toLowerCase()).toContain(Object.keys(headers)[0])
    expect(provider.requests).toEqual([])
  })

  test.for([{}, { host: 'localhost:4000' }, { host: '[::1]:4000' }, { origin: 'http://localhost:3000' }])(
    'serves a local request with %j',
    async (headers) => {
      const { gateway } = await testRelay({ client: OWN_KEY })
      expect((await post(gateway.url + CHAT, ASK, headers)).status).toBe(200)
    },
  )

  test('serves anyone with auth: none', async () => {
    const { gateway } = await testRelay({ client: OWN_KEY, server: { auth: 'none' } })
    expect((await post(gateway.url + CHAT, ASK, { host: 'llm.example', origin: 'https://a.example' })).status).toBe(200)
  })
})

describe('dot segments', () => {
  test.for([
    '/v1/files/../models',
    '/v1/./files',
    '/v1/files/..',
    '/v1/files/%2e%2E/x',
    '/v1/files/.%2e/x',
    '/v1/files/..%2fx',
    '/v1beta/models/denied:generateContent#/allowed:generateContent',
  ])('%s is refused', async (path) => {
    const { gateway, provider } = await testRelay()
    const reply = await send(gateway.url + path, { headers: { authorization: 'Bearer k' } })
    expect(expectRefusal(reply, 400, 'invalid_request')).toMatch(/dot|\.\./)
    expect(provider.requests).toEqual([])
  })

  test.for(['/v1/files/a..b', '/v1/files/.hidden', '/v1/files?after=../x'])(
    '%s is not one, and is relayed',
    async (path) => {
      const { gateway, provider } = await testRelay()
      await send(gateway.url + path)
      expect(provider.last.url).toBe(path)
    },
  )
})

test('each request has one log line, with no prompt and no key in it', async () => {
  const { gateway, provider } = await testRelay({ client: { ...OWN_KEY, query: { token: 'sk-in-the-query' } } })
  const prompt = { contents: [{ parts: [{ text: 'a private prompt' }] }] }
  const url = `${gateway.url}${GEMINI}?key=callers-9`
  const served = await post(url, prompt, CALLERS)
  await post(gateway.url + CHAT, 'a private prompt, and no JSON', CALLERS)
  await send(`${gateway.url}/v2/talk?key=callers-9`, { headers: { ...CALLERS, 'anthropic-version': '1' } })
  await provider.close()
  const failed = await post(url, prompt, CALLERS)

  const lines = () => gateway.logs.filter(({ msg }) => msg === 'request')
  await until(() => lines().length >= 4)
  expect(lines().map(({ status }) => status)).toEqual([200, 400, 400, 502])
  expect(lines()[0]).toMatchObject({
    id: served.headers['x-throughline-id'],
    dialect: 'gemini',
    model: 'gemini-2.5-pro',
    exit: 'main',
    outcome: 'ok',
    duration_ms: expect.any(Number),
  })
  expect(JSON.stringify(gateway.logs) + failed.text).not.toMatch(/private|callers-|sk-of|sk-in|Hello/)
})
