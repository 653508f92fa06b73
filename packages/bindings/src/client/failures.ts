import { closeSync, openSync } from 'node:fs'
import { devNull } from 'node:os'
import type { Failure, Timeouts } from '@throughline/http'
import { type ErrorDetails, formatDuration, GatewayError } from '@throughline/stream'
import type { ClientSettings } from './settings.ts'

/** A socket that the provider had already closed fails within a round trip. If it fails later, the request arrived. */
const STALE_WITHIN_MS = 300

const TIMEOUTS = {
  connect: ['connectMs', 'could not be connected to'],
  first_byte: ['firstByteMs', 'did not begin its reply'],
  idle: ['idleMs', 'sent nothing more'],
} as const

/** What a connection's failure means for the request, and whose fault it is. */
export function errorOf(failure: Failure, client: ClientSettings, timeouts: Timeouts, hadHead: boolean): GatewayError {
  const { kind, cause, reused, answered, afterMs } = failure
  if (kind === 'connect' || kind === 'first_byte' || kind === 'idle') return timedOut(client, kind, timeouts)
  if (hadHead) return brokeOff(client, cause)
  const staleSocket = reused && !answered && afterMs < STALE_WITHIN_MS
  return unreachable(client, cause, { staleSocket, unsent: kind === 'unreachable' })
}

function timedOut({ name }: ClientSettings, timeout: keyof typeof TIMEOUTS, timeouts: Timeouts): GatewayError {
  const [setting, what] = TIMEOUTS[timeout]
  const message = `Client "${name}" ${what} within clients.${name}.timeouts.${timeout} (${formatDuration(timeouts[setting])}).`
  const unsent = timeout === 'connect'
  return new GatewayError('upstream_timeout', message, { fault: unsent ? 'connection' : 'provider', unsent })
}

/** Callers see these messages, and the text of a system error has internal addresses in it. */
function causeOf(error: NodeJS.ErrnoException): string {
  if (error.syscall || !error.message) return error.code ?? 'unknown error'
  return /CERT|SIGNATURE|ISSUER/.test(error.code ?? '')
    ? `its TLS certificate is not trusted (${error.code}: ${error.message}). For a private authority, set the client's ca`
    : error.message
}

/** This process is out of descriptors, memory or ports. A name lookup with no descriptor gives EBUSY. */
const OUR_SHORTAGES = new Set<unknown>(['EMFILE', 'ENFILE', 'ENOMEM', 'ENOBUFS', 'EADDRNOTAVAIL', 'EBUSY'])

function shortageBehind(error: NodeJS.ErrnoException): string | undefined {
  // One address of several may be of a family that this host lacks, while the others refuse.
  if (error instanceof AggregateError && !error.errors.every(shortageBehind)) return undefined
  if (OUR_SHORTAGES.has(error.code)) return error.code
  if (error.syscall !== 'getaddrinfo') return undefined
  // A resolver that cannot open its files may also say that the name does not exist.
  try {
    closeSync(openSync(devNull, 'r'))
    return undefined
  } catch (failure) {
    return shortageBehind(failure as NodeJS.ErrnoException)
  }
}

function unreachable(
  { name }: ClientSettings,
  error: NodeJS.ErrnoException,
  details: Pick<ErrorDetails, 'staleSocket' | 'unsent'>,
): GatewayError {
  const code = shortageBehind((error.cause ?? error) as NodeJS.ErrnoException)
  if (code) {
    return new GatewayError('overloaded', `The gateway cannot open a connection to client "${name}": ${code}.`)
  }
  return new GatewayError('upstream_unreachable', `Client "${name}" is unreachable: ${causeOf(error)}.`, details)
}

export function brokeOff({ name }: ClientSettings, error: Error): GatewayError {
  return new GatewayError('upstream_unreachable', `Client "${name}" broke off its reply: ${causeOf(error)}.`, {
    fault: 'provider',
  })
}

/** The caller would follow a redirect with its own key, so it is never relayed. */
export function redirected({ name }: ClientSettings, status: number): GatewayError {
  const message = `Client "${name}" answered ${status}, and redirects are not followed. Check clients.${name}.url.`
  return new GatewayError('upstream_unreachable', message, { fault: 'provider' })
}
