import { forgetChunk } from './closing-quote.ts'
import { KeyReader } from './key-reader.ts'
import { copyValue, Match, type OpenMember } from './match.ts'
import type { PathNode, PathSet, Target } from './paths.ts'
import { type LongStringListener, Skipper } from './skipper.ts'
import {
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COLON,
  COMMA,
  isDelimiter,
  isStray,
  isWhitespace,
  OPEN_BRACE,
  OPEN_BRACKET,
  QUOTE,
} from './syntax.ts'

export interface MatchListener extends LongStringListener {
  /** Called for every occurrence of a path, duplicates too, as soon as its value ends. */
  onMatch(match: Match): void
}

// Between tokens, where whitespace is allowed.
const BEFORE_ROOT = 0
const BEFORE_FIRST_KEY = 1
const BEFORE_KEY = 2
const BEFORE_COLON = 3
const BEFORE_VALUE = 4
const AFTER_MEMBER = 5
const BEFORE_FIRST_ITEM = 6
const BEFORE_ITEM = 7
const AFTER_ITEM = 8
const AFTER_ROOT = 9
// Inside a token.
const IN_BOM = 10
const IN_KEY = 11
const IN_SCALAR = 12
const IN_SKIPPED = 13
const FAULTED = 14

const STRAY = 'a single quote or a comment'
const BOM = [0xef, 0xbb, 0xbf]
/** A native search cannot be told where to stop. Running this far past the range costs less than a view of it. */
const MAX_OVERRUN_BYTES = 2048
/** The scanning loops index with 32-bit integers. */
const MAX_CHUNK_BYTES = 2 ** 30

/**
 * Pulls the values at some paths out of a JSON object that arrives in chunks cut anywhere.
 * It reads the objects and arrays that the paths lead through, and skips everything else without validating it.
 */
export class Extractor {
  readonly #paths: PathSet
  readonly #listener: MatchListener
  readonly #keys: KeyReader
  readonly #skipper: Skipper
  #state = BEFORE_ROOT
  /** The bytes written so far. */
  #length = 0
  /** Added to an index into the current chunk, gives an offset in the document. */
  #base = 0
  /** Where the current write began in its chunk. */
  #from = 0
  /** The member whose object or array is being read; undefined for the root. */
  #container: OpenMember | undefined
  /** Its current member or item, if it is wanted. */
  #member: OpenMember | undefined
  #separator = 0
  #keyStart = -1
  #closeOffset = -1
  #fault: string | undefined

  constructor(paths: PathSet, listener: MatchListener) {
    this.#paths = paths
    this.#listener = listener
    this.#keys = new KeyReader(paths.maxKeyBytes)
    this.#skipper = new Skipper(paths, listener)
  }

  /** The root object has closed. */
  get done(): boolean {
    return this.#closeOffset >= 0
  }

  /** Why the input is not a JSON object. Once it is set, input is ignored. */
  get fault(): string | undefined {
    return this.#fault
  }

  /** The offset of the root's closing brace; -1 until `done`. */
  get closeOffset(): number {
    return this.#closeOffset
  }

  /** The root object has had no member. */
  get empty(): boolean {
    return this.#keyStart < 0
  }

  /** Prepares for another document. */
  reset(): void {
    this.#skipper.reset()
    this.#state = BEFORE_ROOT
    this.#length = 0
    this.#container = this.#member = this.#fault = undefined
    this.#keyStart = this.#closeOffset = -1
  }

  /** Reads the next bytes. Offsets count only the bytes given, and the chunk is not kept. */
  write(chunk: Buffer, start = 0, end = chunk.length): void {
    if (start >= end) return
    if (end > MAX_CHUNK_BYTES) {
      for (let at = start; at < end; at += MAX_CHUNK_BYTES) {
        this.write(chunk.subarray(at, Math.min(at + MAX_CHUNK_BYTES, end)))
      }
      return
    }
    this.#from = start
    this.#base = this.#length - start
    this.#length += end - start
    this.#scan(chunk.length - end > MAX_OVERRUN_BYTES ? chunk.subarray(0, end) : chunk, start, end)
    forgetChunk()
    for (let open = this.#member ?? this.#container; open !== undefined; open = open.parent) {
      if (open.start >= 0 && open.node.targets.length > 0) this.#copyValue(open, chunk, end)
    }
  }

