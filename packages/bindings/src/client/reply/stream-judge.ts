import {
  ERROR_PATHS,
  type EventFormat,
  type EventListener,
  EventReader,
  errorIn,
  type Framing,
  MAY_HOLD_ERROR,
  StreamTail,
} from '@throughline/dialects'
import { compilePaths, type Match } from '@throughline/json-path'
import type { GatewayError, ProviderError } from '@throughline/stream'
import { brokeOff } from '../failures.ts'
import { errorInText, failureOf, fieldsIn, type Judge, MAX_ERROR_BYTES, type ReplyContext } from './judge.ts'
import { compiledOnce, readWhile } from './watchers.ts'

const openingPaths = compiledOnce(({ paths }: EventFormat) =>
  compilePaths([...ERROR_PATHS, ...paths], { maxValueBytes: MAX_ERROR_BYTES }),
)

/** Where an event's JSON starts. Gemini may end a stream with an error that has no `data:` and takes many lines. */
const EVENT_JSON = /^data: ?(\{.*)|^(\{)/gm
/** An error that only its SSE field marks as one. Older builds of llama.cpp send the first form. */
const ERROR_FIELD = /^(?:error:|event: ?error\r?\ndata:) ?(.*)/m
/** A stream of up to this size is whole in the tail. */
const SHORT_STREAM_BYTES = 1024
const LAST_ARRAY_ERROR = /[[,]\s*(\{\s*"error"\s*:\s*\{\s*"(?:code|message|status)".*)\]\s*$/s

/** For a 200 stream. It reads the events before the first content, and the last ones. Those between are only copied. */
export class StreamJudge implements Judge, EventListener {
  error: GatewayError | undefined
  hasContent: boolean
  readonly #context: ReplyContext
  readonly #format: EventFormat
  readonly #framing: Framing
  readonly #readsOpening: boolean
  #opening: EventReader | undefined
  /** Missing if the stream cannot be read. */
  #tail: StreamTail | undefined

  /** Without `readsOpening` an error that opens the stream is still found, since it also ends it. */
  constructor(context: ReplyContext, format: EventFormat, framing: Framing, readsOpening: boolean) {
    this.#context = context
    this.#format = format
    this.#framing = framing
    this.#readsOpening = readsOpening
    this.#opening = readsOpening ? new EventReader(framing, openingPaths(format), this) : undefined
    this.#tail = new StreamTail(format)
    this.hasContent = !readsOpening
  }

  get hasDecided(): boolean {
    return this.#opening === undefined
  }

  get lastLines(): string {
    return this.#tail?.text ?? ''
  }

  write(chunk: Buffer): void {
    this.#tail?.write(chunk)
    if (this.#opening) readWhile(this.#opening, chunk, () => !this.hasDecided)
  }

  onEvent(matches: readonly Match[] | undefined, _end: number, isJson: boolean): void {
    // `[DONE]` is not content.
    if (!matches || !isJson || !this.#opening) return
    const event = fieldsIn(matches)
    const reported = errorIn(event)
    if (reported) this.error = failureOf(this.#context, 'opened its stream with an error', reported)
    else if (this.#format.isPreamble(event)) return
    this.hasContent = !reported
    this.#opening = undefined
  }

  isAnswered(): boolean {
    if (!this.#tail?.isAtRest) return false
    const { text } = this.#tail
    return this.#format.final.test(text) && !this.#lacksContent(text)
  }

  end(whole: boolean): void {
    if (whole) this.#opening?.end()
    if (this.#tail && !this.error) this.error = this.#endingError(this.#tail, whole)
    this.#opening = undefined
  }

  giveUp(): void {
    this.hasContent ||= this.#opening !== undefined
    this.#opening = this.#tail = undefined
  }

  #endingError({ text, isAtRest }: StreamTail, whole: boolean): GatewayError | undefined {
    const reported = (MAY_HOLD_ERROR.test(text) ? this.#lastErrorIn(text) : undefined) ?? errorFieldIn(text)
    if (reported) return failureOf(this.#context, 'ended its stream with an error', reported)
    if (!whole) return undefined
    if (this.#lacksContent(text)) return failureOf(this.#context, 'ended its stream before any content')
    const closesArray = this.#framing === 'json-array' && text.trimEnd().endsWith(']')
    if (isAtRest && (closesArray || this.#format.final.test(text))) return undefined
    return brokeOff(this.#context.client, new Error('its stream has no final event'))
  }

  /** If the opening was not read as it passed, a stream short enough to have had no content is read now. */
  #lacksContent(tail: string): boolean {
    if (this.#readsOpening) return !this.hasContent
    if (tail.length > SHORT_STREAM_BYTES) return false
    const replay = new StreamJudge(this.#context, this.#format, this.#framing, true)
    replay.write(Buffer.from(tail, 'latin1'))
    replay.#opening?.end()
    return !replay.hasContent
  }

  #lastErrorIn(text: string): ProviderError | undefined {
    const events =
      this.#framing === 'json-array'
        ? [LAST_ARRAY_ERROR.exec(text)?.[1] ?? '']
        : [...text.matchAll(EVENT_JSON)].map((match) => match[1] ?? text.slice(match.index))
    for (const event of events.reverse()) {
      const reported = errorInText(event)
      if (reported) return reported
    }
    return undefined
  }
}

function errorFieldIn(text: string): ProviderError | undefined {
  const value = ERROR_FIELD.exec(text)?.[1]
  if (value === undefined) return undefined
  if (value.startsWith('{')) return errorInText(value, true)
  return { type: undefined, code: undefined, message: Buffer.from(value, 'latin1').toString() }
}
