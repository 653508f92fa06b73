import type { Identity } from '@throughline/backends'
import type { Place, Platform } from '@throughline/platforms'

export interface ClientSettings {
  readonly name: string
  readonly url: string
  readonly platform: Platform | undefined
  /** Where on its platform it is. */
  readonly place: Place
  /** If set, `key` is `none`. */
  readonly identity: Identity | undefined
  readonly key: 'caller' | 'none' | { readonly secret: string }
  /** Missing for the dialect's own. */
  readonly keyHeader: string | undefined
  /** What this backend calls a model. */
  readonly rename: ReadonlyMap<string, string>
  readonly headers: readonly (readonly [name: string, value: string])[]
  readonly dropHeaders: readonly string[]
  readonly dropBetas: readonly string[]
  readonly query: readonly (readonly [name: string, value: string])[]
  /** A metered chat stream may be asked for its usage. */
  readonly includeUsage: boolean
  readonly timeouts: {
    readonly connectMs: number
    /** Missing for the default, which depends on the request. */
    readonly firstByteMs: number | undefined
    readonly idleMs: number
  }
  /** PEM. It takes the place of the public authorities. */
  readonly ca: string | undefined
  /** The URL of an HTTP proxy to tunnel through. */
  readonly proxy: string | undefined
}
