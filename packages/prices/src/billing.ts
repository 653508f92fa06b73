import { nanosOf, type Usage, type UsageLine } from '@throughline/stream'
import { isSameModel } from './names.ts'
import type { Price } from './price.ts'
import type { PriceList } from './price-list.ts'
import { type Turn, UsageGuesser, withUnmentioned } from './unseen.ts'

const MAX_WARNINGS = 1000
/** Their replies name the tier or the speed whenever it is not the standard one. */
const NAMES_ITS_TIER = new Set<unknown>(['openai', 'anthropic'])

/** The model and the client that served a request. */
export interface Served {
  readonly client: string
  readonly model: string
  readonly price: Price | undefined
}

/** What one model is owed. The input includes the cache's reads and writes. */
export interface BillLine {
  readonly model: string
  inputTokens: number
  outputTokens: number
  cacheReadTokens: number
  cacheWriteTokens: number
  /** In whole nano-dollars. Missing if the model has no price. */
  cost: number | undefined
}

export interface Bill {
  /** With every count filled in. */
  readonly usage: Usage
  /** One for each model. The first is the model that answered. */
  readonly lines: readonly BillLine[]
  readonly cost: number | undefined
}

/** Turns what a reply used into what is owed for it. */
export class Billing {
  readonly prices: PriceList
  readonly #guesser = new UsageGuesser()
  readonly #warned = new Set<string>()
  readonly #warn: (message: string) => void

  constructor(prices: PriceList, warn: (message: string) => void) {
    this.prices = prices
    this.#warn = warn
  }

  billOf(served: Served, turn: Turn, reported: Usage): Bill {
    const { at } = turn.demand
    const { billed, unseen } = reported
    const billedUsd =
      billed && !unseen ? this.prices.billed(served.client, served.price, billed.usd, billed.onlyFrom) : undefined
    const { counts } = reported.lines[0] as UsageLine
    const isMeasured = billedUsd !== undefined || served.price?.ratesAt(at).canMeasure(counts) !== false
    const usage = unseen || !isMeasured ? this.#guesser.complete(turn, reported) : reported
    if (usage === reported) this.#guesser.learn(turn, counts)

    const asked = withUnmentioned(usage, turn.demand.context)
    const doubted = asked && !NAMES_ITS_TIER.has(this.prices.providerOf(served.client)) ? asked : undefined

    const lines: BillLine[] = []
    let total: number | undefined
    for (const { model: named, counts } of usage.lines) {
      const isOther = named !== undefined && !this.#isServed(served, named)
      const model = isOther ? named : served.model
      const own = isOther ? this.prices.of(served.client, model) : served.price
      // A second model with no price is charged at the first one's, and not left free.
      const price = own ?? served.price
      const rates = price?.ratesAt(at, usage.context)
      let cost: number | undefined
      if (billedUsd !== undefined) {
        cost = lines.length === 0 ? nanosOf(billedUsd) : 0
      } else if (rates) {
        const requests = lines.length === 0 ? 1 : 0
        cost = Math.round(rates.costOf(counts, requests))
        const ifHonoured = doubted && price?.ratesAt(at, doubted)
        if (ifHonoured) {
          // The higher of the two. Otherwise a caller could ask for a cheap tier of a server that ignores it.
          const other = Math.round(ifHonoured.costOf(counts, requests))
          usage.estimated ||= other !== cost || !ifHonoured.isExactFor(counts)
          cost = Math.max(cost, other)
        }
        usage.estimated ||= !own || !rates.isExactFor(counts)
        if (own?.isGuess) this.warnOfGuess(served.client, model, own)
      }
      if (cost !== undefined) total = (total ?? 0) + cost
      addTo(lines, model, counts, cost)
    }
    return { usage, lines, cost: total }
  }

  /** Once for each model. */
  warnOfGuess(client: string, model: string, price: Price): void {
    if (this.#warned.has(model) || this.#warned.size >= MAX_WARNINGS) return
    this.#warned.add(model)
    this.#warn(describeGuess(client, model, price))
  }

  /** A reply may name the model by its dated id, or as this client calls it. */
  #isServed({ client, model, price }: Served, named: string): boolean {
    if (isSameModel(named, model)) return true
    const listed = ({ terms }: Price): string | undefined => (terms.ofFamily ? undefined : terms.listing?.model)
    const other = this.prices.of(client, named)
    return price !== undefined && other !== undefined && listed(price) !== undefined && listed(price) === listed(other)
  }
}

export function describeGuess(client: string, model: string, { terms }: Price): string {
  return (
    `The price catalogue does not list ${JSON.stringify(model)} on ${client}, so it is charged as ${terms.listing?.model}, ` +
    `and marked as an estimate. Set models.${model}.price.`
  )
}

function addTo(lines: BillLine[], model: string, counts: UsageLine['counts'], cost: number | undefined): void {
  let line = lines.find((it) => it.model === model)
  if (!line) {
    line = { model, inputTokens: 0, outputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0, cost: undefined }
    lines.push(line)
  }
  line.inputTokens += counts.input_tokens ?? 0
  line.outputTokens += counts.output_tokens ?? 0
  line.cacheReadTokens += counts.cache_read_tokens ?? 0
  line.cacheWriteTokens += counts.cache_write_tokens ?? 0
  if (cost !== undefined) line.cost = (line.cost ?? 0) + cost
}
