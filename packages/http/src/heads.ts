// What a parsed head means, and the rules of RFC 9112 that llhttp leaves to its user.
import { type HeaderList, isFieldText } from '@throughline/stream'
import type { Parser } from './llhttp.ts'

export interface RequestHead {
  readonly method: string
  /** The path and query as sent. It starts with a slash. */
  readonly target: string
  readonly version: '1.0' | '1.1'
  readonly headers: HeaderList
  /** Undefined for a chunked body, and 0 for none. */
  readonly length: number | undefined
  /** The caller waits for `Inbound.continue` before it sends the body. */
  readonly expectsContinue: boolean
  /** It asks for a WebSocket. An offer of any other protocol is ignored. */
  readonly upgrade: boolean
}

export interface ReplyHead {
  readonly status: number
  readonly reason: string
  readonly headers: HeaderList
  /** As declared. A reply to HEAD, or a 304, may declare one and still has no body. */
  readonly length: number | undefined
  /** How the body ends. With `close`, HTTP cannot tell whether it is whole. */
  readonly framing: 'none' | 'length' | 'chunked' | 'close' | 'tunnel'
}

const ABSOLUTE_FORM = /^https?:\/\/[^/?]+\/?/i
const ENDS_CHUNKED = /(?:^|[,\s])chunked$/
const CLOSE = /\bclose\b/i
/** Repeats are joined with a comma and a space, so this also refuses a second `Host`. */
const HOST = /^[\w.~%!$&'()*+,;=:[\]-]*$/
const LOOPBACK = /^(?:https?:\/\/)?(?:(?:[\w-]+\.)*localhost|127(?:\.\d{1,3}){3}|\[::1\])(?::\d+)?$/i

/** The head, or the status that refuses it. */
export function requestHeadOf(parser: Parser): RequestHead | number {
  const { text, labelStart, labelEnd, method } = parser
  const version = text.startsWith(' HTTP/1.1', labelEnd) ? '1.1' : text.startsWith(' HTTP/1.0', labelEnd) && '1.0'
  if (!version) return 505
  let target = text.slice(labelStart, labelEnd)
  if (target[0] !== '/') target = target.replace(ABSOLUTE_FORM, '/')
  if (target[0] !== '/' || method === 'CONNECT') return 400

  const { headers } = parser
  const host = headers.get('host')
  if (host === undefined ? version === '1.1' : !HOST.test(host)) return 400
  const coding = headers.get('transfer-encoding')?.toLowerCase()
  if (coding !== undefined && (version === '1.0' || !ENDS_CHUNKED.test(coding))) return 400
  if (coding !== undefined && coding !== 'chunked') return 501
  const length = coding ? undefined : Number(headers.get('content-length') ?? 0)
  if (length !== undefined && !Number.isSafeInteger(length)) return 413
  const expectation = version === '1.1' ? headers.get('expect')?.toLowerCase() : undefined
  if (expectation !== undefined && expectation !== '100-continue') return 417

  const mayUpgrade = parser.upgrade && method === 'GET' && version === '1.1' && length === 0
  const upgrade = mayUpgrade && headers.get('upgrade')?.toLowerCase() === 'websocket'
  return { method, target, version, headers, length, expectsContinue: expectation !== undefined, upgrade }
}

/** The head, or what is wrong with it. */
export function replyHeadOf(parser: Parser, method: string): ReplyHead | string {
  const { text, status } = parser
  if (status < 100 || !text.trimStart().startsWith('HTTP/1.')) return 'Invalid status line'
  const { headers } = parser
  const coding = headers.get('transfer-encoding')?.toLowerCase()
  // Any other coding would be relayed without the header that names it.
  if (coding !== undefined && coding !== 'chunked') return 'Unsupported Transfer-Encoding'
  const declared = headers.get('content-length')
  const length = declared === undefined ? undefined : Number(declared)
  if (length !== undefined && !Number.isSafeInteger(length)) return 'Content-Length overflow'

  const label = text.slice(parser.labelStart, parser.labelEnd)
  const reason = isFieldText(label) ? label : ''
  let framing: ReplyHead['framing'] = coding ? 'chunked' : length === undefined ? 'close' : 'length'
  if (status === 101) framing = 'tunnel'
  else if (length === 0 || !mayHaveBody(method, status)) framing = 'none'
  return { status, reason, headers, length, framing }
}

/** This build of llhttp misses a `close` that a tab follows. */
export function asksToClose(headers: HeaderList): boolean {
  return saysClose(headers.get('connection')) || saysClose(headers.get('proxy-connection'))
}

function saysClose(options: string | undefined): boolean {
  return options !== undefined && options !== 'keep-alive' && CLOSE.test(options)
}

/** For a `Host` or an `Origin`. A web page can point a name of its own at 127.0.0.1, but the browser then sends that name. */
export function namesLoopback(header: string): boolean {
  return LOOPBACK.test(header)
}

export function mayHaveBody(method: string, status: number): boolean {
  return method !== 'HEAD' && status >= 200 && status !== 204 && status !== 304
}
