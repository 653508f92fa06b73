import { createHash } from 'node:crypto'
import type { Authorization, Credential } from '@throughline/backends'
import { apiOf, dialectNamed } from '@throughline/dialects'
import {
  Deadline,
  type Failure,
  keep,
  type Outbound,
  type Pool,
  type ReplyHandler,
  type ReplyHead,
  type Timeouts,
} from '@throughline/http'
import {
  type AttemptBegin,
  type Caller,
  type Digests,
  type Edit,
  type Exit,
  GatewayError,
  type HeaderList,
  HeaderNames,
  type ReplyBegin,
} from '@throughline/stream'
import { errorOf, redirected } from './failures.ts'
import type { Watchers } from './reply/inspector.ts'
import { pipelineFor } from './reply/pipeline.ts'
import type { ReplySink, ReplySource } from './reply/stage.ts'
import { unansweredUsage } from './reply/usage-meter.ts'
import { editForPlatform, editRequest } from './request-edits.ts'
import type { RequestHeaders } from './request-headers.ts'
import type { ClientSettings } from './settings.ts'
import type { Target } from './target.ts'

/** How long a reply is read on after its caller has left, when only its counts are still to come. */
const LINGER_MS = 1000
const REDIRECTS = new Set([301, 302, 303, 307, 308])

/** What is worked out once for each client. */
export interface Client {
  readonly settings: ClientSettings
  readonly pool: Pick<Pool, 'request'>
  readonly credential: Credential | undefined
  readonly target: Target
  /** By dialect. */
  readonly headers: ReadonlyMap<string, RequestHeaders>
  readonly timeouts: Timeouts
  /** For a stream that has another exit to go to. */
  readonly timeoutsBeforeFailover: Timeouts
}

/** A request as it is about to leave, with every edit made. */
interface Outgoing {
  readonly method: string
  /** The path and query. */
  readonly target: string
  readonly headers: HeaderList
  /** The body, or its start. */
  readonly held: readonly Buffer[]
  readonly ended: boolean
  readonly length: number | undefined
}

/**
 * | State         | Waits for                                  | Deadline                              |
 * |---------------|--------------------------------------------|---------------------------------------|
 * | `authorizing` | a credential, with the body paused         | the credential's own                  |
 * | `sending`     | a connection, and then the reply's head    | `timeouts.connect`, then `first_byte` |
 * | `opening`     | the reply's first byte, with its head held | `timeouts.first_byte`                 |
 * | `relaying`    | more of the reply                          | `timeouts.idle`, unless paused        |
 * | `lingering`   | the final counts, after the caller left    | `LINGER_MS`                           |
 */
type State = 'authorizing' | 'sending' | 'opening' | 'relaying' | 'lingering' | 'over'

/** One request to one provider, in the order of its life: edits, credentials, the upload, the reply and its end. */
export class ClientExchange implements Exit, ReplyHandler, ReplySource {
  readonly #client: Client
  readonly #request: AttemptBegin
  readonly #caller: Caller
  readonly #digests: Digests | undefined
  #state: State = 'authorizing'
  #edits: readonly Edit[] | undefined
  /** What has come of the body while `authorizing`. */
  #waiting: { chunks: Buffer[]; ended: boolean } | undefined
  #authorization: Authorization | undefined
  #outbound: Outbound | undefined
  /** The first of the stages that this reply passes. */
  #sink: ReplySink
  #reply: ReplyBegin | undefined
  #watchers: Watchers | undefined
  #linger: Deadline | undefined

  constructor(client: Client, request: AttemptBegin, caller: Caller) {
    this.#client = client
    this.#request = request
    this.#caller = this.#sink = caller
    this.#digests = request.ex.identityCheck
      ? { request: createHash('sha256'), requestWhole: false, reply: createHash('sha256') }
      : undefined
  }

  start(): void {
    try {
      const outgoing = this.#edit()
      const { credential } = this.#client
      if (credential) this.#authorize(credential, outgoing)
      else this.#send(outgoing)
    } catch (thrown) {
      // No frame may reach the caller before `begin` has returned.
      process.nextTick(() => this.#onUnsent(thrown))
    }
  }

  #edit(): Outgoing {
    const { settings, target, headers } = this.#client
    const request = this.#request
    const { ex, attempt } = request
    let edited = editRequest(request, settings)
    if (settings.platform) edited = editForPlatform(edited, request, settings.platform, settings)
    const { path, query, held, length, edits, decoded = false, movedHeader } = edited
    const plainReply = attempt.routingMember !== undefined || edits?.includes('usage') === true
    const sent = (headers.get(ex.dialect) as RequestHeaders).from(request.headers, { decoded, plainReply })
    this.#edits = edits
    return {
      method: request.method,
      target: target.path(dialectNamed(ex.dialect), path) + target.query(query),
      headers: movedHeader ? sent.without(new HeaderNames([movedHeader])) : sent,
      held,
      ended: request.ended || request.upgrade,
      length,
    }
  }

