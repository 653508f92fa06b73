import type { PriceContext } from '@throughline/stream'
import type { Listing } from './catalogue.ts'
import { Rates } from './rates.ts'
import { baseOf, isPartOf, type RateTable, ratesIn, scaled, scaledTable, unitOf } from './units.ts'

/** Rates from the config. One that has any token rate has that of input. */
export interface StatedPrice {
  /** Where it stands, such as `models.gpt-5.price`. */
  readonly setting: string
  readonly table: Readonly<Record<string, number | undefined>>
}

export interface PriceTerms {
  readonly listing?: Listing | undefined
  /** The listing is that of another model of the family. */
  readonly ofFamily?: boolean
  /** Each overrides the listing and those before it. */
  readonly stated?: readonly StatedPrice[]
  readonly factor?: number
  /** Scales token rates only. */
  readonly premium?: number | undefined
  readonly contextWindow?: number | undefined
}

/** Rates change on the minute. */
const MINUTE_MS = 60_000
/** Bounded, since callers choose the tier that they ask for. */
const MAX_COMPILED = 16

/** What one model costs on one client, at any time and in any tier. */
export class Price {
  readonly terms: PriceTerms
  /** By minute and context. Several minutes are in use at once, since a reply is billed at its request's time. */
  readonly #compiled = new Map<number | string, Rates>()

  constructor(terms: PriceTerms) {
    this.terms = terms
  }

  /** The price is taken from another model with a similar name. */
  get isGuess(): boolean {
    return this.terms.ofFamily === true && !this.terms.stated?.length
  }

  /** `at` is in milliseconds since the epoch. */
  ratesAt(at: number, context?: PriceContext): Rates {
    const minute = Math.floor(at / MINUTE_MS)
    const key = context ? minute + JSON.stringify(context) : minute
    let rates = this.#compiled.get(key)
    if (!rates) {
      if (this.#compiled.size === MAX_COMPILED) this.#compiled.clear()
      rates = this.#compile(at, context ?? {})
      this.#compiled.set(key, rates)
    }
    return rates
  }

  /** The setting or the listing that each of the standard rates comes from. */
  sourcesAt(at: number): Record<string, string> {
    const { listing, ofFamily, stated = [] } = this.terms
    const listed = `${ofFamily ? 'the newest of its family' : 'the catalogue'}, ${listing?.provider}/${listing?.model}`
    const sourceOf = (key: string): string => {
      const last = stated.at(-1)
      if (!last || last.table[key] !== undefined) return last?.setting ?? listed
      const before =
        stated.findLast(({ table }) => table[key] !== undefined)?.setting ??
        (listing?.tableAt(at)[key] !== undefined && listed)
      if (!before) return `a guess from ${last.setting}`
      return unitOf(key).measure === 'tokens' ? `${last.setting}, in the ratio of ${before}` : before
    }
    return Object.fromEntries(ratesIn(this.ratesAt(at).table).map(([key]) => [key, sourceOf(key)]))
  }

  #compile(at: number, context: PriceContext): Rates {
    const { listing, stated = [], factor = 1 } = this.terms
    let standard = listing?.tableAt(at) ?? {}
    let table = listing?.tableAt(at, context) ?? {}
    for (const layer of stated) {
      table = restated(table, standard, layer.table)
      standard = restated(standard, standard, layer.table)
    }
    const outputEstimated = stated.length > 0 && table.input_mtok !== undefined && table.output_mtok === undefined
    if (outputEstimated) table = { ...table, output_mtok: table.input_mtok }

    const choices = Object.entries(context)
    const unlisted = choices.filter(([name, value]) => !listing?.hasVariant(at, name, value))
    const premium = unlisted.reduce(
      (product, [name, value]) => product * premiumOf(name, value, listing?.model),
      this.terms.premium ?? 1,
    )
    const inDoubt = (listing?.borrowed ? choices : unlisted).length > 0 && baseOf(table.input_mtok ?? 0) > 0
    return new Rates(
      scaledTable(table, ({ measure }) => (measure === 'tokens' ? factor * premium : factor)),
      {
        estimated: this.isGuess || inDoubt,
        outputEstimated,
        leastSeconds: stated.length > 0 ? 0 : listing?.leastSeconds,
      },
    )
  }
}

/**
 * `table` with the stated rates. Each other token rate keeps its ratio, in the `standard` table, to the nearest stated
 * one, and so do tiers. Fees stay. A price with no token rates is the whole price.
 */
function restated(table: RateTable, standard: RateTable, stated: StatedPrice['table']): RateTable {
  if (stated.input_mtok === undefined || !baseOf(standard.input_mtok ?? 0)) return stated
  const anchors = ratesIn(stated)
    .flatMap(([key, rate]) => {
      const before = baseOf(standard[key] ?? 0)
      return before > 0 ? { key, unit: unitOf(key), factor: baseOf(rate) / before } : []
    })
    .sort((a, b) => b.unit.words.length - a.unit.words.length)
  const ofInput = stated.input_mtok / baseOf(standard.input_mtok ?? 0)
  const result = {
    ...scaledTable(
      table,
      (unit) => anchors.find((it) => isPartOf(unit, it.unit))?.factor ?? (unit.measure === 'tokens' ? ofInput : 1),
    ),
  }
  for (const [key, rate] of ratesIn(stated)) {
    if (anchors.some((anchor) => anchor.key === key)) continue
    // A rate that the table lacks follows the tiers of its input.
    const follows = unitOf(key).measure === 'tokens' && table.input_mtok
    result[key] = follows ? scaled(follows, baseOf(rate) / baseOf(standard.input_mtok ?? 0)) : rate
  }
  return result
}

/** Anthropic's published multipliers, which the catalogue lacks. They only bring an estimate closer. */
function premiumOf(name: string, value: string, model = ''): number {
  if (name === 'inference_geo' && value === 'us') return 1.1
  if (name === 'speed' && value === 'fast') return /opus-4-[67]/.test(model) ? 6 : 2
  return 1
}
