import { hash, timingSafeEqual } from 'node:crypto'
import type { IncomingHttpHeaders } from 'node:http'
import { namesLoopback } from '@throughline/http'
import { AdminError, type Caller } from './calls.ts'

/** Only as a Bearer token. A browser adds a Basic password by itself, whichever site's page made the request. */
export function manageAccess({ authorization = '' }: IncomingHttpHeaders, token: string | undefined): Caller['manage'] {
  if (token === undefined) return 'off'
  return /^bearer /i.test(authorization) && carriesToken(authorization, token) ? 'granted' : 'denied'
}

/** Throws unless the request may change something. */
export function requireManager(headers: IncomingHttpHeaders, access: Caller['manage']): void {
  if (access === 'off') throw new AdminError(403, 'forbidden', 'Changes are off. Set admin.manage_token to allow them.')
  if (access === 'denied') {
    const message = 'A change needs admin.manage_token, as a Bearer token.'
    throw new AdminError(401, 'unauthenticated', message, { 'www-authenticate': 'Bearer realm="Throughline"' })
  }
  if (isFromAnotherSite(headers)) throw new AdminError(403, 'forbidden', "Another site's page cannot change anything.")
}

/** `Sec-Fetch-Site` comes first, since a proxy in front may have rewritten the Host. */
function isFromAnotherSite({ origin, host, 'sec-fetch-site': site }: IncomingHttpHeaders): boolean {
  if (site !== undefined) return site !== 'same-origin' && site !== 'none'
  return origin !== undefined && URL.parse(origin)?.host !== host
}

/** Throws unless the request may read. */
export function requireReader({ host = '', authorization = '' }: IncomingHttpHeaders, token: string | undefined): void {
  if (token === undefined) {
    if (namesLoopback(host)) return
    const message = 'Without admin.token, only localhost, 127.0.0.1 and [::1] are served as the Host.'
    throw new AdminError(403, 'forbidden', message)
  }
  if (carriesToken(authorization, token)) return
  // A Basic challenge makes a browser ask for a password, which must not happen when the console sent a wrong token.
  const challenge = `${/^bearer /i.test(authorization) ? 'Bearer' : 'Basic'} realm="Throughline"`
  const message = 'Send admin.token as a Bearer token, or as the password with any user name.'
  throw new AdminError(401, 'unauthenticated', message, { 'www-authenticate': challenge })
}

/** As a Bearer token, or as the password of HTTP Basic under any user name, which is how a browser sends it. */
function carriesToken(authorization: string, token: string): boolean {
  const [, scheme = '', credentials = ''] = /^(bearer|basic) +(\S+)$/i.exec(authorization) ?? []
  const offered = scheme.toLowerCase() === 'basic' ? passwordOf(credentials) : credentials
  return timingSafeEqual(hash('sha256', offered, 'buffer'), hash('sha256', token, 'buffer'))
}

function passwordOf(basic: string): string {
  const pair = Buffer.from(basic, 'base64').toString()
  return pair.slice(pair.indexOf(':') + 1)
}
