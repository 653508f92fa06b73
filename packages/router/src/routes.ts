import { carryOverFirst, compileGlobs, isGlob, type Matcher } from '@throughline/patterns'
import { Memo } from './memo.ts'
import type { Condition, RouteSpec } from './spec.ts'
import type { ClientInfo, RouteMatch } from './types.ts'

export const DEFAULT_MAX_FAILOVERS = 3
const REMEMBERED_PATHS = 10_000
const FIELDS = ['dialect', 'model', 'path', 'tenant'] as const

/** Who asks, and where. Without a `path`, any path will do. */
export interface Origin {
  readonly dialect: string
  readonly path: string | undefined
  readonly tenant: string | undefined
}

export interface RouteExit {
  readonly client: ClientInfo
  readonly model: string | undefined
  /** 0 if it takes no share of the load. */
  readonly weight: number
}

export interface Route {
  readonly index: number
  readonly alias: string | undefined
  readonly strategy: string | undefined
  readonly maxFailovers: number
  readonly exits: readonly RouteExit[]
  readonly when: readonly Alternative[]
  /** Set on a match whose request an earlier route keeps on local clients, though it cannot serve it. */
  readonly onlyLocal?: boolean
}

type Alternative = readonly Test[]

interface Test {
  readonly field: (typeof FIELDS)[number]
  readonly patterns: readonly string[]
  readonly matches: Matcher
}

/** Finds the first route that matches. Routes that spell out their models are found by name, without a scan. */
export class RouteTable {
  readonly #routes: readonly Route[]
  readonly #byName = new Map<string, Route[]>()
  readonly #unnamed: Route[] = []
  readonly #paths: readonly Matcher[]
  readonly #readsTenant: boolean
  readonly #pathScopes = new Memo<undefined, string>(REMEMBERED_PATHS)

  constructor(specs: readonly RouteSpec[], clients: ReadonlyMap<string, ClientInfo>) {
    this.#routes = specs.map((spec, index) => compileRoute(spec, index, clients))
    for (const route of this.#routes) this.#index(route)
    const conditions = specs.flatMap((spec) => spec.when)
    this.#paths = [...new Set(conditions.flatMap(({ path }) => path ?? []))].map((path) => compileGlobs([path]))
    this.#readsTenant = conditions.some(({ tenant }) => tenant !== undefined)
  }

  spells(model: string): boolean {
    return this.#byName.has(model)
  }

  /** Origins of one dialect with the same scope match the same routes. Empty if routes read neither path nor tenant. */
  scopeOf({ path, tenant }: Origin): string {
    const ofPath = this.#paths.length === 0 ? '' : this.#pathScope(path)
    return this.#readsTenant && tenant !== undefined ? `${ofPath}@${tenant}` : ofPath
  }

  /** The route as it applies to this request: each `*` in its alias and its exits' models is filled in. */
  match(origin: Origin, model: string | undefined): Route | undefined {
    const named = (model !== undefined && this.#byName.get(model)) || []
    const route = this.#first(named, origin, model)
    if (route === undefined) return undefined
    const filled = model === undefined ? route : filledIn(route, origin, model)
    const keeps = (earlier: Route): boolean => earlier.index < route.index && keepsLocal(earlier, route, origin, model)
    return named.some(keeps) || this.#unnamed.some(keeps) ? { ...filled, onlyLocal: true } : filled
  }

  /** The routes that some request from this origin could take, each with only the alternatives that it could match. */
  reachable(origin: Origin): Route[] {
    const isOpen = (test: Test): boolean =>
      test.field === 'model' || test.field === 'path' || passes(test, origin, undefined)
    const routes = this.#routes
      .map((route) => ({ ...route, when: route.when.filter((tests) => tests.every(isOpen)) }))
      .filter((route) => route.when.length > 0 && speaks(route, origin))
    return routes.slice(0, routes.findIndex((route) => takesAll(route, origin)) + 1 || undefined)
  }

  trace(origin: Origin, model: string | undefined): RouteMatch[] {
    const matched = this.match(origin, model)
    return this.#routes.slice(0, matched && matched.index + 1).map((route) => ({
      route: route.index,
      mismatch: route.index === matched?.index ? undefined : describeMismatch(route, origin, model),
    }))
  }

  #first(named: readonly Route[], origin: Origin, model: string | undefined): Route | undefined {
    const byName = named.find((route) => takes(route, origin, model))
    for (const route of this.#unnamed) {
      if (byName !== undefined && route.index >= byName.index) break
      if (takes(route, origin, model)) return route
    }
    return byName
  }

  #index(route: Route): void {
    const patterns = patternsOf(route.when, 'model')
    if (patterns.some(isGlob)) this.#unnamed.push(route)
    for (const name of patterns.filter((pattern) => !isGlob(pattern))) {
      const routes = this.#byName.get(name) ?? []
      routes.push(route)
      this.#byName.set(name, routes)
    }
  }

  #pathScope(path: string | undefined): string {
    if (path === undefined) return '*'
    let scope = this.#pathScopes.get(undefined, path)
    if (scope === undefined) {
      scope = this.#paths.flatMap((matches, index) => (matches(path) ? index : [])).join()
      this.#pathScopes.set(undefined, path, scope)
    }
    return scope
  }
}

