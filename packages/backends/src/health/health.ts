import type { OpenBreaker } from '@throughline/ledger'
import type { BreakerState } from '@throughline/router'
import type { HeaderList, Principal } from '@throughline/stream'
import { Breaker, EVERYBODY } from './breaker.ts'
import { type HealthOptions, Probe } from './probe.ts'
import { rateLimitedForMs } from './rate-limits.ts'

const MAX_MODELS = 2048
const LONGEST_MODEL = 256
const SEVERITY: Record<BreakerState, number> = { closed: 0, trial: 1, half_open: 2, open: 3 }

export interface BreakerRow {
  /** Missing for the backend's own breaker. */
  readonly model: string | undefined
  readonly state: BreakerState
  readonly openForMs: number
  readonly successRate: number
  readonly p95: number | undefined
  /** How many the success rate is taken from. */
  readonly requests: number
}

/** One backend's health: a breaker for its connection faults, and one for each model on it for the rest. */
export class Health {
  readonly #backend: string
  readonly #options: HealthOptions
  readonly #own = new Breaker()
  readonly #models = new Map<string, Breaker>()
  /** It has been sent a request, or been found to be down. */
  isKnown = false
  /** While `discover` finds it down: the time between two polls. */
  #downForMs = 0

  constructor(backend: string, options: HealthOptions) {
    this.#backend = backend
    this.#options = options
  }

  /** Takes the trial slot, if there is one. */
  begin(model: string | undefined, caller?: Principal): Probe {
    this.isKnown = true
    return new Probe(this.#options, this.#backend, model, caller, this.#own, this.#ofModel(model))
  }

  /** Opens a breaker that another replica has opened, without announcing it again. */
  adopt({ model, forMs, scope = EVERYBODY }: Omit<OpenBreaker, 'exit'>): void {
    this.isKnown = true
    const breaker = model === undefined ? this.#own : this.#ofModel(model)
    breaker?.adopt(this.#options.now(), forMs, scope)
  }

  get isDown(): boolean {
    return this.#downForMs > 0
  }

  /** It stays so until `markUp`. */
  markDown(pollMs: number): void {
    this.isKnown = true
    this.#downForMs = pollMs
    this.#options.onOpen({ exit: this.#backend, model: undefined, forMs: pollMs })
  }

  /** What failed while it was down is no longer held against it. */
  markUp(): void {
    if (!this.isDown) return
    this.#downForMs = 0
    for (const breaker of [this.#own, ...this.#models.values()]) breaker.close()
  }

  noteRateLimits(model: string | undefined, headers: HeaderList): void {
    const ms = rateLimitedForMs(headers, this.#options.now)
    const breaker = ms > 0 ? this.#find(model) : undefined
    if (breaker) breaker.rateLimitedUntil = this.#options.now() + ms
  }

  isRateLimited(model: string | undefined): boolean {
    const until = this.#find(model)?.rateLimitedUntil ?? 0
    return until > 0 && this.#options.now() < until
  }

  state(model: string | undefined, caller?: Principal): BreakerState {
    if (this.isDown) return 'open'
    const ofModel = model === undefined ? undefined : this.#models.get(model)
    if (this.#own.closed && ofModel?.closed !== false) return 'closed'
    const now = this.#options.now()
    const outer = this.#own.state(now, caller)
    const inner = ofModel?.state(now, caller) ?? 'closed'
    return SEVERITY[outer] > SEVERITY[inner] ? outer : inner
  }

  openForMs(model: string | undefined): number {
    const now = this.#options.now()
    return Math.max(this.#downForMs, this.#own.openForMs(now), this.#find(model)?.openForMs(now) ?? 0)
  }

  /** Whether a request that has only open breakers to choose from may be tried here. */
  takesLastResort(model: string | undefined): boolean {
    const now = this.#options.now()
    return !this.isDown && this.#own.hasRoom(now) && (this.#find(model)?.hasRoom(now) ?? true)
  }

  /** The chance of getting through to the backend, times that of the model then answering. */
  successRate(model: string | undefined): number {
    const now = this.#options.now()
    const reached = this.#own.outcomes.successRate(now)
    return model === undefined ? reached : reached * (this.#models.get(model)?.outcomes.successRate(now) ?? 1)
  }

  p95(model: string | undefined): number | undefined {
    return this.#find(model)?.latencies.forRanking(this.#options.now())
  }

  snapshot(): BreakerRow[] {
    const now = this.#options.now()
    return [[undefined, this.#own] as const, ...this.#models].map(([model, breaker]) => ({
      model,
      state: this.isDown && model === undefined ? 'open' : breaker.state(now),
      openForMs: this.openForMs(model),
      successRate: breaker.outcomes.successRate(now),
      p95: breaker.latencies.measured(now),
      requests: breaker.outcomes.requests(now),
    }))
  }

  #find(model: string | undefined): Breaker | undefined {
    return model === undefined ? this.#own : this.#models.get(model)
  }

  #ofModel(model: string | undefined): Breaker | undefined {
    if (model === undefined || model.length > LONGEST_MODEL) return undefined
    let breaker = this.#models.get(model)
    if (breaker === undefined) {
      if (this.#models.size >= MAX_MODELS) this.#evictHalf()
      breaker = new Breaker()
      this.#models.set(model, breaker)
    }
    return breaker
  }

  /** Callers choose model names. Made-up ones have no outcome that counts, so they are the first to go. */
  #evictHalf(): void {
    const now = this.#options.now()
    const worth = (it: Breaker): number => (it.openForMs(now) > 0 ? Number.MAX_SAFE_INTEGER : it.outcomes.requests(now))
    const byWorth = [...this.#models].sort(([, a], [, b]) => worth(a) - worth(b))
    for (const [model] of byWorth.slice(0, MAX_MODELS / 2)) this.#models.delete(model)
  }
}
