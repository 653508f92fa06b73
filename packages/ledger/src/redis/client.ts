import { isIP } from 'node:net'
import { type ConnectionOptions, checkServerIdentity } from 'node:tls'
import type { Cluster, ClusterNode, Redis, RedisOptions } from 'ioredis'
import { checkFormat, FORMAT } from '../format.ts'
import type { Keys } from './keys.ts'
import { APPLY, INSPECT, LIST_DAYS, type Outcome } from './script.ts'
import { DEFAULT_TIMEOUT_MS, type RedisSettings } from './settings.ts'

export const CONNECT_TIMEOUT_MS = 5000

/** Redis answers, and has no database of that number. */
export class DatabaseError extends Error {}

export type Client = (Redis | Cluster) & {
  applyBatch(tenantKey: string, batch: string): Promise<Outcome>
  listDays(tenantKey: string, query: string): Promise<string>
  inspect(
    tenantKey: string,
    query: string,
  ): Promise<
    [today: number, month: number, grantedToday: number, grantedMonth: number, reserved: number, inFlight: number][]
  >
}

function urlOf(address: string): URL {
  const url = URL.parse(address.includes('://') ? address : `redis://${address}`)
  // The address is not quoted, since it may hold a password.
  if (!url || !/^rediss?:$/.test(url.protocol)) throw new Error('A Redis address is redis://…, rediss://… or host:port')
  return url
}

function endpointOf(url: URL, defaultPort = 6379): { host: string; port: number } {
  return { host: url.hostname.replace(/^\[|\]$/g, ''), port: Number(url.port || defaultPort) }
}

/** The address that gives the data nodes' credentials and database. */
function mainUrlOf({ url, sentinel, cluster }: RedisSettings): URL {
  return urlOf(url ?? cluster?.[0] ?? sentinel?.nodes[0] ?? '')
}

function databaseOf(url: URL): number {
  return Number(url.pathname.slice(1))
}

function isSecure(url: URL): boolean {
  return url.protocol === 'rediss:'
}

/**
 * A data node's certificate may name the node, as a Sentinel or the Cluster does, or the host of `main`, which the nodes
 * of a managed service share. Without `host`, the node is whichever the connection goes to.
 */
function tlsOf(main: URL, host?: string): ConnectionOptions {
  const shared = endpointOf(main).host
  // SNI takes names only.
  const servername = host && [host, shared].find((name) => !isIP(name))
  return {
    ...(servername && { servername }),
    checkServerIdentity: (reached, certificate) =>
      checkServerIdentity(shared, certificate) && checkServerIdentity(host ?? reached, certificate),
  }
}

/** For messages: without credentials. */
export function nameOf({ url, sentinel, cluster }: RedisSettings): string {
  const hosts = (sentinel?.nodes ?? cluster ?? [url ?? '']).map((address) => urlOf(address).host)
  return `Redis at ${hosts.join(', ')}`
}

/**
 * Makes clients that connect once, and neither reconnect nor resend: whoever holds one replaces it.
 * Each starts from another Sentinel or Cluster node than the last, in case that one is the trouble.
 */
