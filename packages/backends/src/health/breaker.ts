import type { BreakerState } from '@throughline/router'
import type { Principal } from '@throughline/stream'
import { Latencies } from './latencies.ts'
import { Outcomes } from './outcomes.ts'

/** The callers whose requests have failed: a project, a tenant, or with neither named, everybody. */
export type Scope = Partial<Principal>

export const EVERYBODY: Scope = {}

function covers({ tenant, project }: Scope, caller: Principal | undefined): boolean {
  if (tenant === undefined || caller === undefined) return true
  return tenant === caller.tenant && (project === undefined || project === caller.project)
}

/** The narrowest scope that covers both. */
function widened(scope: Scope | undefined, other: Scope): Scope {
  if (scope === undefined) return other
  if (scope.tenant !== other.tenant) return EVERYBODY
  return scope.project === other.project ? scope : { tenant: scope.tenant }
}

const FAILURES_IN_A_ROW = 5
const LEAST_REQUESTS_FOR_A_RATE = 20
export const OPEN_MS = 15_000
const LONGEST_OPEN_MS = 300_000
const TRIAL_MS = 30_000
const LAST_RESORTS_AT_ONCE = 4
/** As long as `Outcomes` remembers. */
const SCOPE_MS = 30_000

/** What it takes to undo a success. */
export interface Success {
  readonly at: number
  readonly ordinal: number
  /** The run of failures that it ended. */
  readonly streak: number
}

/**
 * The circuit breaker of one client, or of one model on it, with the figures that strategies rank by.
 * It opens only for the callers whose requests have failed, so no tenant can shut a backend to the others.
 */
export class Breaker {
  readonly outcomes = new Outcomes()
  readonly latencies = new Latencies()
  /** Counts openings. A request's outcome moves the breaker only if there has been none since the request began. */
  epoch = 0
  /** Whose requests have failed lately. */
  scope: Scope = EVERYBODY
  /** Until when the provider's headers say that a rate limit is used up. */
  rateLimitedUntil = 0
  #scopeUntil = 0
  /** 0 while closed. */
  #openUntil = 0
  #trial: object | undefined
  #trialUntil = 0
  /** The requests that are under way though it is open, each with the time at which its slot is freed. */
  #lastResorts: Map<object, number> | undefined
  /** Failures since the latest success that has not been retracted. */
  #streak = 0
  /** Counts the successes that have not been retracted. */
  successes = 0

  get closed(): boolean {
    return this.#openUntil === 0
  }

  /** With no caller, as it is for those that it is open to. */
  state(now: number, caller?: Principal): BreakerState {
    if (this.closed || !covers(this.scope, caller)) return 'closed'
    if (now < this.#openUntil) return 'open'
    return this.#trial !== undefined && now < this.#trialUntil ? 'half_open' : 'trial'
  }

  openForMs(now: number): number {
    return Math.max(0, this.#openUntil - now)
  }

  /** Whether one more request that has nowhere else to go may be tried. */
  hasRoom(now: number): boolean {
    for (const [request, until] of this.#lastResorts ?? []) if (until <= now) this.#lastResorts?.delete(request)
    return (this.#lastResorts?.size ?? 0) < LAST_RESORTS_AT_ONCE
  }

  /** Gives `request` the trial slot if it is free, or while the breaker is open, the slot of a last resort. */
  admit(request: object, now: number, caller: Principal | undefined): void {
    this.latencies.expect(now)
    const state = this.state(now, caller)
    if (state === 'trial') {
      this.#trial = request
      this.#trialUntil = now + TRIAL_MS
    } else if (state === 'open' && this.hasRoom(now)) {
      this.#lastResorts ??= new Map()
      this.#lastResorts.set(request, now + TRIAL_MS)
    }
  }

  release(request: object): void {
    if (this.#trial === request) this.#trial = undefined
    this.#lastResorts?.delete(request)
  }

  succeed(epoch: number, now: number): Success {
    this.outcomes.add(now, false)
    let streak = 0
    if (epoch === this.epoch) {
      streak = this.closed ? this.#streak : FAILURES_IN_A_ROW
      this.#streak = 0
      this.#openUntil = 0
    }
    return { at: now, ordinal: ++this.successes, streak }
  }

  /** The reply failed after all, so the run of failures that it seemed to end goes on. */
  retract(success: Success): void {
    this.outcomes.retract(success.at)
    if (success.ordinal !== this.successes) return
    this.successes--
    this.#streak += success.streak
  }

  /** Returns for how long this failure opened the breaker, or opened it to more callers. Otherwise 0. */
  fail(epoch: number, now: number, retryAfterMs: number | undefined, caller: Scope, inARow: boolean): number {
    const { outcomes } = this
    const before = this.scope
    this.#include(caller, now)
    const widenedMs = this.scope === before ? 0 : this.openForMs(now)
    outcomes.add(now, true)
    if (retryAfterMs !== undefined && retryAfterMs > 0) return this.#open(now, retryAfterMs) || widenedMs
    if (epoch !== this.epoch || now < this.#openUntil) return widenedMs
    const mostlyFailing = outcomes.requests(now) >= LEAST_REQUESTS_FOR_A_RATE && outcomes.successRate(now) <= 0.5
    if (inARow) this.#streak++
    return this.#streak >= FAILURES_IN_A_ROW || mostlyFailing || !this.closed ? this.#open(now, OPEN_MS) : 0
  }

  close(): void {
    this.#openUntil = 0
    this.#streak = 0
    this.epoch++
  }

  /** Another replica has opened it. */
  adopt(now: number, ms: number, scope: Scope): void {
    this.#include(scope, now)
    this.#open(now, ms)
  }

  #include(scope: Scope, now: number): void {
    const isCurrent = !this.closed || now < this.#scopeUntil
    this.scope = widened(isCurrent ? this.scope : undefined, scope)
    // Failures of one caller must not keep alive an old one of another's.
    if (!isCurrent) this.#scopeUntil = now + SCOPE_MS
  }

  /** Returns for how long, or 0 if it was to stay open that long already. */
  #open(now: number, ms: number): number {
    const forMs = Math.min(ms, LONGEST_OPEN_MS)
    if (now + forMs <= this.#openUntil) return 0
    this.#openUntil = now + forMs
    this.#trial = undefined
    this.epoch++
    return forMs
  }
}
