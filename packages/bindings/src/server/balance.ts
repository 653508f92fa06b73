import type { RequestHead } from '@throughline/http'
import { type Budget, budgetJson } from '@throughline/ledger'
import { type ExchangeRecord, formatUsd, GatewayError, type HeaderList, type Principal } from '@throughline/stream'
import { type OwnReply, ownReply } from '../own-reply.ts'
import { type Accounts, authenticate } from './authenticate.ts'

export const BALANCE_PATH = '/throughline/me'

/** Tells callers who they are and what is left of their budgets. It belongs to no dialect, and no limit counts it. */
export async function balanceReply(
  request: RequestHead,
  accounts: Accounts,
  record: ExchangeRecord,
): Promise<OwnReply> {
  const { method, target, headers } = request
  const { account } = await authenticate(headers, target.slice(BALANCE_PATH.length), accounts)
  const { principal } = account
  record.principal = principal
  if (method !== 'GET' && method !== 'HEAD') throw new GatewayError('invalid_request', `${BALANCE_PATH} takes GET.`)
  const budgets = await accounts.budgetsOf(account)
  const json = { tenant: principal.tenant, project: principal.project ?? null, budgets: budgets.map(budgetJson) }
  const reply = wantsText(headers)
    ? ownReply(200, 'text/plain; charset=utf-8', textOf(principal, budgets))
    : ownReply(200, 'application/json', JSON.stringify(json))
  reply.headers.add('cache-control', 'no-store').add('x-content-type-options', 'nosniff')
  return reply
}

/** curl accepts anything, and so does `fetch`. So the user agent decides whether a person is reading. */
function wantsText(headers: HeaderList): boolean {
  const accept = headers.get('accept') ?? ''
  return !accept.includes('json') && (accept.includes('text/plain') || /^curl\//.test(headers.get('user-agent') ?? ''))
}

function textOf({ tenant, project }: Principal, budgets: readonly Budget[]): string {
  const lines = budgets.map(({ project, period, limit, granted, spent, resetsAt }) => {
    const which = `${project === undefined ? 'Tenant' : 'Project'}, ${period === 'day' ? 'today' : 'this month'}`
    const left = `${formatUsd(Math.max(0, limit - spent))} left of ${formatUsd(limit)}`
    const grants = granted > 0 ? ` (${formatUsd(granted)} granted)` : ''
    return `${which}: ${left}${grants}, until ${new Date(resetsAt).toISOString().slice(0, 10)} 00:00 UTC`
  })
  const who = project === undefined ? `Tenant ${tenant}` : `Project ${project} of tenant ${tenant}`
  return `${who}\n${lines.join('\n') || 'No budget applies.'}\n`
}
