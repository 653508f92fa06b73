import { randomUUID } from 'node:crypto'
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest'
import { hasRedis, startRedis } from '../../../../test/support/redis.ts'
import { keyIdOf } from '../index.ts'
import { keyOf } from '../registry/registry.suite.ts'
import { DAY, NOON, rig } from '../rig.suite.ts'

const WAIT = { timeout: 10_000, interval: 10 }

describe.skipIf(!hasRedis)('replicas', () => {
  let redis: Awaited<ReturnType<typeof startRedis>>
  beforeAll(async () => {
    redis = await startRedis()
  })
  afterAll(() => redis.stop())

  const key = keyOf('key')
  const isRevoked = async ({ registry }) => (await registry.findKey(key.digest)).revokedAt !== undefined
  async function replicas(count = 2) {
    const settings = { url: redis.url, prefix: randomUUID(), timeoutMs: 10_000 }
    const stores = await Promise.all(Array.from({ length: count }, async () => (await rig(settings)).store))
    return { stores, settings }
  }

  test('find a new key at once, and learn of its revocation unasked', async () => {
    const [one, other] = (await replicas()).stores
    expect(await other.registry.findKey(key.digest)).toBeUndefined()
    await one.registry.addKey(key)
    expect(await isRevoked(other)).toBe(false)
    const before = other.registry.revision
    await one.registry.revokeKey(keyIdOf(key.digest))
    expect(await isRevoked(one)).toBe(true)
    await vi.waitFor(() => expect(other.registry.revision).toBeGreaterThan(before), WAIT)
    expect(await isRevoked(other)).toBe(true)
  })

  test('one of several gets an alert', async () => {
    const { stores } = await replicas(3)
    const claims = await Promise.all(stores.map(({ registry }) => registry.claimAlert('a', 1000, NOON + DAY)))
    expect(claims.sort()).toEqual(['busy', 'busy', 'claimed'])
  })

  test('five thousand wrong keys cost Redis a few commands', async () => {
    const [one, other] = (await replicas()).stores
    await one.registry.addKey(key)
    await one.close()
    await redis.command('config', 'resetstat')
    const found = await Promise.all(
      Array.from({ length: 5000 }, (_, i) => other.registry.findKey(keyOf(`wrong ${i}`).digest)),
    )
    expect(found.filter(Boolean)).toEqual([])
    // At most one read of each table, and the polls.
    expect(Number(/total_commands_processed:(\d+)/.exec(await redis.command('info', 'stats'))[1])).toBeLessThan(300)
  })

  test('keep the keys that they have while Redis is down, and write back a revocation that it lost', async () => {
    const { stores, settings } = await replicas(1)
    const [store] = stores
    const kept = keyOf('kept')
    for (const added of [key, kept]) await store.registry.addKey(added)
    await redis.command('save')
    await store.registry.revokeKey(keyIdOf(key.digest))
    await redis.kill('last saved')
    await vi.waitFor(() => expect(store.failure).toMatch(/unavailable/), WAIT)
    expect(await store.registry.findKey(kept.digest)).toEqual(kept)
    await expect(store.registry.findKey(keyOf('unknown').digest)).rejects.toMatchObject({ code: 'store_unavailable' })
    await expect(store.registry.addKey(keyOf('new'))).rejects.toMatchObject({ code: 'store_unavailable' })

    await redis.start()
    await vi.waitFor(() => expect(store.failure).toBeUndefined(), WAIT)
    expect(await isRevoked(store)).toBe(true)
    const fresh = (await rig(settings)).store
    await vi.waitFor(async () => expect(await isRevoked(fresh)).toBe(true), WAIT)
    expect(await fresh.registry.listKeys({ limit: 10 })).toEqual([kept])
  })

  const shutOut = { tenant: 'acme', project: 'ada', settings: { limits: { requests_per_minute: 0 } } }

  test.each([
    ['everything', () => redis.command('flushall')],
    ['the stamps', (prefix) => redis.command('del', `${prefix}:{registry}:stamps`)],
  ])('put back keys and projects when Redis loses %s', async (_, lose) => {
    const { stores, settings } = await replicas(1)
    await Promise.all([stores[0].registry.addKey(key), stores[0].registry.setProject(shutOut)])
    await stores[0].registry.findKey(keyOf('unknown').digest)
    await lose(settings.prefix)
    const { registry } = (await rig(settings)).store
    await vi.waitFor(async () => {
      expect(await registry.findKey(key.digest)).toEqual(key)
      expect(await registry.findProject('acme', 'ada')).toMatchObject(shutOut)
    }, WAIT)
  })

  test('undo no later change when they put back what Redis lost', async () => {
    const { stores, settings } = await replicas(1)
    const [{ registry }] = stores
    await Promise.all(['ada', 'bob', 'eve'].map((project) => registry.setProject({ ...shutOut, project })))
    await redis.command('save')
    await registry.deleteProject('acme', 'eve')
    await registry.setProject({ ...shutOut, project: 'new' })
    await redis.kill('last saved')
    await redis.start()
    const later = (await rig(settings, { now: NOON + 1000 })).store.registry
    await Promise.all([
      later.setProject({ ...shutOut, project: 'bob', settings: {} }),
      later.ensureProject('acme', 'new'),
    ])
    await vi.waitFor(async () => {
      const all = (await later.listProjects({ limit: 10 })).map(({ project, settings }) => [project, settings])
      expect(Object.fromEntries(all)).toEqual({ ada: shutOut.settings, bob: {}, new: shutOut.settings })
    }, WAIT)
  })

  test('put back nothing from a copy so old that a revocation may have come and gone', async () => {
    const { store, settings, clock } = await rig({ url: redis.url, prefix: randomUUID(), timeoutMs: 10_000 })
    await store.registry.addKey(key)
    await redis.kill()
    await vi.waitFor(() => expect(store.failure).toBeDefined(), WAIT)
    clock.now += 31 * DAY
    await redis.start()
    await vi.waitFor(async () => expect(await store.registry.findKey(key.digest)).toBeUndefined(), WAIT)
    expect(await redis.command('keys', `${settings.prefix}:{registry}:keys*`)).toBe('')
  })
})
