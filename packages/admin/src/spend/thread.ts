import { parentPort, workerData } from 'node:worker_threads'
import { type SpendName, type SpendQuery, type SpendRow, scanSpend, Tally } from '@throughline/ledger'
import { rankSpend, spendCsv, spendRecords } from './report.ts'

// The thread that reads spend. A year can be millions of rows, which would stall the requests of the main one.

export interface SpendQuestion extends SpendQuery {
  readonly names: readonly SpendName[]
  /** Keeps the rows that have this text in their names, joined by ` / `, in any case. */
  readonly search?: string | undefined
  readonly limit?: number | undefined
  readonly format: 'json' | 'csv'
  readonly now: number
}

export type SpendAnswer =
  | { readonly body: Uint8Array<ArrayBuffer> }
  | { readonly status: number; readonly code: string; readonly message: string }

/** The most rows that an answer may have. `throughline spend` has no such limit. */
const MAX_ROWS = 500_000

async function answerTo(question: SpendQuestion): Promise<SpendAnswer> {
  const { names, search, limit, format, now } = question
  const tally = new Tally(names)
  try {
    for await (const rows of scanSpend(workerData, question, names, now)) {
      if (tally.add(rows).rows.length <= MAX_ROWS) continue
      const message = `The answer has over ${MAX_ROWS} rows. Ask for fewer days or names, or run \`throughline spend\`.`
      return { status: 400, code: 'invalid_request', message }
    }
  } catch (error) {
    return { status: 503, code: 'store_unavailable', message: (error as Error).message }
  }
  const rows = rankSpend(search ? matching(tally.rows, names, search) : tally.rows, names).slice(0, limit)
  const text = format === 'csv' ? await spendCsv(rows, names) : JSON.stringify(spendRecords(rows, names))
  return { body: new TextEncoder().encode(`${text}\n`) }
}

function matching(rows: readonly SpendRow[], names: readonly SpendName[], search: string): SpendRow[] {
  const textOf = (row: SpendRow): string => names.map((name) => row[name]).join(' / ')
  const wanted = search.toLowerCase()
  return rows.filter((row) => textOf(row).toLowerCase().includes(wanted))
}

parentPort?.on('message', async ({ id, question }: { id: number; question: SpendQuestion }) => {
  const answer = await answerTo(question)
  parentPort?.postMessage({ id, answer }, 'body' in answer ? [answer.body.buffer] : [])
})
