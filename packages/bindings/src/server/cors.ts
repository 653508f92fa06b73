import type { Matcher } from '@throughline/patterns'
import { type HeaderList, HeaderNames } from '@throughline/stream'

// With `server.cors`, the gateway answers CORS itself, since each of them would answer differently.

/** Browsers cap it: Chromium at two hours. */
const PREFLIGHT_MAX_AGE_S = 7200
const ORIGIN = new HeaderNames(['origin'])
const ACCESS_CONTROL = new HeaderNames([], ['access-control-'])

/** The request's `Origin`, if `server.cors` lists it. */
export function listedOrigin(cors: Matcher | undefined, request: HeaderList): string | undefined {
  const origin = cors && request.get('origin')
  return origin !== undefined && cors?.(origin) ? origin : undefined
}

export function isPreflight(method: string, request: HeaderList): boolean {
  if (method !== 'OPTIONS') return false
  return request.get('origin') !== undefined && request.get('access-control-request-method') !== undefined
}

/** Allows whatever the page asks for. The real request is checked like any other. */
export function addPreflight(reply: HeaderList, request: HeaderList): void {
  reply.add('access-control-allow-methods', request.get('access-control-request-method') ?? '')
  const names = request.get('access-control-request-headers')
  if (names) reply.add('access-control-allow-headers', names)
  if (request.get('access-control-request-private-network')) reply.add('access-control-allow-private-network', 'true')
  reply.add('access-control-max-age', String(PREFLIGHT_MAX_AGE_S))
}

/** Without `origin`, no page is allowed. */
export function addCors(reply: HeaderList, origin: string | undefined): HeaderList {
  reply.add('vary', 'origin')
  if (origin === undefined) return reply
  return reply.add('access-control-allow-origin', origin).add('access-control-expose-headers', '*')
}

/** A reply's headers with our CORS headers in place of the provider's. */
export function withCors(reply: HeaderList, origin: string | undefined): HeaderList {
  return addCors(reply.without(ACCESS_CONTROL), origin)
}

/** Ollama and Anthropic would apply rules of their own to an `Origin` that we have already accepted. */
export function withoutOrigin(request: HeaderList): HeaderList {
  return request.without(ORIGIN)
}
