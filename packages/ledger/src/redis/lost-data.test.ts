import fc from 'fast-check'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { hasRedis, startRedis } from '../../../../test/support/redis.ts'
import { chargeOf, DAY, payerOf, rig } from '../rig.suite.ts'
import { Keys } from './keys.ts'

const payer = payerOf({ costPerDay: 100 }, { costPerMonth: 1000 })
const ACME = new Keys().tenant('acme')
const soon = (check) => vi.waitFor(check, { timeout: 20_000, interval: 25 })

async function replicas(count, terms = {}, config = []) {
  const redis = await startRedis({ config })
  onTestFinished(() => redis.stop())
  const join = () => rig({ url: redis.url, timeoutMs: 10_000, ...terms })
  return { redis, join, all: await Promise.all(Array.from({ length: count }, join)) }
}

async function spend({ store, standing }, cost) {
  store.settle(undefined, chargeOf(payer, cost))
  await standing()
}

async function remove(redis, pattern) {
  const keys = (await redis.command('keys', pattern)).split('\n')
  expect(await redis.command('del', ...keys)).not.toBe('0')
}

const expectSpent = ({ standing }, spent) =>
  soon(async () => {
    for (const project of [undefined, 'web']) {
      expect(await standing(project)).toMatchObject({ spentToday: spent, spentThisMonth: spent })
    }
  })

describe.skipIf(!hasRedis)('when Redis loses data', () => {
  const losses = [
    ['it restarts empty', (redis) => redis.restart('empty')],
    ['it is flushed', (redis) => redis.command('flushall')],
    ["the day's totals are evicted", (redis) => remove(redis, `${ACME}:spent:2030-01-30`)],
    ["the month's totals are evicted", (redis) => remove(redis, `${ACME}:spent:2030-01`)],
  ]

  test.each(losses)('and %s, a spent budget stays spent, and the log says so', async (_, lose) => {
    const { redis, all } = await replicas(1)
    await spend(all[0], 100)
    await lose(redis)
    expect(await soon(() => all[0].reserve(payer, 1))).toMatchObject({ cause: 'budget', remaining: 0 })
    await expectSpent(all[0], 100)
    expect(all[0].notices.filter((notice) => /^warn: .* has lost data/.test(notice))).toHaveLength(1)
    expect(await redis.command('get', 'throughline:format')).toBe('2')
  })

  test.each(losses)('and %s, what replicas saw counts once, on top of what came in between', async (_, lose) => {
    const { redis, all, join } = await replicas(3)
    for (const replica of all) await spend(replica, 10)
    await lose(redis)
    await spend(await join(), 5)
    // It saw only 10. The others are idle, and hear of the loss from it.
    await soon(() => spend(all[0], 0))
    await expectSpent(all[0], 35)
    for (const replica of all) await soon(() => replica.reserve(payer))
    await expectSpent(all[0], 35)
  })

  test('an idle replica finds the loss by itself', async () => {
    const { redis, all, join } = await replicas(1, { leaseMs: 300 })
    await spend(all[0], 100)
    await redis.command('flushall')
    await expectSpent(await join(), 100)
  })

  test('by going back to a snapshot, only what is missing is added', async () => {
    const { redis, all } = await replicas(2)
    await spend(all[0], 10)
    await redis.command('save')
    await spend(all[0], 20)
    await spend(all[1], 30)
    await redis.kill('last saved')
    for (const { store } of all) store.settle(undefined, chargeOf(payer, 1))
    await redis.start()
    for (const replica of all) await soon(() => replica.reserve(payer))
    await expectSpent(all[0], 62)
  })

  test('while the clock is wrong, today is still put back', async () => {
    const { redis, all } = await replicas(1)
    await spend(all[0], 100)
    all[0].clock.now += 30 * DAY
    await redis.command('flushall')
    await spend(all[0], 1)
    all[0].clock.now -= 30 * DAY
    expect(await all[0].reserve(payer, 1)).toMatchObject({ cause: 'budget' })
  })

  test.each(['', ':replicas', ':replica:*', ':held:*'])('in the key {T}%s, reservations still add up', async (key) => {
    const { redis, all } = await replicas(2)
    const leases = []
    for (const { reserve } of all) leases.push([(await reserve(payer, 10)).lease, (await reserve(payer, 20)).lease])
    await remove(redis, ACME + key)
    for (const [turn, expected] of [
      { spentToday: 2, reserved: 40, inFlight: 2 },
      { spentToday: 4, reserved: 0, inFlight: 0 },
    ].entries()) {
      for (const [i, { store, standing }] of all.entries()) {
        store.settle(leases[i][turn], chargeOf(payer, 1))
        await standing()
      }
      for (const project of [undefined, 'web']) expect(await all[0].standing(project)).toMatchObject(expected)
    }
  })

  test('again and again, the total is what was spent', async () => {
    const { redis, all } = await replicas(3)
    const step = fc.record({ replica: fc.nat(2), cost: fc.integer({ min: 1, max: 50 }), flush: fc.nat(3) })
    let total = 0
    for (const { replica, cost, flush } of fc.sample(step, { seed: 9, numRuns: 60 })) {
      if (flush === 0) await redis.command('flushall')
      await spend(all[replica], cost)
      total += cost
      await expectSpent(all[replica], total)
      await all[replica].reserve(payer, 1e9)
    }
  })

  test("an estimate that is taken back is not mistaken for a loss, and a lease outlasts no step of Redis's clock", async () => {
    const { redis, all } = await replicas(2)
    const [silent, other] = all
    const { lease } = await silent.reserve(payer, 50)
    const id = await redis.command('zrange', `${ACME}:replicas`, 0, 0)
    await redis.command('zadd', `${ACME}:replicas`, Date.now() + 30 * DAY, id)
    await other.standing()
    expect(Number(await redis.command('zscore', `${ACME}:replicas`, id))).toBeLessThanOrEqual(Date.now() + 30_000)
    await redis.command('zadd', `${ACME}:replicas`, 0, id)
    expect(await other.reserve(payer, 51)).toMatchObject({ remaining: 50 })
    silent.store.settle(lease, chargeOf(payer, 5))
    await silent.standing()
    await redis.restart('persisted')
    expect(await soon(() => other.reserve(payer, 1))).toMatchObject({ remaining: 95 })
  })
})

describe.skipIf(!hasRedis)('an evicting policy', () => {
  test('is reported once, even where CONFIG is forbidden', async () => {
    const { redis, all } = await replicas(1, {}, ['maxmemory-policy allkeys-lru', 'rename-command CONFIG ""'])
    await soon(() => expect(all[0].notices).toEqual([expect.stringMatching(/^warn: .*allkeys-lru.*noeviction/)]))
    await redis.restart()
    await soon(() => all[0].reserve(payer))
    expect(all[0].notices.filter((notice) => notice.includes('allkeys-lru'))).toHaveLength(1)
  })

  test('that cannot be read is no obstacle', async () => {
    const { all } = await replicas(1, {}, ['user default on nopass ~* &* +@all -info -config'])
    expect((await all[0].reserve(payer)).granted).toBe(true)
    expect(all[0].notices).toEqual([])
  })
})
