import { readdirSync } from 'node:fs'
import { connect } from 'node:net'
import { gzipSync } from 'node:zlib'
import Anthropic from '@anthropic-ai/sdk'
import { openEmbeddedStore } from '@throughline/ledger'
import * as spec from '@throughline/spec'
import { describe, expect, test } from 'vitest'
import { open, post, send } from './support/caller.ts'
import { failing, rawServer } from './support/exits.ts'
import { as, exitOf, keyOf, tenantsOf, testFleet, testRedis, testStores } from './support/fleet.ts'
import { tempFolder, testGateway, until } from './support/gateway.ts'
import { answering, replying } from './support/provider.ts'
import { hasRedis } from './support/redis.ts'
import { CHAT, expectRefusal } from './support/requests.ts'

const RESPONSES = '/v1/responses'
const MESSAGES = '/v1/messages'
const INTERACTIONS = '/v1beta/interactions'

const projects = { search: { keys: [keyOf('search')] }, ads: { keys: [keyOf('ads')] } }
const tenants = tenantsOf({ acme: { projects }, globex: {} })

/** Until `heal` is called the first exit fails, so that ids are issued by the second. */
async function twoExits(config: object = {}) {
  const { providers, clients } = await testFleet({ first: {}, issuer: {} })
  const gateway = await testGateway({ routes: [{ exit: ['first', 'issuer'] }], clients, tenants, ...config })
  providers.first.handler = failing()
  const ask = (path, fields, holder = 'search') => post(gateway.url + path, { model: 'm', ...fields }, as(holder))
  const heal = () => {
    providers.first.handler = providers.issuer.handler = answering({ id: 'later' })
  }
  return { ...providers, gateway, ask, heal }
}

const whole = (body) => spec.sized(200, body)
const events = (...all) => spec.streamed(all.map((event) => spec.dataEvent(event)))
const bytewise = (script) => ({ ...script, writes: [...Buffer.concat(script.writes)].map((byte) => Buffer.of(byte)) })
const answer = spec.answerOf({ id: 'one' })
const REFERENCE = { input: [{ type: 'item_reference', id: 'msg_1' }] }
const THREAD = { thread: { type: 'continue', previous_message_id: 'msg_one' } }
const RUNS_CODE = { tools: [{ type: 'code_execution_20260120', name: 'code_execution' }] }
const RUN = { type: 'code_interpreter_call', id: 'ci_1', container_id: 'cntr_1' }
const UNSEALED = { type: 'reasoning', id: 'rs_1', summary: [{ type: 'summary_text', text: 'Hm' }] }
const OUTPUT_FILE = { type: 'bash_code_execution_tool_result', content: { content: [{ file_id: 'file_1' }] } }

/** The request that is handed the id, its reply, and a request that names the id. */
const ISSUES = {
  'a response': [RESPONSES, {}, spec.responsesReply(answer), { previous_response_id: 'resp_one' }],
  'an item': [RESPONSES, {}, spec.responsesReply(answer), REFERENCE],
  'a streamed item': [RESPONSES, { stream: true }, bytewise(spec.responsesStream(answer)), REFERENCE],
  'an item of a compressed reply': [
    RESPONSES,
    {},
    spec.sized(200, gzipSync('{"output":[{"id":"msg_1"}]}'), [...spec.JSON_TYPE, 'Content-Encoding', 'gzip']),
    REFERENCE,
  ],
  'unsealed reasoning': [RESPONSES, { store: false, stream: true }, events({ item: UNSEALED }), { input: [UNSEALED] }],
  "OpenAI's container": [RESPONSES, { store: false }, whole({ output: [RUN] }), { input: [RUN] }],
  'a spoken answer': [
    CHAT,
    { audio: { voice: 'alloy' } },
    whole({ choices: [{ message: { audio: { id: 'audio_1' } } }] }),
    { messages: [{ role: 'assistant', audio: { id: 'audio_1' } }] },
  ],
  'a thread': [MESSAGES, { thread: { type: 'create' } }, spec.messagesReply(answer), THREAD],
  'a streamed thread': [MESSAGES, { thread: { type: 'create' }, stream: true }, spec.messagesStream(answer), THREAD],
  "Anthropic's container": [
    MESSAGES,
    { ...RUNS_CODE, stream: true },
    events({ type: 'content_block_delta' }, { type: 'message_delta', delta: { container: { id: 'container_1' } } }),
    { container: 'container_1' },
  ],
  'a file that code wrote': [
    MESSAGES,
    RUNS_CODE,
    whole({ content: [OUTPUT_FILE] }),
    { messages: [{ role: 'user', content: [{ type: 'container_upload', file_id: 'file_1' }] }] },
  ],
  'an interaction': [INTERACTIONS, {}, whole({ id: 'v1_one' }), { previous_interaction_id: 'v1_one' }],
  'an environment': [INTERACTIONS, {}, whole({ id: 'v1_one', environment_id: 'env_1' }), { environment: 'env_1' }],
} as const

