import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { hasRedis, startRedis, startRedisCluster, startRedisSentinel } from '../../../../test/support/redis.ts'
import { readSpend } from '../../../../test/support/spend.ts'
import { BOUND, chargeOf, DAY, NOON, payerOf, responseKey, rig, TARGET } from '../rig.suite.ts'

const UNAVAILABLE = { code: 'store_unavailable' }
const payer = payerOf({ costPerDay: 1000, concurrentRequests: 2 })
const soon = (check) => vi.waitFor(check, { timeout: 20_000, interval: 25 })
const levelsOf = (notices) => notices.map((notice) => notice.slice(0, 4))

async function started(starting = startRedis({ password: 'hunter2' })) {
  const redis = await starting
  onTestFinished(() => redis.stop())
  return redis
}

/** A replica in a process of its own, which holds a lease of 100 and settles it at 30 when it reads a line. */
async function spawnReplica(settings) {
  const program = `
    import { openRedisStore } from '${new URL('../index.ts', import.meta.url)}'
    const store = await openRedisStore(${JSON.stringify(settings)}, { now: () => ${NOON}, onNotice() {} })
    const { lease } = await store.reserve(${JSON.stringify(payer)}, ${JSON.stringify(TARGET)}, { cost: 100, tokens: 1 })
    process.stdin.once('data', () => store.settle(lease, ${JSON.stringify(chargeOf(payer, 30))}))
    console.log('reserved')`
  const child = spawn(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', program], {
    stdio: ['pipe', 'pipe', 'inherit'],
  })
  onTestFinished(() => void child.kill('SIGKILL'))
  await once(child.stdout, 'data')
  return child
}

