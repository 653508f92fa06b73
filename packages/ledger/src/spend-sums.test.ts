import { randomUUID } from 'node:crypto'
import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from 'vitest'
import { tempFolder } from '../../../test/support/gateway.ts'
import { hasRedis, startRedis } from '../../../test/support/redis.ts'
import { FolderReader } from './embedded/reader.ts'
import { scanSpend, Tally } from './index.ts'
import { RedisReader } from './redis/reader.ts'
import { chargeOf, DAY, NOON, payerOf, rig } from './rig.suite.ts'
import { SPEND_NAMES } from './spend-rows.ts'

const dateOf = (days) => new Date(NOON + days * DAY).toISOString().slice(0, 10)
const LATER = NOON + 100 * DAY

async function sum(settings, names, query = {}, now = LATER, scannedBy = names) {
  const tally = new Tally(names)
  for await (const rows of scanSpend(settings, query, scannedBy, now)) tally.add(rows)
  return tally.rows.map((row) => [...names.map((name) => row[name]), row.cost, row.estimatedCost, row.requests]).sort()
}

async function history(settings) {
  const { store, clock } = await rig(settings)
  return async (days, cost, { tenant = 'acme', project = 'web', model = 'm', estimated = false } = {}) => {
    clock.now = NOON + days * DAY
    store.settle(undefined, { ...chargeOf(payerOf({}, {}, project, tenant), cost, 0, model), estimated })
    await store.standings([])
  }
}

let redis: Awaited<ReturnType<typeof startRedis>> | undefined
beforeAll(async () => {
  redis = hasRedis ? await startRedis() : undefined
})
afterAll(() => redis?.stop())
afterEach(() => vi.restoreAllMocks())

const FILES = {
  name: 'files',
  Reader: FolderReader,
  fresh: () => ({ path: tempFolder() }),
  dropDay: ({ path }, date) => rmSync(join(path, `spend-${date}.jsonl`)),
  damageSums: ({ path }) => writeFileSync(join(path, 'spend-2030-01.by-day.json'), '{"format":2,"stamps":[],"ro'),
}
const REDIS = {
  name: 'Redis',
  Reader: RedisReader,
  fresh: () => ({ url: redis.url, timeoutMs: 10_000, prefix: randomUUID() }),
  dropDay: async ({ prefix }, date) => redis.command('del', await redis.command('keys', `${prefix}:*:rows:${date}`)),
  damageSums: ({ prefix }) => redis.command('set', `${prefix}:sums:2030-01.by-day`, 'null'),
}

describe.each(hasRedis ? [FILES, REDIS] : [FILES])(
  'monthly sums in $name',
  ({ Reader, fresh, dropDay, damageSums }) => {
    test('equal the sums of the rows, whenever spend is recorded and whatever is asked', async () => {
      const day = fc.constantFrom(-22, -21, -14, -7, -6, -5, 0, 1, 2, 3, 10, 11)
      const bound = fc.option(day.map(dateOf), { nil: undefined })
      const whose = { tenant: fc.constantFrom('a', 'b'), project: fc.constantFrom('x', 'y') }
      const details = fc.record({ ...whose, model: fc.constantFrom('m', 'n'), estimated: fc.boolean() })
      const query = fc.record({ since: bound, until: bound, tenant: fc.constantFrom(undefined, 'a') })
      const step = fc.tuple(day, fc.nat(99), details, fc.subarray([...SPEND_NAMES]), query, day)
      const check = async (steps) => {
        const settings = fresh()
        const record = await history(settings)
        for (const [days, cost, details, names, query, today] of steps) {
          await record(days, cost, details)
          const now = NOON + (today + 3) * DAY
          expect(await sum(settings, names, query, now)).toEqual(await sum(settings, names, query, now, SPEND_NAMES))
        }
      }
      await fc.assert(fc.asyncProperty(fc.array(step, { minLength: 25, maxLength: 25 }), check), {
        seed: 1,
        numRuns: 3,
      })
    })

    test('spare a read all but the days that they lack', async () => {
      const settings = fresh()
      const record = await history(settings)
      for (const days of [-1, 0, 2, 3, 4, 5]) await record(days, 1)
      const reads = vi.spyOn(Reader.prototype, 'day')
      const readOn = async (today, names) => {
        reads.mockClear()
        await sum(settings, names, {}, NOON + today * DAY)
        return reads.mock.calls.map(([date]) => date).sort()
      }
      for (const names of [['tenant'], ['project']]) {
        expect(await readOn(3, names)).toHaveLength(6)
        expect(await readOn(3, names)).toEqual([3, 4, 5].map(dateOf))
        expect(await readOn(5, names)).toEqual([3, 4, 5].map(dateOf))
        expect(await readOn(5, names)).toEqual([dateOf(5)])
      }
    })

    test('spare a read by project all but the first days of a range that starts within a month', async () => {
      const settings = fresh()
      const record = await history(settings)
      // January 7 to 30.
      for (let days = -23; days <= 0; days++) await record(days, 1)
      await sum(settings, ['project'])
      const reads = vi.spyOn(Reader.prototype, 'day')
      expect(await sum(settings, ['project'], { since: '2030-01-15' })).toEqual([['web', 16, 0, 16]])
      expect(reads.mock.calls.map(([date]) => date)).toEqual(['2030-01-15', '2030-01-16'])
    })

    test('follow a late charge and a deleted day, and are made again if they are damaged', async () => {
      const settings = fresh()
      const record = await history(settings)
      const total = async () => (await sum(settings, []))[0][0]
      await record(-1, 1)
      await record(0, 20)
      expect(await total()).toBe(21)
      await record(-1, 300)
      await record(50, 0)
      expect(await total()).toBe(321)
      await dropDay(settings, dateOf(0))
      expect(await total()).toBe(301)
      await damageSums(settings)
      expect(await total()).toBe(301)
    })
  },
)

test('a folder that takes no sums is read all the same, and is left as it was', async () => {
  const settings = FILES.fresh()
  await (await history(settings))(0, 7)
  mkdirSync(join(settings.path, 'spend-2030-01.by-day.json'))
  const files = readdirSync(settings.path)
  expect(await sum(settings, ['tenant'])).toEqual([['acme', 7, 0, 1]])
  expect(readdirSync(settings.path)).toEqual(files)
})
