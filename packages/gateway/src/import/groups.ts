import { carryOver, isGlob } from '@throughline/patterns'
import { isMapping } from '../config/schema/values.ts'
import { makerOf } from './backends.ts'
import type { Deployment } from './deployments.ts'
import { isPlain, type Section } from './litellm-file.ts'
import { Unsupported } from './report.ts'

const DEFAULT_MAX_FALLBACKS = 5

/** LiteLLM's rules for a name: which deployments serve it, and which names it falls back to. */
export class Groups {
  readonly #groups = new Map<string, Deployment[]>()
  readonly #aliases = new Map<string, string>()
  readonly #fallbacks = new Map<string, readonly string[]>()
  readonly #maxDepth: number
  /** The longest first, as LiteLLM tries them. */
  readonly patterns: readonly string[]

  constructor(deployments: readonly Deployment[], file: Section) {
    for (const deployment of deployments) {
      const members = this.#groups.get(deployment.group) ?? []
      members.push(deployment)
      this.#groups.set(deployment.group, members)
    }
    this.patterns = [...this.#groups.keys()].filter(isGlob).sort((a, b) => b.length - a.length)

    const router = file.section('router_settings')
    const aliases = router.section('model_group_alias')
    for (const alias of aliases.names) {
      const name = isMapping(aliases.peek(alias)) ? aliases.section(alias).known('model') : aliases.known(alias)
      if (name && !isGlob(alias + name)) this.#aliases.set(alias, name)
      else file.context.report.add('settings', 'An alias is one name for another, with no *.', alias)
    }
    this.#maxDepth = router.number('max_fallbacks') ?? DEFAULT_MAX_FALLBACKS
    this.#readFallbacks([router, file.section('litellm_settings')])
    this.#reportDangling(file)
  }

  /** Every name that needs a route of its own, before the patterns. */
  get names(): string[] {
    // Fallbacks for `gpt-5` also hold for `openai/gpt-5`, if a pattern serves that.
    const withFallbacks = [...this.#fallbacks.keys()].flatMap((name) =>
      this.#groups.has(`${makerOf(name)}/*`) ? spellingsOf(name) : name,
    )
    const names = new Set([...this.#groups.keys(), ...this.#aliases.keys(), ...withFallbacks])
    return [...names].filter((name) => this.#isOneModel(name))
  }

  /** With each `*` in a model filled in, unless `asked` is itself a pattern. */
  membersOf(asked: string): readonly Deployment[] {
    const name = this.#aliases.get(asked) ?? asked
    const members = this.#groups.get(name)
    if (members) return members
    for (const spelling of spellingsOf(name)) {
      const pattern = this.patterns.find((pattern) => carryOver(spelling, pattern, pattern))
      if (pattern === undefined) continue
      return (this.#groups.get(pattern) as Deployment[]).map(({ exits, ...member }) => ({
        ...member,
        exits: exits.map((exit) => ({ ...exit, model: carryOver(spelling, pattern, exit.model) as string })),
      }))
    }
    return []
  }

  fallsToPattern(name: string): boolean {
    return !this.#groups.has(name) && this.membersOf(name).length > 0
  }

  /** In the order that LiteLLM tries them: a fallback's own come before the next one. */
  fallbacksOf(asked: string): string[] {
    const chain = new Set([asked])
    const follow = (names: readonly string[] | undefined, depth: number): void => {
      for (const name of depth < this.#maxDepth ? (names ?? []) : []) {
        if (chain.has(name) || !this.#isOneModel(name)) continue
        chain.add(name)
        follow(this.#ownFallbacks(name), depth + 1)
      }
    }
    follow(this.#ownFallbacks(asked) ?? this.#fallbacks.get('*'), 0)
    return [...chain].slice(1)
  }

  #isOneModel(name: string): boolean {
    return isPlain(name) && !isGlob(name) && this.membersOf(name).length > 0
  }

  #ownFallbacks(name: string): readonly string[] | undefined {
    const spellings = isGlob(name) ? [] : [name, this.#aliases.get(name) ?? name, name.replace(/^[\w-]+\//, '')]
    return spellings.map((spelling) => this.#fallbacks.get(spelling)).find(Boolean)
  }

  /** The router's setting takes the place of the one in `litellm_settings`, and the first item for a name counts. */
  #readFallbacks(sections: readonly Section[]): void {
    const [listed, defaults] = ['fallbacks', 'default_fallbacks'].map((name) => {
      return sections.map((section) => section.list(name)).find((items) => items.length > 0) ?? []
    }) as [unknown[], unknown[]]
    for (const item of [...listed, { '*': defaults }]) {
      if (!isMapping(item)) throw new Unsupported('Each item of fallbacks must be a name with its list, as in a: [b].')
      for (const [name, targets] of Object.entries(item)) {
        if (!this.#fallbacks.has(name)) this.#fallbacks.set(name, [targets ?? []].flat().map(nameOf))
      }
    }
  }

  #reportDangling({ context: { report } }: Section): void {
    const isMissing = (name: string): boolean => !this.#isOneModel(name)
    for (const alias of [...this.#aliases.keys()].filter(isMissing)) {
      report.add('settings', 'The alias leads to no model that was imported.', alias)
    }
    for (const [name, targets] of this.#fallbacks) {
      if (name !== '*' && isMissing(name)) {
        report.add('settings', 'These fallbacks are for no single model that was imported.', name)
      }
      for (const target of targets.filter(isMissing)) {
        report.add('settings', 'The fallback is no single model that was imported.', `${name} → ${target}`)
      }
    }
  }
}

/** The name, and then the name behind its maker's prefix, if LiteLLM knows the maker. */
function spellingsOf(name: string): string[] {
  const maker = makerOf(name)
  return maker === undefined ? [name] : [name, `${maker}/${name}`]
}

function nameOf(target: unknown): string {
  return String(isMapping(target) ? target.model : target)
}
