import { compileGlobs, type Matcher } from '@throughline/patterns'
import type { GatewayError } from '@throughline/stream'
import { LRUCache } from 'lru-cache'

export const BETA_HEADER = 'anthropic-beta'

/** From the message's start, since other errors quote a caller's own text. */
const REFUSAL = /^Unexpected value\(s\) (.+?) for the `anthropic-beta` header/
/** Bounded, since callers choose both the values and the models. */
const MAX_REMEMBERED = 1000
/** A platform may add the beta later. */
const REMEMBERED_MS = 24 * 3_600_000

/**
 * The values of `anthropic-beta` that one client is not sent: those in `drop_betas`, and those that it has refused.
 * A refusal holds only within its `scope`, so that it takes no feature away from another model or endpoint.
 */
export class Betas {
  readonly #isListed: Matcher
  readonly #now: () => number
  /** Until when, by value and scope. */
  #refused: LRUCache<string, number> | undefined

  constructor(dropped: readonly string[], now: () => number) {
    this.#isListed = compileGlobs(dropped)
    this.#now = now
  }

  /** The header's value without those and `more`: the same text if none is in it, and nothing if none is left. */
  filter(list: string, scope: string, more: readonly string[] = []): string | undefined {
    const values = valuesOf(list)
    const kept = values.filter((value) => !more.includes(value) && !this.#drops(value, scope))
    return kept.length === values.length ? list : kept.join(',') || undefined
  }

  /** Returns those that were not known to be refused. */
  remember(values: readonly string[], scope: string): string[] {
    const fresh = values.filter((value) => !this.#drops(value, scope))
    this.#refused ??= new LRUCache({ max: MAX_REMEMBERED })
    for (const value of fresh) this.#refused.set(`${value},${scope}`, this.#now() + REMEMBERED_MS)
    return fresh
  }

  #drops(value: string, scope: string): boolean {
    const until = this.#refused?.get(`${value},${scope}`)
    return this.#isListed(value) || (until !== undefined && this.#now() < until)
  }
}

/** The values of the header that was `sent` which an error names as unknown. */
export function refusedBetas(error: GatewayError | undefined, sent: string): string[] {
  const named = REFUSAL.exec(error?.reported?.message ?? '')?.[1]?.split(/[`,\s]+/) ?? []
  return valuesOf(sent).filter((value) => value !== '' && named.includes(value))
}

function valuesOf(list: string): string[] {
  return list.split(',').map((value) => value.trim())
}
