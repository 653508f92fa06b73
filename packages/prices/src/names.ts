import { compileGlobs, isGlob } from '@throughline/patterns'

/** `-20250929`, `@20250929` or `-2024-08-06`. */
const DATE = /[-@]20\d\d(-?)[01]\d\1[0-3]\d(?=$|[-:])/
/** A version number. Those in `70b` and `4o` are a size and a name, and do not match. */
const VERSION = /(?<!\d)\d+(?![a-z\d])/g

/** The names under which a provider serves the same model, `model` first. Gemini takes a prefix, and Ollama a tag. */
export function spellingsOf(model: string): string[] {
  const bare = model.replace(/^models\//, '').replace(/:latest$/, '')
  return [...new Set([model, bare, bare.includes(':') ? bare : `${bare}:latest`])]
}

/** The names whose price is this model's too: its spellings, and those without its date. */
export function pricedNamesOf(model: string): string[] {
  return [...new Set([...spellingsOf(model), ...spellingsOf(model.replace(DATE, ''))])]
}

/**
 * What decides the price of a model on Bedrock: `regional.anthropic.claude-haiku-4-5` of
 * `us.anthropic.claude-haiku-4-5-20251001-v1:0`, or of an ARN that ends in that. Only `global.` is priced apart.
 */
export function bedrockNameOf(id: string): string {
  const [, scope, model] = /^(?:([a-z-]+)\.(?=[a-z]+\.))?(.*)$/s.exec(id.slice(id.lastIndexOf('/') + 1)) as string[]
  return `${scope === 'global' ? scope : 'regional'}.${model?.replace(DATE, '').replace(/-v?\d:\d$|-v1$/, '')}`
}

export function isSameModel(a: string, b: string): boolean {
  const names = pricedNamesOf(b)
  return pricedNamesOf(a).some((name) => names.includes(name))
}

/** What is left of a name without its version numbers and dates: `claude-opus` of `claude-opus-4-1`. */
export function familyOf(model: string): string {
  const words =
    model
      .toLowerCase()
      .replace(VERSION, '')
      .match(/[a-z\d]+/g) ?? []
  return words.filter((word) => word !== 'latest' && word !== 'models').join('-')
}

/** Larger for a later model of one family. A minor version is a decimal, so 4.20 comes before 4.3. */
export function versionOf(model: string): number {
  const numbers = model.toLowerCase().replace(DATE, '').match(VERSION) ?? []
  const [major = 0, minor = 0] = numbers.filter((digits) => digits.length < 3)
  // Some families are numbered only by year and month, as in `codestral-2508`.
  const date = numbers.find((digits) => digits.length >= 3) ?? 0
  return Number(`${major}.${minor}`) + Number(date) * 1e-12
}

/** Settings by model name or pattern. A name comes before a pattern, and a longer pattern before a shorter. */
export class ModelTable<Value> {
  readonly #byName: ReadonlyMap<string, Value>
  readonly #patterns: readonly (readonly [pattern: string, matches: (name: string) => boolean])[]

  constructor(entries: Iterable<readonly [string, Value]>) {
    this.#byName = new Map(entries)
    const patterns = [...this.#byName.keys()].filter(isGlob).sort((a, b) => b.length - a.length)
    this.#patterns = patterns.map((pattern) => [pattern, compileGlobs([pattern])])
  }

  /** The entries that apply to a model with any of these names, the closest first. */
  entriesFor(...models: string[]): [key: string, value: Value][] {
    if (this.#byName.size === 0) return []
    const names = models.flatMap(pricedNamesOf)
    const keys = [
      ...names.filter((name) => this.#byName.has(name)),
      ...this.#patterns.flatMap(([pattern, matches]) => (names.some(matches) ? pattern : [])),
    ]
    return keys.map((key) => [key, this.#byName.get(key) as Value])
  }
}
