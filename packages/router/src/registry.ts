import { isGlob } from '@throughline/patterns'
import { ModelTable, type Price } from '@throughline/prices'
import type { Policy } from './policy.ts'
import type { ModelSpec, RouterSpec } from './spec.ts'
import type { ClientInfo } from './types.ts'

export const CLASSES: readonly string[] = ['frontier', 'balanced', 'fast', 'embedding', 'local']
const CAPABILITIES = [
  'chat',
  'embeddings',
  'vision',
  'function_calling',
  'audio',
  'image_generation',
  'rerank',
  'moderation',
]

/** What each model is: as the config says, or else the catalogue. */
export class Registry {
  readonly capabilities: ReadonlySet<string>
  readonly classes: ReadonlySet<string>
  readonly #names: readonly string[]
  readonly #models: ModelTable<ModelSpec>
  readonly #prices: RouterSpec['prices']

  constructor({ models, prices }: RouterSpec) {
    this.#names = [...models.keys()].filter((name) => !isGlob(name))
    this.#models = new ModelTable(models)
    this.#prices = prices
    const specs = [...models.values()]
    this.capabilities = new Set([...CAPABILITIES, ...specs.flatMap((spec) => spec.capabilities ?? [])])
    this.classes = new Set([...CLASSES, ...specs.flatMap((spec) => spec.class ?? [])])
  }

  /** Every model that a selector can bring up, in the order that breaks ties. */
  names(policy: Policy, className?: string): Set<string> {
    const first = className === undefined ? undefined : policy.classMap.get(className)
    return new Set([...(first ?? []), ...this.#names, ...[...policy.classMap.values()].flat()])
  }

  /** Whether the model is listed with capabilities, and this is not among them. */
  lacks(name: string, capability: string): boolean {
    return this.#setting(name, 'capabilities')?.includes(capability) === false
  }

  /** A model that lists no capabilities is taken to chat, unless its class or its name says that it embeds. */
  can(name: string, capability: string, policy: Policy): boolean {
    const capabilities = this.#setting(name, 'capabilities')
    if (capabilities) return capabilities.includes(capability)
    const embeds =
      this.#setting(name, 'class') === 'embedding' ||
      policy.classMap.get('embedding')?.includes(name) ||
      /embed/i.test(name)
    return capability === (embeds ? 'embeddings' : 'chat')
  }

  isInClass(name: string, className: string, policy: Policy): boolean {
    const mapped = policy.classMap.get(className)
    if (mapped) return mapped.includes(name)
    // Being local is a matter of the client.
    if (className === 'local') return true
    const declared = this.#setting(name, 'class')
    return declared === className || (className === 'embedding' && !declared && this.can(name, 'embeddings', policy))
  }

  quality(name: string): number | undefined {
    return this.#setting(name, 'quality')
  }

  price(client: ClientInfo, model: string | undefined): Price | undefined {
    return this.#prices.of(client.name, model)
  }

  contextWindow(client: ClientInfo, model: string, name: string): number | undefined {
    const declared = this.#setting(model, 'contextWindow') ?? this.#setting(name, 'contextWindow')
    return declared ?? this.price(client, model)?.terms.contextWindow
  }

  #setting<Key extends keyof ModelSpec>(name: string, key: Key): ModelSpec[Key] | undefined {
    return this.#models.entriesFor(name).find(([, spec]) => spec[key] !== undefined)?.[1][key]
  }
}
