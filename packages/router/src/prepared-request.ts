import { demandOf, type Estimate, isSameModel } from '@throughline/prices'
import { type DecisionRecord, GatewayError, type OtherModel } from '@throughline/stream'
import type { CandidateList, CandidateLists } from './candidate-list.ts'
import { candidateAtIssuer } from './candidates.ts'
import { MoneyLimits, RequestCost, reservationOf } from './costs.ts'
import { type Criteria, criteriaWith, embeds, isModelless } from './criteria.ts'
import { Decision } from './decision.ts'
import { CandidateFilter } from './filter.ts'
import type { Policy } from './policy.ts'
import { draw, type Ordering, pointOf, rank } from './rank.ts'
import { noCandidate, otherModelDenied, regionDenied } from './refusals.ts'
import type { Candidate, LiveState, RouteRequest } from './types.ts'

const CHEAPEST_FIRST: Ordering = {
  routeStrategy: undefined,
  selectorStrategy: 'lowest_cost',
  sticky: false,
  expanded: false,
}

/** What can be known of a request before live state is looked at: its mode, routes, capability, class and constraints. */
export interface PreparedRequest {
  /** Set for `round_robin`: a stable object for this set of candidates, under which to count turns. */
  readonly turnKey: object | undefined
  /** Set when the request sticks: its conversation's affinity is to be recalled and renewed. */
  readonly stickyTtlMs: number | undefined
  /** More than one client could have served it, so a response id is worth remembering. */
  readonly severalExits: boolean
  /** False for a fallback that only stands in for the model that the request names. */
  sticksTo(candidate: Candidate): boolean
  /** Pure, so it may be called again when the live state has changed. */
  decide(live: LiveState): Decision
  /** What to reserve. */
  estimate(candidate: Candidate): Estimate
}

/** One request's candidates, waiting for the live steps: health, budget and rank. */
export class RoutableRequest implements PreparedRequest {
  readonly #request: RouteRequest
  readonly #criteria: Criteria
  readonly #list: CandidateList
  readonly #lists: CandidateLists
  #knownCost: RequestCost | undefined

  constructor(request: RouteRequest, criteria: Criteria, policy: Policy, lists: CandidateLists) {
    this.#request = request
    this.#criteria = criteria
    this.#list = lists.for(policy, criteria)
    this.#lists = lists
  }

  get turnKey(): object | undefined {
    return this.#list.ranksBy('round_robin') ? this.#list : undefined
  }

  get stickyTtlMs(): number | undefined {
    return this.#list.sticky ? this.#list.policy.stickyTtlMs : undefined
  }

  get severalExits(): boolean {
    const mayLeaveRoute = this.#list.policy.autoDowngrade || this.#request.facts.responseId !== undefined
    return this.#list.severalExits || (mayLeaveRoute && this.#lists.tables.clients.size > 1)
  }

