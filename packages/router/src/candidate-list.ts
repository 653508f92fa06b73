import { CandidateFinder, type Tables } from './candidates.ts'
import { areSameCriteria, type Criteria, isModelless } from './criteria.ts'
import { Decision, type DecisionBasis } from './decision.ts'
import { Memo } from './memo.ts'
import type { Policy } from './policy.ts'
import type { Weights } from './spec.ts'
import { WEIGH_LOAD } from './strategies.ts'
import type { Candidate, Exclusion } from './types.ts'

/** Counted in candidates and exclusions, which take about 100 bytes each. */
const CAPACITY = 250_000
const LIST_OVERHEAD = 10

/** All that is the same for every request that asks the same under the same policy. */
export class CandidateList implements DecisionBasis {
  readonly criteria: Criteria
  readonly policy: Policy
  /** In listed order: the pinned route's, then the selector's. */
  readonly candidates: readonly Candidate[]
  readonly excluded: readonly Exclusion[]
  readonly routeStrategy: string | undefined
  readonly selectorStrategy: string | undefined
  readonly sticky: boolean
  readonly weighted: boolean
  readonly expanded: boolean
  /** Its order can change with each request that is sent or ends. */
  readonly weighsLoad: boolean
  readonly severalExits: boolean
  readonly severalKeyOrigins: boolean
  /** The decision whenever all are healthy and affordable, if their order then depends on nothing else. */
  readonly usual: Decision | undefined

  constructor(tables: Tables, policy: Policy, criteria: Criteria) {
    const { pin, selector } = criteria
    const found = new CandidateFinder(tables, policy, criteria)
    const route = pin !== undefined || selector === undefined ? found.addRoute() : undefined
    if (selector !== undefined) found.addSelected(selector)
    // What has no model refers to something that one provider holds, so it always goes to the same one.
    const candidates = isModelless(criteria) ? found.list.slice(0, 1) : found.list
    const several = candidates.length > 1
    const expanded = candidates.some(({ address }) => address !== undefined)
    const strategy = selector?.strategy ?? policy.defaultStrategy

    // The list is shared with requests for other paths, and a path can be long.
    this.criteria = { ...criteria, path: undefined }
    this.policy = policy
    this.candidates = candidates
    this.excluded = found.excluded
    this.sticky = (several || selector !== undefined) && (strategy === 'sticky' || route?.strategy === 'sticky')
    this.routeStrategy = several || route?.strategy === 'cache_aware' ? ranking(route?.strategy) : undefined
    this.selectorStrategy = selector && (ranking(strategy) ?? ranking(policy.defaultStrategy) ?? 'balanced')
    this.weighted = several && candidates.some(({ weight }) => weight > 0)
    this.expanded = expanded
    this.severalExits = expanded || new Set(candidates.map(({ client }) => client)).size > 1
    this.severalKeyOrigins = new Set(candidates.flatMap(({ client }) => client.callerKeyOrigin ?? [])).size > 1

    this.weighsLoad = several && (expanded || WEIGH_LOAD.some((name) => this.ranksBy(name)))

    const varies = (it: Candidate): boolean => it.client.discovers === true || (several && it.abroad)
    const reordered = this.weighted || this.weighsLoad || this.severalKeyOrigins || candidates.some(varies)
    const ranked = candidates.map((candidate) => ({ candidate, score: undefined }))
    this.usual = reordered || this.strategy || candidates.length === 0 ? undefined : new Decision(this, { ranked })
  }

  /** As the record names it. Missing when the candidates stand in their route's order. */
  get strategy(): string | undefined {
    return this.sticky ? 'sticky' : (this.selectorStrategy ?? this.routeStrategy)
  }

  get mode(): Criteria['mode'] {
    return this.criteria.mode
  }

  get weights(): Weights | undefined {
    return this.ranksBy('balanced') ? this.policy.weights : undefined
  }

  ranksBy(strategy: string): boolean {
    return this.routeStrategy === strategy || this.selectorStrategy === strategy
  }
}

/** `sticky` only promotes one candidate. The order of the rest comes from elsewhere. */
function ranking(strategy: string | undefined): string | undefined {
  return strategy === 'sticky' ? undefined : strategy
}

/** Makes each list once, so that a request costs the same however many routes, models and projects there are. */
export class CandidateLists {
  readonly tables: Tables
  readonly #memo = new Memo<Policy, readonly { readonly scope: string; readonly list: CandidateList }[]>(CAPACITY)
  #addressesVersion: number | undefined

  constructor(tables: Tables) {
    this.tables = tables
  }

  for(policy: Policy, criteria: Criteria): CandidateList {
    const version = this.tables.addresses?.version
    if (version !== this.#addressesVersion) this.#memo.clear()
    this.#addressesVersion = version
    const scope = this.tables.routes.scopeOf(criteria)
    const key = scope + (criteria.pin ?? '')
    const variants = this.#memo.get(policy, key) ?? []
    for (const known of variants) {
      if (known.scope === scope && areSameCriteria(known.list.criteria, criteria)) return known.list
    }
    const list = new CandidateList(this.tables, policy, criteria)
    const size = LIST_OVERHEAD + list.candidates.length + list.excluded.length
    this.#memo.set(policy, key, [...variants, { scope, list }], size)
    return list
  }
}
