import fc from 'fast-check'
import { expect, test } from 'vitest'
import { failing } from './support/exits.ts'
import { as, chat, flat, tenantsOf, testFleet } from './support/fleet.ts'
import { testGateway } from './support/gateway.ts'
import { answering, resetting } from './support/provider.ts'

test('no request reaches an excluded client or model, whatever fails', async () => {
  const fleet = { us: { region: 'us' }, eu: { region: 'eu' }, gpu: { region: 'us', local: true }, any: {} }
  const names = Object.keys(fleet) as (keyof typeof fleet)[]
  const { providers, clients } = await testFleet(fleet)
  const rules = {
    resident: [{ routing: { region: 'us' } }, (exit) => exit === 'us' || exit === 'gpu'],
    local: [{ routing: { local_only: true, enforce: { class: 'fast' } } }, (exit) => exit === 'gpu'],
    picky: [
      { routing: { deny_providers: ['us'], deny_models: ['big'], default_strategy: 'sticky' } },
      (exit, model) => exit !== 'us' && model !== 'big',
    ],
    poor: [
      { routing: { allow_providers: ['eu', 'any'], auto_downgrade: true }, limits: { usd_per_request: 0.1 } },
      (exit, model) => (exit === 'eu' || exit === 'any') && model === 'small',
    ],
  } as const
  const gateway = await testGateway({
    routes: [
      { when: { model: 'alias' }, with: { model: 'big' }, exit: names },
      { when: { model: 'small' }, exit: [{ to: 'eu', model: 'big' }, ...names] },
      { exit: [...names, { to: 'us', model: 'small' }] },
    ],
    clients,
    models: { big: { ...flat(1), class: 'frontier' }, small: { ...flat(0.01), class: 'fast' } },
    tenants: tenantsOf(Object.fromEntries(Object.entries(rules).map(([name, [terms]]) => [name, terms]))),
  })
  const steps = fc.record({
    tenant: fc.constantFrom(...(Object.keys(rules) as (keyof typeof rules)[])),
    model: fc.constantFrom('big', 'small', 'alias', 'auto', 'auto/fast/round_robin', 'auto/frontier/sticky'),
    model_selector: fc.constantFrom(undefined, { class: 'frontier' }, { strategy: 'lowest_cost' }),
    faults: fc.array(fc.constantFrom(answering(), failing(), failing(429), resetting), {
      minLength: 4,
      maxLength: 4,
    }),
    pause: fc.constantFrom(0, 0, 16_000),
  })
  let arrivals = 0
  for (const { tenant, faults, pause, ...fields } of fc.sample(steps, { seed: 4, numRuns: 200 })) {
    for (const [index, name] of names.entries()) providers[name].handler = faults[index] as (typeof faults)[0]
    gateway.advance(pause)
    await chat(gateway, { ...fields, conversation_id: 'shared' }, as(tenant))
    const seen = names.flatMap((name) => providers[name].requests.splice(0).map(({ json }) => [name, json.model]))
    expect(seen.filter(([exit, model]) => !rules[tenant][1](exit, model))).toEqual([])
    arrivals += seen.length
  }
  expect(arrivals).toBeGreaterThan(200)
})