  estimate(candidate: Candidate): Estimate {
    if (this.#request.endpoint.kind !== 'inference') return { cost: 0, tokens: 0 }
    return reservationOf(candidate, this.#requestCost, this.#list.policy)
  }

  sticksTo(candidate: Candidate): boolean {
    const { criteria, candidates, routeStrategy } = this.#list
    const { model, weight, selected } = candidate
    if (criteria.mode !== 'pinned' || model === candidates[0]?.model) return true
    return !selected && (weight > 0 || routeStrategy !== undefined)
  }

  decide(live: LiveState): Decision {
    const list = this.#list
    const objection = this.#objection()
    if (objection) return new Decision(list, { ranked: [], refusal: objection })
    const budget = this.#budget(live)
    if (live.issuer !== undefined) {
      const candidate = candidateAtIssuer(this.#lists.tables, list, list.policy, this.#criteria, live.issuer)
      if (candidate instanceof GatewayError) return new Decision(list, { ranked: [], refusal: candidate })
      return this.#choose([candidate], live, budget, true)
    }
    const first = list.candidates[0]
    if (first === undefined) {
      const refusal = noCandidate(this.#criteria, list.excluded)
      return new Decision(list, { ranked: [], refusal })
    }
    // A response that we do not remember can only be looked for in one place.
    if (this.#request.facts.responseId !== undefined) return this.#choose([first], live, budget, true)
    if (list.usual !== undefined && live.holder === undefined && this.#allIsWell(live, budget)) return list.usual
    const candidates = list.weighted ? draw(list.candidates, this.#point(live)) : list.candidates
    return this.#choose(candidates, live, budget, false)
  }

  /** Constraints hold wherever a request names a model or a region. Such a field is never edited, so it is refused. */
  #objection(): GatewayError | undefined {
    const { otherModels, region } = this.#request.facts
    if (region !== undefined && !this.#list.policy.allowsRegion(region)) return regionDenied(region)
    const denied = otherModels?.find((other) => !this.#allows(other))
    return denied && otherModelDenied(denied)
  }

  #allows({ name }: OtherModel): boolean {
    const { policy, criteria, candidates } = this.#list
    if (name === undefined) return !policy.restrictsModels
    if (criteria.mode !== 'policy') return policy.allowsModel(name)
    return candidates.some(({ model }) => model !== undefined && isSameModel(model, name))
  }

  #point({ random }: LiveState): number {
    const { conversationId } = this.#request.facts
    return conversationId === undefined ? random : pointOf(conversationId)
  }

  /** The common case, which allocates no decision. */
  #allIsWell({ fleet, caller }: LiveState, budget: MoneyLimits | undefined): boolean {
    const { candidates, criteria } = this.#list
    const insist = candidates.length === 1 && criteria.mode === 'pinned'
    for (const candidate of candidates) {
      if (!insist && fleet.state(candidate.backend, candidate.model, caller) !== 'closed') return false
      if (!insist && fleet.isRateLimited(candidate.backend, candidate.model)) return false
      if (budget && !budget.fits(candidate)) return false
    }
    return true
  }

  /** `tied` to provider-held state, the request goes to its one candidate or nowhere. */
  #choose(candidates: readonly Candidate[], live: LiveState, budget: MoneyLimits | undefined, tied: boolean): Decision {
    const list = this.#list
    const { criteria, policy } = list
    const context = { live, facts: this.#request.facts, demand: this.#requestCost.demand, weights: policy.weights }
    const filter = new CandidateFilter(live, budget)
    const { excluded } = filter
    const passed = filter.pass(candidates, tied || criteria.mode === 'pinned')
    if (passed.length > 0) return new Decision(list, { ranked: rank(passed, list, context), excluded })

    const refusal = filter.refusal(criteria)
    const cheaper = filter.droppedForBudget && !tied ? filter.pass(this.#downgrades(candidates), false) : []
    if (cheaper.length === 0) return new Decision(list, { ranked: [], excluded, refusal })
    return new Decision(list, { ranked: rank(cheaper, CHEAPEST_FIRST, context), excluded, downgraded: true })
  }

  /** What else there is with the pin and the class set aside, where the policy allows that. */
  #downgrades(tried: readonly Candidate[]): Candidate[] {
    const { criteria, policy } = this.#list
    if (!policy.autoDowngrade || criteria.mode === 'policy' || embeds(criteria) || isModelless(criteria)) return []
    const anyModel = {
      capability: criteria.selector?.capability,
      class: criteria.selector?.class === 'local' ? 'local' : undefined,
    }
    const { candidates } = this.#lists.for(policy, criteriaWith(this.#request, 'selector', undefined, anyModel))
    const seen = new Set(tried.map(({ client, model }) => `${client.name} ${model}`))
    return candidates.filter(({ client, model }) => !seen.has(`${client.name} ${model}`))
  }

  #budget({ remaining }: LiveState): MoneyLimits | undefined {
    const { policy } = this.#list
    const limited = remaining !== undefined || policy.costPerRequest < Infinity
    if (!limited || this.#request.endpoint.kind !== 'inference') return undefined
    return new MoneyLimits(this.#requestCost, policy, Math.max(0, remaining ?? Infinity))
  }

  get #requestCost(): RequestCost {
    const { endpoint, facts, bodyBytes, at } = this.#request
    const { registry } = this.#lists.tables
    this.#knownCost ??= new RequestCost(demandOf(endpoint, facts, bodyBytes, at), facts.otherModels ?? [], registry)
    return this.#knownCost
  }
}

/** For a request that is at fault whatever the live state. */
export function refusedRequest(mode: DecisionRecord['mode'], refusal: GatewayError): PreparedRequest {
  return {
    turnKey: undefined,
    stickyTtlMs: undefined,
    severalExits: false,
    sticksTo: () => false,
    decide: () => new Decision({ mode, candidates: [], excluded: [] }, { ranked: [], refusal }),
    estimate: () => ({ cost: 0, tokens: 0 }),
  }
}
