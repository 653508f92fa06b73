import { performance } from 'node:perf_hooks'
import type { Ending, Inbound, RequestHandler } from '@throughline/http'
import {
  type Caller,
  type ExchangeRecord,
  type Exit,
  type FaultBoundary,
  formatDuration,
  GatewayError,
  type Outcome,
  type ReplyBegin,
} from '@throughline/stream'
import type { OwnReply } from '../own-reply.ts'
import { RequestBody } from '../request-body.ts'
import { BALANCE_PATH, balanceReply } from './balance.ts'
import { BodyReader } from './body/body-reader.ts'
import { listedOrigin, withCors } from './cors.ts'
import { type Head, readHead } from './head.ts'
import { IdentityCheck } from './identity.ts'
import { newRecord } from './new-record.ts'
import { errorReply } from './own-replies.ts'
import type { ServerSettings } from './settings.ts'

/**
 * | State            | Waits for                               | Deadline                          |
 * |------------------|-----------------------------------------|-----------------------------------|
 * | `authenticating` | the account, with the body paused       | the store's, or the issuer's      |
 * | `holding`        | enough of the body to route on          | `timeouts.upload`                 |
 * | `decoding`       | the decoded copy of a compressed body   | none: `max_body` bounds the work  |
 * | `forwarding`     | the rest of the body                    | `timeouts.upload`, unless paused  |
 * | `tunnel`         | either side to close                    | none                              |
 */
type RequestState = 'authenticating' | 'holding' | 'decoding' | 'forwarding' | 'tunnel' | 'over'

/** The client binding times the provider, and the listener times a caller that does not read. */
type ReplyState = 'awaited' | 'relaying' | 'over'

/**
 * One request on the caller's side, in the order of its life: its head, its body, `begin`, the reply and the record.
 * It is also the fault boundary: whatever any binding throws ends here, and ends this exchange alone.
 */
export class ServerExchange implements RequestHandler, Caller, FaultBoundary {
  readonly #inbound: Inbound
  readonly #settings: ServerSettings
  readonly #onRecorded: () => void
  readonly #record: ExchangeRecord
  readonly #identity: IdentityCheck | undefined
  #requestState: RequestState = 'authenticating'
  #replyState: ReplyState = 'awaited'
  #head: Head | undefined
  #body: RequestBody | undefined
  /** Missing once the body has ended. */
  #reader: BodyReader | undefined
  /** The next binding, from `begin` until it has closed its reply. */
  #exit: Exit | undefined
  /** What the caller is being sent. */
  #reply: ReplyBegin | undefined
  #replyBytes = 0
  #readerBehind = false
  /** Why the caller got an error of ours, or a broken reply. */
  #failure: GatewayError | undefined
  /** Set when the connection has let go of this exchange. */
  #caller: 'served' | 'left early' | 'cut off' | undefined

  constructor(inbound: Inbound, settings: ServerSettings, onRecorded: () => void) {
    this.#inbound = inbound
    this.#settings = settings
    this.#onRecorded = onRecorded
    this.#record = newRecord(inbound.head)
    this.#identity = settings.identityCheck ? new IdentityCheck() : undefined
  }

  start(): void {
    const { accounts } = this.#settings
    if (accounts && this.#record.path === BALANCE_PATH) {
      this.#after(balanceReply(this.#inbound.head, accounts, this.#record), (reply) => this.#answer(reply))
      return
    }
    try {
      const head = readHead(this.#inbound.head, this.#settings, this.#record)
      if (head instanceof Promise) {
        this.#inbound.pause()
        this.#after(head, (known) => this.#admit(known))
      } else {
        this.#admit(head)
      }
    } catch (thrown) {
      this.fail(thrown)
    }
  }

  /** Goes on when a phase that had to wait is done, unless the request has ended meanwhile. */
  #after<Result>(phase: Promise<Result>, proceed: (result: Result) => void): void {
    const state = this.#requestState
    phase.then((result) => this.#requestState === state && proceed(result)).catch((thrown) => this.fail(thrown))
  }

  #admit(head: Head): void {
    const inbound = this.#inbound
    const { length } = inbound.head
    this.#head = head
    this.#body = new RequestBody(this.#settings.memory, head.account?.principal.tenant)
    this.#reader = new BodyReader(head, length, this.#body, this.#settings)
    this.#requestState = 'holding'
    inbound.resume()
    if (length === 0) this.#endBody(undefined)
    else inbound.continue()
  }

