import type { SpendName, SpendSource } from '@throughline/ledger'
import { exposition } from '@throughline/telemetry'
import { z } from 'zod'
import { AdminError, type Call, Content, call } from './calls.ts'
import { type Outline, statusOf } from './health/status.ts'
import type { BudgetWatch } from './manage/budget-watch.ts'
import type { Reporter } from './reports.ts'
import type { SpendReader } from './spend/reader.ts'
import { checkSpendTerms, FIGURES, type SpendTerms } from './spend/report.ts'

/** The functions are called each time, as a reload can change their answers. */
export interface Sources {
  readonly reporter: Reporter
  now(): number
  outline(): Outline
  spendSource(): SpendSource
}

const name = (what: string): z.ZodOptional<z.ZodString> =>
  z.string().optional().describe(`${what} \`*\` is a wildcard.`)
const count = z.coerce.number().int().min(1)

const requestsQuery = z.strictObject({
  id: z.string().optional().describe("A reply's `x-throughline-id`."),
  tenant: name('The tenant.'),
  project: name('The project.'),
  client: name('Any client that was tried.'),
  model: name('The model that was asked for, or the one that served.'),
  outcome: z.enum(['ok', 'upstream_error', 'refused', 'truncated', 'cancelled']).optional(),
  failed: z.stringbool().optional().describe('Whether the outcome is other than `ok`.'),
  failed_attempts: z.stringbool().optional().describe('Whether any attempt failed. With `client`, on that client.'),
  until: count.optional().describe('The latest `time`, for the next page.'),
  limit: count.max(1000).default(100),
})

const spendQuery = z.strictObject({
  by: z.string().default('tenant').describe('Any of tenant, project, model, client and day, separated by commas.'),
  tenant: z.string().optional(),
  since: z.string().optional().describe('The first day, as YYYY-MM-DD in UTC.'),
  until: z.string().optional().describe('The last day.'),
  search: z.string().optional().describe('Keeps the rows that have this text in a name.'),
  limit: count.optional(),
  format: z.enum(['json', 'csv']).default('json'),
})

const spendReply = z.array(
  z.object({
    ...Object.fromEntries(['tenant', 'project', 'model', 'client', 'day'].map((key) => [key, z.string().nullish()])),
    ...Object.fromEntries(Object.keys(FIGURES).map((key) => [key, z.number()])),
  }),
)

/** The calls on metrics, health, requests and spend. */
export function readingCalls({ reporter, now, outline }: Sources, spend: SpendReader, budgets: BudgetWatch): Call[] {
  return [
    call({
      method: 'GET',
      path: '/metrics',
      async answer() {
        const [report, fullest] = await Promise.all([reporter.metrics(), budgets.tryRead()])
        const { type, text } = await exposition(report, outline().staleConfig !== undefined, fullest.budgets)
        return new Content(type, text)
      },
    }),
    call({
      method: 'GET',
      path: '/status.json',
      query: z.object({ range: z.enum(['5m', '1h']).default('5m') }),
      async answer({ query: { range } }) {
        const activity = await reporter.activity(range)
        return { ...statusOf(activity, outline(), range, now()), budgets: await budgets.summary(activity.blocks) }
      },
    }),
    call({
      method: 'GET',
      path: '/api/requests',
      summary: "Find recent requests and a day of failures, newest first, as the log's records",
      query: requestsQuery,
      reply: z.array(z.looseObject({ id: z.string(), time: z.number(), outcome: z.string() })),
      async answer({ query }) {
        const { records, fault } = await reporter.requests(query)
        const headers = fault === undefined ? undefined : { 'x-throughline-incomplete': fault.replace(/[^ -~]/g, '?') }
        return Content.json(records, headers)
      },
    }),
    call({
      method: 'GET',
      path: '/api/spend',
      summary: 'Sum spend, as `throughline spend` does',
      query: spendQuery,
      reply: spendReply,
      async answer({ query }) {
        const body = await spend.read({ ...query, names: namesOf(query) })
        if (query.format === 'json') return new Content('application/json', body)
        return new Content('text/csv; charset=utf-8', body, { 'content-disposition': 'attachment' })
      },
    }),
  ]
}

function namesOf(terms: SpendTerms): SpendName[] {
  try {
    return checkSpendTerms(terms, '')
  } catch (error) {
    throw new AdminError(400, 'invalid_request', `In the query: ${(error as Error).message}`)
  }
}
