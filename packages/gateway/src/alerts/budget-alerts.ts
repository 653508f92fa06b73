import { type Budget, BudgetError, type Period, type Registry, readBudgets, shareSpent } from '@throughline/ledger'
import type { ExchangeRecord, Principal } from '@throughline/stream'
import { LRUCache } from 'lru-cache'
import type { Directory } from '../accounts/directory.ts'
import { budgetAlert } from './alert.ts'
import type { Webhook } from './webhook.ts'

/** Longer than one attempt to send. */
const CLAIM_MS = 15_000
/** A mark outlasts its period, in case a replica's clock is behind. */
const MARK_KEPT_MS = 7 * 86_400_000
const REMEMBERED = 100_000
/** The share that must be spent before a refusal counts as running out. Below it, the request was just too large. */
const REFUSAL_COUNTS_FROM = 0.5

/** By tenant, then by project: each account to check, with the periods whose budget has refused a request. */
type Touched = Map<string, Map<string | undefined, Set<Period> | undefined>>

/** Sends an alert for each threshold of a budget, once in its period. The store decides which replica sends it. */
export class BudgetAlerts {
  thresholds: readonly number[] = []
  readonly #webhook: Webhook
  readonly #now: () => number
  /** Sent, or on their way, so that the store is not asked again for each request. */
  readonly #handled = new LRUCache<string, true>({ maxSize: REMEMBERED, sizeCalculation: () => 1 })
  #touched: Touched = new Map()

  constructor(webhook: Webhook, now: () => number) {
    this.#webhook = webhook
    this.#now = now
  }

  /** The only work that alerts add to a request. */
  onExchange({ principal, cost, error }: ExchangeRecord): void {
    if (!principal) return
    const { tenant, project } = principal
    if (error instanceof BudgetError) this.#touch(tenant, error.scope === 'tenant' ? undefined : project, error.period)
    else if (cost) this.#touch(tenant, project)
  }

  /** Reads the budgets of the accounts that were used since the last time. Never rejects. */
  async check(directory: Directory): Promise<void> {
    const touched = this.#touched
    this.#touched = new Map()
    if (touched.size === 0) return
    const principals = [...touched].flatMap(([tenant, projects]) =>
      [...new Set([undefined, ...projects.keys()])].map((project) => ({ tenant, project })),
    )
    const refusing = ({ tenant, project }: Principal): Set<Period> | undefined => touched.get(tenant)?.get(project)
    try {
      for (const budget of await readBudgets(directory.store, await directory.ownersOf(principals), this.#now())) {
        this.#judge(directory, budget, refusing(budget)?.has(budget.period) ?? false)
      }
    } catch {
      // The store is down. They are checked when it is back.
      for (const it of principals)
        for (const period of refusing(it) ?? [undefined]) this.#touch(it.tenant, it.project, period)
    }
  }

  #touch(tenant: string, project: string | undefined, refusing?: Period): void {
    let projects = this.#touched.get(tenant)
    if (!projects) {
      projects = new Map()
      this.#touched.set(tenant, projects)
    }
    if (refusing) projects.set(project, new Set(projects.get(project)).add(refusing))
    else if (!projects.has(project)) projects.set(project, undefined)
  }

  /** A request is admitted only if it fits, so spend seldom reaches the limit. A budget has run out when it refuses. */
  #judge(directory: Directory, budget: Budget, hasRefused: boolean): void {
    // A budget of zero blocks an account on purpose, so it raises no alert.
    if (budget.limit === 0) return
    const spent = shareSpent(budget)
    const hasRunOut = hasRefused && spent >= REFUSAL_COUNTS_FROM
    for (const threshold of this.thresholds) {
      if (threshold <= spent || (threshold === 1 && hasRunOut)) void this.#send(directory, budget, threshold)
    }
  }

  async #send({ store }: Directory, budget: Budget, threshold: number): Promise<void> {
    const { tenant, project, period, resetsAt } = budget
    const name = JSON.stringify([tenant, project, period, resetsAt, threshold])
    if (this.#handled.has(name)) return
    this.#handled.set(name, true)
    const forgetAt = resetsAt + MARK_KEPT_MS
    let claim: string | undefined
    const delivery = await this.#webhook.send(budgetAlert(budget, threshold), {
      async maySend() {
        claim = await store.registry.claimAlert(name, CLAIM_MS, forgetAt).catch(() => undefined)
        return claim === 'claimed'
      },
      onSent: () => markSent(store.registry, name, forgetAt),
    })
    if (delivery !== 'sent' && claim !== 'sent') {
      // Try again later: the replica with the claim may die, and the webhook may come back.
      const again = (): void => {
        this.#handled.delete(name)
        this.#touch(tenant, project, threshold === 1 ? period : undefined)
      }
      setTimeout(again, CLAIM_MS).unref()
    }
  }
}

/** Until the store has it, another replica or a restart would send the alert again. */
async function markSent(registry: Registry, name: string, forgetAt: number, tries = 600): Promise<void> {
  await registry.markSent(name, forgetAt).catch(() => {
    if (tries > 1) setTimeout(() => void markSent(registry, name, forgetAt, tries - 1), 1000).unref()
  })
}
