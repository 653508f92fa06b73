import { performance } from 'node:perf_hooks'
import { type Backend, QUEUE_FULL, type SlotAnswer, type SlotLimit } from '@throughline/backends'
import type { Candidate, Decision } from '@throughline/router'
import { formatDuration, GatewayError, type RequestBegin } from '@throughline/stream'
import type { ProxySettings } from './settings.ts'

const TIMED_OUT = -2
const RETRY_AFTER_MS = 1000

/** Why no candidate can be had. Missing if one has the turn. */
type NoTurn = GatewayError | undefined

/**
 * Whose turn it is among a decision's candidates: the best that has not been tried and has a free slot. If all are
 * full, it is the first to free one.
 */
export class Turns {
  readonly decision: Decision
  /** Whose turn it is, once `next` has succeeded. */
  candidate!: Candidate
  backend!: Backend
  /** A better candidate was full. */
  passedFull = false
  /** The candidates that have been sent the request, after the first. */
  failovers = 0
  readonly #settings: ProxySettings
  readonly #request: RequestBegin
  /** Those before `#taken` have had their turn. */
  #candidates: readonly Candidate[]
  #taken = 0
  #giveBack: (() => void) | undefined

  constructor(settings: ProxySettings, request: RequestBegin, decision: Decision) {
    this.decision = decision
    this.#settings = settings
    this.#request = request
    this.#candidates = decision.candidates
  }

  get hasNext(): boolean {
    return this.#taken < this.decision.maxAttempts && this.#taken < this.#candidates.length
  }

  /** The next turn must wait for the body's end. One that takes a slot does, so that a slow upload holds none. */
  get needsWholeBody(): boolean {
    const best = this.#best()
    if (!best) return false
    return this.#limitAt(best) !== undefined || this.#candidates[this.#taken]?.client.needsWholeBody === true
  }

  /** Until `next`, the request counts as queued at a backend with a cap, so that a burst of uploads is still spread. */
  countAsQueued(): void {
    const best = this.#best()
    if (!best || !this.#limitAt(best)) return
    this.release()
    best.load.queued++
    this.#giveBack = () => best.load.queued--
  }

  /** Gives an error if no candidate can be had, and a promise only if it must wait for a slot. */
  next(): NoTurn | Promise<NoTurn> {
    this.release()
    const best = this.#best()
    if (!best) return new GatewayError('provider_unavailable', 'The backends for this request have left DNS.')
    const limit = this.#limitAt(best)
    if (limit) return this.#nextFree(best, limit)
    this.#take(this.#candidates[this.#taken] as Candidate, best)
    return undefined
  }

  /** Gives back the slot, or the place in the queue. */
  release(): void {
    this.#giveBack?.()
    this.#giveBack = undefined
  }

  /** Missing if its address has left DNS since the decision. */
  #backendOf({ client, address }: Candidate): Backend | undefined {
    return this.#settings.clients.get(client.name)?.at(address)
  }

  /** The backend of the best candidate that has not been tried. Those before it that have none are dropped. */
  #best(): Backend | undefined {
    while (this.#taken < this.#candidates.length) {
      const backend = this.#backendOf(this.#candidates[this.#taken] as Candidate)
      if (backend) return backend
      this.#candidates = this.#candidates.toSpliced(this.#taken, 1)
    }
    return undefined
  }

  #isHealthy(candidate: Candidate): boolean {
    return this.#backendOf(candidate)?.health.state(candidate.model, this.#request.ex.principal) !== 'open'
  }

  /** Only inference takes a slot. */
  #limitAt({ limit }: Backend): SlotLimit | undefined {
    return limit && this.#request.ex.endpoint.kind === 'inference' ? limit : undefined
  }

  #take(candidate: Candidate, backend: Backend): void {
    this.candidate = candidate
    this.backend = backend
    if (++this.#taken === this.decision.maxAttempts - 1 && candidate.address !== undefined)
      this.#preferOthersTo(candidate)
  }

  /** The last attempt goes to another client if there is one, or a large fleet that is down would use them all. */
  #preferOthersTo({ client }: Candidate): void {
    const untried = this.#candidates.slice(this.#taken)
    const others = untried.filter((other) => other.client !== client)
    const own = untried.filter((other) => other.client === client)
    this.#candidates = [...this.#candidates.slice(0, this.#taken), ...others, ...own]
  }

  #nextFree(best: Backend, limit: SlotLimit): NoTurn | Promise<NoTurn> {
    const tried = this.#candidates.slice(0, this.#taken)
    const untried = this.#candidates.slice(this.#taken).filter((candidate) => this.#backendOf(candidate))
    // A backend that has failed since the decision always has a free slot, and would take the whole queue.
    const healthy = untried.filter((candidate) => this.#isHealthy(candidate))
    const wanted = healthy.length > 0 ? healthy : untried
    const backends = wanted.map((candidate) => this.#backendOf(candidate) as Backend)
    const conclude = (index: number): NoTurn | Promise<NoTurn> => {
      if (index < 0) return overloaded(best.client, limit, index === QUEUE_FULL)
      const candidate = wanted[index] as Candidate
      if (!this.#backendOf(candidate) || (wanted === healthy && !this.#isHealthy(candidate))) return this.next()
      this.#candidates = [...tried, candidate, ...untried.filter((other) => other !== candidate)]
      this.passedFull ||= index > 0
      this.#take(candidate, backends[index] as Backend)
      return undefined
    }
    const index = this.#askForSlot(backends, limit)
    return typeof index === 'number' ? conclude(index) : index.then(conclude)
  }

  /** The promise never settles if the request ends first. */
  #askForSlot(backends: readonly Backend[], { queueTimeoutMs }: SlotLimit): number | Promise<number> {
    const { ex, record } = this.#request
    let index: number | undefined
    let onAnswer: SlotAnswer = (answer) => {
      index = answer
    }
    const giveBack = this.#settings.fleet.slots.take({ tenant: ex.principal?.tenant, backends }, (answer, queued) =>
      onAnswer(answer, queued),
    )
    this.#giveBack = giveBack
    if (index !== undefined) return index

    const { load } = backends[0] as Backend
    const since = performance.now()
    return new Promise((resolve) => {
      let isWaiting = true
      const stopWaiting = (queued: boolean): void => {
        if (!isWaiting) return
        isWaiting = false
        clearTimeout(timer)
        load.queued--
        if (!queued) return
        const ms = performance.now() - since
        record.queuedMs = (record.queuedMs ?? 0) + ms
        load.totals.waited++
        load.totals.waitedMs += ms
      }
      onAnswer = (answer, queued) => {
        stopWaiting(queued)
        resolve(answer)
      }
      this.#giveBack = () => {
        stopWaiting(true)
        giveBack()
      }
      load.queued++
      // The timeout is for all of a request's waits together.
      const timer = setTimeout(
        () => {
          this.release()
          resolve(TIMED_OUT)
        },
        queueTimeoutMs - (record.queuedMs ?? 0),
      )
    })
  }
}

function overloaded(client: string, { queueSize, queueTimeoutMs }: SlotLimit, isQueueFull: boolean): GatewayError {
  const cause = isQueueFull
    ? `the queue is at clients.${client}.limits.queue_size (${queueSize})`
    : `none came free within clients.${client}.limits.queue_timeout (${formatDuration(queueTimeoutMs)})`
  return new GatewayError('overloaded', `Every backend for this request is full, and ${cause}.`, {
    retryAfterMs: RETRY_AFTER_MS,
  })
}
