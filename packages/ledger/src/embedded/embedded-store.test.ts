import { spawn } from 'node:child_process'
import { once } from 'node:events'
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmdirSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { tempFolder } from '../../../../test/support/gateway.ts'
import { readSpend } from '../../../../test/support/spend.ts'
import { registrySuite } from '../registry/registry.suite.ts'
import { BOUND, chargeOf, DAY, NOON, payerOf, responseKey, rig } from '../rig.suite.ts'
import { storeSuite } from '../store.suite.ts'

const TODAY = 'spend-2030-01-30.jsonl'
const fresh = () => ({ path: join(tempFolder(), 'store') })

storeSuite(fresh)
registrySuite(fresh)

describe('on disk', () => {
  test('what was settled before kill -9 is there, and the lock is taken over', async () => {
    const { path } = fresh()
    const program = `
      import { writeSync } from 'node:fs'
      import { openEmbeddedStore } from '${new URL('../index.ts', import.meta.url)}'
      const store = await openEmbeddedStore(${JSON.stringify({ path, durable: true })}, { now: () => ${NOON} })
      store.remember(${JSON.stringify(responseKey('r'))}, ${JSON.stringify(BOUND)}, 1000)
      for (let i = 0; i < 30000; i++) store.settle(undefined, ${JSON.stringify(chargeOf(payerOf(), 1, 0, 'm'.repeat(200)))})
      writeSync(1, 'settled')
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)`
    const child = spawn(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', program], {
      stdio: ['ignore', 'pipe', 'inherit'],
    })
    onTestFinished(() => void child.kill('SIGKILL'))
    await once(child.stdout, 'data')
    await expect(rig({ path })).rejects.toThrow(new RegExp(`in use by process ${child.pid} .* use Redis`))
    child.kill('SIGKILL')
    await once(child, 'exit')
    expect(statSync(join(path, TODAY)).size).toBeLessThan(30_000 * 200)
    const { store, standing } = await rig({ path })
    expect((await standing()).spentToday).toBe(30_000)
    expect(await store.recall(responseKey('r'))).toEqual(BOUND)
  })

  test('a torn line and a half-written compaction cost nothing', async () => {
    const first = await rig(fresh())
    const { path } = first.settings
    first.store.settle(undefined, chargeOf(payerOf(), 5))
    await first.store.close()
    appendFileSync(join(path, TODAY), '[["acme","web","m",1,0,0,99')
    writeFileSync(join(path, `${TODAY}.tmp`), '{"format":1}\n[["acme"')
    const second = await rig({ path })
    for (const cost of [1, 2]) second.store.settle(undefined, chargeOf(payerOf(), cost))
    expect(await second.rows()).toMatchObject([{ requests: 3, cost: 8 }])
  })

  test('a disk error is one notice, and loses nothing, even over midnight', async () => {
    const { store, settings, notices, standing, rows, clock } = await rig(fresh())
    const obstacle = join(settings.path, `${TODAY}.tmp`)
    mkdirSync(obstacle)
    for (const cost of [1, 2]) store.settle(undefined, chargeOf(payerOf(), cost))
    expect((await standing()).spentToday).toBe(3)
    clock.now += DAY
    store.settle(undefined, chargeOf(payerOf(), 4))
    rmdirSync(obstacle)
    await vi.waitFor(
      () => expect(notices).toEqual([expect.stringMatching(/^warn.*EISDIR/), expect.stringMatching(/^info/)]),
      10_000,
    )
    expect(await rows()).toMatchObject([{ cost: 3 }, { cost: 4 }])
  })

  test('a day that the disk has yet to take is still counted when the clock comes back to it', async () => {
    const { store, settings, standing, clock } = await rig(fresh())
    mkdirSync(join(settings.path, `${TODAY}.tmp`))
    for (const now of [NOON, NOON + 30 * DAY, NOON]) {
      clock.now = now
      store.settle(undefined, chargeOf(payerOf(), 1))
    }
    expect(await standing()).toMatchObject({ spentToday: 2, spentThisMonth: 2 })
  })

  test('a day whose file cannot be read is one notice, and the file is left alone', async () => {
    const { store, settings, notices, standing, clock } = await rig(fresh())
    const file = join(settings.path, 'spend-2030-01-31.jsonl')
    writeFileSync(file, 'not ours')
    clock.now += DAY
    for (const cost of [1, 2]) store.settle(undefined, chargeOf(payerOf(), cost))
    expect((await standing()).spentToday).toBe(3)
    expect(notices).toEqual([expect.stringMatching(/^warn: Cannot read the spend of 2030-01-31/)])
    expect(readFileSync(file, 'utf8')).toBe('not ours')
  })

  test.each([TODAY, 'responses-0.jsonl'])('a newer format in %s is refused and left alone', async (file) => {
    const path = tempFolder()
    writeFileSync(join(path, file), '{"format":3}\n')
    for (const durable of [true, false]) await expect(rig({ path, durable })).rejects.toThrow(/format 3, from a newer/)
    expect(readdirSync(path)).toEqual([file])
  })

  test('start-up reads only this month', async () => {
    const path = tempFolder()
    writeFileSync(join(path, 'spend-2029-12-31.jsonl'), 'not ours')
    await rig({ path })
    await expect(readSpend({ path })).rejects.toThrow('no format version')
  })

  test('only its owner can read it', async () => {
    const { store, settings } = await rig(fresh())
    store.settle(undefined, chargeOf(payerOf(), 1))
    store.remember(responseKey('r'), BOUND, 1)
    const modeOf = (name) => statSync(join(settings.path, name)).mode & 0o777
    expect(['.', ...readdirSync(settings.path)].map(modeOf)).toEqual([0o700, 0o600, 0o600, 0o600])
  })

  test("past its bound it forgets the busiest tenant's oldest response ids, and nothing else", async () => {
    const { store } = await rig(fresh())
    await store.close()
    const conversation = { ...responseKey('0'), kind: 'conversation' }
    store.remember(conversation, BOUND, DAY)
    const quiet = Array.from({ length: 2000 }, (_, i) => ({ ...responseKey(`${i}`), tenant: 'quiet' }))
    for (const key of quiet) store.remember(key, BOUND, DAY)
    for (let i = 0; i < 280_000; i++) store.remember(responseKey(`${i}`), BOUND, DAY)
    expect(await store.recall(responseKey('0'))).toBeUndefined()
    expect(await store.recall(responseKey('30000'))).toEqual(BOUND)
    expect(await store.recall(conversation)).toEqual(BOUND)
    expect(await Promise.all(quiet.map((key) => store.recall(key)))).not.toContain(undefined)
  })
})

