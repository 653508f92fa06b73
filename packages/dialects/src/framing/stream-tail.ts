import type { EventFormat } from '../dialect.ts'

const LF = 0x0a
/** Enough of a line to tell what kind of event it is, and to hold an error. */
const LINE_BYTES = 1024
/** At least this much of the stream's end is kept. */
const KEPT_BYTES = 1536
const CAPACITY = KEPT_BYTES + LINE_BYTES + 1
/** What says that an event is final lies within so many bytes of its marker. */
const NEAR_BYTES = 64
/** Stands for what was left out of a long line. JSON has no such byte. */
const ELISION = '\x00'

type Ending = Pick<EventFormat, 'final' | 'finalMarkers'>

/**
 * The last lines of a stream, each long one cut down to its start and to any words that make it the final event.
 * It copies them, at about the cost of one small `memcpy` for an event, since a chunk's buffer may be used again.
 */
export class StreamTail {
  readonly #format: Ending
  readonly #bytes = Buffer.allocUnsafe(CAPACITY)
  #length = 0
  /** How long the unfinished line is, with what was left out. */
  #lineBytes = 0
  /** The last bytes of an unfinished long line. Missing once it is known to be final. */
  #seam: string | undefined
  #lastByte = LF

  constructor(format: Ending) {
    this.#format = format
  }

  write(chunk: Buffer): void {
    if (chunk.length === 0) return
    this.#lastByte = chunk[chunk.length - 1] as number
    if (this.#lastByte === LF && this.#lineBytes + chunk.length <= LINE_BYTES) {
      this.#makeRoom(chunk.length)
      this.#bytes.set(chunk, this.#length)
      this.#length += chunk.length
      this.#lineBytes = 0
      return
    }
    // Skip to the lines that will be kept. Each step goes back that many bytes, and on to the start of a line.
    let at = lineStart(chunk, lineStart(chunk, chunk.length - KEPT_BYTES / 2) - KEPT_BYTES / 2)
    if (at > 0) this.#length = this.#lineBytes = 0
    while (at < chunk.length) {
      const lineEnd = chunk.indexOf(LF, at)
      this.#addToLine(chunk, at, lineEnd === -1 ? chunk.length : lineEnd)
      if (lineEnd === -1) return
      this.#makeRoom(1)
      this.#bytes[this.#length++] = LF
      this.#lineBytes = 0
      at = lineEnd + 1
    }
  }

  /** One character for each byte. The first line may lack its start. */
  get text(): string {
    return this.#bytes.toString('latin1', 0, this.#length).replace(/^\xef\xbb\xbf/, '')
  }

  /** The last byte ends a line or a JSON value. */
  get isAtRest(): boolean {
    return '\n\r}]'.includes(String.fromCharCode(this.#lastByte))
  }

  #addToLine(chunk: Buffer, start: number, end: number): void {
    const room = LINE_BYTES - this.#lineBytes
    this.#lineBytes += end - start
    if (room >= 0) {
      this.#makeRoom(Math.min(room, end - start) + 1)
      this.#length += chunk.copy(this.#bytes, this.#length, start, Math.min(end, start + room))
      if (end - start <= room) return
      this.#seam = this.#bytes.toString('latin1', this.#length - NEAR_BYTES, this.#length)
      this.#bytes[this.#length++] = ELISION.charCodeAt(0)
    }
    this.#keepIfFinal(chunk.subarray(start + Math.max(room, 0), end))
  }

  /** Gemini's `finishReason`, for one, can have many kilobytes on both sides of it. */
  #keepIfFinal(leftOut: Buffer): void {
    const { final, finalMarkers } = this.#format
    if (this.#seam === undefined || !finalMarkers) return
    const places = [this.#seam + leftOut.toString('latin1', 0, NEAR_BYTES)]
    for (const marker of finalMarkers) {
      const at = leftOut.lastIndexOf(marker)
      if (at !== -1) places.push(leftOut.toString('latin1', Math.max(at - NEAR_BYTES, 0), at + NEAR_BYTES))
    }
    const words = final.exec(ELISION + places.join(ELISION))?.[0]
    if (words === undefined) {
      this.#seam = (this.#seam + leftOut.toString('latin1', Math.max(leftOut.length - NEAR_BYTES, 0))).slice(
        -NEAR_BYTES,
      )
      return
    }
    this.#seam = undefined
    this.#makeRoom(words.length)
    this.#length += this.#bytes.write(words, this.#length, 'latin1')
  }

  #makeRoom(bytes: number): void {
    if (this.#length + bytes <= CAPACITY) return
    this.#bytes.copyWithin(0, this.#length - KEPT_BYTES, this.#length)
    this.#length = KEPT_BYTES
  }
}

function lineStart(chunk: Buffer, offset: number): number {
  return offset > 0 ? chunk.lastIndexOf(LF, offset - 1) + 1 : 0
}
