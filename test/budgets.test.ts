import { parseConfig } from '@throughline/gateway'
import { describe, expect, test } from 'vitest'
import { post } from './support/caller.ts'
import { failing } from './support/exits.ts'
import {
  as,
  chat,
  exitOf,
  flat,
  holdAnswers,
  keyOf,
  routingOf,
  tenantsOf,
  testFleet,
  testStores,
  testTenant,
} from './support/fleet.ts'
import { testGateway, until } from './support/gateway.ts'
import { answering } from './support/provider.ts'
import { expectRefusal } from './support/requests.ts'

const CENT = { model: 'cent' }
const models = {
  dime: { ...flat(0.1), class: 'frontier', quality: 0.9 },
  nickel: { ...flat(0.05), class: 'fast', quality: 0.5 },
  cent: { ...flat(0.01), class: 'fast', quality: 0.1 },
}
const BEST = { model_selector: { strategy: 'highest_quality' } }

describe.for(testStores())('on the $name store', (store) => {
  const tenant = (terms: object, config = {}, client = {}) =>
    testTenant(terms, { models, store: store.fresh(), ...config }, client)

  test.for([
    ['usd_per_day', '2031-03-11', 1],
    ['usd_per_month', '2031-04-01', 22],
  ] as const)('a spent %s names itself and its reset, and then resets', async ([limit, resetDay, days]) => {
    const { gateway, provider } = await tenant({ limits: { [limit]: 0.025 } })
    await chat(gateway, CENT)
    await chat(gateway, CENT)
    const reply = await chat(gateway, CENT)
    const message = expectRefusal(reply, 402, 'budget_exceeded')
    for (const part of [`${limit} ($0.025)`, '"acme"', '$0.005', `${resetDay}T00:00:00`])
      expect(message).toContain(part)
    expect([reply.headers['x-should-retry'], provider.requests.length]).toEqual(['false', 2])
    gateway.advance((days - 1) * 86_400_000)
    expect((await chat(gateway, CENT)).status).toBe(402)
    gateway.advance(86_400_000)
    expect((await chat(gateway, CENT)).status).toBe(200)
  })

  test('a request is debited to its project and its tenant at once', async () => {
    const { gateway } = await tenant({
      limits: { usd_per_day: 0.03 },
      project_defaults: { limits: { usd_per_day: 0.02 } },
      projects: { a: { keys: [keyOf('a')] }, b: { keys: [keyOf('b')], limits: { usd_per_day: 5 } } },
    })
    for (const project of ['a', 'a']) expect((await chat(gateway, CENT, as(project))).status).toBe(200)
    expect(expectRefusal(await chat(gateway, CENT, as('a')), 402, 'budget_exceeded')).toContain('project "a"')
    expect((await chat(gateway, CENT, as('b'))).status).toBe(200)
    expect(expectRefusal(await chat(gateway, CENT, as('b')), 402, 'budget_exceeded')).toContain('0.03) of tenant')
  })

  test('a selector drops the models that no longer fit, and is refused when none does', async () => {
    const { gateway } = await tenant({ limits: { usd_per_day: 0.16 } })
    const replies = [await chat(gateway, BEST), await chat(gateway, BEST), await chat(gateway, BEST)]
    expect(replies.map(({ json }) => json.model)).toEqual(['dime', 'nickel', 'cent'])
    expect(replies[1]?.json.routing.excluded).toEqual([{ model: 'dime', exit: 'main', reason: 'budget' }])
    expectRefusal(await chat(gateway, BEST), 402, 'budget_exceeded')
  })

  test.for(['dime', 'auto/frontier'])('%s is downgraded only with auto_downgrade, to the cheapest', async (model) => {
    const limits = { usd_per_day: 0.09 }
    const tenants = tenantsOf({ acme: { limits }, thrifty: { limits, routing: { auto_downgrade: true } } })
    const { gateway } = await tenant({}, { tenants })
    expectRefusal(await chat(gateway, { model }), 402, 'budget_exceeded')
    const reply = await chat(gateway, { model }, as('thrifty'))
    expect([reply.json.model, routingOf(reply).downgraded]).toEqual(['cent', true])
  })

  test('a downgrade keeps to the constraints, and never sets enforce aside', async () => {
    const terms = (routing: object) => ({
      limits: { usd_per_day: 0.09 },
      routing: { auto_downgrade: true, ...routing },
    })
    const tenants = tenantsOf({ acme: terms({ deny_models: ['cent'] }), held: terms({ enforce: { model: 'dime' } }) })
    const { gateway } = await tenant({}, { tenants })
    expect((await chat(gateway, { model: 'dime' })).json.model).toBe('nickel')
    expectRefusal(await chat(gateway, { model: 'dime' }, as('held')), 402, 'budget_exceeded')
  })

  test('what is reserved but not used comes back, also after a failure', async () => {
    const perToken = { m: { price: { input: 1, output: 100 } } }
    const { gateway, provider } = await tenant({ limits: { usd_per_day: 0.11 } }, { models: perToken })
    for (const status of [200, 500, 400, 200, 200]) {
      provider.handler = status === 200 ? answering() : failing(status)
      expect((await chat(gateway, { model: 'm', max_tokens: 1000 })).status).toBe(status)
    }
  })

  test.for([
    [0.105, 200],
    [0.09, 500],
  ])('a failover to a dearer model must fit too: with $%d it ends in %i', async ([usd_per_day, status]) => {
    const { providers, clients } = await testFleet({ first: {}, second: {} })
    const gateway = await testGateway({
      routes: [{ exit: ['first', { to: 'second', model: 'dime' }] }],
      clients,
      models,
      tenants: tenantsOf({ acme: { limits: { usd_per_day } } }),
      store: store.fresh(),
    })
    providers.first.handler = failing()
    const reply = await chat(gateway, CENT)
    expect([reply.status, exitOf(reply)]).toEqual([status, status === 200 ? 'second' : 'first'])
  })

  test('when only reservations are in the way, a selector takes a cheaper model and others are told to retry', async () => {
    const { gateway, provider } = await tenant({ limits: { usd_per_day: 0.12 }, routing: { auto_downgrade: true } })
    const release = holdAnswers(provider)
    const first = chat(gateway, BEST)
    await until(() => provider.requests.length === 1)
    provider.handler = answering()
    const [selected, ...refused] = await Promise.all(
      [BEST, { model: 'dime' }, { model: 'auto/frontier' }].map((fields) => chat(gateway, fields)),
    )
    expect(selected?.json.model).toBe('cent')
    for (const reply of refused) {
      expect(expectRefusal(reply, 429, 'quota_exceeded')).toMatch(/usd_per_day.*in flight/)
      expect(reply.headers['retry-after']).toBeDefined()
    }
    release()
    expect((await first).json.model).toBe('dime')
  })

  test('a reload that changes a budget keeps what was spent', async () => {
    const { gateway } = await tenant({})
    const statusUnder = async (usd_per_day: number) => {
      await gateway.reload(
        parseConfig({ ...gateway.config, tenants: tenantsOf({ acme: { limits: { usd_per_day } } }) }),
      )
      return (await chat(gateway, CENT)).status
    }
    await chat(gateway, CENT)
    expect([await statusUnder(0.01), await statusUnder(0.02), await statusUnder(0.02)]).toEqual([402, 200, 402])
  })
})

