import { GatewayError } from '@throughline/stream'
import { checkedModel, MAX_MODEL_LENGTH, repeatedField } from '../field-checks.ts'
import type { Head } from '../head.ts'
import { FORM_INPUT_TOKENS } from './input-estimate.ts'
import type { Scanner } from './reading-plan.ts'

const LF = 0x0a
const CR = 0x0d
const MAX_PART_HEADERS = 4096
const BLANK_LINE = /\n\r?\n/
const DISPOSITION = /^content-disposition:(.*(?:\r?\n[ \t].*)*)/gim
const PARAMETER = /;\s*([^=;\s]+)\s*=\s*(?:"((?:\\.|[^"\\])*)"|([^;\s]*))/g
const NOTHING = Buffer.alloc(0)

/**
 * Finds the `model` field of a multipart form, skipping files by native search.
 * It takes a bare LF for CRLF, as lenient servers do, so that it sees every part that they would.
 */
export class FormScanner implements Scanner {
  readonly #head: Head
  readonly #delimiter: Buffer
  #state: 'content' | 'headers' | 'model' = 'content'
  /** Bytes that cannot be judged yet. The first delimiter needs no line break before it, so one is supplied. */
  #carry: Buffer = Buffer.from([LF])
  /** Where in the body `carry` starts. */
  #offset = -1

  constructor(head: Head, boundary: string) {
    this.#head = head
    this.#delimiter = Buffer.from(`\n--${boundary}`, 'latin1')
    head.facts.inputTokens = FORM_INPUT_TOKENS
  }

  get ready(): boolean {
    return this.#head.model !== undefined
  }

  write(chunk: Buffer): void {
    const bytes = this.#carry.length > 0 ? Buffer.concat([this.#carry, chunk]) : chunk
    let at = 0
    for (let state: string | undefined; state !== this.#state; ) {
      state = this.#state
      if (state === 'content') at = this.#skipContent(bytes, at)
      else if (state === 'headers') at = this.#readHeaders(bytes, at)
      else at = this.#readModel(bytes, at)
    }
    this.#carry = at < bytes.length ? Buffer.from(bytes.subarray(at)) : NOTHING
    this.#offset += at
  }

  end(): void {
    if (this.#state === 'model') throw malformed('it ends inside the "model" field')
  }

  #skipContent(bytes: Buffer, from: number): number {
    const found = bytes.indexOf(this.#delimiter, from)
    if (found !== -1) {
      this.#state = 'headers'
      return found + this.#delimiter.length
    }
    const mayStart = bytes.indexOf(LF, Math.max(from, bytes.length - this.#delimiter.length + 1))
    return mayStart === -1 ? bytes.length : mayStart
  }

  #readHeaders(bytes: Buffer, from: number): number {
    const text = bytes.toString('latin1', from, from + MAX_PART_HEADERS)
    if (text.startsWith('--')) {
      this.#state = 'content'
      return from
    }
    const blank = BLANK_LINE.exec(text)
    if (!blank) {
      if (text.length === MAX_PART_HEADERS)
        throw malformed(`a part's headers are longer than ${MAX_PART_HEADERS} bytes`)
      return from
    }
    const isModel = namesModel(text.slice(0, blank.index))
    if (isModel && this.#head.model !== undefined) throw repeatedField('model')
    this.#state = isModel ? 'model' : 'content'
    // The line break stays unread: in an empty part it also starts the next delimiter.
    return from + blank.index + blank[0].length - (isModel ? 0 : 1)
  }

  #readModel(bytes: Buffer, start: number): number {
    const found = bytes.indexOf(this.#delimiter, start)
    if (found === -1 && bytes.length - start <= MAX_MODEL_LENGTH + this.#delimiter.length) return start
    const end = bytes[found - 1] === CR ? found - 1 : found
    this.#head.model = checkedModel(found === -1 ? undefined : bytes.toString('utf8', start, end))
    this.#head.sites.model = { in: 'form', start: this.#offset + start, end: this.#offset + end }
    this.#state = 'content'
    return found
  }
}

function namesModel(headers: string): boolean {
  const parameters = [...headers.matchAll(DISPOSITION)].flatMap(([, line = '']) => [...line.matchAll(PARAMETER)])
  return parameters.some(([, key = '', quoted, bare]) => {
    if (/^name\*/i.test(key)) throw malformed('a part has an encoded name')
    const name = key.toLowerCase() === 'name' ? (quoted?.replaceAll('\\', '') ?? bare) : undefined
    if (name !== 'model' && name?.toLowerCase() === 'model') throw malformed('"model" appears in another letter case')
    return name === 'model'
  })
}

function malformed(cause: string): GatewayError {
  return new GatewayError('invalid_request', `The multipart form cannot be read: ${cause}.`)
}
