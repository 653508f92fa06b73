import { setImmediate, setTimeout as sleep } from 'node:timers/promises'
import { type Budget, type BudgetJson, budgetJson, readBudgets, shareSpent } from '@throughline/ledger'
import { LRUCache } from 'lru-cache'
import type { Block } from '../health/blocks.ts'
import type { Directory, Management } from './directory.ts'

/** So ten thousand budgets are read at most every 30 seconds, and a few are read for every scrape. */
const REUSE_MS_PER_ACCOUNT = 3
const WAIT_MS = 2000
const OWNERS_AT_ONCE = 1000
const SHOWN = 6
const MAX_GRANTS = 1000

export interface BudgetSummary {
  readonly rows: readonly BudgetJson[]
  /** How many there are, shown or not. */
  readonly count: number
  /** The budgets, shown or not, that are refusing callers. */
  readonly blocks: readonly Block[]
  readonly error: string | undefined
}

interface Reading {
  readonly directory: Directory
  readonly budgets: Promise<readonly Budget[]>
  /** Infinity until it is done, so that those who ask meanwhile share it. */
  staleAt: number
}

/** Reads every budget, and shares the result between pages and scrapers. The more there are, the longer it is reused. */
export class BudgetWatch {
  readonly #management: Management
  readonly #grantedAt = new LRUCache<string, number>({ max: MAX_GRANTS })
  #latest: Reading | undefined
  #lastRead: readonly Budget[] = []

  constructor(management: Management) {
    this.#management = management
  }

  /** The fullest first. Rejects with `store_unavailable`. */
  async read(): Promise<readonly Budget[]> {
    const directory = this.#management.directory()
    if (!directory) return []
    const latest = this.#latest
    if (latest?.directory === directory && performance.now() < latest.staleAt) return latest.budgets
    let accounts = 0
    const budgets = directory
      .budgetOwners()
      .then(async (owners) => {
        const all: Budget[] = []
        for (let start = 0; start < owners.length; start += OWNERS_AT_ONCE) {
          // The embedded store never waits, so without this the loop would hold up requests.
          await setImmediate()
          const some = owners.slice(start, start + OWNERS_AT_ONCE)
          all.push(...(await readBudgets(directory.store, some, this.#management.now())))
        }
        accounts = owners.length
        this.#lastRead = all.sort((a, b) => shareSpent(b) - shareSpent(a))
        return this.#lastRead
      })
      .finally(() => {
        reading.staleAt = performance.now() + REUSE_MS_PER_ACCOUNT * accounts
      })
    const reading: Reading = { directory, budgets, staleAt: Infinity }
    this.#latest = reading
    return budgets
  }

  /** Like `read`, but gives no budgets if the store is down, and the previous ones if it is slow. */
  tryRead(): Promise<{ readonly budgets: readonly Budget[]; readonly error?: string }> {
    const reading = this.read().then(
      (budgets) => ({ budgets }),
      (error: Error) => ({ budgets: [], error: error.message }),
    )
    return Promise.race([reading, sleep(WAIT_MS, { budgets: this.#lastRead }, { ref: false })])
  }

  /** A few, for the console: those that are blocked, and then the fullest. */
  async summary(refusals: readonly Block[]): Promise<BudgetSummary> {
    const { budgets, error } = await this.tryRead()
    const blocks = refusals.filter((block) => this.#stillHolds(block))
    const tenants = new Set(blocks.map(({ tenant }) => tenant))
    const keys = new Set(blocks.map(keyOf))
    const blocked = budgets.filter((budget) => tenants.has(budget.tenant) && keys.has(keyOf(budget)))
    const rows = [...new Set([...blocked, ...budgets.slice(0, SHOWN)])].slice(0, SHOWN)
    return { rows: rows.map(budgetJson), count: budgets.length, blocks, error }
  }

  /** Call it after a change, so that the next read shows the change. */
  forget(): void {
    this.#latest = undefined
  }

  noteGrant(budget: BudgetJson): void {
    this.#grantedAt.set(keyOf(budget), this.#management.now())
    this.forget()
  }

  /** A grant ends a block, and so does the end of the budget's period. */
  #stillHolds(block: Block): boolean {
    const periodAt = (time: number): string => new Date(time).toISOString().slice(0, block.period === 'day' ? 10 : 7)
    return (
      periodAt(block.at) === periodAt(this.#management.now()) && block.at > (this.#grantedAt.get(keyOf(block)) ?? 0)
    )
  }
}

function keyOf({ tenant, project, period }: Block | Budget | BudgetJson): string {
  return `${tenant}\n${project ?? ''}\n${period}`
}
