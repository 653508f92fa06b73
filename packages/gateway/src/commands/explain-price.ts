import { type Price, type Rate, ratesIn, unitOf } from '@throughline/prices'
import { formatCount, inColumns } from './format.ts'

export interface ExplainedPrice {
  /** The rates are those of another model of the family. */
  readonly estimated: boolean
  /** The client's `price_factor`, which is in the rates already. */
  readonly factor: number
  readonly rates: readonly ExplainedRate[]
}

interface ExplainedRate {
  readonly unit: string
  readonly per: number
  readonly usd: number
  /** Rates for an input of more than `above` tokens. */
  readonly tiers: readonly { readonly above: number; readonly usd: number }[]
  readonly source: string | undefined
}

export function explainPrice(price: Price, at: number): ExplainedPrice {
  const sources = price.sourcesAt(at)
  const explainRate = ([key, rate]: [string, Rate]): ExplainedRate => {
    const { name, per } = unitOf(key)
    const { base, tiers } = typeof rate === 'number' ? { base: rate, tiers: [] } : rate
    const steps = tiers.map(({ start, price }) => ({ above: start, usd: price }))
    return { unit: name, per, usd: base, tiers: steps, source: sources[key] }
  }
  const rates = ratesIn(price.ratesAt(at).table).map(explainRate)
  return { estimated: price.isGuess, factor: price.terms.factor ?? 1, rates }
}

export function describePrice(label: string, price: ExplainedPrice | undefined): string[] {
  if (!price?.rates.length) return [`${label}: ${price ? 'free' : 'no price'}`]
  const rows = price.rates.map(({ unit, per, usd, tiers, source = '' }) => [
    unit,
    `$${usd} per ${formatCount(per)}${tiers.map((tier) => `, $${tier.usd} above ${formatCount(tier.above)} in`).join('')}`,
    source,
  ])
  const notes = `${price.estimated ? ', estimated' : ''}${price.factor === 1 ? '' : `, with price_factor ${price.factor}`}`
  return [label + notes, ...inColumns(rows).map((row) => `  ${row}`)]
}
