import { expect, onTestFinished, test, vi } from 'vitest'
import { failing } from './support/exits.ts'
import { as, chat, exitOf, flat, routingOf, tenantsOf, testFleet } from './support/fleet.ts'
import { testGateway } from './support/gateway.ts'
import { answering, type Handler } from './support/provider.ts'

const FLEET = {
  cheap: { usd: 1, seconds: 50, quality: 0.1 },
  quick: { usd: 9, seconds: 5, quality: 0.1 },
  smart: { usd: 9, seconds: 50, quality: 1 },
  steady: { usd: 9, seconds: 50, quality: 0.1 },
  rounded: { usd: 2, seconds: 10, quality: 0.9 },
  spare: { usd: 8, seconds: 45, quality: 0.2 },
}
type Name = keyof typeof FLEET
const NAMES = Object.keys(FLEET) as Name[]

/** Each model is on a client of its name. A provider takes its time by moving the clock, so nothing sleeps. */
async function measuredFleet(tenants: Record<string, object> = { acme: {} }) {
  const realNow = performance.now.bind(performance)
  let skipped = 0
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => realNow() + skipped)
  onTestFinished(() => clock.mockRestore())
  const taking =
    (seconds: number): Handler =>
    (request, response) => {
      skipped += seconds * 1000
      return answering()(request, response)
    }

  const each = <T>(value: (name: Name) => T) =>
    Object.fromEntries(NAMES.map((name) => [name, value(name)])) as Record<Name, T>
  const { providers, clients } = await testFleet(each(() => ({})))
  const startedAt = Date.now()
  const gateway = await testGateway(
    {
      routes: NAMES.map((name) => ({ when: { model: name }, with: { max_failovers: 5 }, exit: name })),
      clients,
      models: each((name) => ({ ...flat(FLEET[name].usd), quality: FLEET[name].quality })),
      tenants: tenantsOf(tenants),
    },
    { now: () => startedAt },
  )
  const heal = (): void => {
    for (const name of NAMES) providers[name].handler = taking(FLEET[name].seconds)
  }
  heal()
  for (const model of NAMES) await chat(gateway, { model })
  const pick = async (strategy: string, more = {}) =>
    exitOf(await chat(gateway, { model_selector: { strategy }, ...more }))
  return { gateway, providers, taking, heal, pick }
}

test('each strategy picks differently on one fleet', async () => {
  const { gateway, providers, heal, pick } = await measuredFleet()
  // All fail once but `steady`. A conversation is then bound to `spare`, since nothing else answers it.
  for (const name of NAMES) providers[name].handler = failing()
  for (const model of NAMES.filter((name) => name !== 'steady')) await chat(gateway, { model })
  providers.spare.handler = answering()
  expect(await pick('sticky', { conversation_id: 'c' })).toBe('spare')
  heal()

  const picks = {}
  for (const strategy of ['highest_availability', 'lowest_cost', 'highest_quality', 'lowest_latency', 'balanced']) {
    picks[strategy] = await pick(strategy)
  }
  expect({ ...picks, sticky: await pick('sticky', { conversation_id: 'c' }) }).toEqual({
    lowest_cost: 'cheap',
    lowest_latency: 'quick',
    highest_quality: 'smart',
    highest_availability: 'steady',
    balanced: 'rounded',
    sticky: 'spare',
  })
  const turns: unknown[] = []
  for (let i = 0; i < 12; i++) turns.push(await pick('round_robin'))
  expect(turns).toEqual([...NAMES, ...NAMES])
})

test("balanced is the default, under each tenant's own weights, unless the tenant names another", async () => {
  const only = (weight: string) => ({ routing: { weights: { cost: 0, latency: 0, quality: 0, [weight]: 1 } } })
  const thrifty = { routing: { default_strategy: 'lowest_cost' } }
  const { gateway } = await measuredFleet({ acme: {}, hasty: only('latency'), fussy: only('quality'), thrifty })
  const choices: unknown[] = []
  for (const tenant of ['acme', 'hasty', 'fussy', 'thrifty']) {
    const { strategy, selected_model } = routingOf(await chat(gateway, { model: 'auto' }, as(tenant)))
    choices.push(`${strategy} ${selected_model}`)
  }
  expect(choices).toEqual(['balanced rounded', 'balanced quick', 'balanced smart', 'lowest_cost cheap'])
})

test('lowest_latency leaves a backend that slows down, and returns when it has recovered', async () => {
  const { gateway, providers, taking, heal, pick } = await measuredFleet()
  providers.quick.handler = taking(40)
  expect([await pick('lowest_latency'), await pick('lowest_latency')]).toEqual(['quick', 'rounded'])
  heal()
  expect(await pick('lowest_latency')).toBe('rounded')

  // A minute on, every figure is stale. Samples are drawn at random, so the draw is fixed.
  gateway.advance(61_000)
  const random = vi.spyOn(Math, 'random').mockReturnValue(0)
  onTestFinished(() => random.mockRestore())
  const picks: unknown[] = []
  for (let i = 0; i < NAMES.length + 2; i++) picks.push(await pick('lowest_latency'))
  expect(picks).toEqual([...NAMES, 'quick', 'quick'])
})

test("lowest_cost goes by this request's own mix of input and output", async () => {
  const { clients } = await testFleet({ main: {} })
  const models = {
    reader: { class: 'fast', price: { input: 1, output: 20 } },
    writer: { class: 'fast', price: { input: 10, output: 2 } },
  }
  const gateway = await testGateway({ routes: [{ exit: 'main' }], clients, models })
  const pick = async (fields: object) =>
    (await chat(gateway, { model_selector: { strategy: 'lowest_cost' }, ...fields })).json.model
  expect(await pick({ messages: ['word '.repeat(1000)], max_tokens: 10 })).toBe('reader')
  expect(await pick({ max_tokens: 1000 })).toBe('writer')
})

test("with.strategy ranks a pinned route's exits", async () => {
  const { clients } = await testFleet({ a: {}, b: {} })
  const gateway = await testGateway({ routes: [{ with: { strategy: 'round_robin' }, exit: ['a', 'b'] }], clients })
  const exits: unknown[] = []
  for (let i = 0; i < 4; i++) exits.push(exitOf(await chat(gateway, { model: 'm' })))
  expect(exits).toEqual(['a', 'b', 'a', 'b'])
})
