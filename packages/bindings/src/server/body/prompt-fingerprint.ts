import { ChunkCursor } from '@throughline/json-path'
import type { PromptFingerprint } from '@throughline/stream'
import { isMediaField } from './input-estimate.ts'

/** Where the APIs keep a prompt, in the order in which a model reads it. */
export const PROMPT_PATHS: readonly string[] = [
  ...['cache_salt', 'tools', 'system', 'instructions', 'systemInstruction', 'system_instruction'],
  ...['messages', 'input', 'contents', 'prompt'],
].map((name) => `$.${name}`)
const TOOLS = PROMPT_PATHS.indexOf('$.tools')
const FIRST_CONVERSATION = PROMPT_PATHS.indexOf('$.messages')

/**
 * A string this long, with its quotes, is a text. Keys, roles and types are shorter. So a `cache_control` marker that
 * moves, or a block that becomes a plain string, changes no text.
 */
export const TEXT_BYTES = 28
const MAX_TEXTS = 65_536

// A text is sampled: its length, its two ends, and four bytes in every so many. A collision costs only a cache miss.
const END_BYTES = 16
const SAMPLE_EVERY = 1024
/** Two long texts can share their start, as when questions follow one document. */
const MARK_EVERY = 4096
/** Conversations that come from one template differ somewhere in their first message, so more of that is read. */
const OPENING_BYTES = 2048
/** An image counts as this much text, whatever its size. */
const MEDIA_BYTES = 8192
const MEDIA_SAMPLES = 64
/** Of a longer list of marks, the middle is dropped. */
const FIRST_MARKS = 64
const LAST_MARKS = 960

const SPEAKER =
  /"(?:role|type)"\s*:\s*"(?:(assistant|model|reasoning|function_call|custom_tool_call)|user|tool|\w+_call_output)"/g
const MAX_GAP_BYTES = 4096
const MAX_GAPS = 256

interface Range {
  readonly start: number
  readonly end: number
}

/** While the extractor skips a prompt, this only notes where its texts are. They are hashed if the route wants that. */
export class PromptOutline {
  /** The start and the end of each, in turn. */
  readonly #texts: number[] = []
  /** By `PROMPT_PATHS`. */
  readonly #parts: (Range | undefined)[] = []

  addText(start: number, end: number): void {
    if (this.#texts.length < 2 * MAX_TEXTS) this.#texts.push(start, end)
  }

  addPart(path: string, range: Range): void {
    this.#parts[PROMPT_PATHS.indexOf(path)] = range
  }

  fingerprint(chunks: readonly Buffer[], inlineMedia: RegExp): PromptFingerprint {
    const body = new ChunkCursor(chunks)
    const chain = new Chain(body, inlineMedia)
    let opening: number | undefined
    let earlierBytes = 0
    for (let index = 0; index < this.#parts.length; index++) {
      const part = this.#parts[index]
      if (!part) continue
      const texts = new Texts(body, this.#texts, part)
      const isConversation = index >= FIRST_CONVERSATION && opening === undefined
      const firstAnswer = isConversation ? texts.firstAnswer() : -1
      const lastAnswer = isConversation && firstAnswer < texts.count ? texts.lastAnswer() : -1
      for (let text = 0; text <= texts.count; text++) {
        if (text === firstAnswer)
          opening = text === 0 ? chain.hash : chain.addOpening(texts.start(text - 1), texts.end(text - 1))
        if (text === lastAnswer) earlierBytes = chain.bytes
        if (text === texts.count) break
        chain.add(texts.start(text), texts.end(text))
        if (index !== TOOLS || text === texts.count - 1) chain.mark()
      }
    }
    const { marks, offsets, bytes } = chain
    for (const list of [marks, offsets]) list.splice(FIRST_MARKS, list.length - FIRST_MARKS - LAST_MARKS)
    return { marks, offsets, bytes, earlierBytes, opening: opening ?? chain.hash }
  }
}

/** The texts of one part of a prompt. Gap `n` is the JSON before text `n`, and says who speaks. */
class Texts {
  readonly count: number
  readonly #body: ChunkCursor
  readonly #all: readonly number[]
  readonly #part: Range
  readonly #first: number

  constructor(body: ChunkCursor, all: readonly number[], part: Range) {
    let first = 0
    while (first < all.length && (all[first] as number) < part.start) first += 2
    let after = first
    while (after < all.length && (all[after] as number) < part.end) after += 2
    this.count = (after - first) / 2
    this.#body = body
    this.#all = all
    this.#part = part
    this.#first = first
  }

  start(text: number): number {
    return text === this.count ? this.#part.end : (this.#all[this.#first + 2 * text] as number)
  }

  end(text: number): number {
    return text < 0 ? this.#part.start : (this.#all[this.#first + 2 * text + 1] as number)
  }

  /** How many texts come before the model's first answer. */
  firstAnswer(): number {
    for (let gap = 0; gap <= Math.min(this.count, MAX_GAPS); gap++) {
      const answer = this.#speakersIn(gap).find(([, isModel]) => isModel)
      if (answer) return this.#gapThatOpens(gap, answer.index)
    }
    return this.count
  }

  /** How many come before its latest, which may be several messages. */
  lastAnswer(): number {
    let earliest: [gap: number, at: number] | undefined
    for (let gap = this.count; gap >= Math.max(0, this.count - MAX_GAPS); gap--) {
      for (const { 1: isModel, index } of this.#speakersIn(gap).reverse()) {
        if (isModel) earliest = [gap, index]
        else if (earliest) return this.#gapThatOpens(...earliest)
      }
    }
    return earliest ? this.#gapThatOpens(...earliest) : -1
  }

  #gap(gap: number): string {
    const start = this.end(gap - 1)
    return this.#body.text(start, Math.min(this.start(gap), start + MAX_GAP_BYTES))
  }

  #speakersIn(gap: number): RegExpExecArray[] {
    const json = this.#gap(gap)
    const speakers: RegExpExecArray[] = []
    for (let found = SPEAKER.exec(json); found; found = SPEAKER.exec(json)) speakers.push(found)
    return speakers
  }

