import type { Settlement, SpendRow } from './store.ts'

const MAX_AMOUNT = 1e15
const MAX_MODEL_LENGTH = 256

/** Amounts derive from callers' caps and providers' counts. No NaN, fraction or 1e300 may get into a running total. */
export function whole(amount: number): number {
  return amount > 0 ? Math.min(Math.ceil(amount), MAX_AMOUNT) : 0
}

export function recordedName(model: string): string {
  return model.slice(0, MAX_MODEL_LENGTH)
}

/** A row for each line. The request and its marks count in the first only, so that sums over models are right. */
export function rowsOf(day: string, { payer, client, estimated, lines }: Settlement): SpendRow[] {
  const unpriced = lines.some((line) => line.cost === undefined)
  return lines.map((line, i) => ({
    day,
    tenant: payer?.tenant,
    project: payer?.project,
    model: recordedName(line.model),
    client,
    requests: i === 0 ? 1 : 0,
    inputTokens: whole(line.inputTokens),
    outputTokens: whole(line.outputTokens),
    cacheReadTokens: whole(line.cacheReadTokens),
    cacheWriteTokens: whole(line.cacheWriteTokens),
    cost: whole(line.cost ?? 0),
    estimatedCost: estimated ? whole(line.cost ?? 0) : 0,
    estimatedRequests: i === 0 && estimated ? 1 : 0,
    unpricedRequests: i === 0 && unpriced ? 1 : 0,
  }))
}

export function tokensIn(rows: readonly SpendRow[]): number {
  let tokens = 0
  for (const row of rows) tokens += row.inputTokens + row.outputTokens
  return tokens
}

/** A row's numbers in the order that Redis keeps them. Format 1 has the first six. */
export type Counts = [
  requests: number,
  input: number,
  output: number,
  cost: number,
  estimated: number,
  unpriced: number,
  cacheReads?: number,
  cacheWrites?: number,
  estimatedCost?: number,
]

export function countsOf(row: SpendRow): Counts {
  return [
    row.requests,
    row.inputTokens,
    row.outputTokens,
    row.cost,
    row.estimatedRequests,
    row.unpricedRequests,
    row.cacheReadTokens,
    row.cacheWriteTokens,
    row.estimatedCost,
  ]
}

type Name = string | null | undefined

/** A row as files keep it. In format 1 it ends after `unpriced`. */
export type StoredRow = [
  tenant: Name,
  project: Name,
  model: string,
  requests: number,
  input: number,
  output: number,
  cost: number,
  estimated: number,
  unpriced: number,
  cacheReads?: number | undefined,
  cacheWrites?: number | undefined,
  client?: Name,
  estimatedCost?: number | undefined,
]

export function packRow(tenant: Name, project: Name, model: string, client: Name, n: Counts): StoredRow {
  return [tenant, project, model, n[0], n[1], n[2], n[3], n[4], n[5], n[6], n[7], client, n[8]]
}

export function storedRow(row: SpendRow): StoredRow {
  return packRow(row.tenant, row.project, row.model, row.client, countsOf(row))
}

export function restoreRow(day: string, stored: StoredRow): SpendRow {
  return {
    day,
    tenant: stored[0] ?? undefined,
    project: stored[1] ?? undefined,
    model: stored[2],
    client: stored[11] ?? undefined,
    requests: stored[3],
    inputTokens: stored[4],
    outputTokens: stored[5],
    cacheReadTokens: stored[9] ?? 0,
    cacheWriteTokens: stored[10] ?? 0,
    cost: stored[6],
    // Format 1 counts only the estimated requests, so they are given their share of the cost.
    estimatedCost: stored[12] ?? Math.round((stored[6] * stored[7]) / (stored[3] || 1)),
    estimatedRequests: stored[7],
    unpricedRequests: stored[8],
  }
}

/** What spend is kept by. Those with few values come first, which keeps a tally small. */
export const SPEND_NAMES = ['day', 'client', 'model', 'tenant', 'project'] as const
export type SpendName = (typeof SPEND_NAMES)[number]

type Sum = { -readonly [Field in keyof SpendRow]: SpendRow[Field] }

/** One level for each name. A map for each is cheaper than joining the names into a key for every row. */
interface Branch {
  children: Map<string | undefined, Branch> | undefined
  sum: Sum | undefined
}

/** Adds up the rows that agree in `names`. In its other names, a sum is like its first row. */
export class Tally {
  readonly #names: readonly SpendName[]
  readonly #root: Branch = { children: undefined, sum: undefined }
  readonly #sums: Sum[] = []

  constructor(names: readonly SpendName[] = SPEND_NAMES) {
    this.#names = SPEND_NAMES.filter((name) => names.includes(name))
  }

  get rows(): readonly SpendRow[] {
    return this.#sums
  }

  add(rows: readonly SpendRow[]): this {
    for (const row of rows) {
      const leaf = this.#leafOf(row)
      if (leaf.sum) addCounts(leaf.sum, row)
      else {
        leaf.sum = { ...row }
        this.#sums.push(leaf.sum)
      }
    }
    return this
  }

  #leafOf(row: SpendRow): Branch {
    let branch = this.#root
    for (const name of this.#names) {
      const value = row[name]
      branch.children ??= new Map()
      let child = branch.children.get(value)
      if (!child) {
        child = { children: undefined, sum: undefined }
        branch.children.set(value, child)
      }
      branch = child
    }
    return branch
  }
}

function addCounts(sum: Sum, row: SpendRow): void {
  sum.requests += row.requests
  sum.inputTokens += row.inputTokens
  sum.outputTokens += row.outputTokens
  sum.cacheReadTokens += row.cacheReadTokens
  sum.cacheWriteTokens += row.cacheWriteTokens
  sum.cost += row.cost
  sum.estimatedCost += row.estimatedCost
  sum.estimatedRequests += row.estimatedRequests
  sum.unpricedRequests += row.unpricedRequests
}
