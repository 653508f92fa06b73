import cluster from 'node:cluster'
import { hostname } from 'node:os'
import type { OpenBreaker } from '@throughline/ledger'
import type { ExchangeRecord, Principal } from '@throughline/stream'
import type { Logger } from 'pino'
import type { Directory } from '../accounts/directory.ts'
import type { AlertsConfig, Config } from '../config/index.ts'
import { isPoolWorker } from '../process/worker-protocol.ts'
import { backendChange, type Part, partChange, quoted, type StateChange } from './alert.ts'
import { BudgetAlerts } from './budget-alerts.ts'
import { Webhook } from './webhook.ts'

const CHECK_MS = 500
/** The least time between two alerts that the same thing has failed. */
const QUIET_MS = 60_000
/** A failure whose end was never seen, as when its worker died, does not hide new ones for longer. */
const REPEAT_MS = 3_600_000
/** Callers name the models, so their number has no other bound. */
const MAX_BREAKERS = 100

/** How alerts read the state of a process that serves requests. */
export interface Watched {
  directory(): Directory | undefined
  failureOf(part: Exclude<Part, 'config'>): string | undefined
  /** Missing for a client that is no longer in the config. */
  isUp(client: string, model: string | undefined, caller: Principal | undefined): boolean | undefined
}

/** The last alert about something that failed. */
interface Sent {
  failing: boolean
  readonly failedAt: number
  /** A failure that came too soon after the last. */
  held?: StateChange | undefined
}

/** The alerts of a config that is now in force. Those in use go on, with all that they have yet to send. */
export async function alertsFor(
  { alerts }: Config,
  inUse: Alerts | undefined,
  log: Logger,
  now: () => number,
  watched?: Watched,
): Promise<Alerts | undefined> {
  if (!alerts) {
    await inUse?.close()
    return undefined
  }
  inUse?.reconfigure(alerts)
  return inUse ?? new Alerts(alerts, log, now, watched)
}

/**
 * Watches budgets, backends, the store, the issuer and the config. Workers pass changes of state to the primary, so
 * that each is sent once. Replicas cannot agree on those, since the store may be what failed, so each sends its own.
 */
export class Alerts {
  readonly #watched: Watched | undefined
  readonly #now: () => number
  readonly #webhook: Webhook
  readonly #budgets: BudgetAlerts
  readonly #timer = setInterval(() => this.#check(), CHECK_MS).unref()
  /** What this process sees failing. */
  readonly #failing = new Set<Part>()
  readonly #openBreakers = new Map<string, OpenBreaker>()
  readonly #sent = new Map<string, Sent>()
  #checkingBudgets: Promise<void> | undefined

  /** The primary of several workers has nothing of its own to watch. */
  constructor(config: AlertsConfig, log: Logger, now: () => number, watched?: Watched) {
    this.#watched = watched
    this.#now = now
    this.#webhook = new Webhook(config.url, log)
    this.#budgets = new BudgetAlerts(this.#webhook, now)
    this.reconfigure(config)
    if (!watched) cluster.on('message', this.#onWorkerMessage)
  }

  reconfigure({ url, at }: AlertsConfig): void {
    this.#webhook.url = url
    this.#budgets.thresholds = at.toSorted((a, b) => a - b)
  }

  onExchange(record: ExchangeRecord): void {
    this.#budgets.onExchange(record)
  }

  /** One project's failures say nothing of a backend. A tenant's do: it may be the only one. */
  onBreaker(breaker: OpenBreaker): void {
    const change = backendChange(breaker, true)
    if (breaker.scope?.project !== undefined) return
    if (this.#openBreakers.has(change.subject)) return
    if (breaker.model !== undefined && this.#openBreakers.size >= MAX_BREAKERS) return
    this.#openBreakers.set(change.subject, breaker)
    this.#report(change)
  }

  /** With no cause, the part works. */
  onState(part: Part, cause: string | undefined): void {
    // With workers, the primary reports the config's state.
    if (this.#failing.has(part) === (cause !== undefined) || (part === 'config' && isPoolWorker())) return
    if (!this.#failing.delete(part)) this.#failing.add(part)
    this.#report(partChange(part, cause))
  }

  /** Before the store closes, so that the last requests are counted. */
  async close(): Promise<void> {
    clearInterval(this.#timer)
    cluster.off('message', this.#onWorkerMessage)
    await this.#checkingBudgets
    await this.#checkBudgets()
    await this.#webhook.close()
  }

  #check(): void {
    const watched = this.#watched
    for (const [subject, { failing, failedAt, held }] of this.#sent) {
      if (failing || this.#isWithin(QUIET_MS, failedAt)) continue
      this.#sent.delete(subject)
      if (held) this.#send(held)
    }
    if (!watched) return
    for (const part of ['store', 'issuer'] as const) this.onState(part, watched.failureOf(part))
    for (const [subject, breaker] of this.#openBreakers) {
      const tenant = breaker.scope?.tenant
      const isUp = watched.isUp(
        breaker.exit,
        breaker.model,
        tenant === undefined ? undefined : { tenant, project: undefined },
      )
      if (isUp !== false) this.#openBreakers.delete(subject)
      if (isUp) this.#report(backendChange(breaker, false))
    }
    void this.#checkBudgets()
  }

  #checkBudgets(): Promise<void> | undefined {
    const directory = this.#watched?.directory()
    this.#checkingBudgets ??=
      directory &&
      this.#budgets.check(directory).then(() => {
        this.#checkingBudgets = undefined
      })
    return this.#checkingBudgets
  }

  #report(stateChange: StateChange): void {
    if (isPoolWorker()) process.send?.({ stateChange }, () => {})
    else this.#send(stateChange)
  }

  readonly #onWorkerMessage = (_worker: unknown, { stateChange }: { stateChange?: StateChange }): void => {
    if (stateChange) this.#send(stateChange)
  }

  #send(change: StateChange): void {
    const { subject, failing, alert } = change
    const sent = this.#sent.get(subject)
    if (sent && !sent.failing) {
      sent.held = failing ? change : undefined
      return
    }
    if (failing ? sent && this.#isWithin(REPEAT_MS, sent.failedAt) : !sent) return
    this.#sent.set(subject, { failing, failedAt: failing || !sent ? this.#now() : sent.failedAt })
    const host = hostname()
    void this.#webhook.send({ ...alert, text: `${alert.text} (on ${quoted(host)})`, host })
  }

  #isWithin(ms: number, since: number): boolean {
    return Math.abs(this.#now() - since) < ms
  }
}
