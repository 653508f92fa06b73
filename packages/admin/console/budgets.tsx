import type { BudgetJson } from '@throughline/ledger'
import type { VNode } from 'preact'
import type { Block } from '../src/health/blocks.ts'
import type { BudgetSummary } from '../src/manage/budget-watch.ts'
import { account, count, usd } from './format.ts'
import { Alert, Card, Meter } from './parts.tsx'
import { linkTo } from './place.ts'

const NEARLY_FULL = 0.8

export const PERIOD_NAMES = { day: 'today', month: 'this month' } as const

export function keyOf({ tenant, project, period }: BudgetJson | Block): string {
  return JSON.stringify([tenant, project, period])
}

export interface Fullness {
  readonly tone: string
  readonly label: VNode
  readonly meter: VNode
  readonly amounts: string
}

/** How a budget is shown. One that refuses its callers is blocked, though some of it may be left. */
export function fullnessOf(budget: BudgetJson, blocks: readonly Block[]): Fullness {
  const { period, limit_usd, spent_usd, reserved_usd, granted_usd } = budget
  const share = limit_usd > 0 ? spent_usd / limit_usd : 1
  const isBlocked = share >= 1 || blocks.some((block) => keyOf(block) === keyOf(budget))
  const tone = isBlocked ? 'bad' : share >= NEARLY_FULL ? 'warn' : 'plain'
  const granted = granted_usd > 0 ? `, with ${usd(granted_usd)} granted` : ''
  return {
    tone,
    label: (
      <span class={`fullness ${tone}`}>{`${isBlocked ? 'Blocked at ' : ''}${Math.floor(100 * share + 1e-9)}%`}</span>
    ),
    meter: <Meter share={share} faint={reserved_usd / (limit_usd || 1)} />,
    amounts: `${usd(spent_usd)} of ${usd(limit_usd)} ${PERIOD_NAMES[period]}${granted}`,
  }
}

export function FullestBudgets({ summary }: { summary: BudgetSummary }): VNode | null {
  if (summary.count === 0 && !summary.error) return null
  const all = summary.count > 0 && <a href={linkTo('keys')}>All {count(summary.count)}</a>
  return (
    <Card title="Budgets" note="fullest first" class="budgets" tools={<small>{all}</small>}>
      <Alert>{summary.error}</Alert>
      {summary.rows.map((budget) => {
        const { tone, label, meter, amounts } = fullnessOf(budget, summary.blocks)
        return (
          <div key={keyOf(budget)} class={`budget ${tone}`}>
            <b>{account(budget)}</b>
            {label}
            {meter}
            <small>{amounts}</small>
          </div>
        )
      })}
    </Card>
  )
}
