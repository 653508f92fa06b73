import { readdirSync } from 'node:fs'
import { expect, onTestFinished, test, vi } from 'vitest'
import { recordYear } from '../../../../bench/spend-year.ts'
import { tempFolder } from '../../../../test/support/gateway.ts'
import { SpendReader } from './reader.ts'

test('stores the monthly sums within an hour, though nobody asks', async () => {
  const path = tempFolder()
  const now = Date.parse('2030-02-01T12:00:00Z')
  await recordYear(path, 1, 5, now)
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] })
  const reader = new SpendReader(
    () => ({ path }),
    () => now,
  )
  onTestFinished(() => reader.close())
  vi.advanceTimersByTime(3_600_000)
  vi.useRealTimers()
  const sums = () => readdirSync(path).filter((name) => /by-\w+\.json$/.test(name))
  await expect.poll(sums, { timeout: 20_000 }).toEqual(['spend-2030-01.by-day.json', 'spend-2030-01.by-project.json'])
})
