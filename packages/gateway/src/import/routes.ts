import { compileGlobs } from '@throughline/patterns'
import { DEFAULT_MAX_FAILOVERS } from '@throughline/router'
import type { Exit } from './clients.ts'
import type { Deployment } from './deployments.ts'
import type { Groups } from './groups.ts'
import type { Section } from './litellm-file.ts'
import { UNPREFIXED } from './providers.ts'
import type { Report } from './report.ts'

const STRATEGIES = new Map([
  ['least-busy', 'least_busy'],
  ['latency-based-routing', 'lowest_latency'],
  ['cost-based-routing', 'lowest_cost'],
])

const SDKS = new Map([
  ['anthropic', "Anthropic's SDK"],
  ['gemini', "Google's Gen AI SDK"],
  ['bedrock', "AWS's SDK"],
])

export interface Route {
  /** As the config has it. */
  readonly settings: object
  readonly comment: string | undefined
}

interface WeightedExit extends Exit {
  /** 0 if it takes no share of the load. */
  weight: number
}

/** A route for each name that LiteLLM answers to, in the order that it matches them. */
export function buildRoutes(groups: Groups, file: Section): Route[] {
  const builder = new RouteBuilder(groups, file)
  const routes = [...groups.names, ...groups.patterns].map((name) => builder.routeFor(name))
  if (groups.patterns.includes('*')) return routes
  // LiteLLM also gives `gpt-5` to `openai/*`, when nothing else takes it.
  for (const [prefix, models] of UNPREFIXED) {
    const pattern = `${prefix}/*`
    const exits = groups.patterns.includes(pattern) ? exitsOf(groups.membersOf(pattern)) : []
    if (exits.length === 0 || exits.some(({ model }) => model !== '*')) continue
    routes.push({ ...builder.routeFor(pattern, models), comment: `${pattern} without its prefix.` })
  }
  return routes
}

class RouteBuilder {
  readonly #groups: Groups
  readonly #report: Report
  readonly #strategy: string | undefined
  readonly #patterns: { matches: (name: string) => boolean; dialects: ReadonlySet<string> }[]