export async function clientMaker(settings: RedisSettings): Promise<() => Client> {
  const { default: ioredis } = await import('ioredis')
  const { url, sentinel, cluster } = settings
  const seeds = (sentinel?.nodes ?? cluster ?? [url ?? '']).map(urlOf)
  const main = mainUrlOf(settings)
  const secure = isSecure(main) || (cluster !== undefined && seeds.some(isSecure))
  const node = {
    username: decodeURIComponent(main.username),
    password: decodeURIComponent(main.password),
    db: databaseOf(main),
    protocol: 2,
    autoResendUnfulfilledCommands: false,
    disconnectTimeout: 0,
  } as const
  const scripts = {
    applyBatch: { lua: APPLY, numberOfKeys: 1 },
    inspect: { lua: INSPECT, numberOfKeys: 1 },
    listDays: { lua: LIST_DAYS, numberOfKeys: 1 },
  }
  const once = { lazyConnect: true, scripts }
  const never = (): null => null
  let turn = 0

  const makeCluster = (nodes: ClusterNode[]): Cluster => {
    const client = new ioredis.Cluster(nodes, {
      ...once,
      clusterRetryStrategy: never,
      redisOptions: node,
      // Names stay names, so that certificates can be checked against them.
      ...(secure && { dnsLookup: (name, found) => found(null, name) }),
    })
    return client.on('+node', ({ options }: Redis) => {
      if (secure) options.tls = tlsOf(main, options.host)
    })
  }

  const make = (): Redis | Cluster => {
    const start = turn++ % seeds.length
    const nodes = [...seeds.slice(start), ...seeds.slice(0, start)].map((it) => endpointOf(it, sentinel && 26_379))
    if (cluster) return makeCluster(nodes)
    const place: RedisOptions = sentinel
      ? {
          name: sentinel.name,
          sentinels: nodes,
          sentinelPassword: sentinel.password,
          sentinelRetryStrategy: never,
          sentinelCommandTimeout: settings.timeoutMs ?? DEFAULT_TIMEOUT_MS,
          failoverDetector: true,
          ...(seeds.some(isSecure) && { sentinelTLS: {} }),
          ...(secure && { enableTLSForSentinelMode: true, tls: tlsOf(main) }),
        }
      : { ...nodes[0], ...(secure && { tls: tlsOf(main, nodes[0]?.host) }) }
    return new ioredis.Redis({ ...place, ...node, ...once, retryStrategy: never })
  }
  return make as () => Client
}

/** Rejects with the cause, where ioredis itself says only that the connection is closed. */
export async function connect(client: Client, settings: RedisSettings): Promise<void> {
  let cause: unknown
  client.on('error', (error) => {
    cause ??= error
  })
  // A Cluster does not say why it could not reach a node. A connection of the node's own does.
  let first: Redis | undefined
  client.once('+node', (node: Redis) => {
    first = node
  })
  await within(CONNECT_TIMEOUT_MS, client.connect()).catch(async (error) => {
    const alone = first?.duplicate() as Client | undefined
    if (alone) await connect(alone, settings).finally(() => alone.disconnect())
    throw cause ?? error
  })
  const database = databaseOf(mainUrlOf(settings))
  if (database === 0) return
  // ioredis has selected it already, but if that failed it carries on in database 0.
  await within(CONNECT_TIMEOUT_MS, client.select(database)).catch((error: Error) => {
    if (!error.message.startsWith('ERR')) throw error
    throw new DatabaseError(
      `${nameOf(settings)} has no database ${database}, which the store's URL names: ${error.message}`,
    )
  })
}

/** A `maxmemory-policy` under which some node drops keys. INFO tells it even where CONFIG is forbidden. */
export async function evictingPolicyOf(client: Client): Promise<string | undefined> {
  const nodes = 'nodes' in client ? client.nodes('master') : [client]
  const reports = await Promise.all(nodes.map((node) => node.info('memory').catch(() => '')))
  return /^maxmemory_policy:(?!noeviction)(\S+)/m.exec(reports.join('\n'))?.[1]
}

export async function checkStoredFormat(client: Client, keys: Keys, name: string): Promise<void> {
  checkFormat(Number((await client.get(keys.format)) ?? FORMAT), `${keys.format} in ${name}`)
}

export function ping(client: Client): Promise<unknown> {
  return client.ping()
}

export function within<T>(ms: number, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    // If it was this process that stalled, the answer is waiting, and is read before the immediate runs.
    const timer = setTimeout(() => setImmediate(() => reject(new Error(`no answer in ${ms} ms`))), ms)
    work.then(
      (value) => {
        clearTimeout(timer)
        resolve(value)
      },
      (error) => {
        clearTimeout(timer)
        reject(error)
      },
    )
  })
}