  /** The gap with the opening brace of the object around a place. A message's role may follow its texts. */
  #gapThatOpens(from: number, place: number): number {
    let depth = 0
    for (let gap = from; gap >= Math.max(0, from - MAX_GAPS); gap--) {
      const json = this.#gap(gap)
      for (let at = gap === from ? place : json.length - 1; at >= 0; at--) {
        if (json[at] === '}') depth++
        else if (json[at] === '{' && depth-- === 0) return gap
      }
    }
    return from
  }
}

/** A hash of all the texts so far, and its marks. */
class Chain {
  readonly marks: number[] = []
  readonly offsets: number[] = []
  hash = 0
  bytes = 0
  readonly #body: ChunkCursor
  readonly #inlineMedia: RegExp

  constructor(body: ChunkCursor, inlineMedia: RegExp) {
    this.#body = body
    this.#inlineMedia = inlineMedia
  }

  add(start: number, end: number): void {
    const body = this.#body
    const isMedia = end - start > MEDIA_BYTES && isMediaField(body, start, this.#inlineMedia)
    const every = isMedia ? Math.ceil((end - start) / MEDIA_SAMPLES) : SAMPLE_EVERY
    let at = start
    this.hash = sample(body, this.hash, start, start + END_BYTES, 4)
    for (; !isMedia && end - at > MARK_EVERY + END_BYTES; at += MARK_EVERY) {
      this.hash = sample(body, this.hash, at, at + MARK_EVERY, every)
      this.bytes += MARK_EVERY
      this.mark()
    }
    this.hash = sample(body, sample(body, this.hash, at, end, every), end - END_BYTES, end, 4)
    this.hash = mix(this.hash, end - start)
    this.bytes += isMedia ? MEDIA_BYTES : end - at
  }

  addOpening(start: number, end: number): number {
    this.hash = sample(this.#body, this.hash, start, Math.min(end, start + OPENING_BYTES), 4)
    this.hash = sample(this.#body, this.hash, Math.max(start, end - OPENING_BYTES / 4), end, 4)
    return this.hash
  }

  mark(): void {
    this.marks.push(this.hash)
    this.offsets.push(this.bytes)
  }
}

/** Adds four bytes in `every` to a hash. */
function sample(body: ChunkCursor, hash: number, start: number, end: number, every: number): number {
  for (let at = start; at + 4 <= end; at += every) hash = mix(hash, body.wordAt(at))
  return hash
}

function mix(hash: number, word: number): number {
  const product = Math.imul(hash ^ word, 0x9e3779b1)
  return product ^ (product >>> 15)
}
