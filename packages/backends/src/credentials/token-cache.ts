/** The clouds' libraries hand out what they have cached until this long before it expires. */
const RENEW_AHEAD_MS = 5 * 60_000
/** How often a secret with no expiry is read again, since its file may have been replaced. */
const REREAD_MS = 5 * 60_000
/** A token must outlive the way to the provider. */
const EXPIRY_MARGIN_MS = 5000
/** The least time between two fetches. It spares a token server that is down, or whose tokens are refused. */
const PAUSE_MS = 5000
/** Bounds how long a source that has recovered goes unused. */
const MAX_PAUSE_MS = 5 * 60_000
const LONG_AGO = Number.NEGATIVE_INFINITY
/** Ends a call to a token server that nobody waits for any more. */
export const CALL_TIMEOUT_MS = 30_000

export interface Token<Secret> {
  readonly secret: Secret
  /** In milliseconds since the epoch. */
  readonly expiresAt: number | undefined
}

export interface TokenCacheOptions {
  /** Milliseconds since the epoch. */
  readonly now: () => number
  /** How long requests wait for a fetch. One that takes longer still serves later requests. */
  readonly waitMs: number
  readonly onFailure: (error: Error) => void
}

/** One secret that expires. All who need it share one fetch, and it is renewed while the old one still serves. */
export class TokenCache<Secret> {
  readonly #fetch: () => Promise<Token<Secret>>
  readonly #options: TokenCacheOptions
  #secret: Secret | undefined
  #usableUntil = 0
  #renewAt = 0
  /** The latest fetch. Until the next may start, its failure is the answer. */
  #fetching: Promise<Secret> | undefined
  #isFetching = false
  /** The fetches that are still running, though their wait may be over. A success forgets them. */
  readonly #unfinished = new Set<Promise<Secret>>()
  #fetchEndedAt = LONG_AGO
  #droppedAt = LONG_AGO

  constructor(fetch: () => Promise<Token<Secret>>, options: TokenCacheOptions) {
    this.#fetch = fetch
    this.#options = options
  }

  /** A promise only if there is no usable secret. */
  get(): Secret | Promise<Secret> {
    const now = this.#options.now()
    if (now >= this.#renewAt) this.renew()
    return now < this.#usableUntil ? (this.#secret as Secret) : (this.#fetching as Promise<Secret>)
  }

  /** The provider refused `secret`. Requests that were sent together are refused together, and cause one fetch. */
  drop(secret: Secret): void {
    if (secret !== this.#secret || this.#since(this.#droppedAt) < PAUSE_MS) return
    this.#droppedAt = this.#options.now()
    this.#usableUntil = this.#renewAt = 0
    this.#fetchEndedAt = LONG_AGO
  }

  /** Fetches in the background, unless a fetch is running or has just ended. */
  renew(): void {
    const { now, waitMs, onFailure } = this.#options
    // AWS's library cannot stop a `credential_process`, so each one that hangs doubles the pause before the next.
    const pauseMs = Math.min(PAUSE_MS * 2 ** this.#unfinished.size, MAX_PAUSE_MS)
    if (this.#isFetching || this.#since(this.#fetchEndedAt) < pauseMs) return
    this.#isFetching = true
    const fetched: Promise<Secret> = this.#fetch()
      .then((token) => this.#keep(token))
      .finally(() => this.#unfinished.delete(fetched))
    this.#unfinished.add(fetched)
    this.#fetching = within(waitMs, fetched, onFailure).finally(() => {
      this.#isFetching = false
      this.#fetchEndedAt = now()
    })
    // Nobody waits for a renewal.
    this.#fetching.catch(() => {})
  }

  /** A clock that has stepped back makes no pause longer. */
  #since(at: number): number {
    return Math.abs(this.#options.now() - at)
  }

  #keep({ secret, expiresAt }: Token<Secret>): Secret {
    const now = this.#options.now()
    this.#secret = secret
    this.#unfinished.clear()
    // An expiry that the library could not read is NaN, and counts as none.
    this.#usableUntil = (expiresAt || Number.POSITIVE_INFINITY) - EXPIRY_MARGIN_MS
    this.#renewAt = expiresAt ? expiresAt - RENEW_AHEAD_MS : now + REREAD_MS
    return secret
  }
}

/** A library may retry for longer than `ms`, so its own error is reported even after the timeout's. */
function within<Value>(ms: number, promise: Promise<Value>, report: (error: Error) => void): Promise<Value> {
  return new Promise((resolve, reject) => {
    const fail = (error: Error): void => {
      reject(error)
      report(error)
    }
    const timer = setTimeout(() => fail(new DOMException(`no answer within ${ms} ms`, 'TimeoutError')), ms).unref()
    promise.then(resolve, fail).finally(() => clearTimeout(timer))
  })
}
