import type { Affinity } from '@throughline/ledger'
import type { ExclusionReason, GatewayError, Selector } from '@throughline/stream'
import { hashOf } from './cache-aware.ts'
import { type Criteria, embeds, isModelless } from './criteria.ts'
import type { DecisionBasis } from './decision.ts'
import type { Policy } from './policy.ts'
import { issuerGone, issuerUnfit, noCandidate } from './refusals.ts'
import type { Registry } from './registry.ts'
import type { Route, RouteExit, RouteTable } from './routes.ts'
import type { Addresses, Candidate, ClientInfo, Exclusion } from './types.ts'

/** The compiled config. */
export interface Tables {
  readonly clients: ReadonlyMap<string, ClientInfo>
  readonly routes: RouteTable
  readonly registry: Registry
  readonly addresses: Addresses | undefined
}

export function backendName(client: string, address: string | undefined): string {
  return address === undefined ? client : `${client}@${address}`
}

/** Runs the steps that need no live state: dialect, capability, class and constraints. Every candidate is made here. */
export class CandidateFinder {
  readonly list: Candidate[] = []
  readonly excluded: Exclusion[] = []
  readonly #tables: Tables
  readonly #policy: Policy
  readonly #criteria: Criteria
  readonly #added = new Set<string>()

  constructor(tables: Tables, policy: Policy, criteria: Criteria) {
    this.#tables = tables
    this.#policy = policy
    this.#criteria = criteria
  }

