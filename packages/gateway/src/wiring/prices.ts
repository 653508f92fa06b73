import { carryOverFirst, compileGlobs, isGlob, renamed } from '@throughline/patterns'
import { platforms } from '@throughline/platforms'
import { Billing, Catalogue, type ClientPrices, type Price, PriceList, type StatedPrice } from '@throughline/prices'
import type { ClientConfig, Config, ModelConfig, TenantConfig } from '../config/index.ts'

export async function buildPrices(config: Config): Promise<PriceList> {
  const stated = [...config.models].flatMap(([name, { price }]) =>
    price ? [[name, statedPrice(`models.${name}.price`, price)] as const] : [],
  )
  return new PriceList({
    clients: new Map([...config.clients].map(([name, client]) => [name, clientPrices(name, client)])),
    models: new Map(stated),
    catalogue: config.metering || config.has_router ? await Catalogue.load() : undefined,
  })
}

/** Tells the operator at once of the models in the config whose price is missing or a guess. */
export function buildBilling(config: Config, prices: PriceList, warn: (message: string) => void): Billing {
  const billing = new Billing(prices, warn)
  for (const { client, model, price } of doubtfulPrices(config, prices)) {
    if (price) billing.warnOfGuess(client, model, price)
    else warn(describeUnpriced(client, model))
  }
  return billing
}

function clientPrices(name: string, client: ClientConfig): ClientPrices {
  const { provider, local, price_factor, prices, rename, location } = client
  const platform = client.platform && platforms[client.platform]
  return {
    provider,
    local,
    factor: price_factor,
    prices: new Map(
      [...prices].map(([model, price]) => [model, statedPrice(`clients.${name}.prices.${model}`, price)]),
    ),
    rename: (model) => renamed(rename, model),
    premium: (model) => platform?.premium?.(model, location as string),
  }
}

function statedPrice(setting: string, price: NonNullable<ModelConfig['price']>): StatedPrice {
  const table = {
    input_mtok: price.input,
    cache_read_mtok: price.cached_input,
    cache_write_mtok: price.cache_write,
    output_mtok: price.output,
    audio_hours: price.per_minute && price.per_minute * 60,
    requests_kcount: price.per_request && price.per_request * 1000,
  }
  return { setting, table }
}

export interface DoubtfulPrice {
  readonly client: string
  readonly model: string
  /** The price of the newest model of its family. Without one, a money limit refuses the model. */
  readonly price: Price | undefined
}

/** Of the models that the config names, on each client that a route sends them to. */
export function doubtfulPrices(config: Config, prices: PriceList): DoubtfulPrice[] {
  if (!config.metering) return []
  const isLimited = [...config.tenants.values()].some(limitsMoney)
  const found = new Map<string, DoubtfulPrice>()
  for (const [client, model] of modelsSent(config)) {
    const price = prices.of(client, model)
    if (price ? price.isGuess : isLimited) found.set(JSON.stringify([client, model]), { client, model, price })
  }
  return [...found.values()]
}

export function describeUnpriced(client: string, model: string): string {
  return (
    `The model ${JSON.stringify(model)} on ${client} has no price, so it is never used under a money limit. ` +
    `Set models.${model}.price, or the provider of clients.${client} if the price catalogue lists it.`
  )
}

function limitsMoney(tenant: TenantConfig): boolean {
  return [tenant, tenant.project_defaults, ...tenant.projects.values()].some(
    (terms) =>
      (terms?.limits?.usd_per_request ?? terms?.limits?.usd_per_day ?? terms?.limits?.usd_per_month) !== undefined,
  )
}

function* modelsSent(config: Config): Generator<[client: string, model: string]> {
  const unrouted = new Set(modelsNamed(config))
  for (const route of config.routes) {
    const patterns = route.when.flatMap(({ model = ['*'] }) => model)
    const names = [...unrouted].filter(compileGlobs(patterns))
    // A route that also asks for a dialect, a path or a tenant leaves some of a name's requests to later routes.
    if (route.when.some(({ dialect, path, tenant }) => !dialect && !path && !tenant)) {
      for (const name of names) unrouted.delete(name)
    }
    for (const { to, model = route.with.model } of route.exit) {
      if (model !== undefined && !isGlob(model)) yield [to, model]
      else for (const name of names) yield [to, (model && carryOverFirst(name, patterns, model)) ?? name]
    }
  }
}

function modelsNamed({ routes, models, clients, routing, tenants }: Config): string[] {
  const levels = [...tenants.values()].flatMap((tenant) => [
    tenant,
    tenant.project_defaults,
    ...tenant.projects.values(),
  ])
  const policies = [routing, ...levels.map((level) => level?.routing)].filter((policy) => policy !== undefined)
  return [
    ...routes.flatMap(({ when }) => when.flatMap(({ model = [] }) => model)),
    ...models.keys(),
    ...[...clients.values()].flatMap(({ rename }) => [...rename.keys()]),
    ...policies.flatMap(({ class_map, allow_models = [], enforce }) => [
      ...[...(class_map?.values() ?? [])].flat(),
      ...allow_models,
      ...(enforce?.model ? [enforce.model] : []),
    ]),
  ].filter((name) => !isGlob(name))
}
