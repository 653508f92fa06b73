import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import * as spec from '@throughline/spec'
import { describe, expect, test } from 'vitest'
import { billedBy } from './support/billing.ts'
import { open, post } from './support/caller.ts'
import { folderWith, serveCli } from './support/cli.ts'
import { as, holdAnswers, tenantsOf, testRedis, testStores, testTenant, totalOf } from './support/fleet.ts'
import { clientOf, testProvider, until } from './support/gateway.ts'
import { answering, hanging } from './support/provider.ts'
import { hasRedis } from './support/redis.ts'
import { CHAT, expectRefusal } from './support/requests.ts'
import { readSpend } from './support/spend.ts'

const MESSAGES = '/v1/messages'
const OPUS = 'claude-opus-5-5'

/** As a coding agent sends it. */
const turnOf = (bytes: number, more = {}) => ({
  model: OPUS,
  max_tokens: 128_000,
  stream: true,
  messages: [{ role: 'user', content: 'word '.repeat(bytes / 5) }],
  ...more,
})

describe.for(testStores())('on the $name store', (store) => {
  const agent = (terms: object) => testTenant(terms, { store: store.fresh() }, { provider: 'anthropic' })

  test.for([
    [{ usd_per_day: 2 }, 50_000, 2],
    [{ tokens_per_minute: 150_000 }, 50_000, 2],
    [{ usd_per_day: 10 }, 400_000, 10],
  ] as const)('%j serves turns of %i bytes, %i at once', async ([limits, bytes, count]) => {
    const { gateway, provider } = await agent({ limits })
    const release = holdAnswers(provider)
    const replies = Array.from({ length: count }, () => post(gateway.url + MESSAGES, turnOf(bytes), as('acme')))
    await until(() => provider.requests.length + gateway.records.length === count)
    release()
    expect((await Promise.all(replies)).map(({ status }) => status)).toEqual(Array(count).fill(200))
  })

  test.for([{ usd_per_day: 0.5 }, { tokens_per_minute: 20_000 }])(
    'a long reply raises what it holds of %j, and is not cut',
    async (limits) => {
      const { gateway, provider } = await agent({ limits })
      const { writes } = spec.messagesStream(
        spec.answerOf({ words: Array(9000).fill('word '), tokens: { output: 36_000 } }),
      )
      let finish = () => {}
      provider.handler = (_request, response) => {
        response.writeHead(200, spec.SSE_TYPE as string[]).write(Buffer.concat(writes.slice(0, -3)))
        finish = () => response.end(Buffer.concat(writes.slice(-3)))
      }
      const long = open(gateway.url + MESSAGES, { headers: as('acme') })
      long.request.end(JSON.stringify(turnOf(100)))
      await until(() => long.reply.body.length > 1_000_000)
      expectRefusal(await post(gateway.url + MESSAGES, turnOf(100), as('acme')), 429, 'quota_exceeded')
      finish()
      expect((await long.done).whole).toBe(true)
      expect((await gateway.record(1)).usage).toMatchObject({ output: 36_000, estimated: false })
    },
  )
})

test.for([
  [{ routing: { reserve: 'cap' }, limits: { usd_per_day: 2 } }, {}, 402],
  [{ routing: { reserve: 'cap' }, limits: { usd_per_day: 2 } }, { max_tokens: undefined }, 402],
  [{ routing: { reserve: 'cap' }, limits: { usd_per_day: 2 } }, { max_tokens: 32_000 }, 200],
  [{ routing: { reserve: 'cap' }, limits: { usd_per_day: 1 } }, { max_tokens: 32_000, speed: 'fast' }, 402],
  [{ limits: { usd_per_request: 2 } }, {}, 402],
  [{ limits: { usd_per_request: 3 } }, {}, 200],
] as const)('%j is held against the worst case of %j', async ([terms, fields, status]) => {
  const { gateway } = await testTenant(terms, {}, { provider: 'anthropic' })
  expect((await post(gateway.url + MESSAGES, turnOf(50_000, fields), as('acme'))).status).toBe(status)
})