  #scan(chunk: Buffer, start: number, end: number): void {
    let at = start
    while (at < end) {
      const byte = chunk[at] as number
      if (this.#state <= AFTER_ROOT && isWhitespace(byte)) {
        at++
        continue
      }
      switch (this.#state) {
        case BEFORE_ROOT:
          if (byte === OPEN_BRACE) this.#separate(at++, BEFORE_FIRST_KEY)
          else if (this.#base + at === 0) this.#state = IN_BOM
          else this.#fail('expected a JSON object')
          break
        case IN_BOM:
          if (byte !== BOM[this.#base + at]) this.#fail('expected a JSON object')
          else if (this.#base + ++at === BOM.length) this.#state = BEFORE_ROOT
          break
        case BEFORE_FIRST_KEY:
          if (byte === CLOSE_BRACE) this.#closeContainer(chunk, at++)
          else this.#state = BEFORE_KEY
          break
        case BEFORE_KEY:
          if (byte === QUOTE) at = this.#readMembers(chunk, at, end)
          else this.#failAt('expected a key', at)
          break
        case IN_KEY:
          at = this.#closeKey(this.#keys.resume(this.#step, chunk, at, end), end)
          break
        case BEFORE_COLON:
          if (byte === COLON) this.#state = BEFORE_VALUE
          else this.#failAt('expected ":"', at)
          at++
          break
        case BEFORE_VALUE:
          at = this.#openValue(byte, at)
          break
        case IN_SCALAR:
          at = this.#readScalar(chunk, at, end)
          break
        case IN_SKIPPED:
          at = this.#skipValue(chunk, at, end)
          break
        case AFTER_MEMBER:
          if (byte === COMMA) this.#separate(at++, BEFORE_KEY)
          else if (byte === CLOSE_BRACE) this.#closeContainer(chunk, at++)
          else this.#failAt('expected "," or "}"', at)
          break
        case BEFORE_FIRST_ITEM:
          if (byte === CLOSE_BRACKET) this.#closeContainer(chunk, at++)
          else this.#state = BEFORE_ITEM
          break
        case BEFORE_ITEM:
          this.#openMember(this.#step.items as PathNode, this.#base + at, true)
          at = this.#openValue(byte, at)
          break
        case AFTER_ITEM:
          if (byte === COMMA) this.#separate(at++, BEFORE_ITEM)
          else if (byte === CLOSE_BRACKET) this.#closeContainer(chunk, at++)
          else this.#failAt('expected "," or "]"', at)
          break
        case AFTER_ROOT:
          this.#failAt('unexpected text after the closing brace', at)
          break
        default:
          return
      }
    }
  }

  #separate(at: number, next: number): void {
    this.#separator = this.#base + at
    this.#state = next
  }

  get #step(): PathNode {
    return this.#container?.node ?? this.#paths.root
  }

  /** Takes the steps of `#scan` in their usual order, for as long as members have no spaces and need no entering. */
  #readMembers(chunk: Buffer, from: number, end: number): number {
    for (let at = from; ; at++) {
      at = this.#openKey(chunk, at, end)
      if (at + 1 >= end || chunk[at] !== COLON || isWhitespace(chunk[at + 1] as number)) return at
      at = this.#openValue(chunk[at + 1] as number, at + 1)
      if (this.#state !== IN_SKIPPED) return at
      at = this.#skipValue(chunk, at, end)
      if (at + 1 >= end || chunk[at] !== COMMA || chunk[at + 1] !== QUOTE) return at
      this.#separator = this.#base + at
    }
  }

  #openKey(chunk: Buffer, at: number, end: number): number {
    this.#keyStart = this.#base + at
    this.#state = IN_KEY
    return this.#closeKey(this.#keys.read(this.#step, chunk, at + 1, end), end)
  }

