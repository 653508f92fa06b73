import { HeaderList } from '@throughline/stream'
import { onTestFinished } from 'vitest'
import { dial } from '../../../test/conformance/wire.ts'
import { until } from '../../../test/support/gateway.ts'
import {
  type Failure,
  type Inbound,
  Listener,
  type ListenerSettings,
  Pool,
  type ReplyHandler,
  type ReplyHead,
  type RequestHandler,
  type RequestStart,
  type Route,
} from './index.ts'

export const GET = 'GET / HTTP/1.1\r\nHost: a\r\n\r\n'

/** What a listener's handler has been told of one request. */
export class Served implements RequestHandler {
  body = ''
  readonly calls: string[] = []
  readonly request: Inbound

  constructor(request: Inbound) {
    this.request = request
  }

  onData(chunk: Buffer) {
    this.body += chunk.toString('latin1')
    return true
  }
  onEnd() {
    this.calls.push('end')
  }
  onStalled() {
    this.calls.push('stalled')
  }
  onDrain() {
    this.calls.push('drain')
  }
  onClose(ending: string) {
    this.calls.push(ending)
  }

  begin(length?: number, status = 200) {
    this.request.begin({ status, headers: HeaderList.of(), length })
    return this.request
  }

  answer(text: string, status = 200) {
    this.begin(text.length, status).write(Buffer.from(text, 'latin1'))
    this.request.end()
  }

  told(call: string) {
    return until(() => this.calls.includes(call))
  }
}

export async function listening(onHead?: (served: Served) => void, overrides: Partial<ListenerSettings> = {}) {
  const all: Served[] = []
  const errors: unknown[] = []
  const settings = {
    onRequest(request: Inbound) {
      const served = new Served(request)
      all.push(served)
      onHead?.(served)
      return served
    },
    onError: (error: unknown) => void errors.push(error),
    ...overrides,
  }
  const listener = new Listener(settings)
  const url = await listener.listen('127.0.0.1', 0)
  onTestFinished(() => listener.drain(0))
  const call = async (text: string, ca?: string) => (await dial(url, ca)).write(text)
  return { listener, settings, url, all, errors, call, served: (index = 0) => until(() => all[index]) }
}

/** What a pool's handler has been told of one reply. */
export class Asked implements ReplyHandler {
  head: ReplyHead | undefined
  readonly pieces: string[] = []
  drains = 0
  readonly endings: (Failure | 'end')[] = []

  onDrain() {
    this.drains++
  }
  onHead(head: ReplyHead) {
    this.head = head
  }
  onData(chunk: Buffer) {
    this.pieces.push(chunk.toString('latin1'))
    return true
  }
  onEnd() {
    this.endings.push('end')
  }
  onFailure(failure: Failure) {
    this.endings.push(failure)
  }

  ending() {
    return until(() => this.endings[0])
  }
}

export const TIMEOUTS = { connectMs: 20_000, firstByteMs: 20_000, idleMs: 20_000 }

export function pooling(route: Route) {
  const errors: unknown[] = []
  const pool = new Pool(route, (error) => errors.push(error))
  onTestFinished(() => pool.close())
  /** A request with no body is ended at once. */
  function ask(start: Partial<RequestStart> = {}, handler: Partial<ReplyHandler> = {}) {
    const asked = Object.assign(new Asked(), handler)
    const request = { method: 'POST', target: '/', headers: HeaderList.of(), length: 0, timeouts: TIMEOUTS, ...start }
    const out = pool.request(request, asked)
    if (request.length === 0) out.end()
    return Object.assign(asked, { out })
  }
  return { pool, errors, ask }
}
