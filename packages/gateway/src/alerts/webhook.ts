import { setTimeout as sleep } from 'node:timers/promises'
import type { Logger } from 'pino'
import { callOut } from '../outbound.ts'
import type { Alert } from './alert.ts'

const MAX_QUEUED = 1000
/** About eight minutes in all. */
const RETRIES_MS = [250, 1000, 2000, 4000, 8000, 15_000, 30_000, 60_000, 120_000, 240_000]
const LONGEST_RETRY_AFTER_MS = 240_000
const CLOSE_WAIT_MS = 2000

export type Delivery = 'sent' | 'withheld' | 'failed'

/** For an alert that only one replica may send. Neither call rejects, and a shutdown waits for both. */
export interface Guard {
  /** Asked before each attempt. */
  maySend(): Promise<boolean>
  onSent(): Promise<void>
}

/** Sends alerts one at a time and in order, which is also what Slack's rate limit asks for. */
export class Webhook {
  url: string
  readonly #log: Logger
  /** The first ends the retries, and the second the last attempts. */
  readonly #closing = new AbortController()
  readonly #closed = new AbortController()
  #last: Promise<unknown> = Promise.resolve()
  #queued = 0
  #dropped = 0

  constructor(url: string, log: Logger) {
    this.url = url
    this.#log = log
  }

  /** Never rejects. */
  send(alert: Alert, guard?: Guard): Promise<Delivery> {
    if (this.#queued >= MAX_QUEUED) {
      if (this.#dropped++ === 0) this.#log.error(`${MAX_QUEUED} alerts are waiting for alerts.url, so more are dropped`)
      return Promise.resolve('failed')
    }
    this.#queued++
    const delivery = this.#last.then(() => this.#deliver(alert, guard))
    this.#last = delivery.then(() => {
      if (--this.#queued === 0) this.#dropped = 0
    })
    return delivery
  }

  /** Waits briefly for the queued alerts, and does not retry them. */
  async close(): Promise<void> {
    this.#closing.abort()
    await Promise.race([this.#last, sleep(CLOSE_WAIT_MS, undefined, { ref: false })])
    this.#closed.abort()
  }

  async #deliver(alert: Alert, guard?: Guard): Promise<Delivery> {
    const { signal } = this.#closing
    for (let attempt = 0; ; attempt++) {
      if (guard && !(await guard.maySend())) return 'withheld'
      const failure = await this.#post(alert)
      if (!failure) {
        this.#log.info({ alert }, 'alert sent')
        await guard?.onSent()
        return 'sent'
      }
      const waitMs = RETRIES_MS[attempt]
      if (waitMs === undefined || signal.aborted) {
        this.#log.error({ alert, error: failure.cause }, 'alert not delivered')
        return 'failed'
      }
      if (attempt === 0) this.#log.warn({ error: failure.cause }, 'alerts.url did not take an alert: trying again')
      await sleep(Math.max(waitMs, failure.retryAfterMs), undefined, { signal, ref: false }).catch(() => {})
    }
  }

  async #post(alert: Alert): Promise<{ cause: string; retryAfterMs: number } | undefined> {
    try {
      const { status, headers } = await callOut(this.url, this.#closed.signal, alert)
      if (status >= 200 && status < 300) return undefined
      const retryAfterMs = Math.min(Number(headers['retry-after']) * 1000 || 0, LONGEST_RETRY_AFTER_MS)
      return { cause: `it answered ${status}`, retryAfterMs }
    } catch (error) {
      return { cause: (error as Error).message, retryAfterMs: 0 }
    }
  }
}
