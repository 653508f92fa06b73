import { nothingLost, sameLines } from './headers.ts'
import type { Message, Observation, SeenReply } from './observation.ts'

/** `strict` is for our own bindings. `fair` allows what HTTP allows any proxy. */
export type Standard = 'strict' | 'fair'

export interface Difference {
  readonly part: string
  /** The offset of the first byte that differs. `expected` and `actual` are then excerpts around it. */
  readonly byte?: number
  readonly expected: string
  readonly actual: string
}

const BYTES_BEFORE = 16
const BYTES_AFTER = 40

/** The first thing, in the order of the wire, in which an exchange through a proxy differs from the direct one. */
export function compare(direct: Observation, proxied: Observation, standard: Standard): Difference | undefined {
  if (!direct.request || direct.reply instanceof Error) throw new Error('A scenario failed with no proxy in between')
  const { request, reply } = proxied
  if (!request) return { part: 'request', expected: 'reaches the provider', actual: `did not: ${describe(reply)}` }
  return (
    inValue('method', direct.request.method, request.method) ??
    inText('path and query', direct.request.target, request.target) ??
    inMessage('request', direct.request, request, standard) ??
    (reply instanceof Error
      ? { part: 'reply', expected: `status ${direct.reply.status}`, actual: describe(reply) }
      : (inValue('status', direct.reply.status, reply.status) ?? inMessage('reply', direct.reply, reply, standard)))
  )
}

export function describe(reply: SeenReply | Error): string {
  if (reply instanceof Error) return `no reply (${reply.message || (reply as NodeJS.ErrnoException).code})`
  return `status ${reply.status}, ${printable(reply.body.toString('latin1', 0, 200))}`
}

function inMessage(side: string, expected: Message, actual: Message, standard: Standard): Difference | undefined {
  const headers = (standard === 'strict' ? sameLines : nothingLost)(expected.headers, actual.headers)
  // A proxy that breaks a connection may drop what it had not yet sent on it.
  const mayLoseTail = standard === 'fair' && !expected.whole && !actual.whole
  const body = mayLoseTail ? expected.body.subarray(0, actual.body.length) : expected.body
  return (
    inText(`${side} headers`, ...headers) ??
    inText(`${side} body`, body.toString('latin1'), actual.body.toString('latin1')) ??
    inValue(`${side} ending`, endingOf(expected), endingOf(actual))
  )
}

function endingOf({ whole }: Message): string {
  return whole ? 'a clean end' : 'a broken connection'
}

function inValue<T extends string | number>(part: string, expected: T, actual: T): Difference | undefined {
  return expected === actual ? undefined : { part, expected: `${expected}`, actual: `${actual}` }
}

/** The texts are latin1: one character for each byte. */
function inText(part: string, expected: string, actual: string): Difference | undefined {
  if (expected === actual) return undefined
  let byte = 0
  while (expected[byte] === actual[byte]) byte++
  const excerpt = (text: string): string => printable(text.slice(Math.max(0, byte - BYTES_BEFORE), byte + BYTES_AFTER))
  return { part, byte, expected: excerpt(expected), actual: excerpt(actual) }
}

/** What a proxy sent must not be able to send control codes to the terminal. */
function printable(bytes: string): string {
  return bytes
    .replaceAll('\r', '\\r')
    .replaceAll('\n', '\\n')
    .replace(/[^ -~]/g, (byte) => `\\x${byte.charCodeAt(0).toString(16).padStart(2, '0')}`)
}
