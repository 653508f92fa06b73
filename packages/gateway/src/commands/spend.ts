import {
  checkSpendTerms,
  printable,
  printableLines,
  rankSpend,
  type SpendTerms,
  spendCsv,
  spendRecords,
} from '@throughline/admin'
import { type SpendName, type SpendQuery, type SpendRow, scanSpend, Tally } from '@throughline/ledger'
import { NANOS_PER_USD } from '@throughline/stream'
import type { Config } from '../config/index.ts'
import { formatCount, inColumns } from './format.ts'

export interface SpendOptions extends SpendQuery, SpendTerms {
  readonly json?: boolean | undefined
  readonly csv?: boolean | undefined
}

export async function spend(config: Config, options: SpendOptions): Promise<void> {
  const names = checkSpendTerms(options, '--')
  const tally = new Tally(names)
  for await (const page of scanSpend(config.store, options, names)) tally.add(page)
  const rows = rankSpend(tally.rows, names)
  if (options.json) console.log(printableLines(JSON.stringify(spendRecords(rows, names), null, 2)))
  else if (options.csv) console.log(await spendCsv(rows, names))
  else console.log(rows.length > 0 ? tableOf(rows, names) : whyEmpty(config, options))
}

function whyEmpty({ metering }: Config, { tenant }: SpendOptions): string {
  const whose = tenant === undefined ? '' : ` for tenant ${printable(JSON.stringify(tenant))}`
  return `No spend is recorded${whose}.${metering ? '' : ' Recording it needs `metering: true` or `tenants`.'}`
}

function tableOf(rows: readonly SpendRow[], names: readonly SpendName[]): string {
  const total = new Tally([]).add(rows).rows[0] as SpendRow
  const figures = (row: SpendRow): string[] => [
    ...[row.requests, row.inputTokens, row.outputTokens, row.cacheReadTokens, row.cacheWriteTokens].map(formatCount),
    ...[row.estimatedRequests, row.unpricedRequests].map(formatCount),
    (row.cost / NANOS_PER_USD).toFixed(6),
  ]
  const head = [
    ...names,
    'requests',
    'tokens in',
    'tokens out',
    'cache reads',
    'cache writes',
    'estimated',
    'unpriced',
    'usd',
  ]
  const lines = [
    head.map((title) => title.toUpperCase()),
    ...rows.map((row) => [...names.map((name) => printable(row[name] ?? '-')), ...figures(row)]),
    [...names.map((_, i) => (i === 0 ? 'TOTAL' : '')), ...figures(total)],
  ]
  return inColumns(lines, (column) => column >= names.length).join('\n')
}
