import type { Credentials } from './dialect.ts'
import { dialects } from './registry.ts'

// A caller may put a key where any dialect expects one, so these lists span all dialects.
function everywhere(pick: (credentials: Credentials) => readonly string[] | undefined): string[] {
  return [...new Set([...dialects.values()].flatMap(({ credentials }) => pick(credentials) ?? []))]
}

export const KEY_HEADERS = everywhere(({ header, keyHeaders = [] }) => [header, ...keyHeaders])
export const ACCOUNT_HEADERS = [
  'cookie',
  ...everywhere(({ accountHeaders = [], signature }) => [...accountHeaders, ...(signature?.headers ?? [])]),
]
export const SUBPROTOCOL_HEADER = 'sec-websocket-protocol'

const KEY_PARAMETERS = new Set(everywhere(({ keyParameters }) => keyParameters))
const KEY_SUBPROTOCOLS = everywhere(({ keySubprotocols }) => keySubprotocols)
const ACCOUNT_SUBPROTOCOLS = everywhere(({ accountSubprotocols }) => accountSubprotocols)

/** Says whether to take a key out of a request. */
export type KeyFilter = (key: string) => boolean

export function keyInHeader(value: string): string {
  return value.replace(/^bearer\s+/i, '')
}

/** The raw query without the keys that `takes` picks. Every other byte stays. */
export function takeKeysFromQuery(query: string, takes: KeyFilter): string {
  if (query === '') return query
  const isTaken = (pair: string): boolean =>
    [...new URLSearchParams(pair)].some(([name, value]) => KEY_PARAMETERS.has(name.toLowerCase()) && takes(value))
  const kept = query
    .slice(1)
    .split('&')
    .filter((pair) => !isTaken(pair))
  return kept.length === 0 ? '' : `?${kept.join('&')}`
}

export function takeKeysFromSubprotocols(list: string, takes: KeyFilter): string {
  return withoutSubprotocols(list, KEY_SUBPROTOCOLS, takes)
}

export function takeAccountFromSubprotocols(list: string): string {
  return withoutSubprotocols(list, [...KEY_SUBPROTOCOLS, ...ACCOUNT_SUBPROTOCOLS], () => true)
}

function withoutSubprotocols(list: string, prefixes: readonly string[], takes: KeyFilter): string {
  const isTaken = (item: string): boolean =>
    prefixes.some((prefix) => item.startsWith(prefix) && takes(item.slice(prefix.length)))
  return list
    .split(',')
    .filter((item) => !isTaken(item.trim()))
    .join(',')
    .trim()
}
