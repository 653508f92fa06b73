import { hash } from 'node:crypto'
import { type Context, leastBusy, RANKINGS } from './strategies.ts'
import type { Candidate, ScoredCandidate } from './types.ts'

export interface Ordering {
  readonly routeStrategy: string | undefined
  readonly selectorStrategy: string | undefined
  readonly sticky: boolean
  /** Some candidates are addresses of a client with `expand_dns`. */
  readonly expanded: boolean
}

// Candidates fall into tiers by these handicaps, the gravest first. A strategy ranks within a tier.
const RATE_LIMITED = 16
const RECOVERING = 8
const SELECTED = 4
const TOO_SMALL = 2
const ABROAD = 1

export function rank(candidates: readonly Candidate[], ordering: Ordering, context: Context): ScoredCandidate[] {
  const { fleet, caller, affinity, holder } = context.live
  const tiers: (Candidate[] | undefined)[] = []
  let stuck: Candidate | undefined
  for (const candidate of candidates) {
    const { backend, model } = candidate
    const tier =
      (fleet.isRateLimited(backend, model) ? RATE_LIMITED : 0) |
      (fleet.state(backend, model, caller) === 'half_open' ? RECOVERING : 0) |
      (candidate.selected ? SELECTED : 0) |
      ((context.demand.likely.input_tokens ?? 0) > (candidate.contextWindow ?? Infinity) ? TOO_SMALL : 0) |
      (candidate.abroad ? ABROAD : 0)
    tiers[tier] ??= []
    tiers[tier].push(candidate)
    const hasAffinity = ordering.sticky && affinity?.exit === backend && affinity.model === model
    if (hasAffinity && !(tier & (RATE_LIMITED | RECOVERING | TOO_SMALL))) stuck = candidate
  }
  const ranked: ScoredCandidate[] = []
  for (let tier = 0; tier < tiers.length; tier++) {
    const members = tiers[tier]
    if (members === undefined) continue
    const strategy = tier & SELECTED ? ordering.selectorStrategy : ordering.routeStrategy
    const ranking = RANKINGS.get(strategy ?? '') ?? (ordering.expanded ? leastBusyAddressFirst : asListed)
    for (const entry of ranking(members, context)) {
      if (tier & RATE_LIMITED) entry.rateLimited = true
      if (entry.candidate === stuck) ranked.unshift(entry)
      else ranked.push(entry)
    }
  }
  // Another client may share the holder's account, so the rest stay as failovers.
  const holding = holder === undefined ? -1 : ranked.findIndex(({ candidate }) => candidate.backend === holder)
  if (holding > 0) ranked.unshift(...ranked.splice(holding, 1))
  return ranked
}

function asListed(candidates: readonly Candidate[]): ScoredCandidate[] {
  return candidates.map((candidate) => ({ candidate, score: undefined }))
}

/** Keeps the order of the exits, and ranks the addresses of each by load. Those with a weight stay as they were drawn. */
function leastBusyAddressFirst(candidates: readonly Candidate[], context: Context): ScoredCandidate[] {
  const ordered: Candidate[] = []
  for (let start = 0, end = 0; start < candidates.length; start = end) {
    const { client, model, weight } = candidates[start] as Candidate
    while (candidates[end]?.client === client && candidates[end]?.model === model) end++
    const addresses = candidates.slice(start, end)
    const isRanked = addresses.length > 1 && weight === 0
    ordered.push(...(isRanked ? leastBusy(addresses, context).map(({ candidate }) => candidate) : addresses))
  }
  return asListed(ordered)
}

/** A point in [0, 1) that is the same for every turn of a conversation, on every replica. */
export function pointOf(conversationId: string): number {
  return hash('sha256', conversationId, 'buffer').readUInt32BE() / 2 ** 32
}

/** Within each name's candidates: the weighted ones first, drawn without replacement, then the rest as listed. */
export function draw(candidates: readonly Candidate[], random: number): Candidate[] {
  const drawn = candidates.slice()
  let point = random
  for (let at = 0; at < drawn.length; at++) {
    const { name, selected } = drawn[at] as Candidate
    let total = 0
    for (let i = at; drawn[i]?.name === name && drawn[i]?.selected === selected; i++)
      total += (drawn[i] as Candidate).weight
    if (total === 0) continue
    let pick = at
    let left = Math.min(point, 1 - 1e-9) * total
    while (left >= (drawn[pick] as Candidate).weight) left -= (drawn[pick++] as Candidate).weight
    const winner = drawn[pick] as Candidate
    // Where the point fell inside the winner's share is uniform too, so it serves for the next draw.
    point = left / winner.weight
    for (; pick > at; pick--) drawn[pick] = drawn[pick - 1] as Candidate
    drawn[at] = winner
  }
  return drawn
}