describe('a caller that leaves', () => {
  const chunk = (choice: object) => spec.dataEvent({ choices: [choice], usage: null })
  const usage = (counts: object) => spec.dataEvent({ choices: [], usage: counts })

  async function leaveAfter({ gateway }, marker: string, body: object, headers = {}) {
    const index = gateway.records.length
    const call = open(gateway.url + CHAT, { headers: { ...as('acme'), ...headers } })
    call.request.end(JSON.stringify({ model: 'gpt-5', stream: true, ...body }))
    await until(() => call.reply.text.includes(marker))
    call.abort()
    return gateway.record(index)
  }

  test('at finish_reason is charged the counts that follow it', async () => {
    const tenant = await billedBy('openai')
    tenant.provider.handler = async (_request, response) => {
      response.writeHead(200, spec.SSE_TYPE as string[]).write(chunk({ delta: {}, finish_reason: 'stop' }))
      await sleep(150)
      response.end(`${usage({ prompt_tokens: 80, completion_tokens: 19_990 })}data: [DONE]\n\n`)
    }
    expect(await leaveAfter(tenant, 'stop', {})).toMatchObject({ cost: 200_000_000, usage: { estimated: false } })
  })

  test('at finish_reason is charged an estimate if no counts follow soon', async () => {
    const tenant = await billedBy('openai')
    tenant.provider.handler = (_request, response) =>
      response.writeHead(200, spec.SSE_TYPE as string[]).write(chunk({ finish_reason: 'stop' }))
    expect((await leaveAfter(tenant, 'stop', {})).usage?.estimated).toBe(true)
    await until(() => tenant.provider.last.socketClosed)
  })

  test('in a stream whose every event has running counts is charged them as an estimate', async () => {
    const tenant = await billedBy('openai')
    const running = (n: number) =>
      spec.dataEvent({ choices: [{ delta: { content: `w${n}` } }], usage: { prompt_tokens: 80, completion_tokens: n } })
    tenant.provider.handler = (_request, response) => {
      tenant.gateway.advance(60_000)
      response.writeHead(200, spec.SSE_TYPE as string[]).write(running(20) + running(40))
    }
    expect((await leaveAfter(tenant, 'w40', {})).usage).toMatchObject({ input: 80, output: 40, estimated: true })
  })

  test('a cached conversation pays about what finishing would cost', async () => {
    const tenant = await billedBy('openai')
    const headers = { 'session-id': 'one' }
    const turn = (bytes: number) => ({ model: 'gpt-5', messages: ['x'.repeat(bytes)] })
    const counts = { prompt_tokens: 100_000, prompt_tokens_details: { cached_tokens: 98_000 }, completion_tokens: 5 }
    const { usd } = await tenant.bill(CHAT, turn(400_000), { usage: counts }, headers)
    tenant.provider.handler = (_request, response) =>
      response.writeHead(200, spec.SSE_TYPE as string[]).write(chunk({ delta: { content: 'Hello' } }))
    const cancelled = await leaveAfter(tenant, 'Hello', turn(404_000), headers)
    expect(cancelled.cost / 1e9 / usd).toBeCloseTo(1, 1)
    const stranger = await leaveAfter(tenant, 'Hello', turn(404_000), { 'session-id': 'two' })
    expect(stranger.usage?.cachedInput).toBe(0)
  })

  test('after a minute of hidden reasoning and a word of the answer pays for that time', async () => {
    const tenant = await billedBy('openai')
    tenant.provider.handler = (_request, response) => {
      tenant.gateway.advance(60_000)
      response.writeHead(200, spec.SSE_TYPE as string[]).write(chunk({ delta: { content: 'Yes' } }))
    }
    expect((await leaveAfter(tenant, 'Yes', {})).usage?.output).toBeCloseTo(3000, -2.5)
  })

  test('a long prompt is not guessed from an earlier one that was mostly white space', async () => {
    const tenant = await billedBy('openai')
    const counts = { prompt_tokens: 1100, prompt_tokens_details: { cached_tokens: 1024 }, completion_tokens: 5 }
    await tenant.bill(CHAT, { model: 'gpt-5', messages: [' '.repeat(400_000)] }, { usage: counts })
    tenant.provider.handler = (_request, response) =>
      response.writeHead(200, spec.SSE_TYPE as string[]).write(chunk({ delta: { content: 'Hello' } }))
    const { usage } = await leaveAfter(tenant, 'Hello', { messages: ['word '.repeat(80_000)] })
    expect(usage?.input).toBeGreaterThan(30_000)
  })

  test.for([
    [{}, 3000],
    [{ max_tokens: 200 }, 200],
  ] as const)('an unstreamed %j after a minute pays for that time', async ([fields, output]) => {
    const { gateway, provider } = await billedBy('openai')
    provider.handler = hanging
    const call = open(gateway.url + CHAT, { headers: as('acme') })
    call.request.end(JSON.stringify({ model: 'gpt-5', ...fields }))
    await until(() => provider.requests[0]?.complete)
    gateway.advance(60_000)
    call.abort()
    expect((await gateway.record()).usage).toMatchObject({ output: expect.closeTo(output, -2.5), estimated: true })
  })
})

