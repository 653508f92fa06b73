import type { Counts, PriceContext, UsageReport } from '@throughline/stream'

/** A small decoded JSON object, whose members may be of any type. */
export type Fields = Readonly<Record<string, unknown>>

const NO_FIELDS: Fields = {}

export function fieldsOf(value: unknown): Fields {
  return typeof value === 'object' && value !== null ? (value as Fields) : NO_FIELDS
}

/** Missing unless the value is a number or a string that is not empty. */
export function textOf(value: unknown): string | undefined {
  return typeof value === 'number' ? String(value) : (typeof value === 'string' && value) || undefined
}

export function listOf(value: unknown): Fields[] {
  return Array.isArray(value) ? value.map(fieldsOf) : []
}

/** Anything that is not a usable count is zero, so that no reply can make spend negative or NaN. */
export function countOf(value: unknown): number {
  return typeof value === 'number' && value > 0 && value <= Number.MAX_SAFE_INTEGER ? Math.ceil(value) : 0
}

/** Like `countOf`, but a count that is absent stays so. */
export function reportedCount(value: unknown): number | undefined {
  return typeof value === 'number' ? countOf(value) : undefined
}

/** Counts that are still being filled in. */
export type DraftCounts = Record<string, number | undefined>

export function hasTokens(counts: Counts): boolean {
  return counts.input_tokens !== undefined && counts.output_tokens !== undefined
}

/** Every value that a reply had at each of the `detailPaths` and `detailHeaders`, in order. */
export type Details = Readonly<Record<string, readonly unknown[] | undefined>>

/** Where one detail is in a whole reply, and in a stream. */
export type DetailPaths = readonly [whole: string, streamed: string]

export function valuesAt(details: Details, [whole, streamed]: DetailPaths): readonly unknown[] {
  return details[whole] ?? details[streamed] ?? []
}

const STANDARD = new Set(
  'auto default standard standard_only on_demand unspecified traffic_type_unspecified global not_available'.split(' '),
)

/** The member of a path that says what is chosen, as `serviceTier` does in `serviceTier.type`. */
const CHOICE = /(\w+?)(?:\.type|\.name)?$/

/** Adds a tier, a speed or a region to a context, unless it is the standard one. */
export function withContext(context: PriceContext | undefined, path: string, value: unknown): PriceContext | undefined {
  if (typeof value !== 'string' || value === '') return context
  const choice = value.slice(0, 32).toLowerCase()
  if (STANDARD.has(choice)) return context
  if (choice === 'batch') return { ...context, processing: choice }
  const name = CHOICE.exec(path)?.[1] ?? path
  return { ...context, [name === 'serviceTier' ? 'service_tier' : name]: choice.replace(/^on_demand_/, '') }
}

/** A reply's tier, speed and region, from the values that it reports. */
export function contextOf(mentions: Fields): Pick<UsageReport, 'context' | 'mentions'> {
  let context: PriceContext | undefined
  for (const name in mentions) context = withContext(context, name, mentions[name])
  return { context, mentions }
}

/** How `"…_tokens"` ends. A search stops at each occurrence of a marker's first byte, and events have few `k`s. */
export const END_OF_TOKENS = 'kens"'