describe('the lock', () => {
  async function leftBehind(changes) {
    const { store, settings } = await rig(fresh())
    const lock = join(settings.path, 'lock.1')
    const holder = JSON.parse(readFileSync(lock, 'utf8'))
    await store.close()
    writeFileSync(lock, JSON.stringify({ ...holder, ...changes }))
    return { settings, touch: (agoMs) => utimesSync(lock, new Date(), new Date(Date.now() - agoMs)) }
  }

  test('refuses a second store in the same process', async () => {
    await expect(rig((await rig(fresh())).settings)).rejects.toThrow(`process ${process.pid}`)
  })

  test.each([{ started: '1' }, { namespace: 'pid:[1]' }])(
    'is taken from a dead holder of our own pid: %j',
    async (changes) => {
      const { settings, touch } = await leftBehind(changes)
      touch(4700)
      await rig(settings)
      expect(readdirSync(settings.path)).toEqual(['lock.2'])
    },
  )

  test('stays with a holder in another container that keeps touching it', async () => {
    const { settings, touch } = await leftBehind({ pid: 1, host: 'other' })
    const touching = setInterval(touch, 50, 0)
    onTestFinished(() => clearInterval(touching))
    await expect(rig(settings)).rejects.toThrow('process 1 on other')
  })
})

describe('when not durable', () => {
  test('creates nothing until the first write, and keeps what another process wrote before it', async () => {
    const { path } = fresh()
    const lazy = await rig({ path, durable: false })
    await lazy.store.recall(responseKey('r'))
    expect(existsSync(path)).toBe(false)
    const other = await rig({ path })
    other.store.remember(responseKey('theirs'), BOUND, DAY)
    await other.store.close()
    lazy.store.remember(responseKey('ours'), BOUND, DAY)
    expect(await lazy.store.recall(responseKey('theirs'))).toEqual(BOUND)
    await lazy.store.close()
    expect(await (await rig({ path, durable: false })).store.recall(responseKey('ours'))).toEqual(BOUND)
  })

  test.each(['locked', 'under a file', 'a file'])('carries on in memory when the folder is %s', async (trouble) => {
    let { path } = fresh()
    if (trouble === 'locked') await rig({ path })
    else writeFileSync(path, '')
    if (trouble === 'under a file') path = join(path, 'store')
    const { store, notices } = await rig({ path, durable: false })
    for (const id of ['a', 'b']) store.remember(responseKey(id), BOUND, DAY)
    expect(await store.recall(responseKey('a'))).toEqual(BOUND)
    expect(notices).toEqual([expect.stringMatching(/^warn: .* in memory only/)])
  })
})

test('a new day drops the balances that hold nothing, and no other', async () => {
  const { store, reserve, clock } = await rig(fresh(), { now: Date.parse('2030-01-29T23:59:50Z') })
  const limits = { requestsPerMinute: 1, concurrentRequests: 1, costPerMonth: 10 }
  const [idle, recent, busy, spender] = ['idle', 'recent', 'busy', 'spender'].map((name) => payerOf({}, limits, name))
  clock.now -= 120_000
  const { lease } = await reserve(idle)
  store.settle(lease, undefined)
  await reserve(busy)
  store.settle(undefined, chargeOf(spender, 10))
  clock.now += 120_000
  store.settle((await reserve(recent)).lease, undefined)
  clock.now += 20_000
  const next = await reserve(idle)
  expect(next.lease.debtors[1].balance).not.toBe(lease.debtors[1].balance)
  const refusals = await Promise.all([idle, recent, busy, spender].map((payer) => reserve(payer, 1)))
  expect(refusals.map(({ cause }) => cause)).toEqual(['rate', 'rate', 'concurrency', 'budget'])
})

test('a damaged table is a failure of the store, and is not taken for empty', async () => {
  const { store, settings } = await rig(fresh())
  writeFileSync(join(settings.path, 'keys-00.json'), '{"format":2,"entr')
  await expect(store.registry.findKey('0'.repeat(64))).rejects.toMatchObject({ code: 'store_unavailable' })
  expect(store.failure).toMatch(/Cannot read .*keys-00.json/)
})