describe.skipIf(!hasRedis)('three processes that share Redis, and twelve agents', () => {
  const BUDGET = 10
  const AGENTS = 12
  // Opus 5.5, in USD for a million tokens. A turn of 50 KB reserves 16,700 in and 4,096 out.
  const [INPUT, CACHE_WRITE, OUTPUT] = [4, 5, 20]
  const RESERVED = (16_700 * INPUT + 4096 * OUTPUT) / 1e6
  /** One turn in eight writes its whole prompt to the cache, and says twice what was reserved. */
  const DEAREST = { input: 0, cacheWrite: 12_500, output: 8000 }
  const USUAL = { input: 500, cachedInput: 12_000, output: 600 }

  async function race(reserve: string) {
    const redis = await testRedis()
    let served = 0
    const provider = await testProvider(
      (request, response) => answering({ tokens: served++ % 8 ? USUAL : DEAREST, gapMs: 1 })(request, response),
      { record: false },
    )
    const store = { url: redis.url, prefix: randomUUID(), timeout: '10s' }
    const config = {
      routes: [{ exit: 'anthropic' }],
      clients: { anthropic: clientOf(provider, { key: 'provider-key' }) },
      tenants: tenantsOf({ acme: { routing: { reserve }, limits: { usd_per_month: BUDGET } } }),
      store,
    }
    const cwd = folderWith({ 'throughline.yaml': config })
    const replicas = await Promise.all([1, 2, 3].map(() => serveCli([], { cwd })))
    const spent = async () => totalOf(await readSpend({ url: redis.url, prefix: store.prefix })) / 1e9
    const body = Buffer.from(JSON.stringify(turnOf(50_000)))
    let atFirstRefusal: Promise<number> | undefined
    await Promise.all(
      Array.from({ length: AGENTS }, async (_, agent) => {
        for (let status = 0; status !== 402; ) {
          status = (await post(replicas[agent % 3].url + MESSAGES, body, as('acme'))).status
          expect([200, 402, 429]).toContain(status)
        }
        atFirstRefusal ??= spent()
      }),
    )
    await Promise.all(replicas.map((replica) => replica.stop()))
    return { atFirstRefusal: await atFirstRefusal, atEnd: await spent() }
  }

  test('use 95% of a budget before the first 402, and pass it by no more than the bound', async () => {
    const { atFirstRefusal, atEnd } = await race('likely')
    const dearest = (DEAREST.cacheWrite * CACHE_WRITE + DEAREST.output * OUTPUT) / 1e6
    expect(atFirstRefusal).toBeGreaterThan(0.95 * BUDGET)
    expect(atEnd).toBeLessThanOrEqual(BUDGET + AGENTS * (dearest - RESERVED))
  })

  test('never pass it with reserve: cap', async () => {
    const { atEnd } = await race('cap')
    expect(atEnd).toBeGreaterThan(BUDGET / 2)
    expect(atEnd).toBeLessThanOrEqual(BUDGET)
  })
})
