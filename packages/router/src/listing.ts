import { carryOver, compileGlobs, isGlob, renamed, renamedFrom } from '@throughline/patterns'
import type { CandidateLists } from './candidate-list.ts'
import { CandidateFinder, type Tables } from './candidates.ts'
import { type Criteria, criteriaWith, selectorOf } from './criteria.ts'
import type { Policy } from './policy.ts'
import { patternsOf, type Route, takesAll } from './routes.ts'
import type { Candidate, ClientInfo, ListedModel, ModelListing, RouteRequest } from './types.ts'

/** Works out which names one caller can call in one dialect, by asking the routes and the policy about each. */
export class CallerListing implements ModelListing {
  readonly sources: readonly ClientInfo[]
  readonly #tables: Tables
  readonly #lists: CandidateLists
  readonly #policy: Policy
  readonly #criteria: Criteria
  readonly #routes: readonly Route[]
  /** Each pattern that routes have for a path, as a path that matches it. A name counts if it can be called on any. */
  readonly #paths: readonly string[]

  constructor(request: RouteRequest, policy: Policy, lists: CandidateLists) {
    this.#tables = lists.tables
    this.#lists = lists
    this.#policy = policy
    this.#criteria = {
      ...criteriaWith(request, 'pinned', undefined, undefined),
      endpoint: undefined,
      capability: undefined,
      aboutServer: false,
    }
    this.#routes = this.#tables.routes.reachable(this.#criteria)
    this.#paths = [...new Set(this.#routes.flatMap(({ when }) => patternsOf(when, 'path')))]
    const servers = new CandidateFinder(this.#tables, policy, {
      ...this.#criteria,
      endpoint: { ...request.endpoint, kind: 'model-list' },
    })
    servers.addServers()
    this.sources = [...new Set(servers.list.map(({ client }) => client))]
  }

  /** The gateway has nothing to add or take away: one backend's own reply, or the router's refusal, is the answer. */
  get isRelayed(): boolean {
    const [route] = this.#routes
    if (this.#policy.restrictsModels) return false
    if (!route || this.sources.length === 0) return this.#spelled().length + this.#described().length === 0
    const [exit, ...others] = route.exits.filter(({ client }) => client.dialects.includes(this.#criteria.dialect))
    const keepsNames = (exit?.model ?? route.alias) === undefined && exit?.client.rename.size === 0
    return takesAll(route, this.#criteria) && others.length === 0 && keepsNames && this.models(new Map()).length === 0
  }

  models(ownLists: ReadonlyMap<string, readonly string[]>): ListedModel[] {
    const callable = new Map<string, readonly Candidate[]>()
    const isNamedByRoute = compileGlobs(this.#patterns().filter((pattern) => pattern !== '*'))
    for (const name of this.#described()) {
      const candidates = this.#candidatesFor(name)
      if (
        isNamedByRoute(name) ||
        candidates.some((candidate) => mayHave(candidate, ownLists.get(candidate.client.name)))
      )
        callable.set(name, candidates)
    }
    for (const name of this.#spelled()) callable.set(name, this.#candidatesFor(name))
    for (const client of this.sources) {
      const namesFor = this.#namesOn(client)
      for (const own of ownLists.get(client.name) ?? []) {
        for (const name of namesFor(own)) {
          const candidates = this.#candidatesFor(name).filter(
            (candidate) => candidate.client === client && ownName(candidate) === own,
          )
          if (candidates.length > 0 && !callable.has(name)) callable.set(name, candidates)
        }
      }
    }
    return [...this.#underEnforce(callable)].flatMap(([name, candidates]) => {
      // A fallback to another model says nothing of this one.
      const same = candidates.filter(({ model }) => model === candidates[0]?.model)
      const servedAs = same.map((candidate) => ({ client: candidate.client.name, model: ownName(candidate) }))
      return servedAs.length > 0 ? { name, servedAs } : []
    })
  }

  #described(): string[] {
    return [...this.#tables.registry.names(this.#policy)]
  }

  #patterns(): string[] {
    return this.#routes.flatMap(({ when }) => patternsOf(when, 'model'))
  }

  #spelled(): string[] {
    return this.#patterns().filter((pattern) => !isGlob(pattern))
  }

  /** Runs `rename` and the routes' aliases backwards. These are guesses, which `models` then checks forwards. */
  #namesOn(client: ClientInfo): (own: string) => string[] {
    const aliases = this.#routes.flatMap(({ exits, alias, when }) =>
      exits.flatMap(({ client: to, model = alias }) =>
        to === client && model !== undefined && isGlob(model)
          ? patternsOf(when, 'model').map((pattern) => ({ model, pattern }))
          : [],
      ),
    )
    return (own) =>
      renamedFrom(client.rename, own)
        .flatMap((name) => [name, ...aliases.flatMap(({ model, pattern }) => carryOver(name, model, pattern) ?? [])])
        .filter((name) => !isGlob(name))
  }

  /** Under `enforce` any name is answered, but only these by the model that they name. */
  #underEnforce(callable: Map<string, readonly Candidate[]>): Map<string, readonly Candidate[]> {
    const { enforce } = this.#policy
    if (enforce === undefined) return callable
    const enforced = this.#candidatesFor(enforce.model, selectorOf(enforce))
    const names = enforced.flatMap(({ name }) => name ?? [])
    return new Map([
      ...names.map((name) => [name, enforced.filter((candidate) => candidate.name === name)] as const),
      ...[...callable].filter(([name]) => this.#tables.registry.can(name, 'embeddings', this.#policy)),
    ])
  }

  #candidatesFor(pin: Criteria['pin'], selector?: Criteria['selector']): Candidate[] {
    return this.#paths.flatMap(
      (path) => this.#lists.for(this.#policy, { ...this.#criteria, path, pin, selector }).candidates,
    )
  }
}

function ownName({ client, model }: Candidate): string {
  return renamed(client.rename, model as string)
}

/**
 * A catch-all route takes every name in `models`, those of other providers too, so the backend's list has a say. It may
 * have the name with a date or a tag, and it is not asked about one that the config has changed for it.
 */
function mayHave(candidate: Candidate, ownList: readonly string[] | undefined): boolean {
  const own = ownName(candidate)
  return ownList === undefined || own !== candidate.name || ownList.some((listed) => listed.startsWith(own))
}
