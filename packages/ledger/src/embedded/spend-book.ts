import { join } from 'node:path'
import { type Day, type DayRange, datesWithin, monthOf } from '../calendar.ts'
import { restoreRow, type StoredRow, storedRow, Tally } from '../spend-rows.ts'
import type { SpendRow } from '../store.ts'
import type { Balances } from './balances.ts'
import type { Folder } from './folder.ts'
import { Journal, readJournal } from './journal.ts'

export function fileOfDay(folder: string, date: string): string {
  return join(folder, `spend-${date}.jsonl`)
}

export function datesOf(files: readonly string[]): string[] {
  return files.flatMap((name) => /^spend-(\d{4}-\d\d-\d\d)\.jsonl$/.exec(name)?.[1] ?? [])
}

export function readDay(folder: string, date: string): readonly SpendRow[] {
  const { entries, compact } = readJournal<StoredRow>(fileOfDay(folder, date))
  const rows = entries.map((entry) => restoreRow(date, entry))
  return compact ? rows : new Tally().add(rows).rows
}

/** One day's rows, and the file that follows them. */
interface Page {
  readonly tally: Tally
  readonly journal: Journal<StoredRow>
}

/** Settled spend: a file for each day, and in memory one day's rows. It keeps the balances' totals. */
export class SpendBook {
  readonly #folder: Folder
  readonly #balances: Balances
  /** By date: the open page, and those that the disk has yet to take. They are ahead of their files. */
  readonly #pages = new Map<string, Page>()
  #page: Page
  #day: Day

  constructor(folder: Folder, balances: Balances, today: Day) {
    this.#folder = folder
    this.#balances = balances
    this.#page = this.#open(today, true)
    this.#day = today
  }

  /** The day that is open. */
  get day(): Day {
    return this.#day
  }

  /** Any day may come next, since clocks are corrected. If its files cannot be read, this throws and changes nothing. */
  turnTo(day: Day): void {
    const page = this.#open(day, day.month !== this.#day.month)
    this.#folder.finish(this.#page.journal)
    this.#page = page
    this.#day = day
    for (const [date, { journal }] of this.#pages) {
      if (date !== day.date && !this.#folder.isBehind(journal)) this.#pages.delete(date)
    }
  }

  record(rows: readonly SpendRow[]): void {
    for (const row of rows) this.#count(row, row.cost, row.cost)
    this.#page.tally.add(rows)
    this.#folder.append(this.#page.journal, rows.map(storedRow))
  }

  #open({ date, month }: Day, newMonth: boolean): Page {
    const page = this.#pages.get(date) ?? this.#read(date)
    const ofMonth = new Tally(['tenant', 'project'])
    this.#pages.set(date, page)
    if (newMonth) {
      for (const rows of this.#readFiles({ since: `${month}-01`, until: `${month}-31` })) ofMonth.add(rows)
      for (const [other, { tally }] of this.#pages) if (monthOf(other) === month) ofMonth.add(tally.rows)
    }
    for (const balance of this.#balances.all()) {
      balance.spentToday = 0
      if (newMonth) balance.spentThisMonth = 0
    }
    for (const row of page.tally.rows) this.#count(row, row.cost, 0)
    for (const row of ofMonth.rows) this.#count(row, 0, row.cost)
    return page
  }

  #read(date: string): Page {
    const tally = new Tally()
    for (const rows of this.#readFiles({ since: date, until: date })) tally.add(rows)
    return { tally, journal: new Journal(fileOfDay(this.#folder.path, date), () => tally.rows.map(storedRow)) }
  }

  /** Leaves out the days that are in memory. */
  *#readFiles(range: DayRange): Generator<readonly SpendRow[]> {
    for (const date of datesWithin(datesOf(this.#folder.files()), range)) {
      if (!this.#pages.has(date)) yield readDay(this.#folder.path, date)
    }
  }

  #count({ tenant, project }: SpendRow, today: number, thisMonth: number): void {
    if (tenant === undefined) return
    this.#balances.of(tenant).addSpend(today, thisMonth)
    if (project !== undefined) this.#balances.of(tenant, project).addSpend(today, thisMonth)
  }
}
