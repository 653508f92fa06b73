import { resolve } from 'node:path'
import { platforms } from '@throughline/platforms'
import type { z } from 'zod'
import { type client, cloudKeyOf } from './schema/client.ts'
import type { ConfigFile } from './schema/file.ts'

export type ServerConfig = ConfigFile['server'][number]
export type RouteConfig = ConfigFile['routes'][number]
/** A client before its `provider` and `url` get their defaults. */
export type ClientEntry = z.output<typeof client>
export type ClientConfig = ClientEntry & { provider: string; url: string }
export type ModelConfig = ValueOf<ConfigFile['models']>
export type AlertsConfig = NonNullable<ConfigFile['alerts']>
export type RoutingConfig = NonNullable<ConfigFile['routing']>
export type TenantConfig = ValueOf<NonNullable<ConfigFile['tenants']>>
export type ProjectConfig = ValueOf<TenantConfig['projects']>
export type LimitsConfig = NonNullable<TenantConfig['limits']>

type ValueOf<Entries> = Entries extends Map<string, infer Value> ? Value : never

/**
 * A checked config: the file's keys, with defaults filled in, durations in milliseconds, sizes in bytes and every
 * mapping of names a Map. It is plain data, so it survives `structuredClone`.
 */
export interface Config extends Omit<ConfigFile, '$schema' | 'clients' | 'metering' | 'tenants'> {
  clients: Map<string, ClientConfig>
  metering: boolean
  tenants: Map<string, TenantConfig>
  /** The file has a `tenants` section, though it may be empty, so every request needs a key. */
  has_tenants: boolean
  /** Something beyond a route's own order may choose the candidate. */
  has_router: boolean
  /** Some client is sent a credential that is not the caller's. */
  spends_own_keys: boolean
}

const CREDENTIAL_NAME = /auth|key|token|secret|sig|cookie|passw|credential|^code$/i

export function hasOwnCredential({ key, headers, query }: ClientEntry): boolean {
  return typeof key === 'object' || [...headers.keys(), ...query.keys()].some((name) => CREDENTIAL_NAME.test(name))
}

/** An entry of `models` that has only a price changes nothing of what is routed or listed. */
export function isInRegistry({ price, ...description }: ModelConfig): boolean {
  return price === undefined || Object.values(description).some((value) => value !== undefined)
}

/** Whether a request may have more than one backend to go to. */
export function hasSeveralExits({ routes, clients, has_router }: Config): boolean {
  const isSeveral = ({ exit }: RouteConfig): boolean =>
    exit.length > 1 || exit.some(({ to }) => clients.get(to)?.expand_dns)
  return has_router || routes.some(isSeveral)
}

export function completeConfig({ $schema: _, ...file }: ConfigFile, baseDir: string): Config {
  const { clients, models, routes, routing, store, tenants } = file
  return {
    ...file,
    clients: new Map([...clients].map(([name, client]) => [name, completeClient(name, client)])),
    store: 'path' in store ? { path: resolve(baseDir, store.path) } : store,
    tenants: tenants ?? new Map(),
    has_tenants: tenants !== undefined,
    metering: tenants !== undefined || file.metering === true,
    has_router:
      [...models.values()].some(isInRegistry) ||
      tenants !== undefined ||
      routing !== undefined ||
      routes.some((route) => route.with.strategy),
    spends_own_keys: [...clients.values()].some(hasOwnCredential),
  }
}

function completeClient(name: string, client: ClientEntry): ClientConfig {
  const platform = client.platform && platforms[client.platform]
  const usual = platform?.provider ?? (cloudKeyOf(client.key)?.from === 'azure' ? 'azure' : name)
  const url = client.url ?? (platform?.origin(client.location as string) as string)
  return { ...client, url, provider: client.provider ?? usual }
}
