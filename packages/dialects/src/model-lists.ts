import type { RawHeaders } from '@throughline/stream'
import { type Fields, fieldsOf } from './reply-values.ts'

/** How a dialect lists models: how to read a backend's list, and how to write ours. */
export interface ModelListFormat {
  readonly path: string
  readonly query?: Record<string, string>
  readonly headers?: RawHeaders
  /** An array, if the reply is a list of models. */
  entriesIn(reply: unknown): unknown
  nameOf(entry: Fields): unknown
  /** The parameters that ask for the page after this one, if there is one. */
  nextPage?(reply: Fields): Record<string, string> | undefined
  /** `own` is a backend's entry for the model, or empty. `isAlias` says that it has another name there. */
  entry(name: string, own: Fields, isAlias: boolean): Fields
  list(entries: readonly Fields[]): unknown
}

/** For an entry that must have a date, if its backend gave none. */
export const EPOCH = '1970-01-01T00:00:00Z'

/** OpenAI's and Anthropic's lists are under `data`. Together's is a bare array. */
export function entriesInData(reply: unknown): unknown {
  return Array.isArray(reply) ? reply : fieldsOf(reply).data
}
