import { expect, test, vi } from 'vitest'
import { BudgetWatch } from './budget-watch.ts'

test('ten thousand budgets are read once for many refreshes, and the blocked and the fullest are shown', async () => {
  const limits = { costPerDay: 1e9 }
  const owners = Array.from({ length: 10_000 }, (_, index) => ({ tenant: 'acme', project: `p${index}`, limits }))
  const standings = vi.fn(async (accounts) =>
    accounts.map(({ project }) => ({ spentToday: project.slice(1) * 1e5, grantedToday: 0, reserved: 0 })),
  )
  const directory = { store: { standings }, budgetOwners: async () => owners }
  const watch = new BudgetWatch({ directory: () => directory, now: () => 1 })
  await Promise.all([watch.read(), watch.read()])
  const { rows, count } = await watch.summary([{ tenant: 'acme', project: 'p5', period: 'day', at: 1 }])
  expect(standings.mock.calls.flat(2)).toHaveLength(10_000)
  expect([count, rows.length, rows[0].project]).toEqual([10_000, 6, 'p5'])
  expect(rows[1]).toMatchObject({ project: 'p9999', limit_usd: 1, spent_usd: 0.9999 })
})

test('a store that is down costs only the budgets', async () => {
  const directory = { budgetOwners: () => Promise.reject(new Error('Redis is away')) }
  const summary = await new BudgetWatch({ directory: () => directory }).summary([])
  expect(summary).toEqual({ rows: [], count: 0, blocks: [], error: 'Redis is away' })
})

test("a block ends with its budget's period", async () => {
  const midnight = Date.UTC(2030, 0, 2)
  const blocks = ['day', 'month'].map((period) => ({ tenant: 'acme', project: null, period, at: midnight - 1 }))
  const watch = new BudgetWatch({ directory: () => {}, now: () => midnight })
  expect((await watch.summary(blocks)).blocks).toEqual([blocks[1]])
})
