import assert from 'node:assert'
import type { Candidate } from '@throughline/router'
import {
  type Caller,
  type Exit,
  GatewayError,
  type ReplyBegin,
  type RequestBegin,
  type Usage,
} from '@throughline/stream'
import { Admission, type Steps, waitFor } from './admission.ts'
import { Attempt, type AttemptOwner, bestOf, reportUnserved } from './attempt.ts'
import { Replay } from './replay.ts'
import { recordServed, recordUnserved, routingMember } from './routing-record.ts'
import type { ProxySettings } from './settings.ts'
import { Turns } from './turns.ts'

/**
 * - `admitting`: the router decides, and the store reserves.
 * - `preparing`: the next attempt waits for the whole body, a slot or a larger reservation.
 * - `attempting`: one candidate has the request, and has not answered.
 * - `relaying`: past the point of no return.
 */
type State = 'admitting' | 'preparing' | 'attempting' | 'relaying' | 'ended'

function mayFollow(state: State, next: State): boolean {
  switch (next) {
    case 'preparing':
      return state !== 'relaying' && state !== 'ended'
    case 'attempting':
    case 'relaying':
      return state === 'preparing' || state === 'attempting'
    default:
      return next === 'ended' && state !== 'ended'
  }
}

const NO_ATTEMPTS: readonly Attempt[] = []
const SUPERSEDED = new GatewayError('cancelled', 'Another attempt was chosen.')

/** One request's way through its candidates. `#run` has every step up to the point of no return. */
export class ProxyExchange implements Exit, AttemptOwner {
  readonly #settings: ProxySettings
  readonly #request: RequestBegin
  readonly #caller: Caller
  readonly #replay: Replay
  /** Dropped when it is done, since a finished generator keeps its variables. */
  #steps: Steps<void> | undefined
  #attempts: readonly Attempt[] = NO_ATTEMPTS
  #state: State = 'admitting'
  #admission: Admission | undefined
  #turns: Turns | undefined
  /** The attempt that has had every byte of the request so far. */
  #current: Attempt | undefined
  #served: Attempt | undefined
  /** Set once a candidate waits for the body's end, so the body must flow. */
  #onWholeBody: (() => void) | undefined
  /** The reply of `#served` began as a good one. */
  #servedWell = false
  #cancelled: GatewayError | undefined
  /** `begin` has returned, so frames may go to the caller. */
  #begun = false

  constructor(settings: ProxySettings, request: RequestBegin, caller: Caller) {
    this.#settings = settings
    this.#request = request
    this.#caller = caller
    this.#replay = new Replay(request)
    this.#steps = this.#run()
  }

  start(): void {
    this.#resume(undefined)
    this.#begun = true
  }

