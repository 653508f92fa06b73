import { LRUCache } from 'lru-cache'
import type { Catalogue, Listing } from './catalogue.ts'
import { ModelTable } from './names.ts'
import { Price, type StatedPrice } from './price.ts'

/** Bounded, since callers choose model names. */
const REMEMBERED_MODELS = 2000
const LONGEST_NAME = 256

/** What the config says of one client's prices. */
export interface ClientPrices {
  readonly provider: string
  readonly local: boolean
  readonly factor: number
  /** By name or pattern. */
  readonly prices: ReadonlyMap<string, StatedPrice>
  /** What the backend calls a model. */
  rename(model: string): string
  /** What the catalogue's token rates are multiplied by, for a model as the backend calls it. */
  premium?(model: string): number | undefined
}

export interface PriceListSpec {
  readonly clients: ReadonlyMap<string, ClientPrices>
  /** By name or pattern. */
  readonly models: ReadonlyMap<string, StatedPrice>
  /** Missing if nothing is metered or ranked by cost. */
  readonly catalogue: Catalogue | undefined
}

interface Client extends ClientPrices {
  readonly table: ModelTable<StatedPrice>
  readonly providerId: string | undefined
  /** False for a model that has no price. */
  known?: LRUCache<string, Price | false>
}

interface Found {
  readonly listing: Listing
  readonly ofFamily: boolean
}

const FREE = new Price({})

/** What each model costs on each client. */
export class PriceList {
  readonly #clients: ReadonlyMap<string, Client>
  readonly #models: ModelTable<StatedPrice>
  readonly #catalogue: Catalogue | undefined

  constructor({ clients, models, catalogue }: PriceListSpec) {
    const compile = (client: ClientPrices): Client => ({
      ...client,
      table: new ModelTable(client.prices),
      providerId: catalogue?.providerId(client.provider),
    })
    this.#clients = new Map([...clients].map(([name, client]) => [name, compile(client)]))
    this.#models = new ModelTable(models)
    this.#catalogue = catalogue
  }

  /** Missing if neither the config nor the catalogue knows the model or its family. */
  of(clientName: string, model: string | undefined): Price | undefined {
    const client = this.#clients.get(clientName) as Client
    if (model === undefined) return client.local ? FREE : undefined
    if (model.length > LONGEST_NAME) return this.#find(client, model)
    client.known ??= new LRUCache({ max: REMEMBERED_MODELS })
    let price = client.known.get(model)
    if (price === undefined) {
      price = this.#find(client, model) ?? false
      client.known.set(model, price)
    }
    return price || undefined
  }

  /** In USD, if the cost that a reply states counts for this client. A price in the config comes before it. */
  billed(clientName: string, price: Price | undefined, usd: number, onlyFrom: string | undefined): number | undefined {
    const { local, providerId, factor } = this.#clients.get(clientName) as Client
    const counts = !local && !price?.terms.stated?.length && (onlyFrom === undefined || onlyFrom === providerId)
    return counts ? usd * factor : undefined
  }

  /** The catalogue's id for the client's provider. */
  providerOf(clientName: string): string | undefined {
    return this.#clients.get(clientName)?.providerId
  }

  #find(client: Client, model: string): Price | undefined {
    // A renamed model is priced by what the backend calls it or, if that is a private name, by its own.
    const sent = client.rename(model)
    const names = [sent, model]
    const own = client.table.entriesFor(...names)[0]?.[1]
    const general = client.local
      ? undefined
      : (this.#models.entriesFor(model)[0] ?? this.#models.entriesFor(...names)[0])?.[1]
    const stated = [general, own].filter((price) => price !== undefined)
    // The maker's rates give a stated price its ratios. They are not what an unknown provider charges.
    const maker = stated.length > 0 ? this.#catalogue?.makerOf(model) : undefined
    const { listing, ofFamily } = this.#listingOn(client, sent, model) ?? this.#listingOf(maker, [model]) ?? {}
    const contextWindow = ofFamily ? undefined : listing?.contextWindow
    const isFree = client.local || (client.providerId === 'openrouter' && sent.endsWith(':free'))
    if (stated.length === 0 && isFree) return new Price({ contextWindow })
    if (stated.length === 0 && !listing) return undefined
    const premium = stated.length === 0 ? client.premium?.(sent) : undefined
    return new Price({ listing, ofFamily, stated, factor: client.factor, premium, contextWindow })
  }

  #listingOn({ provider, providerId }: Client, sent: string, model: string): Found | undefined {
    // Vertex's OpenAI endpoint wants the publisher before a name.
    if (providerId === 'google') return this.#listingOf(provider, [sent, sent.replace(/^google\//, ''), model])
    if (providerId !== 'aws') return this.#listingOf(provider, [sent, model])
    // On Bedrock only the id that was sent says which region's price applies. By any other name it is a guess.
    const found = this.#listingOf(provider, [sent])
    const guess = found ? undefined : this.#listingOf(provider, [model, `anthropic.${model}`])
    return found ?? (guess && { ...guess, ofFamily: true })
  }

  #listingOf(provider: string | undefined, names: string[]): Found | undefined {
    if (provider === undefined) return undefined
    for (const ofFamily of [false, true]) {
      for (const name of names) {
        const listing = ofFamily
          ? this.#catalogue?.findNewestOfFamily(provider, name)
          : this.#catalogue?.find(provider, name)
        if (listing) return { listing, ofFamily }
      }
    }
    return undefined
  }
}
