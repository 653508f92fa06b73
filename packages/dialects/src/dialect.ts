import type { Endpoint, GatewayError, HeaderList, UsageReport } from '@throughline/stream'
import type { IssuedIds, RequestField } from './field-table.ts'
import type { Envelope, Framing } from './framing/framer.ts'
import type { ModelListFormat } from './model-lists.ts'
import type { ErrorSigns } from './provider-errors.ts'
import type { Details, Fields } from './reply-values.ts'

/** One provider API as it looks on the wire. The bindings use a dialect only through this interface. */
export interface Dialect {
  readonly name: string
  /** What this method and path are, if the dialect has them. */
  locate(method: string, path: string): Location | undefined
  /** How strongly a request on a shared or unknown path looks like this dialect's. */
  signal(headers: HeaderList, query: string): Signal
  /** Joins a caller's path to `base`, the path of the URL that this dialect's SDK would be given, with no final `/`. */
  upstreamPath(base: string, path: string): string
  /** The path of an ordinary chat request, for `check` and `explain`. */
  examplePath(model: string): string
  readonly credentials: Credentials
  /** Where coding agents name their conversation. */
  readonly sessionHeaders: readonly string[]
  /** Headers that name something which the provider holds, each with its `StateField.store`. */
  readonly stateHeaders?: readonly (readonly [name: string, store: string])[]
  /** Matches the text before the opening quote of a string that is meant for an image, audio or a file. */
  readonly inlineMedia: RegExp
  /** Whether the provider reads `Model` as `model`. */
  readonly ignoresKeyCase: boolean
  readonly streamFraming: Framing
  /** Set if its streams come wrapped in frames that are not text. */
  readonly envelope?: Envelope
  readonly apis: Readonly<Record<string, Api>>
  errorBody(error: GatewayError, requestId: string): unknown
  readonly errorSigns: ErrorSigns
  readonly models: ModelListFormat
}

export const Signal = { none: 0, hint: 1, likely: 2, own: 3 } as const
export type Signal = (typeof Signal)[keyof typeof Signal]

export interface Location {
  readonly endpoint: Endpoint
  /** Where in the path the model is, still percent-encoded. */
  readonly modelRange?: readonly [start: number, end: number]
  readonly responseId?: string
}

export interface Credentials {
  /** Where the provider wants its key. */
  readonly header: string
  /** Other places that a key may be in. */
  readonly keyHeaders?: readonly string[]
  readonly keyParameters?: readonly string[]
  readonly keySubprotocols?: readonly string[]
  /** Not keys, but they name the caller's account. */
  readonly accountHeaders?: readonly string[]
  readonly accountSubprotocols?: readonly string[]
  /** How its SDKs sign a request. A signature is made for one host, so no client is sent a caller's. */
  readonly signature?: { readonly scheme: RegExp; readonly headers: readonly string[] }
}

/** A request format and its reply format. Every string that starts with `$` is a JsonPath. */
export interface Api {
  readonly fields?: readonly RequestField[]
  readonly streamsByDefault?: boolean
  readonly issues?: IssuedIds
  readonly usage?: UsageFormat
  readonly events?: EventFormat
}

export interface UsageFormat {
  /** Where the final counts are. */
  readonly paths: readonly string[]
  /** Where running counts are. A stream that is cut after only these is settled at an estimate. */
  readonly runningPaths?: readonly string[]
  /** The running counts of a stream that ends cleanly are final. */
  readonly endsWithRunningCounts?: boolean
  /** Other fields that bear on the price. */
  readonly detailPaths?: readonly string[]
  /** Headers that bear on it, in lower case. */
  readonly detailHeaders?: readonly string[]
  /** An event that holds none of these holds no usage, and is skipped unread. */
  readonly markers: readonly string[]
  /** Matches an event that comes just before the final counts. */
  readonly closing?: RegExp
  /** Roughly how much stream one output token makes, envelope included. */
  readonly streamBytesPerToken: number
  /** Whether the request asks the provider to leave fields out of its reply. */
  isMasked?(query: string, headers: HeaderList): boolean
  /** `counts` has the latest value of every member that was not null. */
  read(counts: Fields, details: Details, model: string): CountsRead
}

export interface CountsRead extends UsageReport {
  /** The counts that the API always gives are there. */
  readonly complete: boolean
  /** Set if details show that the counts are final. Otherwise the paths that they came from decide. */
  readonly final?: true | undefined
}

/** How a stream opens and ends. */
export interface EventFormat {
  /** What `isPreamble` reads, beyond `$.type`. */
  readonly paths: readonly string[]
  /** Whether the event has nothing of the answer. It has a member for each path that was found. */
  isPreamble(event: Fields): boolean
  /** Matches the last lines of a stream that is complete. */
  readonly final: RegExp
  /** Past the start of a long line, `final` is tried only around these. Their first bytes should be rare in base64. */
  readonly finalMarkers?: readonly string[]
}
