import type { PathNode, Target } from './paths.ts'
import { decode, OPEN_BRACE, OPEN_BRACKET, QUOTE } from './syntax.ts'

/** A member or an array's item on a wanted path, whose value has not ended yet. */
export interface OpenMember {
  readonly node: PathNode
  readonly parent: OpenMember | undefined
  readonly separator: number
  readonly keyStart: number
  readonly exact: boolean
  /** Where the value starts; -1 until it does. */
  start: number
  firstByte: number
  /** The value's bytes that have been copied, one to a character. Of an oversized value, only some of the first. */
  raw: string
}

const OPENING_BYTES = 64
/** The start of a string, without its closing quote or half an escape. */
const OPENING = /^"(?:[^"\\]|\\[^u]|\\u.{4})*/

/** Copies a range of a chunk to its member's `raw`. Of an oversized value, only what `Match.opening` needs. */
export function copyValue(member: OpenMember, chunk: Buffer, from: number, end: number, oversized: boolean): void {
  const room = !oversized ? end - from : member.firstByte === QUOTE ? OPENING_BYTES - member.raw.length : 0
  if (room > 0) member.raw += chunk.toString('latin1', from, Math.min(from + room, end))
}

/** One occurrence of a path. Offsets count bytes from the start of the document. */
export class Match {
  /** The path's place in the list given to `compilePaths`. */
  readonly index: number
  readonly path: string
  /** The value's range. */
  readonly start: number
  readonly end: number
  /** The opening quote of its key. An array's item has none, so this is its `start`. */
  readonly keyStart: number
  /** The `{`, `[` or `,` before that. */
  readonly separator: number
  /** False if a key on the way differed in letter case. */
  readonly exact: boolean
  /** The value is larger than `maxValueBytes`, and was not kept. */
  readonly oversized: boolean
  readonly #firstByte: number
  readonly #raw: string
  /** Where the value goes on after `#raw`, if that has not been copied. */
  readonly #chunk: Buffer | undefined
  readonly #chunkEnd: number

  constructor(target: Target, member: OpenMember, end: number, oversized: boolean, chunk?: Buffer, chunkEnd = 0) {
    this.index = target.index
    this.path = target.path
    this.start = member.start
    this.end = end
    this.keyStart = member.keyStart
    this.separator = member.separator
    this.exact = member.exact
    this.oversized = oversized
    this.#firstByte = member.firstByte
    this.#raw = member.raw
    this.#chunk = chunk
    this.#chunkEnd = chunkEnd
  }

  /** Known of an oversized value too. A scalar is a number, `true`, `false` or `null`. */
  get kind(): 'object' | 'array' | 'string' | 'scalar' {
    const byte = this.#firstByte
    return byte === QUOTE ? 'string' : byte === OPEN_BRACE ? 'object' : byte === OPEN_BRACKET ? 'array' : 'scalar'
  }

  /** The same as `value() === text`, and with `stableChunks` it builds no string. */
  is(text: string): boolean {
    const chunk = this.#chunk
    const length = this.end - this.start - 2
    if (this.#firstByte !== QUOTE || length < text.length) return false
    if (chunk === undefined || this.#raw !== '') return this.value() === text
    const start = this.#chunkEnd - length - 1
    for (let at = 0; at < length; at++) {
      const byte = chunk[start + at] as number
      if (byte === 0x5c || byte > 0x7e || byte < 0x20) return this.value() === text
      if (at === text.length || byte !== text.charCodeAt(at)) return false
    }
    return true
  }

  /** Decodes the value. Undefined if it is oversized or not valid JSON. */
  value(): unknown {
    return this.oversized ? undefined : decode(this.#text())
  }

  /** Decodes the first 64 bytes of a string of any size. Empty if they are not the start of a valid string. */
  opening(): string {
    const start = OPENING.exec(this.#text().slice(0, OPENING_BYTES))?.[0]
    const text = start && decode(`${start}"`)
    return typeof text === 'string' ? text : ''
  }

  #text(): string {
    const raw = this.#raw
    const uncopied = this.end - this.start - raw.length
    return this.#chunk ? raw + this.#chunk.toString('latin1', this.#chunkEnd - uncopied, this.#chunkEnd) : raw
  }
}
