import { setTimeout as sleep } from 'node:timers/promises'
import type { Fields } from '@throughline/dialects'
import { GatewayError } from '@throughline/stream'

const FRESH_MS = 30_000
const RETRY_MS = 5000
/** How long the last good list stands in for a backend that is down. */
const STALE_MS = 3_600_000
/** Claude Code waits three seconds for a list. */
const WAIT_MS = 2000
const FETCH_TIMEOUT_MS = 10_000

/** A backend's entries, by its own name for each model. */
export type OwnModels = ReadonlyMap<string, Fields>

/** Ollama takes a name without its tag, and lists it with one. */
export function entryOf(models: OwnModels, name: string): Fields | undefined {
  return models.get(name) ?? models.get(`${name}:latest`)
}

/** What is known of one backend's models at this moment. */
export interface ModelLookup {
  readonly models: OwnModels | undefined
  /** Why the last fetch failed. */
  readonly failure: GatewayError | undefined
}

/** One list, fetched when it is asked for and no longer fresh. All who ask meanwhile share that fetch. */
export class CachedList {
  readonly #fetch: (signal: AbortSignal) => Promise<OwnModels>
  readonly #now: () => number
  #models: OwnModels | undefined
  #failure: GatewayError | undefined
  #fetchedAt = Number.NEGATIVE_INFINITY
  #triedAt = Number.NEGATIVE_INFINITY
  #pending: { readonly done: Promise<void>; readonly brief: Promise<void> } | undefined

  constructor(fetch: (signal: AbortSignal) => Promise<OwnModels>, now: () => number) {
    this.#fetch = fetch
    this.#now = now
  }

  /** Unless `patient`, a slow fetch is left to finish for a later caller. Never rejects. */
  async get(patient: boolean): Promise<ModelLookup> {
    if (!this.#pending && this.#age(this.#triedAt) >= (this.#failure ? RETRY_MS : FRESH_MS)) {
      const done = this.#refresh()
      // A backend that hung last time keeps nobody waiting again.
      const waitMs = this.#failure?.code === 'upstream_timeout' ? 0 : WAIT_MS
      this.#pending = { done, brief: Promise.race([done, sleep(waitMs, undefined, { ref: false })]) }
    }
    await (patient ? this.#pending?.done : this.#pending?.brief)
    return { models: this.#age(this.#fetchedAt) < STALE_MS ? this.#models : undefined, failure: this.#failure }
  }

  async #refresh(): Promise<void> {
    try {
      this.#models = await this.#fetch(AbortSignal.timeout(FETCH_TIMEOUT_MS))
      this.#failure = undefined
      this.#fetchedAt = this.#now()
    } catch (error) {
      this.#failure = GatewayError.from(error)
      // A key that no longer works has no list.
      if (this.#failure.code === 'unauthenticated') this.#models = undefined
    }
    this.#triedAt = this.#now()
    this.#pending = undefined
  }

  /** A clock that has stepped back makes nothing fresh for longer. */
  #age(at: number): number {
    return Math.abs(this.#now() - at)
  }
}