function compileRoute(spec: RouteSpec, index: number, clients: ReadonlyMap<string, ClientInfo>): Route {
  const exits = spec.exits.map(({ to, model, weight = 0 }) => {
    const client = clients.get(to)
    if (client === undefined) throw new Error(`routes[${index}] exits to "${to}", which is not a client`)
    return { client, model, weight }
  })
  return {
    index,
    alias: spec.model,
    strategy: spec.strategy,
    maxFailovers: spec.maxFailovers ?? DEFAULT_MAX_FAILOVERS,
    exits,
    when: spec.when.length === 0 ? [[]] : spec.when.map(compileCondition),
  }
}

function compileCondition(condition: Condition): Test[] {
  return FIELDS.flatMap((field) => {
    const patterns = condition[field]
    return patterns === undefined ? [] : { field, patterns, matches: compileGlobs(patterns) }
  })
}

/** An alternative that does not read the field takes any value, as `*` does. */
export function patternsOf(when: readonly Alternative[], field: 'model' | 'path'): string[] {
  return when.flatMap((tests) => tests.find((test) => test.field === field)?.patterns ?? ['*'])
}

/** Whatever its model and path, a request from this origin matches. */
export function takesAll(route: Route, origin: Origin): boolean {
  return route.when.some((tests) => tests.every((test) => test.field !== 'path' && passes(test, origin, undefined)))
}

function takes(route: Route, origin: Origin, model: string | undefined): boolean {
  return route.when.some((tests) => tests.every((test) => passes(test, origin, model))) && speaks(route, origin)
}

function speaks({ exits }: Route, { dialect }: Origin): boolean {
  return exits.some(({ client }) => client.dialects.includes(dialect))
}

/** An exit is left out if its `*` would leave no name. */
function filledIn(route: Route, origin: Origin, model: string): Route {
  if (![route.alias, ...route.exits.map((exit) => exit.model)].some((name) => name && isGlob(name))) return route
  const matching = route.when.filter((tests) => tests.every((test) => passes(test, origin, model)))
  const patterns = patternsOf(matching, 'model')
  const fill = (name: string | undefined): string | undefined =>
    name !== undefined && isGlob(name) ? carryOverFirst(model, patterns, name) : name
  const exits = route.exits.filter((exit) => fill(exit.model ?? route.alias ?? '') !== undefined)
  return { ...route, alias: fill(route.alias), exits: exits.map((exit) => ({ ...exit, model: fill(exit.model) })) }
}

/**
 * Whether `earlier` keeps this request off the clients that are not local. It does if all its exits are local, and it
 * has conditions other than `dialect`, and those match. If it has a `dialect` too, it must name the model, and `later`
 * must not.
 */
function keepsLocal(earlier: Route, later: Route, origin: Origin, model: string | undefined): boolean {
  if (!earlier.exits.every(({ client }) => client.local)) return false
  const namesModel = (when: readonly Alternative[]): boolean =>
    model !== undefined && compileGlobs(patternsOf(when, 'model').filter((pattern) => pattern !== '*'))(model)
  return earlier.when.some((tests) => {
    const others = tests.filter(({ field }) => field !== 'dialect')
    if (others.length === 0 || !others.every((test) => passes(test, origin, model))) return false
    return others.length === tests.length || (namesModel([tests]) && !namesModel(later.when))
  })
}

function passes(test: Test, origin: Origin, model: string | undefined): boolean {
  const value = test.field === 'model' ? model : origin[test.field]
  return value === undefined ? test.field === 'path' : test.matches(value)
}

function describeMismatch(route: Route, origin: Origin, model: string | undefined): string {
  const failed = route.when.map((tests) => tests.find((test) => !passes(test, origin, model)))
  if (!failed.every((test) => test !== undefined)) return `none of its exits speaks ${origin.dialect}`
  return failed.map(({ field, patterns }) => `${field} is not ${patterns.join(' or ')}`).join('; ')
}
