import { compileGlobs, isGlob, type Matcher } from '@throughline/patterns'
import { pricedNamesOf, spellingsOf } from '@throughline/prices'
import type { ExclusionReason } from '@throughline/stream'
import type { Enforcement, PolicySpec, Weights } from './spec.ts'
import type { ClientInfo } from './types.ts'

const DEFAULT_WEIGHTS: Weights = { cost: 0.4, latency: 0.4, quality: 0.2 }
const DEFAULT_STICKY_TTL_MS = 3_600_000

/** A tenant's policy, narrowed by a project's. Preferences are the project's to change; constraints only add up. */
export class Policy {
  readonly defaultStrategy: string
  readonly weights: Weights
  readonly classMap: ReadonlyMap<string, readonly string[]>
  readonly autoDowngrade: boolean
  readonly stickyTtlMs: number
  readonly enforce: Enforcement | undefined
  /** In nano-dollars, or Infinity. */
  readonly costPerRequest: number
  /** `reserve: cap`. */
  readonly reservesCap: boolean
  /** It says which models may be used, so a request must name one. */
  readonly restrictsModels: boolean
  readonly #region: string | undefined
  readonly #strict: boolean
  readonly #localOnly: boolean
  readonly #allowsProvider: Matcher
  readonly #deniesProvider: Matcher
  readonly #allowsModel: Matcher
  readonly #deniesModel: Matcher

  constructor(tenant: PolicySpec, project: PolicySpec) {
    this.defaultStrategy = project.defaultStrategy ?? tenant.defaultStrategy ?? 'balanced'
    this.weights = project.weights ?? tenant.weights ?? DEFAULT_WEIGHTS
    this.autoDowngrade = project.autoDowngrade ?? tenant.autoDowngrade ?? false
    this.stickyTtlMs = project.stickyTtlMs ?? tenant.stickyTtlMs ?? DEFAULT_STICKY_TTL_MS
    this.enforce = tenant.enforce ?? project.enforce
    // Re-pointing an enforced class would be a way round it.
    this.classMap = new Map(Object.entries({ ...tenant.classMap, ...(tenant.enforce ? {} : project.classMap) }))
    this.costPerRequest = Math.min(tenant.costPerRequest ?? Infinity, project.costPerRequest ?? Infinity)
    this.reservesCap = tenant.reserve === 'cap' || project.reserve === 'cap'
    this.restrictsModels = [tenant, project].some((spec) => spec.enforce || spec.allowModels || spec.denyModels?.length)
    this.#region = tenant.region ?? project.region
    const residency = tenant.dataResidency ?? (tenant.region === undefined ? project.dataResidency : undefined)
    this.#strict = residency !== 'preferred' || project.dataResidency === 'strict'
    this.#localOnly = tenant.localOnly === true || project.localOnly === true
    this.#allowsProvider = inBoth(tenant.allowProviders, project.allowProviders)
    this.#deniesProvider = inEither(tenant.denyProviders, project.denyProviders)
    this.#allowsModel = allowsModels(inBoth(tenant.allowModels, project.allowModels))
    this.#deniesModel = deniesModels([...(tenant.denyModels ?? []), ...(project.denyModels ?? [])])
  }

  /** The first constraint that rules out asking `client` for `model`, which an alias may have made of `name`. */
  objection(client: ClientInfo, model: string | undefined, name: string | undefined): ExclusionReason | undefined {
    if (!this.#allowsProvider(client.provider) || this.#deniesProvider(client.provider)) return 'provider'
    if (model !== undefined && !this.allowsModel(model)) return 'model'
    if (name !== undefined && this.#deniesModel(name)) return 'model'
    if (this.#strict && this.isAbroad(client)) return 'residency'
    if (this.#localOnly && !client.local) return 'local_only'
    return undefined
  }

  allowsModel(model: string): boolean {
    return this.#allowsModel(model) && !this.#deniesModel(model)
  }

  /** A provider's own name for a region may be wider than ours, as `us` is beside `us-east`. */
  allowsRegion(asked: string): boolean {
    return (
      !this.#strict ||
      this.#region === undefined ||
      `${this.#region}-`.toLowerCase().startsWith(`${asked}-`.toLowerCase())
    )
  }

  isAbroad(client: ClientInfo): boolean {
    return this.#region !== undefined && client.region !== this.#region
  }
}

/** Each setting of `own` replaces its default, and each of its classes that class. What a default denies stays denied. */
export function withDefaults(defaults: PolicySpec, own: PolicySpec): PolicySpec {
  const given = Object.entries(own).filter(([, value]) => value !== undefined)
  return {
    ...defaults,
    ...Object.fromEntries(given),
    classMap: { ...defaults.classMap, ...own.classMap },
    denyProviders: [...(defaults.denyProviders ?? []), ...(own.denyProviders ?? [])],
    denyModels: [...(defaults.denyModels ?? []), ...(own.denyModels ?? [])],
  }
}

type Names = readonly string[] | undefined

function inBoth(...lists: Names[]): Matcher {
  const matchers = lists.filter((list) => list !== undefined).map(compileGlobs)
  return (name) => matchers.every((matches) => matches(name))
}

function inEither(...lists: Names[]): Matcher {
  return compileGlobs(lists.flatMap((list) => list ?? []))
}

/** Ollama's registry and namespace, and the suffixes with which OpenRouter picks a host, a search or a preset. */
const DECORATION =
  /^(?:(?:https?:\/\/)?registry\.ollama\.ai\/)?library\/|(?::(?:nitro|floor|exacto|online)|@preset\/[^:@]*)+$/g
const DEFAULT_TAG = /:(?:latest|\*)$/

/** A name may leave out parts of the model's, but add none: `*:latest` is no way to allow or deny every model. */
function shortNames(model: string, names: readonly string[]): string[] {
  return names.filter((name) => model.endsWith(':latest') || !name.endsWith(':latest'))
}

function allowsModels(isListed: Matcher): Matcher {
  return (model) => shortNames(model, spellingsOf(model)).some((name) => isListed(name))
}

/** Denies each name under which a provider serves a listed model: in any letter case, tagged, prefixed or dated. */
function deniesModels(globs: readonly string[]): Matcher {
  if (globs.length === 0) return () => false
  const listed = globs.map((glob) => glob.toLowerCase())
  const untagged = listed.map((glob) => glob.replace(DEFAULT_TAG, '')).filter((name) => !isGlob(name))
  const isListed = compileGlobs([...listed, ...untagged.flatMap(spellingsOf)])
  return (model) => {
    const given = model.toLowerCase()
    const plain = given.replace(DECORATION, '')
    return [given, ...shortNames(plain, pricedNamesOf(plain))].some((name) => isListed(name))
  }
}
