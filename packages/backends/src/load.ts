import type { LoadView, Placement } from '@throughline/router'
import type { PromptFingerprint } from '@throughline/stream'
import { PromptIndex } from './prompt-index.ts'

let requestsSent = 0

/** The work that this process has given one backend. */
export class Load implements LoadView {
  inFlight = 0
  unanswered = 0
  queued = 0
  pendingBytes = 0
  recentStarts = 0
  lastSent = 0
  /** Totals, for the metrics. */
  readonly totals = { waited: 0, waitedMs: 0, promptBytes: 0, cachedBytes: 0 }
  /** Made at the first use, since only `cache_aware` needs it and it is large. */
  #prompts: PromptIndex | undefined

  cachedBytes(prompt: PromptFingerprint, scope: number): number {
    return this.#prompts?.match(prompt, scope) ?? 0
  }

  /** A request is sent. Returns the bytes that the backend has to compute first, which `answer` takes back. */
  begin(placement: Placement | undefined): number {
    this.lastSent = ++requestsSent
    this.inFlight++
    this.unanswered++
    if (!placement) return 0
    const { prompt, scope, cachedBytes } = placement
    this.#prompts ??= new PromptIndex()
    this.#prompts.add(prompt, scope)
    this.totals.promptBytes += prompt.bytes
    this.totals.cachedBytes += cachedBytes
    this.pendingBytes += prompt.bytes - cachedBytes
    return prompt.bytes - cachedBytes
  }

  /** The first bytes of a request's reply have come, or never will. */
  answer(pendingBytes: number): void {
    this.unanswered--
    this.pendingBytes -= pendingBytes
  }

  end(): void {
    this.inFlight--
  }

  /** The server has restarted, and its cache is empty. */
  forgetPrompts(): void {
    this.#prompts = undefined
  }
}
