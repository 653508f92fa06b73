import { hash, randomBytes } from 'node:crypto'
import { gzipSync } from 'node:zlib'
import { answerOf, chatStream, cutAfter } from '@throughline/spec'
import { describe, expect, test } from 'vitest'
import { post, send } from './support/caller.ts'
import { clientOf, testGateway, testProvider, testRelay, until } from './support/gateway.ts'
import { replying } from './support/provider.ts'
import { ASK, CHAT, FORM_TYPE, formOf } from './support/requests.ts'

const file = randomBytes(200_000)
const json = (model: string) => `{"n":1.0, "tools":[{"model":"house"}], "model" : "${model}" ,"note":"house"}`

const ways = {
  'an alias': (model: string) => ({ routes: [{ when: [{ model: 'house' }], with: { model }, exit: 'main' }] }),
  "an exit's model": (model: string) => ({ routes: [{ exit: [{ to: 'main', model }] }] }),
  rename: (model: string) => ({ client: { rename: { house: model } } }),
}

const places = {
  JSON: (model: string) => ({ path: CHAT, body: json(model) }),
  "Gemini's path": (model: string) => ({ path: `/v1beta/models/${model}:generateContent?a=house`, body: '{"a":1.0}' }),
  "Azure's path": (model: string) => ({ path: `/openai/deployments/${model}/embeddings?api-version=1`, body: '{}' }),
  'a form, before the file': (model: string) => ({
    path: '/v1/audio/transcriptions',
    body: formOf(['model', model], ['file', file]),
    headers: FORM_TYPE,
  }),
  'a form, after the file': (model: string) => ({
    path: '/v1/audio/transcriptions',
    body: formOf(['prompt', 'house'], ['file', file], ['model', model]),
    headers: FORM_TYPE,
  }),
}

describe.for(Object.entries(ways))('%s', ([, configFor]) => {
  test.for(Object.entries(places))('changes only the model in %s, and says so', async ([, requestFor]) => {
    const { gateway, provider } = await testRelay(configFor('a-longer-name'))
    const [{ path, body, headers }, expected] = [requestFor('house'), requestFor('a-longer-name')]
    const reply = await post(gateway.url + path, body, headers)
    expect(reply).toMatchObject({ status: 200, headers: { 'x-throughline-edits': 'model' } })
    expect(provider.last.url).toBe(expected.path)
    expect(provider.last.body.equals(Buffer.from(expected.body))).toBe(true)
    expect(provider.last.headers['content-length']).toBe(`${expected.body.length}`)
  })
})

test('rename applies to the name that an alias chose', async () => {
  const { gateway, provider } = await testRelay({
    ...ways['an alias']('gpt-5'),
    client: { rename: { 'gpt-5': 'prod' } },
  })
  await post(gateway.url + CHAT, json('house'))
  expect(provider.last.text).toBe(json('prod'))
})

test('a model that arrives a byte at a time is replaced whole', async () => {
  const { gateway, provider } = await testRelay(ways.rename('m'))
  await send(gateway.url + CHAT, { chunks: [...json('h\\u006fuse')] })
  expect(provider.last.text).toBe(json('m'))
})

test('a new name is escaped for its place', async () => {
  const name = 'é "x"\\?#'
  const { gateway, provider } = await testRelay(ways.rename(name))
  await post(gateway.url + CHAT, json('house'))
  expect(provider.last.json.model).toBe(name)
  await post(`${gateway.url}/v1beta/models/house:generateContent`, {})
  expect(provider.last.url).toBe(`/v1beta/models/${encodeURIComponent(name)}:generateContent`)
})

test('a name that stays the same is no edit, so the body stays compressed', async () => {
  const { gateway, provider } = await testRelay(ways['an alias']('house'))
  const body = gzipSync(json('h\\u006fuse'))
  const reply = await post(gateway.url + CHAT, body, { 'content-encoding': 'gzip' })
  expect(reply.headers['x-throughline-edits']).toBeUndefined()
  expect(provider.last.body).toEqual(body)
})

test('with no router and no metering, a stream request with a selector is left alone', async () => {
  const { gateway, provider } = await testRelay()
  const body = JSON.stringify({ ...ASK, stream: true, model_selector: { class: 'fast' }, conversation_id: 'c' })
  expect((await post(gateway.url + CHAT, body)).headers['x-throughline-edits']).toBeUndefined()
  expect(provider.last.text).toBe(body)
})

describe('identity_check', () => {
  const server = { identity_check: true }
  const loggedIdentity = async (gateway) =>
    (await until(() => gateway.logs.find(({ msg }) => msg === 'request'))).identity

  test('logs a match in both directions, with the digests of what was sent', async () => {
    const { gateway } = await testRelay({ server })
    const chunks = ['{"model":"gpt-5",', '"stream":true}']
    const reply = await send(gateway.url + CHAT, { chunks })
    expect(await loggedIdentity(gateway)).toMatchObject({ request: 'match', reply: 'match' })
    const digests = { requestDigest: hash('sha256', chunks.join('')), replyDigest: hash('sha256', reply.body) }
    expect((await gateway.record()).identity).toMatchObject(digests)
  })

  test('tells an edit from a mismatch', async () => {
    const { gateway } = await testRelay({ server, ...ways.rename('m') })
    await post(gateway.url + CHAT, json('house'))
    expect(await loggedIdentity(gateway)).toMatchObject({ request: 'edited', reply: 'match' })
  })

  test('calls a cut reply incomplete', async () => {
    const { gateway } = await testRelay({ server, handler: replying(cutAfter(chatStream(answerOf()), 3)) })
    await post(gateway.url + CHAT, ASK)
    expect(await loggedIdentity(gateway)).toMatchObject({ request: 'match', reply: 'incomplete' })
  })

  test('catches a binding that changes bytes in either direction', async () => {
    const shout = (chunk: Buffer) => Buffer.from(chunk.toString('latin1').replace('Hello', 'HELLO'), 'latin1')
    const intercept = (exit) => ({
      begin: (request, caller) =>
        exit.begin(
          { ...request, held: request.held.map(shout) },
          {
            onRequestDrain: () => caller.onRequestDrain(),
            onReplyBegin: (reply) => caller.onReplyBegin(reply),
            onReplyData: (chunk) => caller.onReplyData(shout(chunk)),
            onReplyEnd: (usage) => caller.onReplyEnd(usage),
            onReplyAbort: (error, usage) => caller.onReplyAbort(error, usage),
          },
        ),
    })
    const clients = { main: clientOf(await testProvider()) }
    const gateway = await testGateway({ server, routes: [{ exit: 'main' }], clients }, { intercept })
    await post(gateway.url + CHAT, { messages: ASK.messages, model: 'gpt-5' })
    expect(await loggedIdentity(gateway)).toMatchObject({ request: 'mismatch', reply: 'mismatch' })
  })

  test('is off by default', async () => {
    const { gateway } = await testRelay()
    await post(gateway.url + CHAT, ASK)
    expect(await loggedIdentity(gateway)).toBeUndefined()
  })
})
