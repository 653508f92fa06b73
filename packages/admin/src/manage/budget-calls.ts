import { type BudgetJson, budgetJson, ownersOf, type Period, readBudgets } from '@throughline/ledger'
import { nanosOf, type Principal } from '@throughline/stream'
import { z } from 'zod'
import { AdminError, type Call, Content, call } from '../calls.ts'
import type { BudgetWatch } from './budget-watch.ts'
import { directoryWith, existing, type Management } from './directory.ts'
import { budgetReply, filterOf, listQuery, NO_QUERY, period, projectParams, tenantParams } from './schemas.ts'

export function budgetCalls(management: Management, watch: BudgetWatch): Call[] {
  const owners: [path: string, kind: string, params: z.ZodType<Principal>][] = [
    [
      '/api/tenants/{tenant}/grants',
      'tenant',
      tenantParams.transform(({ tenant }) => ({ tenant, project: undefined })),
    ],
    ['/api/tenants/{tenant}/projects/{project}/grants', 'project', projectParams],
  ]
  return [
    call({
      method: 'GET',
      path: '/api/budgets',
      summary: "List budgets, the fullest first: the config's, and those of other projects that are active this month",
      query: listQuery,
      reply: z.array(budgetReply),
      async answer({ query }) {
        const passes = filterOf(query)
        const budgets = (await watch.read()).filter((budget) => passes(budget))
        return Content.json(budgets.slice(0, query.limit).map(budgetJson), { 'x-total-count': String(budgets.length) })
      },
    }),
    ...owners.flatMap(([path, kind, params]) => [
      call({
        method: 'POST',
        path,
        summary: `Add to a ${kind}'s budget until its UTC day or month ends`,
        params,
        query: NO_QUERY,
        body: z.strictObject({ usd: z.number().min(0.000_001).max(1_000_000), period }),
        reply: budgetReply,
        status: 201,
        async answer({ params: owner, body, audit }) {
          const budget = await grant(management, owner, body.period, nanosOf(body.usd))
          watch.noteGrant(budget)
          audit('grant.create', { ...owner, ...body, until: budget.resets_at })
          return budget
        },
      }),
      call({
        method: 'DELETE',
        path,
        summary: `Withdraw a ${kind}'s grants`,
        params,
        query: NO_QUERY,
        status: 204,
        async answer({ params: owner, audit }) {
          const directory = directoryWith(management, owner.tenant)
          await existing(directory, owner)
          await directory.store.withdrawGrants(owner)
          watch.forget()
          audit('grant.withdraw', owner)
        },
      }),
    ]),
  ]
}

/** The budget is read first, so that nothing can fail once the grant is made. */
async function grant(management: Management, owner: Principal, period: Period, amount: number): Promise<BudgetJson> {
  const directory = directoryWith(management, owner.tenant)
  const { account } = await existing(directory, owner)
  const budgets = await readBudgets(directory.store, ownersOf(account.payer).slice(0, 1), management.now())
  const budget = budgets.find((it) => it.period === period)
  if (!budget) {
    const name = owner.project === undefined ? `tenant "${owner.tenant}"` : `project "${owner.project}"`
    const other = budgets[0] ? ` Its budget's period is ${budgets[0].period}.` : ''
    throw new AdminError(409, 'conflict', `The ${name} has no limits.usd_per_${period} for a grant to add to.${other}`)
  }
  await directory.store.grant(owner, period, amount)
  return budgetJson({ ...budget, limit: budget.limit + amount, granted: budget.granted + amount })
}