  constructor(groups: Groups, file: Section) {
    this.#groups = groups
    this.#report = file.context.report
    const strategy = file.section('router_settings').known('routing_strategy') ?? 'simple-shuffle'
    this.#strategy = STRATEGIES.get(strategy)
    if (!this.#strategy && strategy !== 'simple-shuffle') {
      this.#report.add('changes', 'It has no equivalent, so load is shared by weight.', 'routing_strategy')
    }
    this.#patterns = groups.patterns.map((pattern) => ({
      matches: compileGlobs([pattern]),
      dialects: dialectsOf(exitsOf(groups.membersOf(pattern))),
    }))
  }

  /** With `bare`, the route takes those names in place of a `PROVIDER/*`, and sends them as they are. */
  routeFor(name: string, bare?: readonly string[]): Route {
    const own = exitsOf(this.#groups.membersOf(name))
    const dialects = dialectsOf(own)
    const fallbacks = this.#groups
      .fallbacksOf(name)
      .flatMap((fallback) => this.#fallbackExits(name, fallback, dialects))
    const exits = distinct([...own, ...fallbacks])
    this.#review(name, own, dialects)

    const sharing = exits.filter(({ weight }) => weight > 0)
    const isShared = [...dialects].some((one) => sharing.filter(({ dialect }) => dialect.includes(one)).length > 1)
    // A strategy ranks every exit of a route, and would put a cheap fallback before the model that was asked for.
    const strategy = isShared && sharing.length === exits.length ? this.#strategy : undefined
    if (isShared && this.#strategy && !strategy) {
      this.#report.add('changes', 'Load is shared by weight, since a strategy would rank the fallbacks too.', name)
    }
    const terms = { strategy, max_failovers: exits.length - 1 > DEFAULT_MAX_FAILOVERS ? exits.length - 1 : undefined }
    const written = exits.map(({ to, model, weight }) => {
      const exit = {
        to,
        model: model === (bare ? '*' : name) ? undefined : model,
        weight: (isShared && !strategy && weight) || undefined,
      }
      return (exit.model ?? exit.weight) ? exit : to
    })
    // Else a caller in a dialect that only a fallback speaks would always get that fallback.
    const only = dialectsOf(exits).size > dialects.size ? oneOrMany([...dialects]) : undefined
    return {
      settings: {
        when: { dialect: only, model: bare ?? name },
        with: (terms.strategy ?? terms.max_failovers) ? terms : undefined,
        exit: oneOrMany(written),
      },
      comment: dialects.has('openai') ? undefined : `Callers need ${sdksFor(dialects)}.`,
    }
  }

  #fallbackExits(name: string, fallback: string, dialects: ReadonlySet<string>): WeightedExit[] {
    const exits = exitsOf(this.#groups.membersOf(fallback))
    const usable = exits.filter(({ dialect }) => dialect.some((one) => dialects.has(one)))
    if (usable.length === 0 && exits.length > 0) {
      this.#report.add('settings', 'A request cannot fall back to a model with another API.', `${name} → ${fallback}`)
    }
    return usable.sort((a, b) => b.weight - a.weight).map((exit) => ({ ...exit, weight: 0 }))
  }

  #review(name: string, exits: readonly Exit[], dialects: ReadonlySet<string>): void {
    if (!dialects.has('openai')) this.#report.add('callers', `Use ${sdksFor(dialects)}, not OpenAI's.`, name)
    else if (/claude/i.test(name) && !dialects.has('anthropic')) {
      this.#report.add('callers', "Use OpenAI's SDK. Anthropic's, and so Claude Code, cannot reach these.", name)
    }
    const members = this.#groups.membersOf(name).map(({ exits }) => dialectsOf(exits))
    if (![...dialectsOf(exits)].some((dialect) => members.every((spoken) => spoken.has(dialect)))) {
      this.#report.add('changes', "The group mixes APIs. A request reaches only the members with the caller's.", name)
    }
    if (exits.some(({ model }) => /embed/i.test(model) && model !== exits[0]?.model)) {
      const remark =
        'Embeddings keep to exits with the same model. If these are one model, give it one name with rename.'
      this.#report.add('changes', remark, name)
    }
    const takesOthers = this.#patterns.some(
      (pattern) => pattern.matches(name) && [...pattern.dialects].some((dialect) => !dialects.has(dialect)),
    )
    if (takesOthers) {
      this.#report.add('changes', 'A request in an API that these lack goes on to a wildcard route.', name)
    }
  }
}

/** The members of the lowest `order` share the load, and the others follow. */
function exitsOf(members: readonly Deployment[]): WeightedExit[] {
  const sorted = members.toSorted((a, b) => (a.order === b.order ? 0 : a.order - b.order))
  const first = sorted.filter(({ order }) => order === sorted[0]?.order)
  const measure = first[0]?.shares.findIndex((_, at) => first.some(({ shares }) => shares[at])) ?? -1
  return sorted.flatMap(({ exits, shares }, at) =>
    exits.map((exit) => ({ ...exit, weight: at < first.length ? (shares[measure] ?? 1) : 0 })),
  )
}

/** An exit that comes twice keeps its first place, and has both shares. */
function distinct(exits: readonly WeightedExit[]): WeightedExit[] {
  const found = new Map<string, WeightedExit>()
  for (const exit of exits) {
    const id = `${exit.to} ${exit.model}`
    found.set(id, { ...exit, weight: exit.weight + (found.get(id)?.weight ?? 0) })
  }
  return [...found.values()]
}

function dialectsOf(exits: readonly Exit[]): Set<string> {
  return new Set(exits.flatMap(({ dialect }) => dialect))
}

function sdksFor(dialects: ReadonlySet<string>): string {
  return [...dialects].map((dialect) => SDKS.get(dialect)).join(' or ')
}

function oneOrMany<Item>(items: Item[]): Item | Item[] {
  return items.length === 1 ? (items[0] as Item) : items
}
