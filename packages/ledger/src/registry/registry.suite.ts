import { hash } from 'node:crypto'
import { expect, test } from 'vitest'
import { keyIdOf, ownersOf, readBudgets, readProject } from '../index.ts'
import { chargeOf, DAY, NOON, payerOf, rig } from '../rig.suite.ts'

export const keyOf = (secret, fields = {}) => ({
  digest: hash('sha256', secret),
  tenant: 'acme',
  project: 'web',
  createdAt: NOON,
  ...fields,
})

/** What every store must do with keys, projects, grants and alert marks. */
export function registrySuite(fresh) {
  const reopened = async ({ store, settings, clock }) => {
    await store.close()
    return rig(settings, clock)
  }

  test('keys, revocations and projects are there after a restart', async () => {
    const first = await rig(fresh())
    const [kept, revoked] = [keyOf('kept', { note: 'a "laptop"\n' }), keyOf('revoked')]
    const project = { tenant: 'acme', project: '__proto__', settings: { limits: { usd_per_day: 1 } } }
    expect(await first.store.registry.addKey(kept)).toBe(true)
    await first.store.registry.addKey(revoked)
    await first.store.registry.setProject(project)
    expect(await first.store.registry.revokeKey(keyIdOf(revoked.digest))).toMatchObject({ revokedAt: NOON })

    const { registry } = (await reopened(first)).store
    expect(await registry.findKey(kept.digest)).toEqual(kept)
    expect(await registry.addKey(revoked)).toBe(false)
    expect(await registry.findKey(revoked.digest)).toMatchObject({ revokedAt: NOON })
    expect(await registry.listKeys({ limit: 10 })).toEqual([kept])
    expect(await registry.ensureProject('acme', '__proto__')).toBe(false)
    expect(await registry.findProject('acme', '__proto__')).toMatchObject(project)
    expect(await readProject(first.settings, 'acme', '__proto__')).toMatchObject(project)
    expect(await readProject(first.settings, 'other', '__proto__')).toBeUndefined()
    expect(await registry.findProject('other', '__proto__')).toBeUndefined()
  })

  test('a deleted project stays deleted, and its name starts afresh', async () => {
    const first = await rig(fresh())
    await first.store.registry.setProject({ tenant: 'acme', project: 'web', settings: { allow_paths: [] } })
    expect(await first.store.registry.deleteProject('acme', 'web')).toBe(true)
    const { registry } = (await reopened(first)).store
    expect(await registry.deleteProject('acme', 'web')).toBe(false)
    expect(await registry.knownProject('acme', 'web')).toBeUndefined()
    expect(await registry.listProjects({ limit: 10 })).toEqual([])
    expect(await registry.ensureProject('acme', 'web')).toBe(true)
    expect((await registry.findProject('acme', 'web')).settings).toEqual({})
  })

  test('a key is found by its whole digest, and revoked only by an id', async () => {
    const { registry } = (await rig(fresh())).store
    const key = keyOf('key')
    await registry.addKey(key)
    expect(await registry.findKey(keyIdOf(key.digest).padEnd(64, '0'))).toBeUndefined()
    for (const id of ['0'.repeat(16), '../spend', key.digest]) expect(await registry.revokeKey(id)).toBeUndefined()
    expect(await registry.findKey(key.digest)).toEqual(key)
  })

  test('keys are listed a page at a time', async () => {
    const { registry } = (await rig(fresh())).store
    const keys = Array.from({ length: 12 }, (_, i) => keyOf(`key ${i}`, { project: `p${i % 3}` }))
    await Promise.all(keys.map((key) => registry.addKey(key)))
    keys.sort((a, b) => a.digest.localeCompare(b.digest))
    expect(await registry.listKeys({ limit: 5 })).toEqual(keys.slice(0, 5))
    expect(await registry.listKeys({ limit: 50, after: keyIdOf(keys[4].digest) })).toEqual(keys.slice(5))
    expect(await registry.listKeys({ limit: 50, isWanted: ({ project }) => project === 'p0' })).toHaveLength(4)
  })

  test('a key that has been dead for a month is dropped, and one that is alive never', async () => {
    const first = await rig(fresh())
    const inOneTable = (name, fields) => keyOf(name, { digest: `00${hash('sha256', name).slice(2)}`, ...fields })
    const [alive, expired] = [inOneTable('alive'), inOneTable('expired', { expiresAt: NOON + DAY })]
    for (const key of [alive, expired]) await first.store.registry.addKey(key)
    first.clock.now += 32 * DAY
    await first.store.registry.addKey(inOneTable('new'))
    const { registry } = (await reopened(first)).store
    expect(await registry.findKey(expired.digest)).toBeUndefined()
    expect(await registry.findKey(alive.digest)).toEqual(alive)
  })

  test('grants add up, raise one budget of one account, outlast a restart and end with their period', async () => {
    const first = await rig(fresh())
    const payer = payerOf({ costPerMonth: 1000 }, { costPerDay: 100 })
    first.store.settle(undefined, chargeOf(payer, 100))
    expect(await first.reserve(payer, 1)).toMatchObject({ cause: 'budget' })
    await Promise.all([20, 20, 10].map((amount) => first.store.grant(payer, 'day', amount)))
    await first.store.grant({ tenant: 'acme', project: undefined }, 'month', 7)

    const { store, reserve, clock } = await reopened(first)
    expect(await reserve(payer, 51)).toMatchObject({ cause: 'budget', remaining: 50 })
    expect(await reserve(payerOf({}, { costPerDay: 100 }, 'other'), 101)).toMatchObject({ remaining: 100 })
    expect(await reserve(payerOf({}, { costPerDay: 100 }, 'web', 'other'), 101)).toMatchObject({ remaining: 100 })
    expect(await readBudgets(store, ownersOf(payer), NOON)).toMatchObject([
      { project: 'web', period: 'day', limit: 150, granted: 50, spent: 100, resetsAt: Date.parse('2030-01-31') },
      { project: undefined, period: 'month', limit: 1007, granted: 7, spent: 100 },
    ])
    const limits = async () => (await readBudgets(store, ownersOf(payer), clock.now)).map(({ limit }) => limit)
    clock.now += DAY
    expect(await limits()).toEqual([100, 1007])
    expect(await reserve(payer, 101)).toMatchObject({ cause: 'budget', remaining: 100 })
    clock.now += DAY
    expect(await limits()).toEqual([100, 1000])
  })

  test('grants can be withdrawn, and a project is active once it has spent or been granted', async () => {
    const { store, reserve } = await rig(fresh())
    const payer = payerOf({}, { costPerDay: 10, costPerMonth: 10 }, 'granted')
    store.settle(undefined, chargeOf(payerOf({}, {}, 'a "spender"'), 1))
    store.settle(undefined, chargeOf(payerOf({}, {}, 'foreign', 'other'), 1))
    for (const period of ['day', 'month']) await store.grant(payer, period, 5)
    expect((await store.activeProjects('acme')).sort()).toEqual(['a "spender"', 'granted'])
    await store.withdrawGrants(payer)
    expect(await reserve(payer, 11)).toMatchObject({ remaining: 10 })
    expect(await store.activeProjects('acme')).toEqual(['a "spender"'])
  })

  test('an alert is claimed by one, passes on if that one goes silent, and stays sent', async () => {
    const first = await rig(fresh())
    const claim = ({ store }, name = 'a') => store.registry.claimAlert(name, 1000, NOON + DAY)
    expect([await claim(first), await claim(first)]).toEqual(['claimed', 'claimed'])
    const second = await reopened(first)
    expect([await claim(second), await claim(second, 'b')]).toEqual(['busy', 'claimed'])
    first.clock.now += 1000
    expect(await claim(second)).toBe('claimed')
    await second.store.registry.markSent('a', NOON + DAY)
    first.clock.now += 1000
    expect(await claim(await reopened(second))).toBe('sent')
  })
}
