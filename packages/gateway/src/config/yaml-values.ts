import { type Alias, isAlias, isMap, isNode, isScalar, isSeq, type Node, type Pair } from 'yaml'
import { isMapping } from './schema/values.ts'

/** Enough for every project to share an anchor, and too few for aliases of aliases to fill the memory. */
const MOST_ALIASED_VALUES = 5_000_000

export interface YamlErrors {
  repeated(pair: Pair, first: Pair): void
  invalid(cause: string, node: unknown): never
}

interface Anchored {
  readonly value: unknown
  readonly size: number
}

/** Turns YAML nodes into plain values in one pass. The library's checks of keys and its aliases are both quadratic. */
export class YamlValues {
  readonly #errors: YamlErrors
  readonly #pairs = new Map<unknown, Map<string, Pair>>()
  /** An anchor has no value yet while its own node is being read. */
  readonly #anchors = new Map<string, Anchored | undefined>()
  #written = 0
  #aliased = 0

  constructor(errors: YamlErrors) {
    this.#errors = errors
  }

  read(node: unknown): unknown {
    if (isAlias(node)) return this.#follow(node)
    if (!isNode(node)) return null
    if (!node.anchor) return this.#valueOf(node)
    const before = this.#written + this.#aliased
    this.#anchors.set(node.anchor, undefined)
    const value = this.#valueOf(node)
    this.#anchors.set(node.anchor, { value, size: this.#written + this.#aliased - before })
    return value
  }

  pairOf(mapping: unknown, name: string): Pair | undefined {
    return this.#pairs.get(mapping)?.get(name)
  }

  #valueOf(node: Node): unknown {
    this.#written++
    if (isSeq(node)) return node.items.map((item) => this.read(item))
    if (!isMap(node)) return isScalar(node) ? node.value : null

    const pairs = new Map<string, Pair>()
    this.#pairs.set(node, pairs)
    const entries = node.items.map((pair): [string, unknown] => {
      const name = String(this.read(pair.key) ?? '')
      const first = pairs.get(name)
      if (first) this.#errors.repeated(pair, first)
      pairs.set(name, pair)
      return [name, this.read(pair.value)]
    })
    const values = Object.fromEntries(entries)
    return pairs.has('<<') ? this.#merge(values, pairs.get('<<')?.value) : values
  }

  /** A mapping's own settings win, then those of the earlier anchor. */
  #merge({ '<<': bases, ...own }: Record<string, unknown>, node: unknown): unknown {
    const layers = [own, bases].flat()
    if (!layers.every(isMapping)) return this.#errors.invalid('<< takes a mapping, or a list of them', node)
    return Object.fromEntries(layers.reverse().flatMap((layer) => Object.entries(layer)))
  }

  #follow(alias: Alias): unknown {
    const anchored = this.#anchors.get(alias.source)
    if (!anchored) {
      const unknown = 'no anchor has this name. Put a value that starts with * in quotes'
      return this.#errors.invalid(
        this.#anchors.has(alias.source) ? 'this alias is inside its own anchor' : unknown,
        alias,
      )
    }
    this.#aliased += anchored.size
    if (this.#aliased > MOST_ALIASED_VALUES)
      this.#errors.invalid(`aliases add over ${MOST_ALIASED_VALUES} values`, alias)
    return anchored.value
  }
}
