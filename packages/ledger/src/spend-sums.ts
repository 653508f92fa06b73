import { Calendar, DAY_MS, datesWithin, monthOf } from './calendar.ts'
import { FORMAT } from './format.ts'
import { restoreRow, type SpendName, type StoredRow, storedRow, Tally } from './spend-rows.ts'
import type { SpendQuery, SpendRow, StoreReader } from './store.ts'

// A year of spend can be millions of rows, so each month's sums are stored beside them. The rows stay the truth:
// sums are used only while the stamps of their days still hold, and whoever reads them brings them up to date.

/** Between them, these answer every question except one by both day and project. */
const GROUPINGS = {
  'by-day': ['day', 'tenant', 'model', 'client'],
  'by-project': ['tenant', 'project', 'model', 'client'],
} as const
type Grouping = keyof typeof GROUPINGS

/** More would hold up Redis for too long. Such a month is summed at each read. */
const MAX_STORED_ROWS = 500_000

interface StoredSums {
  readonly format: number
  readonly stamps: readonly [date: string, stamp: string][]
  readonly rows: readonly [date: string, row: StoredRow][]
}

/** A day's rows or a month's sums at a time, so that memory does not grow with the range. */
export async function* readSpend(
  reader: StoreReader,
  query: SpendQuery,
  names: readonly SpendName[],
  now: number,
): AsyncGenerator<readonly SpendRow[]> {
  const { since = '0000-01', until = '9999-12', tenant } = query
  const stamps = await reader.stamps({ since: `${monthOf(since)}-01`, until: `${monthOf(until)}-31` })
  const unread = new Set(datesWithin([...stamps.keys()], query))
  const grouping = names.includes('project') ? 'by-project' : 'by-day'
  const months = grouping === 'by-project' && names.includes('day') ? [] : new Set([...unread].map(monthOf))
  // Yesterday's last requests may still be on their way to the store.
  const yesterday = new Calendar().dayAt(now - DAY_MS).date

  for (const month of months) {
    const closed = new Map([...stamps].filter(([date]) => monthOf(date) === month && date < yesterday))
    const asked = [...closed.keys()].filter((date) => unread.has(date))
    // Sums by project cannot be cut at a day.
    if (asked.length === 0 || (grouping === 'by-project' && asked.length < closed.size)) continue
    yield (await sumsOf(reader, month, grouping, closed)).filter((row) => unread.has(row.day))
    for (const date of asked) unread.delete(date)
  }
  for (const date of unread) yield await reader.day(date, tenant)
}

async function sumsOf(
  reader: StoreReader,
  month: string,
  grouping: Grouping,
  stamps: ReadonlyMap<string, string>,
): Promise<readonly SpendRow[]> {
  const name = `${month}.${grouping}`
  const stored = await loadSums(reader, name, stamps)
  const known = stored?.rows.map(([date, row]) => restoreRow(date, row)) ?? []
  const covered = new Map(stored?.stamps)
  if (covered.size === stamps.size) return known

  const tally = new Tally(GROUPINGS[grouping]).add(known)
  for (const date of stamps.keys()) if (!covered.has(date)) tally.add(await reader.day(date))
  const { rows } = tally
  if (rows.length <= MAX_STORED_ROWS) {
    const sums: StoredSums = { format: FORMAT, stamps: [...stamps], rows: rows.map((row) => [row.day, storedRow(row)]) }
    // A store that is full or read-only is only slower to read.
    await reader.saveSums(name, JSON.stringify(sums)).catch(() => {})
  }
  return rows
}

/** Gives nothing for sums that are missing, damaged, or of days that have changed since. */
async function loadSums(
  reader: StoreReader,
  name: string,
  stamps: ReadonlyMap<string, string>,
): Promise<StoredSums | undefined> {
  try {
    const sums: StoredSums = JSON.parse(await reader.loadSums(name))
    return sums.format === FORMAT && sums.stamps.every(([date, stamp]) => stamps.get(date) === stamp) ? sums : undefined
  } catch {
    return undefined
  }
}