describe.for(testStores())('on the $name store', (store) => {
  test.for(Object.entries(ISSUES))(
    '%s belongs to the project that was served, and leads to the client that holds it',
    async ([, [path, fields, reply, naming]]) => {
      const { ask, heal, first, issuer } = await twoExits({ store: store.fresh() })
      issuer.handler = replying(reply)
      expect((await ask(path, fields)).body).toEqual(Buffer.concat(reply.writes))
      heal()
      for (const stranger of ['globex', 'ads', 'acme'])
        expectRefusal(await ask(path, naming, stranger), 403, 'forbidden')
      expect([first.requests.length, issuer.requests.length]).toEqual([1, 1])
      expect(exitOf(await ask(path, naming))).toBe('issuer')
    },
  )
})

test("the SDK's thread stays on its client, with no tenants too", async () => {
  const { gateway, heal, issuer } = await twoExits({ tenants: undefined })
  const client = new Anthropic({ baseURL: gateway.url, apiKey: 'k', maxRetries: 0 })
  const thread = client.beta.messages.thread({ model: 'claude-opus-5-6', max_tokens: 10 })
  await thread.send({ role: 'user', content: 'Hello' })
  heal()
  await thread.send({ role: 'user', content: 'Go on' })
  expect(issuer.requests.map(({ json }) => json.thread.type)).toEqual(['create', 'continue'])
})

test("one id that is not the caller's refuses a request, among any number of its own", async () => {
  const { ask, heal, issuer } = await twoExits()
  const own = Array.from({ length: 600 }, (_, i) => ({ id: `msg_${i}` }))
  issuer.handler = replying(whole({ output: own }))
  await ask(RESPONSES, {})
  heal()
  expect((await ask(RESPONSES, { input: own })).status).toBe(200)
  const refused = await ask(RESPONSES, { input: own.toSpliced(300, 0, { id: 'msg_theirs' }) })
  expect(expectRefusal(refused, 403, 'forbidden')).toContain('"msg_theirs" was not issued to project "search"')
})

test("an item is still its caller's after a restart", async () => {
  const { gateway, ask } = await twoExits()
  await ask(RESPONSES, {})
  await gateway.close()
  const { url } = await testGateway(gateway.config)
  expect(exitOf(await post(url + RESPONSES, { model: 'm', ...REFERENCE }, as('search')))).toBe('issuer')
})

test('an item does not keep a request from failing over, since another client may share the account', async () => {
  const { ask, heal, issuer } = await twoExits()
  await ask(RESPONSES, {})
  heal()
  issuer.handler = failing()
  expect(exitOf(await ask(RESPONSES, REFERENCE))).toBe('first')
})

test('a project may use the items of a response that it has fetched', async () => {
  const { gateway, ask, issuer } = await twoExits()
  issuer.handler = replying(whole({ id: 'resp_one', status: 'queued', output: [] }))
  await ask(RESPONSES, {})
  issuer.handler = answering({ id: 'one' })
  expectRefusal(await send(`${gateway.url}${RESPONSES}/resp_one`, { headers: as('ads') }), 403, 'forbidden')
  await send(`${gateway.url}${RESPONSES}/resp_one`, { headers: as('search') })
  expect((await ask(RESPONSES, REFERENCE)).status).toBe(200)
})

test('an id that the caller chose, and a reply repeats, does not become its own', async () => {
  const { ask, issuer } = await twoExits()
  const input = [{ type: 'message', id: 'msg_1', role: 'user', content: 'mine now' }]
  issuer.handler = replying(whole({ id: 'msg_1', output: input }))
  expect((await ask(`${RESPONSES}/compact`, { input })).status).toBe(200)
  expectRefusal(await ask(RESPONSES, REFERENCE), 403, 'forbidden')
})

