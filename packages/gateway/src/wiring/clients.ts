import { isDeepStrictEqual } from 'node:util'
import {
  type BackendOptions,
  BackendSet,
  type BackendSettings,
  type Connections,
  Credential,
  type Identity,
  type OwnCallSettings,
} from '@throughline/backends'
import {
  BetaBinding,
  ClientBinding,
  type ClientSettings,
  proxyFromEnv,
  RequestHeaders,
  Target,
} from '@throughline/bindings'
import { dialectNamed, MODEL_LIST } from '@throughline/dialects'
import { Pool } from '@throughline/http'
import { platforms } from '@throughline/platforms'
import { HeaderList } from '@throughline/stream'
import type { ClientConfig, Config } from '../config/index.ts'
import { cloudKeyOf } from '../config/schema/client.ts'

export interface Client {
  readonly settings: ClientSettings
  readonly credential: Credential | undefined
  readonly backends: BackendSet
}

export type Clients = ReadonlyMap<string, Client>

export function clientSettings(name: string, client: ClientConfig): ClientSettings {
  const { url, key, rename, ca, proxy, timeouts } = client
  return {
    name,
    url,
    platform: client.platform && platforms[client.platform],
    place: { location: client.location ?? '', project: client.project },
    identity: identityOf(client),
    key: typeof key === 'object' && 'from' in key ? 'none' : key,
    keyHeader: client.key_header,
    rename,
    headers: [...client.headers],
    dropHeaders: client.drop_headers,
    dropBetas: client.drop_betas,
    query: [...client.query],
    includeUsage: client.include_usage,
    timeouts: { connectMs: timeouts.connect, firstByteMs: timeouts.first_byte, idleMs: timeouts.idle },
    ca,
    proxy: proxy === 'none' || client.expand_dns ? undefined : (proxy ?? proxyFromEnv(url, process.env)),
  }
}

function identityOf({ key, platform, location }: ClientConfig): Identity | undefined {
  const { from, profile, role_arn: roleArn } = cloudKeyOf(key) ?? {}
  if (from !== 'aws') return from && { from }
  return {
    from,
    profile,
    roleArn,
    region: location as string,
    service: (platform && platforms[platform].service) as string,
  }
}

/** Clients with the same identity share its token, across reloads too. */
function credentialFor(
  settings: ClientSettings,
  others: readonly Clients[],
  options: BackendOptions,
): Credential | undefined {
  const { identity, timeouts } = settings
  if (!identity) return undefined
  const waitMs = timeouts.connectMs
  const alike = others
    .flatMap((clients) => [...clients.values()])
    .find(({ settings }) => isDeepStrictEqual(settings.identity, identity) && settings.timeouts.connectMs === waitMs)
  return alike?.credential ?? new Credential(identity, { now: options.now, warn: options.warn, waitMs })
}

function backendSettings(name: string, client: ClientConfig): BackendSettings {
  const { url, enabled, limits, discover, dialect } = client
  return {
    client: name,
    url,
    expandsDns: client.expand_dns && enabled,
    limit: limits && {
      concurrentRequests: limits.concurrent_requests,
      queueSize: limits.queue_size,
      queueTimeoutMs: limits.queue_timeout,
    },
    discover: discover && enabled ? { everyMs: discover, dialect: dialectNamed(dialect[0] as string) } : undefined,
  }
}

/** Not inside `buildClients`, where the closure would keep each earlier config's clients in memory. */
function connectorFor(
  settings: ClientSettings,
  credential: Credential | undefined,
  options: BackendOptions,
  onFault: (thrown: unknown) => void,
): (address: string | undefined) => Connections {
  const dropsBetas = settings.platform || credential || settings.dropBetas.length > 0
  return (address) => {
    const pool = new Pool({ origin: settings.url, address, ca: settings.ca, proxy: settings.proxy }, onFault)
    const plain = new ClientBinding(settings, pool, credential)
    return {
      exit: dropsBetas ? new BetaBinding(plain, settings, options) : plain,
      ownCalls: { ...ownCallSettings(settings, credential), ip: address },
      close: () => pool.close(),
    }
  }
}

/** A client whose settings have not changed is kept, with its open connections and its list of models. */
export async function buildClients(
  config: Config,
  previous: Clients,
  options: BackendOptions,
  onFault: (thrown: unknown) => void,
): Promise<Clients> {
  const clients = new Map<string, Client>()
  const build = (settings: ClientSettings, ofBackends: BackendSettings): Client => {
    const credential = credentialFor(settings, [previous, clients], options)
    const connect = connectorFor(settings, credential, options, onFault)
    const backends = new BackendSet(ofBackends, connect, options, previous.get(settings.name)?.backends)
    return { settings, credential, backends }
  }
  for (const [name, client] of config.clients) {
    const wanted = [clientSettings(name, client), backendSettings(name, client)] as const
    const kept = previous.get(name)
    const isSame = kept && isDeepStrictEqual([kept.settings, kept.backends.settings], wanted)
    clients.set(name, isSame ? kept : build(...wanted))
  }
  await Promise.all([...clients.values()].map(({ backends }) => backends.prepare()))
  return clients
}

export function closeClients(clients: Clients, except?: Clients): void {
  for (const [name, client] of clients) {
    if (except?.get(name) === client) continue
    client.backends.close()
  }
}

/** The gateway's own calls get the URL, key and headers that a relayed request would. */
function ownCallSettings(settings: ClientSettings, credential: Credential | undefined): OwnCallSettings {
  const { name, key, ca, proxy } = settings
  const target = new Target(settings)
  return {
    name,
    origin: target.origin,
    passesCallerKey: key === 'caller',
    credential,
    ca,
    proxy,
    address: (dialect, path, { query, headers }) => ({
      target:
        target.pathOf({ dialect, path, endpoint: MODEL_LIST.endpoint, model: undefined, stream: false }) +
        target.query(query),
      headers: new RequestHeaders(settings, dialect).from(HeaderList.of([...headers]), {
        decoded: false,
        plainReply: true,
      }).list,
    }),
  }
}
