import { type FrameListener, type Framer, find } from './framer.ts'

const LF = 0x0a
const CR = 0x0d
const DATA = Buffer.from('data:')
/** A stream may start with it. No field's name has one of its bytes, so they are skipped at the start of any line. */
const BOM = Buffer.from('\ufeff')
const BLANK_LINE = Buffer.from('\n\n')

/** `field` is matching a line's start against `data:`. The two `after` states have seen a CR that an LF may follow. */
type State = 'field' | 'data' | 'other' | 'after-line' | 'after-event'

/** Server-sent events, with LF, CRLF or CR. The payload keeps the optional space after `data:`, as JSON allows. */
export class SseFramer implements Framer {
  readonly boundary = BLANK_LINE
  midEvent = false
  readonly #listener: FrameListener
  #state: State = 'field'
  #matched = 0
  #usesCrlf = false

  constructor(listener: FrameListener) {
    this.#listener = listener
  }

  write(chunk: Buffer, start: number, end: number): void {
    // Each is searched for once per occurrence, so a stream that lacks one stays linear.
    let nextLf = -1
    let nextCr = -1
    let at = start
    while (at < end) {
      if (this.#state === 'field') {
        at = this.#readField(chunk, at)
      } else if (this.#state === 'after-line' || this.#state === 'after-event') {
        at = this.#readAfterCr(chunk, at)
      } else {
        if (nextLf < at) nextLf = find(chunk, LF, at, end)
        if (nextCr < at) nextCr = find(chunk, CR, at, end)
        const lineEnd = Math.min(nextLf, nextCr)
        if (this.#state === 'data') this.#listener.onPayload(chunk, at, lineEnd)
        if (lineEnd === end) return
        this.#state = chunk[lineEnd] === CR ? 'after-line' : 'field'
        this.#usesCrlf = false
        at = lineEnd + 1
      }
    }
  }

  #readField(chunk: Buffer, at: number): number {
    const byte = chunk[at]
    if (this.#matched === 0 && (byte === LF || byte === CR)) {
      // In a CRLF stream the LF still to come belongs to this event. In a CR stream waiting for it would delay the event.
      if (byte === CR && this.#usesCrlf) this.#state = 'after-event'
      else this.#endEvent(at + 1)
      return at + 1
    }
    this.midEvent = true
    const matches = byte === DATA[this.#matched]
    if (!matches && this.#matched === 0 && BOM.includes(byte as number)) return at + 1
    if (matches && ++this.#matched < DATA.length) return at + 1
    this.#matched = 0
    this.#state = matches ? 'data' : 'other'
    return matches ? at + 1 : at
  }

  #readAfterCr(chunk: Buffer, at: number): number {
    this.#usesCrlf = chunk[at] === LF
    const next = this.#usesCrlf ? at + 1 : at
    if (this.#state === 'after-event') this.#endEvent(next)
    this.#state = 'field'
    return next
  }

  #endEvent(offset: number): void {
    this.midEvent = false
    this.#listener.onEventEnd(offset)
  }
}