  onData(chunk: Buffer): boolean {
    const record = this.#record
    const reader = this.#reader
    const bytes = record.requestBytes + chunk.length
    const isLast = bytes === this.#inbound.head.length
    record.requestBytes = bytes
    this.#identity?.request.update(chunk)
    try {
      if (!reader) return this.#requestState !== 'tunnel' || this.#forward(chunk)
      if (this.#requestState === 'holding') {
        reader.hold(chunk, bytes)
        if (isLast) this.#endBody(undefined)
        else if (reader.ready) this.#begin('forwarding')
      } else {
        reader.scan(chunk, bytes)
        if (isLast) this.#endBody(chunk)
        else return this.#forward(chunk)
      }
    } catch (thrown) {
      this.fail(thrown)
    }
    return true
  }

  #forward(chunk: Buffer): boolean {
    return this.#exit?.onRequestData(chunk) ?? true
  }

  onRequestDrain(): void {
    if (this.#requestState !== 'authenticating') this.#inbound.resume()
  }

  onEnd(): void {
    try {
      if (this.#reader) this.#endBody(undefined)
    } catch (thrown) {
      this.fail(thrown)
    }
  }

  onStalled(): void {
    const limit = formatDuration(this.#settings.uploadTimeoutMs)
    this.fail(new GatewayError('request_timeout', `The upload stalled for server.timeouts.upload (${limit}).`))
  }

  /** Validates the body before forwarding its last chunk, so that a provider never gets a whole bad request. */
  #endBody(lastChunk: Buffer | undefined): void {
    const decoding = this.#reader?.end()
    this.#reader = undefined
    if (decoding) {
      this.#requestState = 'decoding'
      this.#after(decoding, () => this.#begin('over'))
    } else if (this.#requestState === 'holding') {
      this.#begin(this.#inbound.head.upgrade ? 'tunnel' : 'over')
    } else {
      this.#requestState = 'over'
      if (lastChunk) this.#forward(lastChunk)
      this.#exit?.onRequestEnd()
    }
  }

  #begin(state: 'forwarding' | 'tunnel' | 'over'): void {
    const { dialect, model, endpoint, account, facts, sites, path, query, headers } = this.#head as Head
    const { method, upgrade, length } = this.#inbound.head
    const { exit, identityCheck } = this.#settings
    const record = this.#record
    const { principal } = record
    const body = this.#body as RequestBody
    const held = body.chunks as Buffer[]
    const ended = state === 'over'
    const ex = { dialect: dialect.name, model, endpoint, account, principal, facts, sites, identityCheck }
    this.#requestState = state
    record.model = model
    const request = { method, path, query, headers, upgrade, length, held, ended, body, ex, record, boundary: this }
    this.#exit = exit.begin(request, this)
  }

  /** The point of no return: from here a fault can only break the connection. */
  onReplyBegin(reply: ReplyBegin): void {
    if (this.#replyState === 'over') return
    if (this.#replyState !== 'awaited') throw new Error('The reply has already begun.')
    const { status, reason, length } = reply
    const { cors } = this.#settings
    const record = this.#record
    const headers = cors ? withCors(reply.headers, listedOrigin(cors, this.#inbound.head.headers)) : reply.headers
    headers.add('x-throughline-id', record.id)
    if (reply.streamed) headers.add('x-accel-buffering', 'no')
    this.#inbound.begin({ status, reason, headers, length })
    this.#replyState = 'relaying'
    this.#reply = reply
    this.#body?.release()
    record.status = status
    record.firstByteAt = performance.now()
  }

  onReplyData(chunk: Buffer): boolean {
    if (this.#replyState === 'over') return true
    this.#replyBytes += chunk.length
    this.#identity?.reply.update(chunk)
    if (this.#inbound.write(chunk)) return true
    this.#readerBehind = true
    return false
  }

  onDrain(): void {
    this.#readerBehind = false
    try {
      this.#exit?.onReplyDrain()
    } catch (thrown) {
      this.fail(thrown)
    }
  }

  onReplyEnd(): void {
    if (this.#replyState !== 'over') this.#inbound.end()
    this.#stop()
    this.#onExitClosed()
  }

  onReplyAbort(error: GatewayError): void {
    this.#answerWith(error)
    this.#onExitClosed()
  }

  /** The later bindings may be in the middle of a call, so they are told at the next tick. */
  fail(thrown: unknown): void {
    if (this.#replyState !== 'over') this.#answerWith(GatewayError.from(thrown))
    else if (!(thrown instanceof GatewayError)) this.#settings.onFault(thrown, this.#record.id)
    process.nextTick(() => {
      try {
        this.#exit?.onRequestAbort(GatewayError.from(thrown))
      } catch (again) {
        this.#settings.onFault(again, this.#record.id)
      }
      this.#onExitClosed()
    })
  }

  #answerWith(error: GatewayError): void {
    if (this.#replyState === 'over') return
    this.#failure = error
    if (this.#replyState === 'relaying') {
      this.#inbound.abort()
      this.#stop()
    } else {
      this.#answer(errorReply(error, this.#record.dialect, this.#record.id))
    }
  }

  #answer(reply: OwnReply): void {
    this.onReplyBegin(reply)
    this.onReplyData(reply.body)
    this.#inbound.end()
    this.#reply = undefined
    this.#stop()
  }

  /** Nothing more is read from the caller or written to it. */
  #stop(): void {
    this.#requestState = this.#replyState = 'over'
    this.#reader = undefined
  }

  onClose(ending: Ending): void {
    const wasOpen = this.#replyState !== 'over'
    this.#caller = ending === 'sent' || (ending === 'left' && this.#hasWholeReply()) ? 'served' : 'left early'
    if (wasOpen && ending === 'malformed') {
      this.#failure = new GatewayError('invalid_request', "The request body's chunks are not valid HTTP.")
      this.#record.status ??= this.#failure.status
    } else if (ending === 'shutdown' && !this.#failure) {
      this.#caller = 'cut off'
      this.#failure = new GatewayError('cancelled', 'The gateway broke it off at shutdown_timeout.')
    }
    this.#stop()
    try {
      if (!this.#exit) this.#conclude()
      else if (wasOpen) this.#exit.onReplyReset(new GatewayError('cancelled', 'The caller left.'))
    } catch (thrown) {
      this.fail(thrown)
    }
  }

  /** For a caller that left. SDKs hang up at a stream's final event, and a WebSocket always ends by closing. */
  #hasWholeReply(): boolean {
    const reply = this.#reply
    if (!reply || this.#readerBehind) return false
    return reply.status === 101 || reply.length === this.#replyBytes || reply.verdict?.isAnswered() === true
  }

  #onExitClosed(): void {
    if (!this.#exit) return
    this.#exit = undefined
    if (this.#caller) this.#conclude()
  }

  /** Runs once, when both the connection and the next binding are done. */
  #conclude(): void {
    const record = this.#record
    const outcome = this.#outcome()
    this.#body?.release()
    record.outcome = outcome
    record.error = this.#failure ?? (outcome === 'cancelled' ? undefined : this.#reply?.verdict?.error)
    record.model ??= this.#head?.model
    record.sessionId = this.#head?.facts.conversationId
    record.replyBytes = this.#replyBytes
    record.endedAt = performance.now()
    record.identity = this.#identity?.conclude(this.#reply, outcome === 'ok' || outcome === 'upstream_error')
    this.#onRecorded()
    try {
      this.#settings.onExchange(record)
    } catch (thrown) {
      this.#settings.onFault(thrown, record.id)
    }
  }

  #outcome(): Outcome {
    const reply = this.#reply
    if (this.#failure) return reply || this.#caller === 'cut off' ? 'truncated' : 'refused'
    const error = reply?.verdict?.error
    if (error?.code === 'upstream_error' || (reply?.status ?? 0) >= 400) return 'upstream_error'
    if (this.#caller === 'left early') return 'cancelled'
    return error ? 'truncated' : 'ok'
  }
}
