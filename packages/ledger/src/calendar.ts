const DAY_MS = 86_400_000

/** What a budget lasts for. */
export type Period = 'day' | 'month'

export interface Day {
  /** `YYYY-MM-DD`. */
  readonly date: string
  /** `YYYY-MM`. */
  readonly month: string
  readonly endsAt: number
  readonly monthEndsAt: number
}

/** `YYYY-MM-DD` or `YYYY-MM`. */
export function nameOfPeriod(period: Period, { date, month }: Day): string {
  return period === 'day' ? date : month
}

export function monthOf(date: string): string {
  return date.slice(0, 7)
}

/** Tells the UTC day, as one object for as long as it lasts. It follows the clock backwards too. */
export class Calendar {
  #day: Day | undefined

  dayAt(now: number): Day {
    if (this.#day && now < this.#day.endsAt && now >= this.#day.endsAt - DAY_MS) return this.#day
    const time = new Date(now)
    const date = time.toISOString().slice(0, 10)
    this.#day = {
      date,
      month: monthOf(date),
      endsAt: (Math.floor(now / DAY_MS) + 1) * DAY_MS,
      monthEndsAt: Date.UTC(time.getUTCFullYear(), time.getUTCMonth() + 1),
    }
    return this.#day
  }
}

/** Days as `YYYY-MM-DD`, both included. */
export interface DayRange {
  readonly since?: string | undefined
  readonly until?: string | undefined
}

export function datesWithin(dates: readonly string[], { since, until }: DayRange): string[] {
  return dates.filter((date) => date >= (since ?? date) && date <= (until ?? date)).sort()
}
