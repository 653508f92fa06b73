import { setTimeout as sleep } from 'node:timers/promises'
import type { Dialect } from '@throughline/dialects'
import { GatewayError } from '@throughline/stream'
import { entryOf, type OwnModels } from './cached-list.ts'
import type { Health } from './health/health.ts'
import type { Load } from './load.ts'
import type { ModelListOptions, ModelLists } from './model-lists.ts'

const POLL_TIMEOUT_MS = 5000
/** One failed poll is checked this soon, and it takes the second to mark a backend down. */
const RECHECK_MS = 1000

interface Polled {
  readonly name: string
  readonly models: ModelLists
  readonly health: Health
  readonly load: Load
}

/** Polls a backend's list of models, which also shows whether it is up. */
export class Discovery {
  readonly #backend: Polled
  readonly #dialect: Dialect
  readonly #everyMs: number
  readonly #warn: (message: string) => void
  readonly #stopped = new AbortController()
  /** Missing while it is not known. */
  #listed: OwnModels | undefined
  #failures = 0

  constructor(backend: Polled, dialect: Dialect, everyMs: number, { warn }: ModelListOptions) {
    this.#backend = backend
    this.#dialect = dialect
    this.#everyMs = everyMs
    this.#warn = warn
  }

  lacks(model: string): boolean {
    return this.#listed !== undefined && !entryOf(this.#listed, model)
  }

  async start(): Promise<void> {
    const { signal } = this.#stopped
    while (!signal.aborted) {
      await this.#poll()
      const waitMs = this.#failures === 1 ? Math.min(RECHECK_MS, this.#everyMs) : this.#everyMs
      await sleep(waitMs, undefined, { signal, ref: false }).catch(() => {})
    }
  }

  stop(): void {
    this.#stopped.abort()
  }

  async #poll(): Promise<void> {
    const { name, models, health, load } = this.#backend
    const answer = await models.fetch(this.#dialect, AbortSignal.timeout(POLL_TIMEOUT_MS)).catch(GatewayError.from)
    if (this.#stopped.signal.aborted) return
    if (answer instanceof GatewayError && answer.blamesBackend) {
      if (++this.#failures < 2 || health.isDown) return
      this.#warn(`${name} is down. ${answer.message}`)
      health.markDown(this.#everyMs)
      // One that only hangs may still have its cache.
      if (answer.code !== 'upstream_timeout') load.forgetPrompts()
      return
    }
    // A server that answers with something else is up, and may have any model.
    this.#listed = answer instanceof GatewayError ? undefined : answer
    if (health.isDown) this.#warn(`${name} is back.`)
    health.markUp()
    this.#failures = 0
  }
}