  #authorize(credential: Credential, outgoing: Outgoing): void {
    const { method, target, held } = outgoing
    const { settings } = this.#client
    const { host } = this.#client.target
    // A copy, since the list may be emptied during a wait.
    const authorization = credential.authorize(settings.name, { method, host, target, body: [...held] })
    if (authorization instanceof Promise) void this.#sendAfter(authorization, outgoing)
    else this.#sendWith(authorization, outgoing)
  }

  async #sendAfter(authorizing: Promise<Authorization>, outgoing: Outgoing): Promise<void> {
    const release = this.#request.body.retain()
    const waiting = { chunks: [...outgoing.held], ended: outgoing.ended }
    this.#waiting = waiting
    try {
      const authorization = await authorizing
      if (this.#state !== 'authorizing') return
      this.#sendWith(authorization, { ...outgoing, held: waiting.chunks, ended: waiting.ended })
      if (!waiting.ended) this.#caller.onRequestDrain()
    } catch (thrown) {
      this.#onUnsent(thrown)
    } finally {
      this.#waiting = undefined
      release()
    }
  }

  /** A `GatewayError` is this client's failure, and another may serve. Anything else is a fault of ours. */
  #onUnsent(thrown: unknown): void {
    if (thrown instanceof GatewayError) this.#abort(thrown)
    else this.fail(thrown)
  }

  #sendWith(authorization: Authorization, outgoing: Outgoing): void {
    const { headers } = authorization
    for (let i = 0; i < headers.length; i += 2) outgoing.headers.add(headers[i] as string, headers[i + 1] as string)
    this.#authorization = authorization
    this.#send(outgoing)
  }

  #send({ method, target, headers, held, ended, length }: Outgoing): void {
    const { upgrade, attempt } = this.#request
    const start = { method, target, headers, length, upgrade, fresh: attempt.freshConnection, timeouts: this.#timeouts }
    this.#outbound = this.#client.pool.request(start, this)
    this.#state = 'sending'
    for (const chunk of held) this.onRequestData(chunk)
    if (ended) this.#outbound.end()
  }

  get #timeouts(): Timeouts {
    const { attempt, ex } = this.#request
    return attempt.mayFailOver && ex.facts.stream ? this.#client.timeoutsBeforeFailover : this.#client.timeouts
  }

  onRequestData(chunk: Buffer): boolean {
    if (this.#state === 'authorizing') {
      this.#waiting?.chunks.push(keep(chunk))
      return false
    }
    this.#digests?.request.update(chunk)
    return this.#outbound?.write(chunk) ?? true
  }

  onDrain(): void {
    this.#caller.onRequestDrain()
  }

  onRequestEnd(): void {
    if (this.#waiting) this.#waiting.ended = true
    this.#outbound?.end()
  }

  onHead(head: ReplyHead): void {
    const request = this.#request
    const { ex, attempt } = request
    const client = this.#client.settings
    this.#authorization?.onReply(head.status)
    if (ex.endpoint.body && REDIRECTS.has(head.status)) {
      this.#abort(redirected(client, head.status))
      return
    }
    const dialect = dialectNamed(ex.dialect)
    const api = apiOf(dialect, ex.endpoint)
    const sent = { client, dialect, api, request, edits: this.#edits, digests: this.#digests }
    const { reply, sink, watchers } = pipelineFor(sent, head, this.#caller, this)
    this.#reply = reply
    this.#sink = sink
    this.#watchers = watchers
    this.#state = 'opening'
    // Headers alone are not an answer: if the provider dies or hangs now, the next exit can still serve.
    if (attempt.mayFailOver && !reply.verdict?.error && head.framing !== 'tunnel') this.#outbound?.awaitBody()
    else this.#beginReply()
  }

  #beginReply(): void {
    this.#state = 'relaying'
    this.#sink.onReplyBegin(this.#reply as ReplyBegin)
  }

  onData(chunk: Buffer): boolean {
    if (this.#state === 'opening') this.#beginReply()
    if (this.#state === 'over') return true
    this.#digests?.reply.update(chunk)
    return this.#sink.onReplyData(chunk)
  }

  onReplyDrain(): void {
    this.#outbound?.resume()
  }

  onEnd(): void {
    try {
      if (this.#state === 'opening') this.#beginReply()
      if (this.#state === 'over') return
      this.#finish()
      this.#sink.onReplyEnd()
    } catch (thrown) {
      this.fail(thrown)
    }
  }

  onFailure(failure: Failure): void {
    if (failure.kind === 'fault') this.fail(failure.cause)
    else this.#abort(errorOf(failure, this.#client.settings, this.#timeouts, this.#reply !== undefined))
  }

  onRequestAbort(error: GatewayError): void {
    this.#abort(error)
  }

  onReplyReset(error: GatewayError): void {
    const { meter, judge } = this.#watchers ?? {}
    if (error.code !== 'cancelled') {
      this.#abort(error)
    } else if (this.#state === 'relaying' && meter?.awaitsCounts(judge?.lastLines ?? '')) {
      this.#state = 'lingering'
      this.#linger = new Deadline(() => this.#abort(error))
      this.#linger.start(LINGER_MS)
      this.#outbound?.resume()
    } else if (this.#state !== 'lingering') {
      this.#abort(error)
    }
  }

  fail(thrown: unknown): void {
    this.#request.boundary.fail(thrown)
  }

  #abort(error: GatewayError): void {
    const state = this.#state
    if (state === 'over') return
    this.#finish()
    this.#outbound?.abort()
    // A provider that has the whole prompt bills for it, whether or not anybody waits for the answer.
    const isBilled = error.code === 'cancelled' && this.#outbound?.sent && this.#request.attempt.readsUsage
    try {
      if (state === 'relaying' || state === 'lingering') this.#sink.onReplyAbort(error)
      else this.#caller.onReplyAbort(error, isBilled ? unansweredUsage() : undefined)
    } catch (thrown) {
      this.fail(thrown)
    }
  }

  #finish(): void {
    this.#state = 'over'
    this.#linger?.stop()
    if (this.#digests) this.#digests.requestWhole = this.#outbound?.sent === true
  }
}
