import type { DayRange, SpendName, SpendRow } from '@throughline/ledger'
import { formatEscape, NANOS_PER_USD } from '@throughline/stream'

// What `throughline spend` and `GET /api/spend` have in common.

const NAMES: readonly SpendName[] = ['tenant', 'project', 'model', 'client', 'day']

/** A row's figures in JSON and CSV. */
export const FIGURES = {
  requests: (row) => row.requests,
  input_tokens: (row) => row.inputTokens,
  output_tokens: (row) => row.outputTokens,
  cache_read_tokens: (row) => row.cacheReadTokens,
  cache_write_tokens: (row) => row.cacheWriteTokens,
  usd: (row) => row.cost / NANOS_PER_USD,
  estimated_requests: (row) => row.estimatedRequests,
  unpriced_requests: (row) => row.unpricedRequests,
  estimated_usd: (row) => row.estimatedCost / NANOS_PER_USD,
} satisfies Record<string, (row: SpendRow) => number>

export type SpendRecord = Partial<Record<SpendName, string | null>> & Record<keyof typeof FIGURES, number>

export interface SpendTerms extends DayRange {
  /** Names, separated by commas. */
  readonly by: string
}

/** Gives the names to group by, or throws. `dashes` go before a term's name in an error. */
export function checkSpendTerms({ by, since, until }: SpendTerms, dashes: string): SpendName[] {
  for (const [term, day] of Object.entries({ since, until })) {
    if (day !== undefined && new Date(day).toJSON()?.slice(0, 10) !== day) {
      throw new Error(`${dashes}${term} must be a day, as YYYY-MM-DD, not ${printable(JSON.stringify(day))}`)
    }
  }
  if (since && until && since > until) throw new Error(`${dashes}since is after ${dashes}until`)
  const names = [...new Set(by.split(',').map((name) => name.trim()))].map((given) => {
    const name = NAMES.find((known) => known === given)
    if (!name) throw new Error(`${dashes}by takes any of ${NAMES.join(', ')}, not ${printable(JSON.stringify(given))}`)
    return name
  })
  // Projects of different tenants may share a name.
  if (names.includes('project') && !names.includes('tenant')) names.splice(names.indexOf('project'), 0, 'tenant')
  return names
}

/** By day if days are among the names, and then the dearest first. */
export function rankSpend(rows: readonly SpendRow[], names: readonly SpendName[]): SpendRow[] {
  const byDay = names.includes('day')
  return rows.toSorted((a, b) => (byDay && a.day !== b.day ? a.day.localeCompare(b.day) : b.cost - a.cost))
}

export function spendRecords(rows: readonly SpendRow[], names: readonly SpendName[]): SpendRecord[] {
  const figures = Object.entries(FIGURES)
  return rows.map((row) => {
    const record: Record<string, unknown> = {}
    for (const name of names) record[name] = row[name] ?? null
    for (const [field, figureOf] of figures) record[field] = figureOf(row)
    return record as SpendRecord
  })
}

export async function spendCsv(rows: readonly SpendRow[], names: readonly SpendName[]): Promise<string> {
  const { stringify } = await import('csv-stringify/sync')
  const figures = Object.values(FIGURES)
  const records = rows.map((row) => [...names.map((name) => row[name]), ...figures.map((figureOf) => figureOf(row))])
  // Some spreadsheets also start a cell at a semicolon or a tab, unless it is quoted.
  const options = { escape_formulas: true, quoted_match: /[;\t]/, eof: false }
  return printableLines(stringify([[...names, ...Object.keys(FIGURES)], ...records], options))
}

/** Model names are callers' text. What could steer a terminal or reorder a line is spelled as JSON would escape it. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, formatEscape)
}

/** Keeps the line breaks and tabs, which JSON and CSV have their own ways to quote. */
export function printableLines(text: string): string {
  return text.replace(/[^\t\r\n]+/g, printable)
}