test('a response that was stored for a whole tenant may be used by each of its projects', async () => {
  const path = tempFolder()
  const options = { now: Date.now, onNotice() {}, onBreaker() {} }
  const before = await openEmbeddedStore({ path, durable: true }, options)
  before.remember({ kind: 'response', tenant: 'acme', id: 'resp_old' }, { exit: 'issuer', model: 'm' }, 60_000)
  await before.close()
  const { ask, heal } = await twoExits({ store: { path } })
  heal()
  const next = { previous_response_id: 'resp_old' }
  for (const holder of ['acme', 'search', 'ads']) expect(exitOf(await ask(RESPONSES, next, holder))).toBe('issuer')
  expectRefusal(await ask(RESPONSES, next, 'globex'), 403, 'forbidden')
})

test('ordinary messages, chats and unstored responses store no id', async () => {
  const path = tempFolder()
  const { gateway, ask, heal } = await twoExits({ store: { path } })
  const filesOfIds = () => readdirSync(path).filter((name) => /^(response|item)s-/.test(name))
  heal()
  for (const stream of [false, true]) {
    await ask(MESSAGES, { stream, tools: [{ name: 'f' }, { type: 'bash_20250124' }] })
    await ask(CHAT, { stream })
    await ask(RESPONSES, { stream, store: false })
  }
  await gateway.close()
  expect(filesOfIds()).toEqual([])

  const again = await testGateway(gateway.config)
  await post(again.url + MESSAGES, { model: 'm', thread: { type: 'create' } }, as('acme'))
  await again.close()
  expect(filesOfIds()).toHaveLength(1)
})

describe.runIf(hasRedis)('on two replicas, of which the issuer is far from Redis', () => {
  async function replicas() {
    const redis = await testRedis()
    const far = await rawServer((near) => {
      const upstream = connect(redis.port, '127.0.0.1').on('error', () => {})
      near.on('data', (chunk) => setTimeout(() => upstream.write(chunk), 30))
      upstream.pipe(near)
      near.on('close', () => upstream.destroy())
    })
    const { providers, clients } = await testFleet({ main: {} })
    const on = (url) => testGateway({ routes: [{ exit: 'main' }], clients, tenants, store: { url, timeout: '10s' } })
    const issuing = await on(`redis://127.0.0.1:${far.port}`)
    return { provider: providers.main, issuing, other: await on(redis.url) }
  }

  test.for([false, true])('16 callers can each use an id the moment that they see it, streamed: %s', async (stream) => {
    const { provider, issuing, other } = await replicas()
    // Each id comes in an event that has not ended yet.
    provider.handler = ({ json }, response) => {
      if (typeof json.input !== 'string') return response.end('{}')
      const reply = `{"id":"resp_${json.input}","output":[{"id":"msg_${json.input}"},`
      response.writeHead(200, stream ? spec.SSE_TYPE : spec.JSON_TYPE)
      response.write(stream ? `data: {"response":${reply}` : reply)
    }
    const statuses = Array.from({ length: 16 }, async (_, caller) => {
      const call = open(issuing.url + RESPONSES, { headers: as('search') })
      call.request.end(JSON.stringify({ model: 'm', input: String(caller), stream }))
      await until(() => call.reply.text.includes('msg_'))
      const next = { model: 'm', previous_response_id: `resp_${caller}`, input: [{ id: `msg_${caller}` }] }
      const { status } = await post(other.url + RESPONSES, next, as('search'))
      call.abort()
      return status
    })
    expect(await Promise.all(statuses)).toEqual(Array(16).fill(200))
    await until(() => issuing.records.length === 16)
  })

  test('a reply that is held back for its id arrives whole, however large, and a cut one is cut', async () => {
    const { provider, issuing } = await replicas()
    const large = whole({ id: 'resp_one', text: 'x'.repeat(3_000_000) })
    provider.handler = replying(large)
    const reply = await post(issuing.url + RESPONSES, { model: 'm' }, as('search'))
    expect(reply.body.equals(Buffer.concat(large.writes))).toBe(true)

    provider.handler = replying(spec.cutAfter(spec.responsesStream(answer), 4))
    expect((await post(issuing.url + RESPONSES, { model: 'm', stream: true }, as('search'))).whole).toBe(false)
  })
})
