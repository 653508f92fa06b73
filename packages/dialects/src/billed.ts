import type { UsageReport } from '@throughline/stream'
import { type Fields, fieldsOf } from './reply-values.ts'

const USD_PER_TICK = 1e-10

function isAmount(value: unknown): value is number {
  return typeof value === 'number' && value >= 0 && value < 1e15
}

/** OpenRouter, xAI and Perplexity each say in `usage` what they billed, in whichever dialect they are called. */
export function billedOf({ cost, is_byok, cost_details, cost_in_usd_ticks }: Fields): UsageReport['billed'] {
  if (isAmount(cost_in_usd_ticks) && cost_in_usd_ticks > 0) return { usd: cost_in_usd_ticks * USD_PER_TICK }
  if (!isAmount(cost)) {
    const { total_cost } = fieldsOf(cost)
    return isAmount(total_cost) ? { usd: total_cost, onlyFrom: 'perplexity' } : undefined
  }
  if (is_byok !== true) return { usd: cost, onlyFrom: is_byok === false ? undefined : 'openrouter' }
  // With the account's own provider key, `cost` is only OpenRouter's fee.
  const upstream = fieldsOf(cost_details).upstream_inference_cost
  return isAmount(upstream) && upstream > 0 ? { usd: cost + upstream } : undefined
}