  *#run(): Steps<void> {
    const admission = new Admission(this.#settings, this.#request)
    this.#admission = admission
    const decision = admission.needsStore ? yield* admission.decideWithStore() : admission.decide()
    const turns = new Turns(this.#settings, this.#request, decision)
    this.#turns = turns

    let failure = decision.refusal
    while (turns.hasNext && this.#replay.chunks) {
      this.#enter('preparing')
      this.#current = undefined
      if (!this.#replay.ended && turns.needsWholeBody) yield* waitFor(this.#wholeBody(turns))
      const queueing = turns.next()
      const noSlot = queueing instanceof Promise ? yield* waitFor(queueing) : queueing
      if (noSlot) {
        failure ??= noSlot
        break
      }
      const { candidate } = turns
      const raising = admission.charge?.cover(candidate)
      const noRoom = raising && (yield* waitFor(raising))
      if (noRoom) {
        failure ??= noRoom
        continue
      }

      let attempt = this.#send(turns, false)
      yield
      if (attempt.abort?.staleSocket && this.#replay.chunks && !this.#cancelled) {
        attempt = this.#send(turns, true)
        yield
      }

      const { abort, error, reply } = attempt
      // The limits of a caller's own key say nothing of other callers'.
      if (reply && decision.candidates.length > 1 && !candidate.client.callerKeyOrigin) {
        turns.backend.health.noteRateLimits(candidate.model, reply.headers)
      }
      if (abort && (this.#cancelled || abort.fault === 'caller')) return this.#finish(attempt, abort)
      // A fallback may have a smaller window or fewer features than the exit that the request was made for.
      const { client, model } = decision.candidates[0] as Candidate
      const isFallback = candidate.client !== client || candidate.model !== model || decision.narrowed
      if (!error || (error.fault === 'caller' && !isFallback)) return this.#commit(attempt)
      if (this.#cancelled) return this.#finish(undefined, this.#cancelled)
      failure = error
    }

    const best = bestOf(this.#attempts) ?? failure
    if (best instanceof Attempt) this.#commit(best)
    else this.#finish(undefined, best)
  }

  /** Runs `#run` up to its next `yield`: a promise to wait for, or nothing for the attempt's answer. */
  #resume(result: unknown): void {
    const { boundary } = this.#request
    try {
      const step = this.#steps?.next(result)
      const promise = step?.value
      if (step?.done) this.#steps = undefined
      if (promise) promise.then((value) => this.#onWaited(value)).catch((thrown) => boundary.fail(thrown))
      // A wait may have paused the body, and so may the attempt that has just failed.
      else if (this.#begun && this.#state === 'attempting' && !this.#replay.ended) this.#caller.onRequestDrain()
    } catch (thrown) {
      boundary.fail(thrown)
    }
  }

  #onWaited(result: unknown): void {
    if (this.#state !== 'ended') return void this.#resume(result)
    // The caller left meanwhile, and a slot or a reservation may have been granted since.
    this.#turns?.release()
    this.#settle(undefined)
  }

  onAttemptAnswered(): void {
    if (this.#state === 'attempting') this.#resume(undefined)
  }

  #enter(state: State): void {
    if (!mayFollow(this.#state, state)) assert.fail(`An exchange cannot go from ${this.#state} to ${state}`)
    this.#state = state
  }

  #wholeBody(turns: Turns): Promise<void> {
    // A WebSocket's request has no body, and no end.
    if (this.#request.upgrade) return Promise.resolve()
    turns.countAsQueued()
    const ended = new Promise<void>((resolve) => {
      this.#onWholeBody = resolve
    })
    if (this.#begun) this.#caller.onRequestDrain()
    return ended
  }

  #send(turns: Turns, afterStaleSocket: boolean): Attempt {
    this.#enter('attempting')
    const { candidate, backend, hasNext } = turns
    const request = this.#request
    const { ex, method } = request
    const { fleet, metering } = this.#settings
    const { charge, affinity } = this.#admission as Admission
    const isInference = ex.endpoint.kind === 'inference'
    const attempt = new Attempt(this, candidate)
    // A backend that lacks a side endpoint, such as counting tokens, is not failing.
    if (isInference || request.upgrade) {
      const placement = turns.decision.placementOf(candidate)
      attempt.countAt(backend, ex.principal, placement)
      if (placement && this.#attempts.length === 0) fleet.notePlaced(placement, backend)
    }
    if (this.#attempts.length > 0 && !afterStaleSocket) turns.failovers++
    this.#attempts = this.#attempts.length === 0 ? [attempt] : [...this.#attempts, attempt]
    request.record.attempts.push(attempt.record)

    // Any other request may create something, such as a file, each time that it is sent.
    const mayResend = ex.endpoint.body !== undefined || method === 'GET' || method === 'HEAD'
    const { selector, stream } = ex.facts
    const terms = {
      model: candidate.model,
      mayFailOver: hasNext,
      awaitsVerdict: hasNext || turns.failovers > 0,
      freshConnection: afterStaleSocket || !mayResend,
      readsUsage: metering && isInference,
      onOutput: charge?.outputWatcher(candidate),
      keepId: affinity?.idKeeper(candidate),
      routingMember: selector && !stream ? routingMember(turns) : undefined,
    }
    attempt.exit = backend.exit.begin(this.#replay.begin(terms), attempt)
    this.#current = attempt
    if (!mayResend) this.#replay.release()
    return attempt
  }

  onRequestData(chunk: Buffer): boolean {
    if (this.#state === 'ended') return true
    const held = this.#replay.add(chunk, !this.#current || (this.#turns as Turns).hasNext)
    if (!(held instanceof GatewayError)) {
      return this.#current?.exit.onRequestData(held) ?? (this.#state === 'relaying' || this.#onWholeBody !== undefined)
    }
    this.onRequestAbort(held)
    return true
  }

  onRequestEnd(): void {
    this.#replay.ended = true
    this.#onWholeBody?.()
    this.#current?.exit.onRequestEnd()
  }

  onRequestDrain(): void {
    this.#caller.onRequestDrain()
  }

  /** The point of no return. Nothing is replayed after this, and no other reply can be joined to this one. */
  #commit(attempt: Attempt): void {
    this.#enter('relaying')
    this.#served = attempt
    // An earlier attempt has missed part of the body, and must not be sent the rest as if it had not.
    if (attempt !== this.#current) this.#current = undefined
    this.#dropAttempts(attempt)
    if (!attempt.error) {
      this.#servedWell = true
      this.#admission?.affinity?.stickTo(attempt.candidate)
      for (const failed of this.#attempts) if (failed !== attempt) failed.report(false)
    }

    recordServed(this.#request.record, this.#turns as Turns, attempt, this.#settings.recordsDecisions)
    this.#caller.onReplyBegin(attempt.reply as ReplyBegin)
    if (!this.#current && this.#state === 'relaying') this.#caller.onRequestDrain()
    attempt.relay()
  }

  #dropAttempts(except: Attempt | undefined): void {
    this.#replay.release()
    for (const attempt of this.#attempts) if (attempt !== except) attempt.drop(SUPERSEDED)
  }

  onReplyData(chunk: Buffer): boolean {
    return this.#state === 'ended' || this.#caller.onReplyData(chunk)
  }

  onReplyDrain(): void {
    this.#served?.exit.onReplyDrain()
  }

  onReplyEnd(): void {
    this.#finish(this.#served, undefined)
  }

  onReplyAbort(error: GatewayError): void {
    this.#finish(this.#served, error)
  }

  /** A running attempt answers with an abort of its own, which says what it has cost. */
  onReplyReset(error: GatewayError): void {
    if (this.#state === 'ended') return
    this.#cancelled = error
    const running = this.#served ?? this.#current
    if (running?.isOpen) running.exit.onReplyReset(error)
    else this.#finish(running, error)
  }

  /** This may follow a throw, so it waits for no attempt. One that is dropped still says what it has cost. */
  onRequestAbort(error: GatewayError): void {
    const running = this.#served ?? this.#current
    try {
      running?.drop(error)
    } finally {
      this.#finish(running, error)
    }
  }

  /** The one ending. Spend is settled before the caller can see it. */
  #finish(billed: Attempt | undefined, error: GatewayError | undefined): void {
    if (this.#state === 'ended') return
    this.#enter('ended')
    try {
      this.#closeAttempts()
    } catch (thrown) {
      this.#request.boundary.fail(thrown)
    }
    const usage = this.#settle(billed)
    if (!error) this.#caller.onReplyEnd(usage)
    else if (this.#begun) this.#caller.onReplyAbort(error, usage)
    else process.nextTick(() => this.#caller.onReplyAbort(error, usage))
  }

  #closeAttempts(): void {
    this.#turns?.release()
    if (!this.#served) {
      this.#dropAttempts(undefined)
      if (this.#turns) recordUnserved(this.#request.record, this.#turns, this.#settings.recordsDecisions)
    }
    if (this.#servedWell) this.#served?.report(false)
    else reportUnserved(this.#attempts)
  }

  #settle(billed: Attempt | undefined): Usage | undefined {
    try {
      return this.#admission?.charge?.settle(billed?.candidate, billed?.usage)
    } catch (thrown) {
      this.#request.boundary.fail(thrown)
      return undefined
    }
  }
}
