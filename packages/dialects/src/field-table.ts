import type { Match } from '@throughline/json-path'
import type { IdKind } from '@throughline/stream'

/** Places in a JSON document that mean the same. */
export interface Field {
  readonly paths: readonly string[]
  readonly within?: Within
}

/** For a field whose meaning depends on other members of an object around it. */
export interface Within {
  /** Each of the field's paths starts with one of these. */
  readonly objects: readonly string[]
  /** Paths from such an object. One that has `[*]` stands for its last match. */
  readonly members: readonly string[]
  /** If this is false, the value is the caller's own data. */
  applies?(members: Members): boolean
}

/** In the order of `Within.members`. */
export type Members = readonly (Match | undefined)[]

/** One row of an API's table. Whatever no row names is data, and is never read. */
export type RequestField = PlainField | ModelField | StateField | IssueField

export interface PlainField extends Field {
  /**
   * - `olderModel`: names the request's model when `model` is missing or empty.
   * - `unmetered`: asks for work that goes on where policy and metering cannot see it.
   * - `nestedList`: an item of a list within a list, which a provider flattens and the other paths would miss.
   */
  readonly role:
    | 'olderModel'
    | 'stream'
    | 'streamOptions'
    | 'includeUsage'
    | 'outputCap'
    | 'choices'
    | 'priceContext'
    | 'speech'
    | 'cacheKey'
    | 'store'
    | 'region'
    | 'unmetered'
    | 'nestedList'
}

/** A model besides the request's own. The first of `within.members`, if there is one, is its own output cap. */
export interface ModelField extends Field {
  /**
   * - `toolModel`: runs as well as the request's model.
   * - `fallbackModel`: may run in its place.
   * - `providerChoice`: any string here leaves the choice of a model to the provider.
   */
  readonly role: 'toolModel' | 'fallbackModel' | 'providerChoice'
}

/** Names something that the provider holds for everyone who uses its key. An object here is not a name. */
export interface StateField extends Field {
  /** A `responseId` names the response that the request continues. */
  readonly role: 'state' | 'responseId'
  /** The path that `allow_paths` must cover for a caller to name any. */
  readonly store: string
  /** Set if replies hand out such ids, so that a caller may name its own. */
  readonly kind?: IdKind
  /** The value names nothing private: a web page, say, or a built-in voice. */
  isPublic?(value: string): boolean
  /** Only a URL with this scheme, such as `s3:`, names anything. Any other value is data, of any size. */
  readonly scheme?: string
}

/** Makes the provider keep something, and put its id in the reply. */
export interface IssueField extends Field {
  readonly role: 'issues'
  readonly kinds: readonly IdKind[]
}

/** Where replies hand out ids that a later request can name. */
export interface IssuedIds {
  readonly fields: readonly IssuedField[]
  /** An event that holds none of these holds no id, and is skipped unread. */
  readonly markers: readonly string[]
}

export interface IssuedField extends Field {
  readonly kind: IdKind
  /** Only for a request with `store: false`, without it, or with an `issues` field of this kind. */
  readonly when?: 'unstored' | 'stored' | 'asked'
}

/** For places that take a web address or inline data. Vertex and Bedrock also open a bucket's URL there, as the client. */
export function bucketUrls(paths: readonly string[]): StateField[] {
  return [
    { role: 'state', store: '/v1beta/files', scheme: 'gs:', paths },
    { role: 'state', store: '/s3', scheme: 's3:', paths },
  ]
}

/** Each `head.tail` path, for every head and tail. */
export function under(heads: readonly string[], ...tails: string[]): string[] {
  return heads.flatMap((head) => tails.map((tail) => `${head}.${tail}`))
}
