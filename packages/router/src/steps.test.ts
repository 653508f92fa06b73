import { describe, expect, test } from 'vitest'
import {
  accountOf,
  CHAT,
  decide,
  EMBEDDINGS,
  MODELS,
  OPAQUE,
  prepare,
  priceOf,
  route,
  routerOf,
} from './fleet.suite.ts'

const router = routerOf()
const big = { model: 'big' }
const USD = 1e9

describe('constraints', () => {
  test.each([
    [{ allowProviders: ['e*'] }, 'us:big provider'],
    [{ denyProviders: ['us'] }, 'us:big provider'],
    [{ region: 'eu' }, 'us:big residency'],
  ])('%j', (routing, exclusion) => {
    expect(decide(routerOf({ routing }), big)).toMatchObject({ order: ['eu:big'], excluded: [exclusion] })
  })

  test('a preferred region ranks the others last', () => {
    const routing = { region: 'eu', dataResidency: 'preferred' }
    expect(decide(routerOf({ routing }), big).order).toEqual(['eu:big', 'us:big'])
  })

  test('with nothing left, the refusal names each reason and its setting', () => {
    const { error } = decide(routerOf({ routing: { denyProviders: ['us'], localOnly: true } }), big)
    expect(error).toMatch(/^forbidden: .*"big".*deny_providers.*local_only/)
  })

  test('they bind the name after an alias, and deny_models the one before it too', () => {
    const routes = [route('house', ['us'], { model: 'big' })]
    const code = (routing) => decide(routerOf({ routes, routing }), { model: 'house' }).refusal?.code
    const policies = [
      { allowModels: ['big'] },
      { allowModels: ['house'] },
      { denyModels: ['big'] },
      { denyModels: ['h*'] },
    ]
    expect(policies.map(code)).toEqual([undefined, 'forbidden', 'forbidden', 'forbidden'])
  })

  test("a project cannot re-point its tenant's enforced class", () => {
    const narrowed = accountOf({ enforce: { class: 'fast' } }, { classMap: { fast: ['big'] } })
    expect(decide(routerOf(), { ...big, account: narrowed }).order).toEqual(['us:small'])
  })
})

describe("a caller's own key", () => {
  const own = routerOf({ routes: [route('m', ['own1', 'own2', 'us']), route('n', ['own1'])] })

  test('goes to one origin, even when that one is down', () => {
    expect(decide(own, { model: 'm' })).toMatchObject({ order: ['own1:m', 'us:m'], excluded: ['own2:m credential'] })
    expect(decide(own, { model: 'm' }, { states: { own1: 'open' } }).order).toEqual(['us:m'])
  })

  test('is needed by the clients that pass it on', () => {
    expect(decide(own, { model: 'm', lacksProviderKey: true }).order).toEqual(['us:m'])
    expect(decide(own, { model: 'n', lacksProviderKey: true }).error).toMatch(/^unauthenticated: .*x-throughline-key/)
  })
})

describe('health', () => {
  test.each([
    ['open', ['eu:big']],
    ['half_open', ['eu:big', 'us:big']],
    ['trial', ['us:big', 'eu:big']],
  ])('%s', (us, order) => {
    expect(decide(router, big, { states: { us } }).order).toEqual(order)
  })

  test('with all open, the refusal says when the first reopens', () => {
    expect(decide(router, big, { states: { us: 'open', eu: 'open' } })).toMatchObject({
      refusal: { code: 'provider_unavailable', retryAfterMs: 4000 },
      excluded: ['us:big health', 'eu:big health'],
    })
  })

  test("a pinned request's only candidate is always tried, a selector's is not", () => {
    const states = { us: 'open' }
    expect(decide(router, { model: 'small' }, { states }).order).toEqual(['us:small'])
    expect(decide(router, { model: 'auto/fast' }, { states }).order).toEqual([])
  })
})

