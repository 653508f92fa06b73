import { type Dialect, dialects, type Location } from '@throughline/dialects'
import { GatewayError } from '@throughline/stream'
import { LRUCache } from 'lru-cache'

/** A dialect that has a path, and what the path is to it. */
export interface Owner {
  readonly dialect: Dialect
  readonly location: Location
  /** What stands before the dialect's own path, as `/llm` does in `/llm/v1/messages`. */
  readonly prefix?: Prefix
}

export interface Prefix {
  readonly length: number
  /** The path after it starts with a version, so it is whole without the prefix. Not so in `/v1/fim/completions`. */
  readonly removable: boolean
}

/** Also encoded, or behind a backslash or `;`: some backend would resolve it, past `allow_paths` and the base URL. */
const DOT_SEGMENT = /(?:[/\\]|%2f|%5c)(?:\.|%2e){1,2}(?:$|[/\\;#]|%2f|%5c)/i
const VERSION = /^\/(?:v\d\w*|api|openai\/(?:v1|deployments))\//i
/** One character as a lenient server reads it: a run of slashes, an escape of ASCII, or any other. */
const CHARACTER = /(?<slashes>\/+)|%(?<hex>[2-7][\da-f])|./gis

const MAX_PREFIX_SEGMENTS = 8
/** A longer path costs too much to search, and it is refused because padding could hide a model call. */
const MAX_LENIENT_LENGTH = 2048
const ownersOfPosts = new LRUCache<string, readonly Owner[]>({ max: 1024 })

export function ownersOf(method: string, path: string): readonly Owner[] {
  const remembered = method === 'POST' && ownersOfPosts.get(path)
  if (remembered) return remembered
  if (!path.startsWith('/') || path.includes('#') || DOT_SEGMENT.test(path)) {
    throw new GatewayError(
      'invalid_request',
      'The path must start with "/" and have no "#" and no dot segment ("." or "..").',
    )
  }
  // Many backends take a final slash too, and it must not hide the model from the routes.
  const exact = locateAll(method, path.length > 1 && path.endsWith('/') ? path.slice(0, -1) : path)
  const owners = (!exact.some(isUnderstood) && locateLeniently(method, path, exact.length > 0)) || exact
  // A copy, since the path is a slice that would keep the whole head, with its keys.
  if (method === 'POST' && path.length < 256) ownersOfPosts.set(structuredClone(path), owners)
  return owners
}

export function runsModel(path: string): boolean {
  return ownersOf('POST', path).some(({ location }) => location.endpoint.kind === 'inference')
}

function locateAll(method: string, path: string): Owner[] {
  return [...dialects.values()].flatMap((dialect) => {
    const location = dialect.locate(method, path)
    return location ? [{ dialect, location }] : []
  })
}

function isUnderstood({ location }: Owner): boolean {
  return location.endpoint.kind !== 'opaque'
}

/**
 * Finds a path that some backend would serve though it is spelled another way: behind a prefix, with doubled slashes,
 * with escapes or in capitals. `isStore` says that the path as sent is under a provider's store.
 */
function locateLeniently(method: string, path: string, isStore: boolean): Owner[] | undefined {
  if (path.length > MAX_LENIENT_LENGTH) {
    throw new GatewayError('invalid_request', `The path is longer than ${MAX_LENIENT_LENGTH} characters.`)
  }
  const { plain, offsets } = /%|\/(?:\/|$)/.test(path) ? plainSpelling(path) : { plain: path, offsets: undefined }
  for (let start = 0, n = 0; start !== -1 && n <= MAX_PREFIX_SEGMENTS; start = plain.indexOf('/', start + 1), n++) {
    const rest = plain.slice(start)
    const removable = VERSION.test(rest)
    // Without a version, a last segment such as `models` may as well belong to an API that we do not know.
    if (start > 0 && !removable && (isStore || method !== 'POST')) continue
    const [found] = [...new Set([rest, rest.toLowerCase()])]
      .filter((spelling) => spelling !== path)
      .map((spelling) => locateAll(method, spelling).filter(isUnderstood))
      .filter((owners) => owners.length > 0)
    if (!found) continue
    const inPath = (at: number): number => offsets?.[start + at] ?? start + at
    return found.map(({ dialect, location: { endpoint, modelRange } }) => ({
      dialect,
      location: modelRange
        ? { endpoint, modelRange: [inPath(modelRange[0]), inPath(modelRange[1])] }
        : { endpoint: start > 0 && !removable ? { ...endpoint, modelOptional: true } : endpoint },
      ...(start > 0 && { prefix: { length: inPath(0), removable } }),
    }))
  }
  return undefined
}

/** `offsets` has the place in `path` of each character of `plain`, and of its end. */
function plainSpelling(path: string): { plain: string; offsets: number[] } {
  const bare = path.slice(0, path.search(/(?<!\/)\/*$/))
  const characters = [...bare.matchAll(CHARACTER)]
  const read = ({ 0: text, groups }: RegExpExecArray): string =>
    groups?.slashes ? '/' : groups?.hex ? String.fromCharCode(Number.parseInt(groups.hex, 16)) : text
  return { plain: characters.map(read).join(''), offsets: [...characters.map(({ index }) => index), bare.length] }
}
