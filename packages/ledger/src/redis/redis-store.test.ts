import { randomUUID } from 'node:crypto'
import fc from 'fast-check'
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest'
import { tempFolder } from '../../../../test/support/gateway.ts'
import { hasRedis, startRedis, startRedisCluster } from '../../../../test/support/redis.ts'
import { registrySuite } from '../registry/registry.suite.ts'
import { BOUND, chargeOf, DAY, NOON, payerOf, responseKey, rig } from '../rig.suite.ts'
import { storeSuite } from '../store.suite.ts'

const PATIENT = { timeoutMs: 10_000 }

describe.skipIf(!hasRedis).each([
  ['one server', () => startRedis({ password: 'secret' })],
  ['a cluster', startRedisCluster],
])('on %s', (_, start) => {
  let redis: Awaited<ReturnType<typeof start>>
  beforeAll(async () => {
    redis = await start()
  })
  afterAll(() => redis.stop())
  const fresh = () => ({ ...(redis.settings ?? { url: `${redis.url}/3` }), ...PATIENT, prefix: randomUUID() })

  storeSuite(fresh)
  registrySuite(fresh)

  test('three replicas never pass a budget, and count every nano-dollar', async () => {
    const settings = fresh()
    const replicas = [await rig(settings), await rig(settings), await rig(settings)]
    const payer = payerOf({ costPerDay: 10_000 })
    const answers = await Promise.all(Array.from({ length: 1000 }, (_, i) => replicas[i % 3].reserve(payer, 100)))
    expect(answers.filter((answer) => answer.granted)).toHaveLength(100)
    for (const [i, { lease }] of answers.entries()) if (lease) replicas[i % 3].store.settle(lease, chargeOf(payer, 97))
    for (const replica of replicas) await replica.standing()
    expect(await replicas[0].standing()).toEqual({ spentToday: 9700, spentThisMonth: 9700, reserved: 0, inFlight: 0 })
  })

  test('affinities and breakers reach the other replica', async () => {
    const one = await rig(fresh())
    const other = await rig(one.settings)
    await one.store.remember(responseKey('r'), BOUND, DAY)
    expect(await other.store.recall(responseKey('r'))).toEqual(BOUND)
    one.store.announce({ exit: 'a', model: undefined, forMs: 15_000 })
    await vi.waitFor(() => {
      expect(other.breakers).toEqual([{ exit: 'a', model: undefined, forMs: 15_000 }])
    }, 10_000)
    expect(one.breakers).toEqual([])
  })

  test('answers a random history exactly as the embedded store does', async () => {
    const sometimes = (max) => fc.option(fc.nat(max), { nil: undefined, freq: 2 })
    const limits = fc.record({
      requestsPerMinute: sometimes(12),
      tokensPerMinute: sometimes(400),
      concurrentRequests: sometimes(12),
      costPerDay: sometimes(900),
      costPerMonth: sometimes(3000),
    })
    const step = fc.record({
      kind: fc.constantFrom('reserve', 'reserve', 'settle', 'release', 'raise', 'extend'),
      pick: fc.nat(100),
      cost: fc.nat(100),
      tokens: fc.nat(100),
      wait: fc.oneof({ weight: 30, arbitrary: fc.constantFrom(0, 0, 400, 1000, 9000, 30_000) }, fc.constant(DAY)),
    })
    const histories = fc.sample(fc.tuple(limits, limits, fc.array(step, { minLength: 80, maxLength: 80 })), {
      seed: 7,
      numRuns: 25,
    })
    const play = async ({ store, clock, reserve, standing, rows }) => {
      const seen = []
      for (const [tenant, [tenantLimits, projectLimits, steps]] of histories.entries()) {
        const payers = ['a', 'b', undefined].map((project) => ({
          tenant: `${tenant}`,
          project,
          tenantLimits,
          projectLimits,
        }))
        const open = []
        for (const { kind, pick, cost, tokens, wait } of steps) {
          clock.now += wait
          const payer = payers[pick % 3]
          const at = pick % open.length
          if (kind === 'reserve' || open.length === 0) {
            const { lease, ...answer } = await reserve(payer, cost, tokens)
            if (lease) open.push({ lease, payer })
            seen.push(answer)
          } else if (kind === 'raise') seen.push(await store.raise(open[at].lease, 2 * cost))
          else if (kind === 'extend') {
            store.extend(open[at].lease, { cost: 2 * cost, tokens: 2 * tokens })
            seen.push(await standing(undefined, payer.tenant))
          } else {
            const [held] = open.splice(at, 1)
            store.settle(held.lease, kind === 'settle' ? chargeOf(held.payer, cost, tokens) : undefined)
            seen.push(await standing(held.payer.project, payer.tenant))
          }
        }
      }
      return [...seen, (await rows()).map((row) => JSON.stringify(row)).sort()]
    }
    const expected = await play(await rig({ path: tempFolder() }, { now: NOON }))
    expect(new Set(expected.map((answer) => answer.cause))).toEqual(
      new Set([undefined, 'budget', 'reserved', 'rate', 'concurrency']),
    )
    expect(await play(await rig(fresh(), { now: NOON }))).toEqual(expected)
  })
})