describe('budget', () => {
  const downgrading = (more) => routerOf({ routing: { autoDowngrade: true, ...more } })

  test('estimates from the input, the cap and the choices', () => {
    const estimate = (request) =>
      prepare(router, request).estimate({ price: priceOf({}, MODELS[request.model]?.price) })
    expect(estimate({ ...big, choices: 2 })).toEqual({ cost: 0.21 * USD, tokens: 3000 })
    expect(estimate({ ...big, outputCap: undefined })).toEqual({ cost: 419_600_000, tokens: 5096 })
    expect(estimate({ model: 'embed-a', endpoint: EMBEDDINGS })).toEqual({ cost: 2_000_000, tokens: 1000 })
    expect(estimate({ model: 'unlisted' }).cost).toBeUndefined()
    expect(estimate({ ...big, endpoint: { ...CHAT, kind: 'lookup' } }).cost).toBe(0)
  })

  test('fits to the nano-dollar, and says by how much it does not', () => {
    expect(decide(router, big, { remaining: 110_000_000 }).order).toHaveLength(2)
    const { error } = decide(router, big, { remaining: 109_999_999 })
    expect(error).toMatch(/^budget_exceeded: .*\$0\.11 on "big".*\$0\.109999999 of the budget/)
    const capped = routerOf({ routing: { costPerRequest: 0.1 * USD } })
    expect(decide(router, big, { remaining: 12_345_678 }).error).toContain('$0.0123 of the budget')
    expect(decide(router, big, { remaining: 0 }).error).toMatch(/\$0\.11 on .*\$0\.00 of the budget/)
    expect(decide(capped, big, { remaining: USD }).error).toContain('usd_per_request is $0.10')
  })

  test('drops what a selector cannot afford', () => {
    const decision = decide(router, { selector: { strategy: 'highest_quality' } }, { remaining: 0.05 * USD })
    expect(decision.order).toEqual(['us:mid', 'us:small'])
    expect(decision.excluded).toContain('us:big budget')
  })

  test('no price is not free, a local client is, and so is a lookup', () => {
    for (const remaining of [USD, Infinity]) {
      expect(decide(router, { model: 'unlisted' }, { remaining }).error).toContain('models.unlisted.price')
    }
    expect(decide(routerOf({ routes: [route('*', ['gpu'])] }), big, { remaining: -5 }).order).toEqual(['gpu:big'])
    expect(decide(router, { ...big, endpoint: { ...CHAT, kind: 'lookup' } }, { remaining: 0 }).order).toHaveLength(2)
  })

  test('an outage of the one affordable candidate is an outage', () => {
    const live = { remaining: 0.002 * USD, states: { 'us:small': 'open' } }
    expect(decide(router, { model: 'auto' }, live).refusal.code).toBe('provider_unavailable')
  })

  test('auto_downgrade takes the cheapest that passes every other step', () => {
    const live = { remaining: 0.05 * USD }
    expect(decide(downgrading(), big, live)).toMatchObject({
      order: ['us:small', 'us:mid'],
      chosen: true,
      record: { downgraded: true, strategy: 'lowest_cost' },
    })
    expect(decide(downgrading({ denyModels: ['small'] }), { model: 'auto/frontier' }, live).order).toEqual(['us:mid'])
  })

  test.each([
    ['an enforced class', { enforce: { class: 'frontier' } }, big, 0.05],
    ['a capability', {}, { selector: { capability: 'vision' } }, 0.05],
    ['an embedding model', {}, { model: 'embed-a', endpoint: EMBEDDINGS }, 0.0015],
  ])('auto_downgrade never sets aside %s', (_, routing, request, left) => {
    expect(decide(downgrading(routing), request, { remaining: left * USD }).refusal.code).toBe('budget_exceeded')
  })

  test('an outage is no reason to downgrade', () => {
    const states = { 'us:big': 'open', eu: 'open' }
    expect(decide(downgrading(), big, { remaining: USD, states }).refusal.code).toBe('provider_unavailable')
  })
})

describe('a stored response', () => {
  const issuer = { exit: 'eu', model: 'old' }
  const next = (on, request, more) => decide(on, { responseId: 'r', ...request }, { issuer, ...more })

  test('is continued where it is held, even if that is down', () => {
    expect(next(router, big, { states: { eu: 'open' } }).order).toEqual(['eu:big'])
    expect(next(router, { model: 'mid' }).order).toEqual(['eu:old'])
    expect(next(router, { endpoint: OPAQUE }).order).toEqual(['eu:undefined'])
  })

  test('or not at all', () => {
    expect(next(routerOf({ routing: { region: 'us' } }), big).error).toMatch(/^forbidden: .*residency/)
    expect(next(routerOf({ routing: { denyModels: ['old'] } }), { model: 'mid' }).refusal.code).toBe('forbidden')
    expect(next(routerOf({ routing: { enforce: { model: 'mid' } } }), big).error).toMatch(/^forbidden: .*held by "eu"/)
    expect(next(router, big, { issuer: { ...issuer, exit: 'gone' } }).error).toMatch(/held by a backend of "gone"/)
    expect(next(routerOf({ routing: { autoDowngrade: true } }), big, { remaining: 0.05 * USD }).order).toEqual([])
  })

  test('that is not remembered is looked for at the first listed exit', () => {
    expect(next(router, big, { issuer: undefined, states: { us: 'open' } }).order).toEqual(['us:big'])
  })
})
