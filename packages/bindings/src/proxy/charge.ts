import { hasLimits, type Lease, type Limits, type Payer, type Store } from '@throughline/ledger'
import {
  type Billing,
  type Demand,
  demandOf,
  LIKELY_OUTPUT_TOKENS,
  likelyEstimate,
  type Turn,
} from '@throughline/prices'
import type { Candidate, PreparedRequest, StoreAnswer } from '@throughline/router'
import { GatewayError, type RequestBegin, type Usage } from '@throughline/stream'
import type { ProxySettings } from './settings.ts'

/** The model name in the spend records when the request leaves the model to the backend, as llama.cpp's own clients do. */
const UNNAMED_MODEL = '(default)'
const LONGEST_CONVERSATION_ID = 128

/** What one request owes: reserved before the call, raised if the reply is long, and settled once. */
export class Charge implements Turn {
  readonly isLimited: boolean
  readonly hasBudget: boolean
  readonly #payer: Payer | undefined
  readonly #settings: ProxySettings
  readonly #store: Store
  readonly #request: RequestBegin
  readonly #prepared: PreparedRequest
  readonly #at: number
  #lease: Lease | undefined
  /** The candidate that the reservation is for, and at the end the one that is billed. */
  #candidate: Candidate | undefined
  #reservedCost = 0
  #reservedTokens = 0
  #demand: Demand | undefined

  constructor(settings: ProxySettings, store: Store, request: RequestBegin, prepared: PreparedRequest, at: number) {
    const payer = request.ex.account?.payer
    this.isLimited = payer !== undefined && hasLimits(payer)
    this.hasBudget = payer !== undefined && (limitsMoney(payer.tenantLimits) || limitsMoney(payer.projectLimits))
    this.#payer = payer
    this.#settings = settings
    this.#store = store
    this.#request = request
    this.#prepared = prepared
    this.#at = at
  }

  /** Only for a charge that `isLimited`. */
  get payer(): Payer {
    return this.#payer as Payer
  }

  async reserve(candidate: Candidate): Promise<StoreAnswer> {
    const { cost = 0, tokens } = this.#prepared.estimate(candidate)
    const target = { client: candidate.client.name, model: candidate.model ?? '' }
    try {
      const answer = await this.#store.reserve(this.payer, target, { cost, tokens })
      if (answer.granted) {
        this.#lease = answer.lease
        this.#candidate = candidate
        this.#reservedCost = cost
        this.#reservedTokens = tokens
      }
      return answer
    } catch (error) {
      if (this.#settings.servesWithoutStore) return undefined
      throw error
    }
  }

  /** Returns a promise only if `candidate` may cost more than is reserved. It resolves to an error if there is no room. */
  cover(candidate: Candidate): Promise<GatewayError | undefined> | undefined {
    if (!this.#lease || !this.hasBudget || candidate === this.#candidate) return undefined
    const { cost = 0 } = this.#prepared.estimate(candidate)
    if (cost <= this.#reservedCost) return undefined
    return this.#store.raise(this.#lease, cost).then(
      (raised) => {
        if (!raised) return noRoomToRaise(candidate)
        this.#reservedCost = cost
        return undefined
      },
      (error: GatewayError) => (this.#settings.servesWithoutStore ? undefined : error),
    )
  }

  /** Keeps the reservation ahead of a long reply, so that other requests are not admitted on what it is spending. */
  outputWatcher(candidate: Candidate): ((outputTokens: number) => void) | undefined {
    return this.isLimited ? (outputTokens) => this.#onOutput(candidate, outputTokens) : undefined
  }

  #onOutput({ price }: Candidate, outputTokens: number): void {
    const { likely, outputCap = 0 } = this.demand
    if (!this.#lease || (likely.input_tokens ?? 0) + Math.min(outputTokens, outputCap) <= this.#reservedTokens) return
    const { cost = 0, tokens } = likelyEstimate(
      price,
      this.demand,
      Math.min(outputTokens + LIKELY_OUTPUT_TOKENS, outputCap),
    )
    this.#reservedCost = Math.max(cost, this.#reservedCost)
    this.#reservedTokens = tokens
    this.#store.extend(this.#lease, { cost: this.#reservedCost, tokens })
  }

  /** Returns the usage that was charged. */
  settle(candidate: Candidate | undefined, reported: Usage | undefined): Usage | undefined {
    const lease = this.#lease
    this.#lease = undefined
    if (!reported || !candidate) {
      if (lease) this.#store.settle(lease, undefined)
      return undefined
    }
    this.#candidate = candidate
    const { model = UNNAMED_MODEL, price } = candidate
    const client = candidate.client.name
    let bill: ReturnType<Billing['billOf']>
    try {
      bill = this.#settings.billing.billOf({ client, model, price }, this, reported)
    } catch (thrown) {
      if (lease) this.#store.settle(lease, undefined)
      throw thrown
    }
    const { usage, lines, cost } = bill
    this.#store.settle(lease, { payer: this.#payer, client, estimated: usage.estimated, lines })
    this.#request.record.usage = usage
    this.#request.record.cost = cost
    this.#request.record.costByModel = lines
    return usage
  }

  /** Asked for only once the reply has begun, when more of the body is known than routing may have seen. */
  get demand(): Demand {
    const { ex, record } = this.#request
    this.#demand ??= demandOf(ex.endpoint, ex.facts, record.requestBytes, this.#at)
    return this.#demand
  }

  get streamed(): boolean {
    return this.#request.ex.facts.stream === true
  }

  conversation(): string {
    const { principal, facts } = this.#request.ex
    const { client, model } = this.#candidate as Candidate
    const id = facts.conversationId?.slice(0, LONGEST_CONVERSATION_ID)
    return `${principal?.tenant}\n${principal?.project}\n${client.name}\n${model}\n${id}`
  }

  elapsedMs(): number {
    const { attempts, startedAt } = this.#request.record
    const earlierAttempts = (attempts.at(-1)?.startedAt ?? startedAt) - (attempts[0]?.startedAt ?? startedAt)
    return this.#settings.now() - this.#at - earlierAttempts
  }
}

function noRoomToRaise({ model }: Candidate): GatewayError {
  return new GatewayError('quota_exceeded', `The budget has no room for "${model}" while other requests are in flight.`)
}

function limitsMoney({ costPerDay, costPerMonth }: Limits): boolean {
  return costPerDay !== undefined || costPerMonth !== undefined
}
