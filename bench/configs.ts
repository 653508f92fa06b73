/** Throughline's configs. Each is `plain` with one thing added. */
import { AWS_ENV, guardsFor } from '../test/support/cloud-env.ts'
import { MODEL } from './bodies.ts'
import { CALLER_KEY } from './rig/caller.ts'
import type { Site } from './rig/contract.ts'
import { backendAt } from './rig/site.ts'

export type Backends = Pick<Site, 'scope' | 'port' | 'provider' | 'decoy' | 'flaky' | 'tls' | 'caFile'>

const PRICE = { input: 1.25, cached_input: 0.125, output: 10 }
/** Checked on each request, and never reached. */
const LIMITS = { usd_per_day: 1_000_000, usd_per_month: 5_000_000 }

const keyOf = (project: number): string => (project === 0 ? CALLER_KEY : `${CALLER_KEY}-${project}`)

/** In the log of a request whose usage was read from the reply, not estimated. */
export const METERED = /"usage":\{"input":1200,/

export const routeTo = (exit: string | string[], model = MODEL): object => ({ when: [{ model }], exit })

const numbered = (count: number, entry: (index: number) => [string, object]): object =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => entry(index)))

interface Options {
  readonly routes?: readonly object[]
  readonly server?: object
  readonly dialect?: string
}

/** What the peers do too: one model goes to the provider, and anything else to the decoy. */
export function plain(
  site: Backends,
  { routes = [routeTo('provider')], server, dialect = 'openai' }: Options = {},
): object {
  const client = (port: number): object => ({
    dialect,
    url: backendAt(site, port),
    key: 'sk-provider',
    ca: site.caFile,
  })
  const tls = site.tls && { cert: site.tls.cert, key: site.tls.key }
  return {
    server: { listen: `127.0.0.1:${site.port}`, tls, ...server },
    routes: [...routes, { exit: 'decoy' }],
    clients: { provider: client(site.provider), decoy: client(site.decoy), flaky: client(site.flaky) },
  }
}

function onPlatform(site: Backends, settings: object, dialect?: string): object {
  const config = plain(site, { dialect }) as { clients: Record<string, object> }
  const url = new URL(backendAt(site, site.provider)).origin
  return { ...config, clients: { ...config.clients, provider: { ...config.clients.provider, url, ...settings } } }
}

/** Its environment is made up, and points every cloud address at a mock. */
export const SIGNED = {
  config: (site: Site): object =>
    onPlatform(site, { platform: 'bedrock', location: 'us-east-1', key: { from: 'aws' } }),
  env: (site: Site): NodeJS.ProcessEnv => ({
    HOME: site.scope.path('home'),
    ...guardsFor(`http://127.0.0.1:${site.decoy}`),
    ...AWS_ENV,
  }),
}

export function onVertex(site: Backends): object {
  return onPlatform(site, { platform: 'vertex', project: 'bench', location: 'global' }, 'anthropic')
}

/** The route that matches comes last, after exact names and globs. */
export function manyRoutes(site: Backends, count: number): object {
  const others = Array.from({ length: count - 1 }, (_, at) => routeTo('decoy', at % 2 ? `model-${at}` : `team-${at}/*`))
  return plain(site, { routes: [...others, routeTo('provider')] })
}

/** A route over `count` clients, which are all the one provider. */
export function fleet(site: Backends, strategy: string, count: number, limits?: object): object {
  const config = plain(site) as { routes: object[]; clients: Record<string, object> }
  const clients = numbered(count, (at) => [`gpu-${at}`, { ...config.clients.provider, limits }])
  const route = { ...routeTo(Object.keys(clients)), with: { strategy } }
  return { ...config, routes: [route, { exit: 'decoy' }], clients: { ...config.clients, ...clients } }
}

/** A registry of `count` models of the class `fast`, no two alike. */
function registry(count: number): object {
  return numbered(count, (at) => [
    at === 0 ? MODEL : `${MODEL}-${at}`,
    {
      capabilities: ['chat'],
      class: 'fast',
      quality: 0.5 + at / count / 2,
      price: { ...PRICE, output: PRICE.output + at },
    },
  ])
}

export function metered(site: Backends, options?: Options, models = 1): object {
  return {
    ...plain(site, options),
    metering: true,
    models: registry(models),
    store: { path: site.scope.path('store') },
  }
}

/** Budgets on each tenant and each project, with a hundred projects to a tenant. */
export function tenanted(site: Backends, projects = 1, models = 1): object {
  const tenants = numbered(Math.ceil(projects / 100), (tenant) => [
    `tenant-${tenant}`,
    {
      limits: LIMITS,
      project_defaults: { limits: LIMITS },
      projects: numbered(Math.min(100, projects), (at) => [`project-${at}`, { keys: [keyOf(tenant * 100 + at)] }]),
    },
  ])
  return { ...metered(site, { routes: [routeTo('provider', `${MODEL}*`)] }, models), tenants }
}
