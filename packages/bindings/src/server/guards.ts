import { namesLoopback, type RequestHead } from '@throughline/http'
import { type Account, type Endpoint, GatewayError, type HeaderList } from '@throughline/stream'
import { runsModel } from './path-owners.ts'

// Each of these throws to refuse a request that would be unsafe to pass on.

/** The reply to one of these repeats the request, with the provider key that we added. */
const ECHOING = /^\s*(?:TRACE|TRACK)\s*$/i
const OVERRIDE_HEADERS = ['x-http-method-override', 'x-http-method', 'x-method-override']
const OVERRIDE_PARAMETER = /^(?:[_.$]method|\$?httpmethod|x-http-method(?:-override)?|x-method-override)$/i

/** Any page that a user opens can send requests to loopback, directly or by rebinding a name of its own. */
export function refuseWebPages(origin: string | undefined, host: string | undefined): void {
  const foreign = origin && !namesLoopback(origin) ? 'Origin' : host && !namesLoopback(host) ? 'Host' : undefined
  if (!foreign) return
  throw new GatewayError(
    'forbidden',
    `The ${foreign} header is not a loopback name, and this server spends its own provider keys without asking for one. ` +
      (foreign === 'Origin' ? 'List the origin in server.cors, configure tenants' : 'Configure tenants') +
      ', or set server.auth: none if something in front of it checks callers.',
  )
}

/** A preflight carries no key, so with tenants no provider can be asked to answer it. */
export function unlistedOrigin(): GatewayError {
  return new GatewayError('forbidden', "This page's origin is not listed in server.cors.")
}

/** A tenant needs `allow_paths` for anything that policy and metering cannot cover. */
export function requireAllowedPath(account: Account | undefined, path: string, what: string): void {
  if (!account || account.allowsPath(path)) return
  const { tenant } = account.principal
  throw new GatewayError(
    'forbidden',
    `Policy and metering cannot cover ${what}, and tenants.${tenant}.allow_paths does not list ${path}.`,
  )
}

/** Refuses a request that a backend could read differently from how we route, check and meter it. */
export function checkMethod(
  { method, headers, length }: RequestHead,
  path: string,
  query: string,
  { kind }: Endpoint,
): void {
  const override = overrideIn(headers, query)
  if (method === 'POST' && override === undefined) return
  if (ECHOING.test(method) || override?.split(',').some((named) => ECHOING.test(named))) {
    throw new GatewayError('method_not_allowed', 'TRACE and TRACK are not relayed, since their replies repeat keys.')
  }
  if (override === undefined && length === 0) return
  // Google's clients send PATCH as an override, and Ollama's DELETE has a body. Neither is on a path that we read.
  if (kind === 'opaque' && !runsModel(path)) return
  throw new GatewayError(
    'invalid_request',
    override === undefined
      ? `${method} ${path} takes no body. A request that runs a model is a POST.`
      : `${path} takes no method override. Send the request with the method that you mean.`,
  )
}

/** Every method that the request names in place of its own, with commas between them. */
function overrideIn(headers: HeaderList, query: string): string | undefined {
  let named: string | undefined
  for (const name of OVERRIDE_HEADERS) {
    const value = headers.get(name)
    if (value !== undefined) named = `${named ?? ''},${value}`
  }
  // Most queries need no parsing.
  if (query === '' || !/method|%/i.test(query)) return named
  for (const [name, value] of new URLSearchParams(query)) {
    if (OVERRIDE_PARAMETER.test(name)) named = `${named ?? ''},${value}`
  }
  return named
}