  #closeKey(after: number, end: number): number {
    if (after < 0) return end
    const { node, exact } = this.#keys
    const { members } = this.#step
    if (node !== undefined) this.#openMember(node, this.#keyStart, exact)
    else if (members !== undefined) this.#openMember(members, this.#keyStart, true)
    this.#state = BEFORE_COLON
    return after
  }

  #openMember(node: PathNode, keyStart: number, exactKey: boolean): void {
    const parent = this.#container
    const exact = exactKey && (parent?.exact ?? true)
    this.#member = { node, parent, separator: this.#separator, keyStart, exact, start: -1, firstByte: 0, raw: '' }
  }

  #openValue(byte: number, at: number): number {
    const member = this.#member
    if (member !== undefined) {
      member.start = this.#base + at
      member.firstByte = byte
      const { items, members, children } = member.node
      if (byte === OPEN_BRACKET ? items : byte === OPEN_BRACE && (children.length > 0 || members)) {
        this.#container = member
        this.#member = undefined
        this.#separate(at, byte === OPEN_BRACKET ? BEFORE_FIRST_ITEM : BEFORE_FIRST_KEY)
        return at + 1
      }
    }
    if (byte === QUOTE || byte === OPEN_BRACE || byte === OPEN_BRACKET) this.#state = IN_SKIPPED
    else if (isDelimiter(byte)) this.#failAt('expected a value', at)
    else this.#state = IN_SCALAR
    return at
  }

  #skipValue(chunk: Buffer, from: number, end: number): number {
    const at = this.#skipper.skip(chunk, from, end, this.#base)
    if (at < 0) return end
    if (this.#skipper.stray) this.#failAt(STRAY, at)
    else this.#closeValue(chunk, at)
    return at
  }

  #readScalar(chunk: Buffer, from: number, end: number): number {
    for (let at = from; at < end; at++) {
      const byte = chunk[at] as number
      if (isDelimiter(byte)) this.#closeValue(chunk, at)
      else if (isStray(byte) && this.#paths.strictQuotes) this.#failAt(STRAY, at)
      else continue
      return at
    }
    return end
  }

  #closeValue(chunk: Buffer, end: number): void {
    this.#state = this.#container?.firstByte === OPEN_BRACKET ? AFTER_ITEM : AFTER_MEMBER
    const member = this.#member
    if (member === undefined) return
    this.#member = undefined
    const { targets } = member.node
    if (targets.length === 0) return
    const offset = this.#base + end
    const oversized = offset - member.start > this.#paths.maxValueBytes
    const copiesLater = this.#paths.stableChunks && !oversized
    if (!copiesLater) this.#copyValue(member, chunk, end)
    for (let index = 0; index < targets.length; index++) {
      const target = targets[index] as Target
      this.#listener.onMatch(new Match(target, member, offset, oversized, copiesLater ? chunk : undefined, end))
    }
  }

  #closeContainer(chunk: Buffer, at: number): void {
    const member = this.#container
    if (member === undefined) {
      this.#closeOffset = this.#base + at
      this.#state = AFTER_ROOT
      return
    }
    this.#container = member.parent
    this.#member = member
    this.#closeValue(chunk, at + 1)
  }

  #copyValue(member: OpenMember, chunk: Buffer, end: number): void {
    const start = member.start - this.#base
    copyValue(member, chunk, Math.max(start, this.#from), end, end - start > this.#paths.maxValueBytes)
  }

  #failAt(problem: string, at: number): void {
    this.#fail(`${problem} at byte ${this.#base + at}`)
  }

  #fail(fault: string): void {
    this.#fault = fault
    this.#state = FAULTED
    this.#container = this.#member = undefined
  }
}
