import { type EventListener, EventReader, type Framing, type UsageFormat } from '@throughline/dialects'
import { compilePaths, type Match } from '@throughline/json-path'
import { type AttemptBegin, type Usage, usageOf } from '@throughline/stream'
import type { ReplyHeaders } from './head.ts'
import { compiledOnce } from './watchers.ts'

const BYTES_PER_TOKEN = 4
const MAX_DETAILS = 1024
/** How often a long reply reports its progress. */
const PROGRESS_TOKENS = 512

export const compiledUsage = compiledOnce(({ paths, runningPaths = [], detailPaths = [], markers }: UsageFormat) => ({
  paths: compilePaths([...paths, ...runningPaths, ...detailPaths]),
  firstDetail: paths.length + runningPaths.length,
  markers: markers.map((marker) => Buffer.from(marker)),
}))

/** The usage of a request whose caller left before any reply. The proxy binding fills in the counts. */
export function unansweredUsage(): Usage {
  return usageOf({ lines: [{ counts: {} }] }, { outputTokens: 0, timed: true })
}

/** Reads usage from a reply as it passes. */
export class UsageMeter implements EventListener {
  readonly #format: UsageFormat
  readonly #request: AttemptBegin
  readonly #reader: EventReader | undefined
  readonly #markers: readonly Buffer[]
  readonly #firstDetail: number
  readonly #streamed: boolean
  readonly #bytesPerToken: number
  readonly #counts: Record<string, unknown> = {}
  readonly #details: Record<string, unknown[]> = {}
  /** How many events had counts where final ones are. More than one means that this server sends running counts there. */
  #finals = 0
  #bytes = 0
  #bytesAtCounts = 0
  #bytesAtNextProgress: number

  constructor(format: UsageFormat, framing: Framing | undefined, request: AttemptBegin, head: ReplyHeaders) {
    const { paths, markers, firstDetail } = compiledUsage(format)
    this.#format = format
    this.#request = request
    this.#reader = framing && new EventReader(framing, paths, this)
    this.#markers = markers
    this.#firstDetail = firstDetail
    this.#streamed = framing !== undefined && framing !== 'json'
    this.#bytesPerToken = this.#streamed ? format.streamBytesPerToken : BYTES_PER_TOKEN
    this.#bytesAtNextProgress = this.#streamed ? PROGRESS_TOKENS * this.#bytesPerToken : Number.POSITIVE_INFINITY
    if (format.detailHeaders) this.#readHeaders(format.detailHeaders, head)
  }

  #readHeaders(names: readonly string[], { forwarded }: ReplyHeaders): void {
    for (const name of names) {
      const value = forwarded.get(name)
      if (value !== undefined) this.#details[name] = [value]
    }
  }

  write(chunk: Buffer): void {
    this.#bytes += chunk.length
    this.#reader?.skim(chunk, this.#markers)
    if (this.#bytes < this.#bytesAtNextProgress) return
    this.#bytesAtNextProgress = this.#bytes + PROGRESS_TOKENS * this.#bytesPerToken
    const reported = this.#format.read(this.#counts, this.#details, '').lines[0]?.counts.output_tokens ?? 0
    this.#request.attempt.onOutput?.(reported + this.#unreportedTokens(reported) + PROGRESS_TOKENS)
  }

  /** Counts are cumulative, and a later event may leave one out or null it. */
  onEvent(matches: readonly Match[] | undefined): void {
    if (!matches) return
    let isFinal = false
    for (const match of matches) {
      const value = match.value()
      if (match.index >= this.#firstDetail) {
        const values = this.#details[match.path] ?? []
        if (values.length < MAX_DETAILS) values.push(value)
        this.#details[match.path] = values
      } else if (value !== null && value !== undefined) {
        const members = typeof value === 'object' ? (value as Record<string, unknown>) : { [match.path]: value }
        for (const name in members) this.#counts[name] = members[name] ?? this.#counts[name]
        this.#bytesAtCounts = this.#bytes
        isFinal ||= match.index < this.#format.paths.length
      }
    }
    if (isFinal) this.#finals++
  }

  /** The answer is complete and its counts are still to come, so they are worth a short wait. */
  awaitsCounts(lastLines: string): boolean {
    if (!this.#reader || this.#finals === 1) return false
    return !this.#streamed || this.#format.closing?.test(lastLines) === true
  }

  usage(replyWhole: boolean, cancelled: boolean): Usage {
    this.#reader?.end()
    const format = this.#format
    const { attempt, query, headers } = this.#request
    const report = format.read(this.#counts, this.#details, attempt.model ?? '')
    const isFinal = report.final ?? (replyWhole ? this.#finals > 0 || format.endsWithRunningCounts : this.#finals === 1)
    const { output_tokens: reported = 0, output_reasoning_tokens: thought } = report.lines[0]?.counts ?? {}
    const isMasked = format.isMasked?.(query, headers) === true
    const mayHideThoughts = isMasked && !thought
    if (!isFinal || !report.complete) {
      // Running counts include hidden reasoning. Without them, only the time that passed shows it.
      const hasRunningCounts = reported > 0 && (this.#finals > 0 || format.endsWithRunningCounts)
      const timed = mayHideThoughts || (cancelled && !hasRunningCounts)
      return usageOf(report, { outputTokens: this.#unreportedTokens(reported), timed })
    }
    if (mayHideThoughts) return usageOf(report, { outputTokens: 0, timed: true })
    return usageOf(isMasked ? { ...report, estimated: true } : report)
  }

  /** A count from a stream's opening, or one that stays at zero, does not cover the bytes since then. */
  #unreportedTokens(reported: number): number {
    return Math.ceil((this.#bytes - (reported > 1 ? this.#bytesAtCounts : 0)) / this.#bytesPerToken)
  }
}