test.for([
  ['/v1/chat/completions', { max_tokens: 900 }, 200],
  ['/v1/chat/completions', { max_completion_tokens: 1100 }, 402],
  ['/v1/chat/completions', { max_tokens: 1, max_completion_tokens: 1100 }, 402],
  ['/v1/chat/completions', { max_tokens: 600, n: 2 }, 402],
  ['/v1/chat/completions', { max_tokens: -1 }, 402],
  ['/v1/chat/completions', {}, 402],
  ['/v1/chat/completions', { max_tokens: 1, messages: ['word '.repeat(20_000)] }, 402],
  ['/v1/responses', { max_output_tokens: 900 }, 200],
  ['/v1/messages', { max_tokens: 900 }, 200],
  ['/v1beta/models/m:generateContent', { generationConfig: { maxOutputTokens: 900 } }, 200],
  ['/v1beta/models/m:generateContent', { generationConfig: { maxOutputTokens: 900, candidateCount: 2 } }, 402],
  ['/api/chat', { options: { num_predict: 900 } }, 200],
] as const)('usd_per_request is held against the estimate: %s (%#)', async ([path, fields, status]) => {
  const perToken = { m: { price: { input: 1, output: 10 } } }
  const { gateway } = await testTenant({ limits: { usd_per_request: 0.01 } }, { models: perToken })
  const reply = await post(gateway.url + path, { model: 'm', ...fields }, as('acme'))
  expect([reply.status, reply.text.includes('usd_per_request is $0.01')]).toEqual([status, status === 402])
})

test.for(['usd_per_request', 'usd_per_day'])('under %s a model with no price is refused, not free', async (limit) => {
  const { gateway } = await testTenant({ limits: { [limit]: 5 } }, { models: { ...models, mystery: { quality: 1 } } })
  const message = expectRefusal(await chat(gateway, { model: 'mystery' }), 402, 'budget_exceeded')
  expect(message).toContain('models.mystery.price')
  expect(routingOf(await chat(gateway, BEST)).excluded).toEqual([
    { model: 'mystery', exit: 'main', reason: 'unpriced' },
  ])
})

test('a budget of nothing still allows a local model and counting tokens', async () => {
  const terms = { limits: { usd_per_day: 0 } }
  const { gateway: local } = await testTenant(terms, {}, { local: true })
  expect((await chat(local, { model: 'mystery' })).status).toBe(200)
  const { gateway } = await testTenant(terms)
  expect((await post(`${gateway.url}/v1/messages/count_tokens`, CENT, as('acme'))).status).toBe(200)
  expectRefusal(await chat(gateway, CENT), 402, 'budget_exceeded')
})
