import { Calendar, datesWithin, monthOf } from './calendar.ts'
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

/** After midnight, a day's last requests may still be on their way to the store. */
const CLOSES_AFTER_MS = 10 * 60_000
/** More would hold up Redis for too long. Such a month is summed at each read. */
const MAX_STORED_ROWS = 500_000
/** Sums by project cannot be cut at a day, so a month also has them in parts of this many days. */
const DAYS_PER_PART = 8

/** Days of one month that have stored sums. */
interface Span {
  /** What the sums are stored under. */
  readonly name: string
  readonly grouping: Grouping
  /** By date. */
  readonly stamps: ReadonlyMap<string, string>
  readonly parts: readonly Span[]
}

interface StoredSums {
  readonly format: number
  readonly stamps: readonly [date: string, stamp: string][]
  readonly rows: readonly [date: string, row: StoredRow][]
}

/** A day's rows or a span's sums at a time, so that memory does not grow with the range. */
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
  const firstOpen = new Calendar().dayAt(now - CLOSES_AFTER_MS).date
  const closed = [...stamps].filter(([date]) => date < firstOpen)

  const spans = [...months].map((month) => spanOf(month, grouping, closed))
  for (let span = spans.shift(); span; span = spans.shift()) {
    const asked = [...span.stamps.keys()].filter((date) => unread.has(date))
    if (asked.length === 0) continue
    if (grouping === 'by-project' && asked.length < span.stamps.size) {
      spans.unshift(...span.parts)
    } else {
      yield (await sumsOf(reader, span)).filter((row) => unread.has(row.day))
      for (const date of asked) unread.delete(date)
    }
  }
  for (const date of unread) yield await reader.day(date, tenant)
}

function spanOf(month: string, grouping: Grouping, stamps: readonly [string, string][]): Span {
  const name = `${month}.${grouping}`
  const ofMonth = stamps.filter(([date]) => monthOf(date) === month)
  const partOf = (date: string): number => Math.ceil(Number(date.slice(8)) / DAYS_PER_PART)
  const numbers = grouping === 'by-project' ? new Set(ofMonth.map(([date]) => partOf(date))) : []
  const parts = [...numbers].map((number): Span => {
    const ofPart = ofMonth.filter(([date]) => partOf(date) === number)
    return { name: `${name}.${number}`, grouping, stamps: new Map(ofPart), parts: [] }
  })
  return { name, grouping, stamps: new Map(ofMonth), parts }
}

async function sumsOf(reader: StoreReader, span: Span): Promise<readonly SpendRow[]> {
  const { name, grouping, stamps, parts } = span
  const stored = await loadSums(reader, span)
  const known = stored?.rows.map(([date, row]) => restoreRow(date, row)) ?? []
  const covered = new Map(stored?.stamps)
  if (covered.size === stamps.size) return known

  const tally = new Tally(GROUPINGS[grouping])
  if (parts.length > 0) {
    for (const part of parts) tally.add(await sumsOf(reader, part))
  } else {
    tally.add(known)
    for (const date of stamps.keys()) if (!covered.has(date)) tally.add(await reader.day(date))
  }
  const { rows } = tally
  if (rows.length <= MAX_STORED_ROWS) {
    const sums: StoredSums = { format: FORMAT, stamps: [...stamps], rows: rows.map((row) => [row.day, storedRow(row)]) }
    // A store that is full or read-only is only slower to read.
    await reader.saveSums(name, JSON.stringify(sums)).catch(() => {})
  }
  return rows
}

/** Gives nothing for sums that are missing, damaged, or of days that have changed since. */
async function loadSums(reader: StoreReader, { name, stamps }: Span): Promise<StoredSums | undefined> {
  try {
    const sums: StoredSums = JSON.parse(await reader.loadSums(name))
    return sums.format === FORMAT && sums.stamps.every(([date, stamp]) => stamps.get(date) === stamp) ? sums : undefined
  } catch {
    return undefined
  }
}
