import { fairShare } from '../limits.ts'

/** What the log needs to know of a request. The rest is kept as it is given, and must survive JSON. */
export interface Failure {
  readonly id: string
  /** In milliseconds since the epoch. */
  readonly time: number
  readonly tenant: string | undefined
}

export const KEPT_MS = 86_400_000
/** Of JSON: about 20,000 failures. */
export const KEPT_BYTES = 16 * 2 ** 20

/** Trimming leaves room, so that it is not needed again for the next failure. */
const FULLNESS_AFTER_TRIM = 0.9

interface TenantQueue<Entry> {
  readonly entries: { readonly entry: Entry; readonly bytes: number }[]
  bytes: number
}

/** A day of failures in bounded memory. When it is full, the tenants that hold the most lose their oldest. */
export class FairQueue<Entry extends Failure> {
  readonly #limit: number
  readonly #now: () => number
  readonly #queues = new Map<string | undefined, TenantQueue<Entry>>()
  #bytes = 0

  constructor(limit: number, now: () => number) {
    this.#limit = limit
    this.#now = now
  }

  get isEmpty(): boolean {
    return this.#queues.size === 0
  }

  add(entry: Entry, bytes: number): void {
    let queue = this.#queues.get(entry.tenant)
    if (!queue) {
      queue = { entries: [], bytes: 0 }
      this.#queues.set(entry.tenant, queue)
    }
    queue.entries.push({ entry, bytes })
    queue.bytes += bytes
    this.#bytes += bytes
    if (this.#bytes > this.#limit) this.#trim()
  }

  /** Each tenant's are in the order in which they were added. */
  read(): Entry[] {
    const oldest = this.#now() - KEPT_MS
    const entries: Entry[] = []
    for (const queue of this.#queues.values()) {
      for (const { entry } of queue.entries) if (entry.time > oldest) entries.push(entry)
    }
    return entries
  }

  take(): Entry[] {
    const entries = this.read()
    this.#queues.clear()
    this.#bytes = 0
    return entries
  }

  #trim(): void {
    const oldest = this.#now() - KEPT_MS
    const sizes = [...this.#queues.values()].map(({ bytes }) => bytes)
    const share = fairShare(sizes, FULLNESS_AFTER_TRIM * this.#limit)
    this.#bytes = 0
    for (const [tenant, queue] of this.#queues) {
      let dropped = 0
      for (const { entry, bytes } of queue.entries) {
        if (queue.bytes <= share && entry.time > oldest) break
        queue.bytes -= bytes
        dropped++
      }
      queue.entries.splice(0, dropped)
      if (queue.entries.length === 0) this.#queues.delete(tenant)
      this.#bytes += queue.bytes
    }
  }
}

/** Where a queue of failures outlives the process. Calls come one at a time. */
export interface FailureArchive<Entry> {
  write(entries: readonly Entry[]): Promise<void>
  /** Brings the queue that it was made with up to date. */
  load(): Promise<void>
  close(): void
}
