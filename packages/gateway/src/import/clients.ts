import { isGlob } from '@throughline/patterns'
import type { Backend, ClientInput } from './backends.ts'
import { Unsupported } from './report.ts'
import { problemsWith } from './validate.ts'
import { UniqueNames } from './variables.ts'

export type PriceInput = NonNullable<ClientInput['prices']>[string]

/** One model on one client. */
export interface Exit {
  readonly to: string
  readonly model: string
  readonly dialect: readonly string[]
}

/** What a client says of one of its models. */
export interface ModelTerms {
  /** The name that routes use. The client renames it if the backend has another. */
  readonly model: string
  readonly price: PriceInput | undefined
}

interface Client {
  readonly name: string
  readonly settings: ClientInput
  readonly rename: Map<string, string>
  readonly prices: Map<string, PriceInput>
}

/** Clients with equal settings. There are several only where entries disagree on a model's name or price. */
interface Family {
  readonly clients: Client[]
  /** For each model, the terms that it has on each client in turn. */
  readonly terms: Map<string, string[]>
}

/** LiteLLM repeats a backend in each entry. This names each one once. */
export class Clients {
  readonly #families = new Map<string, Family>()
  readonly #all: Client[] = []
  readonly #names = new UniqueNames('-')

  get havePrices(): boolean {
    return this.#all.some(({ prices }) => prices.size > 0)
  }

  add(backend: Backend, { model, price }: ModelTerms): Exit {
    // A pattern's price would cover other entries' models, and their renames would catch its names.
    const apart = isGlob(model) && (price !== undefined || backend.isDeployment === true)
    // LiteLLM caps each deployment, and we cap a client, so a capped model gets a client of its own.
    const identity = JSON.stringify([backend.client, apart, backend.client.limits && backend.model])
    const family: Family = this.#families.get(identity) ?? { clients: [], terms: new Map() }
    const problems = family.clients.length === 0 && problemsWith({ clients: { it: backend.client } })
    if (problems) throw new Unsupported(problems)
    this.#families.set(identity, family)

    const terms = JSON.stringify([backend.model, price])
    const known = family.terms.get(model) ?? []
    family.terms.set(model, known)
    const index = known.includes(terms) ? known.indexOf(terms) : known.push(terms) - 1
    family.clients[index] ??= this.#create(backend)
    const { name, rename, prices } = family.clients[index]
    if (model !== backend.model) rename.set(model, backend.model)
    if (price) prices.set(model, price)
    return { to: name, model, dialect: backend.client.dialect }
  }

  /** The `clients` of the config. */
  toConfig(): Map<string, object> {
    return new Map(
      this.#all.map(({ name, settings: { dialect, provider, headers = {}, ...settings }, rename, prices }) => [
        name,
        {
          dialect: dialect?.length === 1 ? dialect[0] : dialect,
          ...settings,
          provider: provider === name ? undefined : provider,
          headers: Object.keys(headers).length > 0 ? headers : undefined,
          rename: rename.size > 0 ? rename : undefined,
          prices: prices.size > 0 ? prices : undefined,
        },
      ]),
    )
  }

  #create({ name, client: settings }: Backend): Client {
    const client = { name: this.#names.take(name), settings, rename: new Map(), prices: new Map() }
    this.#all.push(client)
    return client
  }
}
