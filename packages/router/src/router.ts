import { GatewayError } from '@throughline/stream'
import { CandidateLists } from './candidate-list.ts'
import type { Tables } from './candidates.ts'
import { criteriaOf, isAuto } from './criteria.ts'
import { CallerListing } from './listing.ts'
import { Policy } from './policy.ts'
import { type PreparedRequest, RoutableRequest, refusedRequest } from './prepared-request.ts'
import { Registry } from './registry.ts'
import { type Origin, RouteTable } from './routes.ts'
import type { RouterSpec } from './spec.ts'
import type { Candidate, ModelListing, RouteMatch, RouteRequest } from './types.ts'

export interface Router {
  prepare(request: RouteRequest): PreparedRequest
  /** For a request that lists models, or asks for one of them. Missing if it is to be relayed like any other. */
  listModels(request: RouteRequest): ModelListing | undefined
  /** The index of the first route that takes this model. */
  routeOf(origin: Origin, model: string | undefined): number | undefined
  /** The routes up to the one that led to `candidate`, or without one, up to the first that matches the request. */
  traceRoutes(request: RouteRequest, candidate: Candidate | undefined): RouteMatch[]
}

export function compileRouter(spec: RouterSpec): Router {
  return new CompiledRouter(spec)
}

class CompiledRouter implements Router {
  readonly #selectors: boolean
  readonly #tables: Tables
  /** For requests with no account. */
  readonly #policy: Policy
  readonly #lists: CandidateLists

  constructor(spec: RouterSpec) {
    const clients = new Map(spec.clients.map((client) => [client.name, client]))
    this.#selectors = spec.selectors
    this.#tables = {
      clients,
      routes: new RouteTable(spec.routes, clients),
      registry: new Registry(spec),
      addresses: spec.addresses,
    }
    this.#policy = new Policy(spec.routing, {})
    this.#lists = new CandidateLists(this.#tables)
  }

  prepare(request: RouteRequest): PreparedRequest {
    const policy = this.#policyOf(request)
    const auto = this.#isSelector(request.model)
    const criteria = criteriaOf(request, auto, policy, this.#tables.registry)
    if (criteria instanceof GatewayError)
      return refusedRequest(auto || request.facts.selector ? 'selector' : 'pinned', criteria)
    return new RoutableRequest(request, criteria, policy, this.#lists)
  }

  listModels(request: RouteRequest): ModelListing | undefined {
    const listing = new CallerListing(request, this.#policyOf(request), this.#lists)
    return listing.isRelayed ? undefined : listing
  }

  routeOf(origin: Origin, model: string | undefined): number | undefined {
    return this.#tables.routes.match(origin, model)?.index
  }

  traceRoutes(request: RouteRequest, candidate: Candidate | undefined): RouteMatch[] {
    const { registry, routes } = this.#tables
    const criteria = criteriaOf(request, this.#isSelector(request.model), this.#policyOf(request), registry)
    if (criteria instanceof GatewayError) return []
    const name = candidate?.name ?? criteria.pin
    return name === undefined && criteria.selector !== undefined ? [] : routes.trace(criteria, name)
  }

  #policyOf({ account }: RouteRequest): Policy {
    return account ? (account.policy as Policy) : this.#policy
  }

  #isSelector(model: string | undefined): boolean {
    return this.#selectors && model !== undefined && isAuto(model) && !this.#tables.routes.spells(model)
  }
}