describe.skipIf(!hasRedis)('when Redis', () => {
  test('freezes: calls fail, then fail fast; a late grant is freed and a late settlement counts once', async () => {
    const redis = await started()
    const { store, reserve, standing, notices, rows } = await rig({ url: redis.url })
    const { lease } = await reserve(payer, 10)
    redis.freeze()
    store.settle(lease, chargeOf(payer, 7))
    await expect(reserve(payer, 500)).rejects.toMatchObject(UNAVAILABLE)
    const calls = [reserve(payer, 1), store.recall(responseKey('other')), standing()].map((call) =>
      call.catch((error) => error.code),
    )
    expect(await Promise.race([Promise.all(calls), sleep(0)])).toEqual(Array(3).fill('store_unavailable'))
    for (let i = 0; i < 100; i++) store.settle(undefined, chargeOf(payer, 1))
    await store.remember(responseKey('r'), BOUND, DAY)
    redis.thaw()
    await soon(async () => expect(await standing()).toMatchObject({ spentToday: 107, reserved: 0, inFlight: 0 }))
    expect(await rows()).toMatchObject([{ requests: 101, estimatedRequests: 0 }])
    expect(await (await rig({ url: redis.url })).store.recall(responseKey('r'))).toEqual(BOUND)
    expect(levelsOf(notices)).toEqual(['warn', 'info'])
    expect(notices.join()).not.toContain('hunter2')
  })

  test.each([
    ['kill', 'start'],
    ['freeze', 'thaw'],
  ])('is away at the start (%s): the store opens, and catches up', async (leave, comeBack) => {
    const redis = await started()
    await redis[leave]()
    const { store, reserve, standing, notices } = await rig({ url: redis.url })
    await expect(reserve(payer, 1)).rejects.toMatchObject(UNAVAILABLE)
    store.settle(undefined, chargeOf(payer, 5))
    await sleep(600)
    await redis[comeBack]()
    await soon(async () => expect((await standing()).spentToday).toBe(5))
    expect(levelsOf(notices)).toEqual(['warn', 'info'])
  })

  test.each([
    ['restarts empty', (redis) => redis.restart('empty'), 5],
    ['restarts with its data', (redis) => redis.restart('persisted'), 6],
    ['is flushed', (redis) => redis.command('flushall').then(() => redis.command('script', 'flush')), 5],
  ])('%s: live leases still count', async (_, upset, inRows) => {
    const redis = await started()
    const { store, reserve, standing, rows } = await rig({ url: redis.url })
    store.settle(undefined, chargeOf(payer, 1))
    const [first, second] = [await reserve(payer, 10), await reserve(payer, 20)]
    await upset(redis)
    store.settle(first.lease, chargeOf(payer, 5))
    await soon(async () => expect(await reserve(payer, 990)).toMatchObject({ cause: 'reserved' }))
    expect(await standing()).toMatchObject({ spentToday: 6, reserved: 20, inFlight: 1 })
    store.settle(second.lease, undefined)
    expect(await standing()).toMatchObject({ reserved: 0, inFlight: 0 })
    expect(await rows()).toMatchObject([{ cost: inRows }])
  })

  test('is full: that is one outage, and nothing is lost or doubled', async () => {
    const redis = await started()
    const { store, standing, notices } = await rig({ url: redis.url })
    await redis.command('config', 'set', 'maxmemory', 1)
    store.settle(undefined, chargeOf(payer, 5))
    await sleep(800)
    await redis.command('config', 'set', 'maxmemory', 0)
    await soon(async () => expect((await standing()).spentToday).toBe(5))
    expect(notices).toEqual([expect.stringContaining('OOM'), expect.stringContaining('is back')])
  })

  test('stays away: closing takes a bounded time, and says what is lost', async () => {
    const redis = await started()
    const { store, notices } = await rig({ url: redis.url, timeoutMs: 300 })
    redis.freeze()
    store.settle(undefined, chargeOf(payer, 5))
    await store.close()
    expect(notices.at(-1)).toMatch(/is lost/)
  })

  test('refuses the password: the cause is told, the password is not', async () => {
    const url = (await started()).url.replace('hunter2', 'hunter3')
    const told = [...(await rig({ url })).notices, await readSpend({ url }).catch((error) => error.message)]
    expect(told).toEqual(Array(2).fill(expect.stringContaining('WRONGPASS')))
    expect(told.join()).not.toContain('hunter')
  })

  test('holds a newer format: it is refused', async () => {
    const redis = await started()
    await redis.command('set', 'throughline:format', 3)
    await expect(rig({ url: redis.url })).rejects.toThrow('format 3, from a newer')
    await expect(readSpend({ url: redis.url })).rejects.toThrow('format 3, from a newer')
  })

  test('is down: a lease can be extended, and Redis hears of it afterwards', async () => {
    const redis = await started()
    const { store, reserve, standing } = await rig({ url: redis.url })
    const { lease } = await reserve(payer, 10)
    await redis.kill('persisted')
    store.extend(lease, { cost: 5000, tokens: 1 })
    await expect(Promise.resolve(store.remember(responseKey('r'), BOUND, DAY))).resolves.toBeUndefined()
    await redis.start()
    await soon(async () => expect(await standing()).toMatchObject({ reserved: 5000, inFlight: 1 }))
  })

  test('has no such database: that is an error, and nothing is written to another', async () => {
    const redis = await started()
    const cause = /has no database 20.*DB index is out of range/
    await expect(rig({ url: `${redis.url}/20` })).rejects.toThrow(cause)
    await expect(readSpend({ url: `${redis.url}/20` })).rejects.toThrow(cause)
    expect(await redis.command('dbsize')).toBe('0')
  })

  test('fails over under Sentinel: the store follows', async () => {
    const { settings, nodes } = await started(startRedisSentinel())
    const { store, reserve, standing } = await rig(settings)
    const [first] = [await reserve(payer, 10), await reserve(payer, 20)]
    await nodes[0].kill()
    store.settle(first.lease, chargeOf(payer, 5))
    await soon(async () => expect(await standing()).toMatchObject({ spentToday: 5, reserved: 20, inFlight: 1 }))
  })

  test('Cluster has a node frozen: that is one outage', async () => {
    const { settings, nodes } = await started(startRedisCluster())
    const { store, notices, rows } = await rig(settings)
    await expect(rig({ ...settings, url: `${nodes[0].url}/2` })).rejects.toThrow('has no database 2')
    nodes[1].freeze()
    for (let i = 0; i < 20; i++) store.settle(undefined, chargeOf(payerOf({}, {}, 'web', `t${i}`), 5))
    await sleep(2500)
    nodes[1].thaw()
    await soon(() => expect(levelsOf(notices)).toEqual(['warn', 'info']))
    expect((await rows()).map((row) => row.cost)).toEqual(Array(20).fill(5))
  })
})

describe.skipIf(!hasRedis)('a replica', () => {
  test('keeps its lease while it lives; once killed, it is charged the estimate and its slot comes back', async () => {
    const settings = { url: (await started()).url, leaseMs: 900 }
    const child = await spawnReplica(settings)
    const { standing } = await rig(settings)
    await sleep(1200)
    await soon(async () => expect(await standing()).toMatchObject({ spentToday: 0, reserved: 100, inFlight: 1 }))
    child.kill('SIGKILL')
    await soon(async () =>
      expect(await readSpend(settings)).toMatchObject([
        {
          day: '2030-01-30',
          project: 'web',
          model: 'm',
          client: 'a',
          cost: 100,
          estimatedCost: 100,
          requests: 1,
          estimatedRequests: 1,
        },
      ]),
    )
    expect(await standing()).toMatchObject({ spentToday: 100, reserved: 0, inFlight: 0 })
  })

  test('that was only silent takes its estimate back, and is charged once', async () => {
    const settings = { url: (await started()).url, leaseMs: 300 }
    const child = await spawnReplica(settings)
    const { standing, rows } = await rig(settings)
    child.kill('SIGSTOP')
    await soon(async () => expect(await standing()).toMatchObject({ spentToday: 100, inFlight: 0 }))
    child.stdin.write('\n')
    child.kill('SIGCONT')
    await soon(async () => expect(await standing()).toMatchObject({ spentToday: 30, reserved: 0, inFlight: 0 }))
    expect(await rows()).toMatchObject([{ requests: 1, cost: 30, estimatedCost: 0, estimatedRequests: 0 }])
  })
})
