import { type Counts, NANOS_PER_USD } from '@throughline/stream'
import { baseOf, isFee, isPartOf, type RateTable, ratesIn, type Unit, unitOf } from './units.ts'

export interface RateTerms {
  /** The table is a stand-in for rates that are not known. */
  readonly estimated?: boolean
  /** Only its rate for output is a stand-in. */
  readonly outputEstimated?: boolean
  /** A shorter recording is billed as this long. */
  readonly leastSeconds?: number
}

/** One rate, in nano-dollars for one of its unit. */
interface Entry extends Unit {
  readonly base: number
  /** In ascending order. */
  readonly tiers: readonly { readonly start: number; readonly nanos: number }[]
  /** The entries that this one's count includes. */
  readonly parts: Entry[]
  /** Scratch: how much of the count at hand is billed at this rate. */
  billed: number
}

/** Input tokens are guessed from bytes, and dense text has up to twice as many. */
const TIER_MARGIN = 2

const feeNames = new Map<string, boolean>()

/** A rate table, compiled for the request path. Costs are in nano-dollars, and not yet rounded. */
export class Rates {
  readonly table: RateTable
  /** Parts come before what includes them. */
  readonly #entries: readonly Entry[]
  /** Those that measure a whole request, such as `input_tokens`. */
  readonly #totals: readonly Entry[]
  readonly #perRequest: number
  readonly #terms: RateTerms

  constructor(table: RateTable, terms: RateTerms = {}) {
    const entries = ratesIn(table).map(([key, rate]): Entry => {
      const { name, measure, per, words } = unitOf(key)
      const nanos = (usd: number): number => usd * (NANOS_PER_USD / per)
      const tiers = typeof rate === 'number' ? [] : rate.tiers.toSorted((a, b) => a.start - b.start)
      const steps = tiers.map(({ start, price }) => ({ start, nanos: nanos(price) }))
      return { name, measure, per, words, base: nanos(baseOf(rate)), tiers: steps, parts: [], billed: 0 }
    })
    this.table = table
    this.#terms = terms
    this.#perRequest = entries.find(({ name }) => name === 'requests')?.base ?? 0
    this.#entries = entries.filter(({ name }) => name !== 'requests').sort((a, b) => b.words.length - a.words.length)
    for (const entry of entries) entry.parts.push(...entries.filter((part) => part !== entry && isPartOf(part, entry)))
    const parts = entries.flatMap((entry) => entry.parts)
    this.#totals = entries.filter((entry) => entry.measure !== 'calls' && !parts.includes(entry))
  }

  /** Each token is billed once, at the rate of the narrowest unit that has one. */
  costOf(counts: Counts, requests = 1): number {
    const input = counts.input_tokens ?? 0
    let cost = requests * this.#perRequest
    for (const entry of this.#entries) {
      const billed = this.#apportion(entry, counts)
      if (billed > 0) cost += billed * rateAt(entry, input)
    }
    return cost
  }

  /** With every token at the dearest rate that it may be billed at. */
  mostOf(counts: Counts): number {
    const { input_tokens: input = 0, output_tokens: output = 0 } = counts
    let dearestInput = 0
    let dearestOutput = 0
    let others = this.#perRequest
    for (const entry of this.#entries) {
      const rate = Math.max(rateAt(entry, input), rateAt(entry, input * TIER_MARGIN))
      if (entry.measure !== 'tokens') others += rate * Math.max(0, this.#apportion(entry, counts))
      else if (entry.words[0] === 'input') dearestInput = Math.max(dearestInput, rate)
      else dearestOutput = Math.max(dearestOutput, rate)
    }
    return input * dearestInput + output * dearestOutput + others
  }

  /** False if the model is billed by one measure, such as time, and `counts` has only another, such as tokens. */
  canMeasure(counts: Counts): boolean {
    return this.#totals.length === 0 || this.#totals.some(({ name }) => counts[name] !== undefined)
  }

  /** Whether `costOf` is what the provider bills. A flat price covers all that a request does. */
  isExactFor(counts: Counts): boolean {
    if (this.#terms.estimated || (this.#terms.outputEstimated && counts.output_tokens)) return false
    if (this.#entries.length === 0) return true
    // Parts that add up to more than their whole cannot all be true.
    for (const entry of this.#entries) if (this.#apportion(entry, counts) < 0) return false
    for (const name in counts) {
      if (!counts[name]) continue
      if (!feeNames.has(name)) feeNames.set(name, isFee(name))
      if (feeNames.get(name) && !this.#entries.some((entry) => entry.name === name)) return false
    }
    return true
  }

  /** What is left of an entry's count once its parts, which were apportioned before it, are taken out. */
  #apportion(entry: Entry, counts: Counts): number {
    let left = counts[entry.name] ?? 0
    if (left > 0 && entry.measure === 'seconds') left = Math.max(left, this.#terms.leastSeconds ?? 0)
    for (const part of entry.parts) left -= part.billed
    entry.billed = Math.max(0, left)
    return left
  }
}

/** A tier prices the whole pass, once its input is longer than the tier's start. */
function rateAt({ base, tiers }: Entry, inputTokens: number): number {
  let rate = base
  for (const tier of tiers) if (inputTokens > tier.start) rate = tier.nanos
  return rate
}
