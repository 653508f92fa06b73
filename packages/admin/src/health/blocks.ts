import { BudgetError, type Period } from '@throughline/ledger'
import type { ExchangeRecord, Principal } from '@throughline/stream'

const MAX_BLOCKS = 200
const BLOCKED_MS = 600_000

/** A budget that has refused a caller, who has not been served since. It may have money left, but too little for the request. */
export interface Block {
  readonly tenant: string
  readonly project: string | null
  readonly period: Period
  /** The time of the latest 402, in milliseconds since the epoch. */
  readonly at: number
}

export class Blocks {
  /** By the caller that was refused, oldest first. */
  readonly #blocks = new Map<string, Block>()

  count({ principal, error, outcome, cost }: ExchangeRecord, now: number): void {
    if (principal === undefined) return
    if (error instanceof BudgetError) {
      const project = error.scope === 'project' ? (principal.project ?? null) : null
      this.#blocks.delete(keyOf(principal))
      this.#blocks.set(keyOf(principal), { tenant: principal.tenant, project, period: error.period, at: now })
      this.#dropOld(now)
    } else if (this.#blocks.size > 0 && outcome === 'ok' && cost) {
      this.#blocks.delete(keyOf(principal))
      this.#dropOld(now)
    }
  }

  read(now: number): Block[] {
    this.#dropOld(now)
    return [...this.#blocks.values()]
  }

  #dropOld(now: number): void {
    for (const [key, { at }] of this.#blocks) {
      if (at > now - BLOCKED_MS && this.#blocks.size <= MAX_BLOCKS) return
      this.#blocks.delete(key)
    }
  }
}

function keyOf({ tenant, project = '' }: Principal): string {
  return `${tenant}\n${project}`
}
