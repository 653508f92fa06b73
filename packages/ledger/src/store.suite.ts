import { expect, test } from 'vitest'
import { BOUND, chargeOf, DAY, lineOf, NOON, payerOf, responseKey, rig } from './rig.suite.ts'

/** What every store must do. `fresh` gives the settings of an empty one. */
export function storeSuite(fresh) {
  test('a budget for two admits two of fifty, and says whether waiting can help', async () => {
    const { store, reserve, standing } = await rig(fresh())
    const payer = payerOf({ costPerDay: 250 })
    const answers = await Promise.all(Array.from({ length: 50 }, () => reserve(payer, 100)))
    const grants = answers.filter((answer) => answer.granted)
    expect(grants.map((grant) => grant.remaining)).toEqual([250, 250])
    expect(answers[49]).toMatchObject({ cause: 'reserved', scope: 'tenant', limit: 'costPerDay' })
    expect(await standing('web')).toEqual({ spentToday: 0, spentThisMonth: 0, reserved: 200, inFlight: 2 })
    for (const { lease } of grants) store.settle(lease, chargeOf(payer, 90))
    expect(await reserve(payer, 71)).toEqual({
      granted: false,
      cause: 'budget',
      scope: 'tenant',
      limit: 'costPerDay',
      remaining: 70,
      resetsAt: Date.parse('2030-01-31'),
    })
    expect((await reserve(payer, 70)).granted).toBe(true)
  })

  test('debits tenant and project together, or neither', async () => {
    const { reserve, standing } = await rig(fresh())
    const tenant = { costPerMonth: 100 }
    expect(await reserve(payerOf(tenant, { costPerDay: 10 }), 11)).toMatchObject({ scope: 'project', remaining: 10 })
    expect((await standing()).reserved).toBe(0)
    await reserve(payerOf(tenant, {}, 'other'), 95)
    expect(await reserve(payerOf(tenant, { costPerDay: 10 }), 10)).toMatchObject({ scope: 'tenant', cause: 'reserved' })
    expect((await standing('web')).reserved).toBe(0)
  })

  test('spend from before a limit counts, budget outranks other refusals, and a free request passes it', async () => {
    const { store, reserve } = await rig(fresh())
    store.settle(undefined, chargeOf(payerOf(), 500))
    const payer = payerOf({ concurrentRequests: 1, requestsPerMinute: 1, costPerDay: 100 }, { costPerMonth: 100 })
    expect(await reserve(payer, 0)).toMatchObject({ granted: true, remaining: 0 })
    expect(await reserve(payer, 1)).toMatchObject({
      cause: 'budget',
      limit: 'costPerMonth',
      resetsAt: Date.parse('2030-02-01'),
    })
  })

  test('settling without a charge gives back all but the request itself', async () => {
    const { store, reserve, rows } = await rig(fresh())
    const payer = payerOf({ concurrentRequests: 1, requestsPerMinute: 2, tokensPerMinute: 10, costPerDay: 10 })
    const first = await reserve(payer, 10, 10)
    expect(await reserve(payer)).toMatchObject({ cause: 'concurrency', resetsAt: undefined })
    store.settle(first.lease, undefined)
    const second = await reserve(payer, 10, 10)
    expect(second.granted).toBe(true)
    store.settle(second.lease, undefined)
    expect(await reserve(payer)).toMatchObject({ cause: 'rate', limit: 'requestsPerMinute' })
    expect(await rows()).toEqual([])
  })

  test('a lease settles once', async () => {
    const { store, reserve, standing } = await rig(fresh())
    const payer = payerOf({ concurrentRequests: 5 })
    const [{ lease, remaining }] = [await reserve(payer, 7), await reserve(payer, 1)]
    store.settle(lease, chargeOf(payer, 5))
    store.settle(lease, chargeOf(payer, 5))
    expect(remaining).toBe(Infinity)
    expect(await store.raise(lease, 100)).toBe(false)
    expect(await standing()).toMatchObject({ spentToday: 5, reserved: 1, inFlight: 1 })
  })

  test('raises a lease only where there is room, and a raise that crosses its settlement leaves nothing', async () => {
    const { store, reserve, standing } = await rig(fresh())
    const payer = payerOf({ costPerDay: 100, concurrentRequests: 2, requestsPerMinute: 2 })
    const [{ lease }] = [await reserve(payer, 10), await reserve(payer, 20)]
    expect([await store.raise(lease, 81), await store.raise(lease, 70), await store.raise(lease, 5)]).toEqual([
      false,
      true,
      true,
    ])
    expect(await standing()).toMatchObject({ reserved: 90, inFlight: 2 })
    const raising = store.raise(lease, 75)
    store.settle(lease, undefined)
    await raising
    expect(await standing()).toMatchObject({ reserved: 20, inFlight: 1 })
  })

  test('the edge of a minute lets nothing extra through', async () => {
    const { reserve, clock } = await rig(fresh(), { now: NOON + 58_500 })
    const payer = payerOf({}, { requestsPerMinute: 2 })
    await reserve(payer)
    clock.now = NOON + 59_900
    await reserve(payer)
    for (clock.now of [NOON + 60_100, NOON + 118_499]) {
      expect(await reserve(payer)).toMatchObject({ cause: 'rate', scope: 'project', resetsAt: NOON + 118_500 })
    }
    clock.now++
    expect([(await reserve(payer)).granted, (await reserve(payer)).granted]).toEqual([true, false])
  })

  test('tokens are corrected at settlement, and an outsize request gets an empty window', async () => {
    const { store, reserve, clock } = await rig(fresh())
    const payer = payerOf({ tokensPerMinute: 100 })
    const outsize = await reserve(payer, 0, 5000)
    expect(await reserve(payer, 0, 1)).toMatchObject({ limit: 'tokensPerMinute' })
    store.settle(outsize.lease, chargeOf(payer, 0, 40))
    expect(await reserve(payer, 0, 5000)).toMatchObject({ granted: false, resetsAt: NOON + 60_000 })
    const long = await reserve(payer, 0, 60)
    clock.now += 3_600_000
    store.settle(long.lease, chargeOf(payer, 0, 150))
    expect([(await reserve(payer, 0, 11)).granted, (await reserve(payer, 0, 10)).granted]).toEqual([false, true])
  })

  test('a request across midnight is charged to the new day and leaves nothing behind', async () => {
    const { store, reserve, standing, clock, rows } = await rig(fresh())
    const payer = payerOf({ costPerDay: 100 })
    store.settle(undefined, chargeOf(payer, 1))
    for (const [cost, spentThisMonth] of [
      [20, 21],
      [40, 40],
    ]) {
      const { lease } = await reserve(payer, 50)
      clock.now += DAY
      store.settle(lease, chargeOf(payer, cost))
      expect(await standing('web')).toEqual({ spentToday: cost, spentThisMonth, reserved: 0, inFlight: 0 })
    }
    expect((await rows()).map((row) => row.day)).toEqual(['2030-01-30', '2030-01-31', '2030-02-01'])
    expect(await rows({ since: '2030-01-31', until: '2030-01-31' })).toMatchObject([{ cost: 20 }])
  })

  test.each([30 * DAY, DAY, -40 * DAY])(
    'budgets follow a clock that is %i ms wrong and then corrected',
    async (error) => {
      const payer = payerOf({ costPerDay: 100, costPerMonth: 1000 })
      const first = await rig(fresh(), { now: NOON - DAY })
      const { clock } = first
      const spend = async ({ store, standing }, cost) => {
        store.settle(undefined, chargeOf(payer, cost))
        return (await standing('web')).spentToday
      }
      await spend(first, 7)
      clock.now = NOON
      await spend(first, 60)
      clock.now = NOON + error
      expect(await spend(first, 100)).toBe(100)
      clock.now = NOON
      expect(await first.reserve(payer, 41)).toMatchObject({ remaining: 40, resetsAt: Date.parse('2030-01-31') })
      expect(await spend(first, 10)).toBe(70)
      await first.store.close()

      clock.now = NOON + error
      const second = await rig(first.settings, clock)
      clock.now = NOON
      expect(await spend(second, 5)).toBe(75)
      expect((await second.standing()).spentThisMonth).toBe(error === DAY ? 182 : 82)
      expect(await second.rows({ since: '2030-01-30', until: '2030-01-30' })).toMatchObject([{ cost: 75, requests: 3 }])
    },
  )

  test.each([3_600_000, 30 * DAY])('a minute stays a minute when the clock is set back %i ms', async (step) => {
    const { reserve, clock } = await rig(fresh(), { now: NOON + step })
    const payer = payerOf({ requestsPerMinute: 1 }, { tokensPerMinute: 10 })
    await reserve(payer, 0, 10)
    clock.now = NOON
    const { resetsAt } = await reserve(payer, 0, 10)
    expect(resetsAt).toBeGreaterThan(NOON)
    expect(resetsAt).toBeLessThanOrEqual(NOON + 60_000)
    expect(await reserve({ ...payer, tenantLimits: {} }, 0, 10)).toMatchObject({ limit: 'tokensPerMinute' })
    clock.now += 60_000
    expect([(await reserve(payer, 0, 10)).granted, (await reserve(payer)).granted]).toEqual([true, false])
  })

  test('a clock that jumps ahead and is corrected costs no affinity, even with a restart', async () => {
    const clock = { now: Date.now() }
    let { store, settings } = await rig(fresh(), clock)
    await store.remember(responseKey('r'), BOUND, DAY)
    clock.now += 30 * DAY
    for (let starts = 0; starts < 2; starts++) {
      // Enough to rewrite every file of the embedded store.
      for (let i = 0; i < 100; i++) store.remember(responseKey(`${i}`), BOUND, DAY)
      await store.close()
      if (starts === 1) clock.now -= 30 * DAY
      store = (await rig(settings, clock)).store
    }
    expect(await store.recall(responseKey('r'))).toEqual(BOUND)
  })

  test("reads one tenant's spend alone", async () => {
    const { store, rows } = await rig(fresh())
    for (const tenant of ['acme', 'beta']) store.settle(undefined, chargeOf(payerOf({}, {}, 'web', tenant), 1))
    expect([await rows({ tenant: 'beta' }), await rows({ tenant: 'none' })]).toMatchObject([[{ tenant: 'beta' }], []])
  })

  test('money is exact to sixteen digits, and absurd estimates leave no trace', async () => {
    const { store, reserve, standing, rows } = await rig(fresh())
    for (let i = 0; i < 3; i++) {
      store.settle(undefined, chargeOf(payerOf(), 987_654_321_098_767))
      await standing()
    }
    const payer = payerOf({ costPerMonth: 2_962_962_963_296_302 })
    expect(await reserve(payer, 2)).toMatchObject({ cause: 'budget', remaining: 1 })
    expect(await rows()).toMatchObject([{ cost: 2_962_962_963_296_301 }])
    for (const absurd of [1e300, Infinity, Number.NaN, -5, 0.5]) {
      const { lease } = await reserve(payerOf({ tokensPerMinute: 10 }), absurd, absurd)
      store.settle(lease, undefined)
    }
    expect(await standing()).toMatchObject({ reserved: 0, inFlight: 0 })
  })

  test('rows count estimated, unpriced and tenantless requests', async () => {
    const { store, rows } = await rig(fresh())
    const line = lineOf('m', undefined, { inputTokens: 3, cacheReadTokens: 2, cacheWriteTokens: 1, outputTokens: 4 })
    store.settle(undefined, { payer: undefined, client: 'a', estimated: true, lines: [line] })
    store.settle(undefined, chargeOf(undefined, 9, 10))
    expect(await rows()).toEqual([
      {
        day: '2030-01-30',
        tenant: undefined,
        project: undefined,
        model: 'm',
        client: 'a',
        requests: 2,
        cacheReadTokens: 2,
        cacheWriteTokens: 1,
        inputTokens: 13,
        outputTokens: 4,
        cost: 9,
        estimatedCost: 0,
        estimatedRequests: 1,
        unpricedRequests: 1,
      },
    ])
  })

  test('each model and client has its own row, and a request counts once', async () => {
    const { store, reserve, rows, standing } = await rig(fresh())
    const payer = payerOf({ tokensPerMinute: 100 })
    const lines = [lineOf('m', 1, { inputTokens: 10 }), lineOf('advisor', 20, { outputTokens: 80 }), lineOf('new')]
    store.settle((await reserve(payer)).lease, { payer, client: 'a', estimated: true, lines })
    store.settle(undefined, { ...chargeOf(payer, 300), client: 'b' })
    const found = (await rows()).map((it) => [
      it.client,
      it.model,
      it.cost,
      it.estimatedCost,
      it.requests,
      it.estimatedRequests,
      it.unpricedRequests,
    ])
    expect(found.filter(([, model]) => model !== 'new').sort()).toEqual([
      ['a', 'advisor', 20, 20, 0, 0, 0],
      ['a', 'm', 1, 1, 1, 1, 1],
      ['b', 'm', 300, 0, 1, 0, 0],
    ])
    expect((await standing()).spentToday).toBe(321)
    expect([(await reserve(payer, 0, 11)).granted, (await reserve(payer, 0, 10)).granted]).toEqual([false, true])
  })

  test('extends a lease past every limit, never lowers it, and gives back what was not used', async () => {
    const { store, reserve, standing, clock } = await rig(fresh())
    const payer = payerOf({ costPerDay: 100 }, { tokensPerMinute: 100 })
    const { lease } = await reserve(payer, 10, 10)
    clock.now += 30_000
    store.extend(lease, { cost: 150, tokens: 150 })
    store.extend(lease, { cost: 20, tokens: Number.NaN })
    expect(await standing('web')).toMatchObject({ reserved: 150, inFlight: 1 })
    expect(await reserve(payer, 0, 1)).toMatchObject({ limit: 'tokensPerMinute', resetsAt: NOON + 90_000 })
    store.settle(lease, chargeOf(payer, 5, 40))
    store.extend(lease, { cost: 500, tokens: 500 })
    expect(await standing('web')).toMatchObject({ spentToday: 5, reserved: 0, inFlight: 0 })
    clock.now += 30_000
    expect([(await reserve(payer, 0, 71)).granted, (await reserve(payer, 0, 70)).granted]).toEqual([false, true])
  })

  test('no name is confused with another', async () => {
    const { store, reserve, rows } = await rig(fresh())
    const names = [
      '',
      'null',
      'undefined',
      'a',
      'a\tb',
      'a:b',
      '{}',
      '}{a}',
      '"\n\0\\',
      '\ud800',
      '\ud801',
      '__proto__',
      'é😀',
    ]
    const payers = names.flatMap((tenant) => names.map((project) => payerOf({}, { costPerDay: 1 }, project, tenant)))
    for (const payer of payers) store.settle((await reserve(payer, 1)).lease, chargeOf(payer, 1, 0, payer.project))
    const found = (await rows()).map(({ tenant, project, model, cost }) =>
      JSON.stringify([tenant, project, model, cost]),
    )
    expect(found.sort()).toEqual(
      payers.map(({ tenant, project }) => JSON.stringify([tenant, project, project, 1])).sort(),
    )
    const standings = await store.standings([...payers, ...payers, ...names.map((tenant) => ({ tenant }))])
    expect(standings.map((it) => it.spentToday)).toEqual(
      [...payers, ...payers].map(() => 1).concat(names.map(() => names.length)),
    )
  })

  test('an affinity belongs to its tenant, project and kind, and lasts its TTL from the last write', async () => {
    const { store, clock } = await rig(fresh())
    const key = responseKey('x'.repeat(100_000))
    store.remember(key, { exit: 'old', model: 'm' }, 60_000)
    clock.now += 50_000
    store.remember(key, BOUND, 60_000)
    clock.now += 59_999
    expect(await store.recall(key)).toEqual(BOUND)
    for (const other of [
      { tenant: 'beta' },
      { tenant: undefined },
      { project: '' },
      { kind: 'conversation' },
      { kind: 'item' },
      { id: `${key.id}x` },
    ]) {
      expect(await store.recall({ ...key, ...other })).toBeUndefined()
    }
    clock.now++
    expect(await store.recall(key)).toBeUndefined()
  })

  test('spend and affinities outlive the store', async () => {
    const first = await rig(fresh())
    first.store.settle(undefined, chargeOf(payerOf(), 3))
    first.clock.now += DAY
    first.store.settle(undefined, chargeOf(payerOf(), 4))
    first.store.remember(responseKey('r'), BOUND, DAY)
    await first.store.close()
    const second = await rig(first.settings, first.clock)
    second.store.settle(undefined, chargeOf(payerOf(), 10))
    expect(await second.standing('web')).toMatchObject({ spentToday: 14, spentThisMonth: 17 })
    expect(await second.rows()).toMatchObject([{ cost: 3 }, { cost: 14 }])
    expect(await second.store.recall(responseKey('r'))).toEqual(BOUND)
    expect([...first.notices, ...second.notices]).toEqual([])
  })
}