  /** The exits of the route that the pinned name, or a request with no name, matches. */
  addRoute(): Route | undefined {
    const { pin, mode, selector } = this.#criteria
    const route = this.#tables.routes.match(this.#criteria, pin)
    if (route === undefined) {
      if (this.#criteria.aboutServer && pin === undefined) this.addServers('local first')
      if (this.list.length === 0) this.#exclude(pin, undefined, 'dialect')
      return undefined
    }
    const capability = selector?.capability ?? this.#criteria.capability
    for (const exit of this.#exitsOf(route, pin, mode === 'policy')) {
      const model = modelAt(route, exit, pin)
      const unable = model !== undefined && capability !== undefined && this.#tables.registry.lacks(model, capability)
      if (unable) this.#exclude(model, exit.client, 'capability')
      else this.add(exit.client, model, pin, route, exit.weight)
    }
    return route
  }

  /**
   * Every client that this caller could reach with some model. The caller's own key is for one origin, so it goes only
   * where a request with no model would take it, or to the only origin that takes callers' keys.
   */
  addServers(order?: 'local first'): void {
    const { routes } = this.#tables
    const exitsOf = (route: Route): { client: ClientInfo; route: Route }[] =>
      this.#exitsOf(route, undefined, false).map(({ client }) => ({ client, route }))
    const keyOrigins = (exits: { client: ClientInfo }[]): string[] => [
      ...new Set(exits.flatMap(({ client }) => client.callerKeyOrigin ?? [])),
    ]
    const exits = routes.reachable(this.#criteria).flatMap(exitsOf)
    const usual = routes.match(this.#criteria, undefined)
    const origins = keyOrigins(exits)
    const keyOrigin = origins.length > 1 ? usual && keyOrigins(exitsOf(usual))[0] : origins[0]
    if (order) exits.sort((a, b) => Number(b.client.local) - Number(a.client.local))
    for (const { client, route } of exits) {
      if ((client.callerKeyOrigin ?? keyOrigin) === keyOrigin) this.add(client, undefined, undefined, route)
    }
  }

  addSelected({ capability = this.#criteria.capability ?? 'chat', class: className }: Selector): void {
    const { registry, routes } = this.#tables
    for (const name of registry.names(this.#policy, className)) {
      const route = routes.match(this.#criteria, name)
      if (route === undefined) this.#exclude(name, undefined, 'dialect')
      else if (!registry.can(name, capability, this.#policy)) this.#exclude(name, undefined, 'capability')
      else if (className && !registry.isInClass(name, className, this.#policy)) this.#exclude(name, undefined, 'class')
      else if (this.#addModel(name, route, className === 'local') && embeds(this.#criteria)) return
    }
  }

  /** Returns whether the constraints allow it, even if it then lacks the endpoint or a key. */
  add(client: ClientInfo, model?: string, name?: string, route?: Route, weight = 0, selected = false): boolean {
    const objection = route?.onlyLocal && !client.local ? 'kept_local' : this.#policy.objection(client, model, name)
    const key = JSON.stringify([client.name, model])
    const { dialect, endpoint } = this.#criteria
    if (objection) this.#exclude(model, client, objection)
    else if (endpoint && client.serves?.(dialect, endpoint) === false) this.#exclude(model, client, 'endpoint')
    else if (this.#criteria.lacksProviderKey && client.callerKeyOrigin) this.#exclude(model, client, 'credential')
    else if (client.disabled) this.#exclude(model, client, 'disabled')
    else if (!this.#added.has(key)) {
      this.#added.add(key)
      const { registry, addresses } = this.#tables
      const named = model !== undefined && name !== undefined
      const servers = addresses?.addressesOf(client.name) ?? [undefined]
      if (servers.length === 0) this.#exclude(model, client, 'no_address')
      for (const address of servers) {
        const backend = backendName(client.name, address)
        this.list.push({
          route: route?.index ?? -1,
          client,
          backend,
          address,
          backendHash: hashOf(backend),
          model,
          modelHash: hashOf(model ?? ''),
          name,
          selected,
          weight: weight / servers.length,
          maxFailovers: route?.maxFailovers ?? 0,
          abroad: this.#policy.isAbroad(client),
          price: registry.price(client, model),
          quality: named ? (registry.quality(model) ?? registry.quality(name)) : undefined,
          contextWindow: named && selected ? registry.contextWindow(client, model, name) : undefined,
        })
      }
    }
    return objection === undefined
  }

  #addModel(name: string, route: Route, localOnly: boolean): boolean {
    let allowed = false
    for (const exit of this.#exitsOf(route, name, true)) {
      const model = modelAt(route, exit, name)
      if (localOnly && !exit.client.local) this.#exclude(model, exit.client, 'class')
      else if (this.add(exit.client, model, name, route, exit.weight, true)) allowed = true
    }
    return allowed
  }

  /**
   * With `itself`, a route's fallbacks to other models are left out: they are not what the class or `enforce` names.
   * If every exit has a model of its own, those are all taken to be spellings of the name.
   */
  #exitsOf(route: Route, name: string | undefined, itself: boolean): readonly RouteExit[] {
    const spoken = route.exits.filter(({ client }) => client.dialects.includes(this.#criteria.dialect))
    const serving = (model: string | undefined): RouteExit[] =>
      spoken.filter((exit) => modelAt(route, exit, name) === model)
    const own = serving(route.alias ?? name)
    if (embeds(this.#criteria)) return own.length > 0 ? own : serving(spoken[0]?.model)
    return itself && own.length > 0 ? own : spoken
  }

  #exclude(model: string | undefined, client: ClientInfo | undefined, reason: ExclusionReason): void {
    this.excluded.push(client ? { model, exit: client.name, reason } : { model, reason })
  }
}

/** A request that names no model has no place to put one. */
function modelAt(route: Route, exit: RouteExit, name: string | undefined): string | undefined {
  return name === undefined ? undefined : (exit.model ?? route.alias ?? name)
}

/** The one candidate that can continue a stored response: on the client that holds it, and within the constraints. */
export function candidateAtIssuer(
  tables: Tables,
  { candidates, excluded }: DecisionBasis,
  policy: Policy,
  criteria: Criteria,
  issuer: Affinity,
): Candidate | GatewayError {
  const name = tables.clients.has(issuer.exit) ? issuer.exit : issuer.exit.replace(/@[^@]*$/, '')
  const client = tables.clients.get(name)
  if (!client?.dialects.includes(criteria.dialect)) return issuerGone(name, criteria.dialect)

  const there = candidates.filter((candidate) => candidate.backend === issuer.exit)
  const listed =
    there.find(({ selected }) => !selected) ?? there.find(({ model }) => model === issuer.model) ?? there[0]
  if (listed !== undefined) return listed

  const barred = excluded.filter(({ exit }) => exit === client.name)
  if (barred.length > 0 && criteria.selector === undefined) return noCandidate(criteria, barred)
  const modelless = isModelless(criteria)
  const mustBeLocal = criteria.mode === 'selector' && criteria.selector?.class === 'local'
  if (!modelless && (criteria.mode === 'policy' || embeds(criteria) || (mustBeLocal && !client.local))) {
    return issuerUnfit(criteria, client.name)
  }

  const unlisted = new CandidateFinder(tables, policy, criteria)
  unlisted.add(client, modelless ? undefined : issuer.model, criteria.pin)
  if (unlisted.list.length === 0) return noCandidate(criteria, unlisted.excluded)
  return unlisted.list.find(({ backend }) => backend === issuer.exit) ?? issuerGone(name, criteria.dialect)
}
