import { type EventListener, EventReader, type UsageFormat } from '@throughline/dialects'
import { keep } from '@throughline/http'
import { compilePaths, type Match } from '@throughline/json-path'
import type { GatewayError, Usage } from '@throughline/stream'
import { type ReplySink, ReplyStage } from './stage.ts'
import { compiledUsage } from './usage-meter.ts'

const PATHS = compilePaths(['$.usage', '$.choices', '$.timings'])
/** An event that grows past this is not the small one that we are looking for, and goes on as it comes. */
const MAX_HELD_BYTES = 16 * 1024

/** Removes the usage event if we asked for it and the caller did not. Some callers fail on its empty `choices`. */
export class UsageEventFilter extends ReplyStage implements EventListener {
  readonly #reader = new EventReader('sse', PATHS, this)
  readonly #markers: readonly Buffer[]
  readonly #held: Buffer[] = []
  #eventBytes = 0
  #chunk: Buffer | undefined
  #from = 0
  #accepted = true

  constructor(next: ReplySink, format: UsageFormat) {
    super(next)
    this.#markers = compiledUsage(format).markers
  }

  override onReplyData(chunk: Buffer): boolean {
    this.#chunk = chunk
    this.#from = 0
    this.#accepted = true
    this.#reader.skim(chunk, this.#markers)
    if (this.#from < chunk.length) {
      this.#held.push(keep(chunk.subarray(this.#from)))
      this.#eventBytes += chunk.length - this.#from
      if (this.#eventBytes > MAX_HELD_BYTES) this.#flush()
    }
    this.#chunk = undefined
    return this.#accepted
  }

  onEvent(matches: readonly Match[] | undefined, end: number): void {
    const chunk = this.#chunk as Buffer
    if (matches && this.#eventBytes <= MAX_HELD_BYTES && holdsOnlyUsage(matches)) {
      this.#held.length = 0
    } else {
      this.#flush()
      if (end - this.#from === chunk.length) this.#accepted = this.next.onReplyData(chunk)
      else if (end > this.#from) this.#accepted = this.next.onReplyData(chunk.subarray(this.#from, end))
    }
    this.#from = end
    this.#eventBytes = 0
  }

  override onReplyEnd(usage?: Usage): void {
    this.#flush()
    this.next.onReplyEnd(usage)
  }

  override onReplyAbort(error: GatewayError, usage?: Usage): void {
    this.#flush()
    this.next.onReplyAbort(error, usage)
  }

  #flush(): void {
    if (this.#held.length === 0) return
    for (const part of this.#held.splice(0)) this.#accepted = this.next.onReplyData(part)
  }
}

/** Some providers put usage on the last event that has a choice, and llama.cpp moves its `timings` to the usage event. */
function holdsOnlyUsage(matches: readonly Match[]): boolean {
  const [usage, choices, timings] = [0, 1, 2].map((index) => matches.find((match) => match.index === index))
  if (!usage?.value() || choices?.oversized || timings) return false
  const listed = choices?.value()
  return !Array.isArray(listed) || listed.length === 0
}
