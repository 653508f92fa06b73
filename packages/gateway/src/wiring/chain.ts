import {
  type Intercept,
  intercepted,
  ProxyBinding,
  type ProxySettings,
  ReadingPlans,
  type ServerSettings,
} from '@throughline/bindings'
import { dialectNamed } from '@throughline/dialects'
import { compileGlobs } from '@throughline/patterns'
import type { Router } from '@throughline/router'
import { hasSeveralExits } from '../config/config.ts'
import type { Config, ServerConfig } from '../config/index.ts'
import { buildBilling, buildPrices } from './prices.ts'
import { buildRouter } from './router.ts'

/** The parts of a chain that outlive a reload. */
export interface LastingParts
  extends Pick<ProxySettings, 'clients' | 'fleet' | 'store' | 'now'>,
    Pick<ServerSettings, 'accounts' | 'memory' | 'onExchange' | 'onFault'> {
  readonly intercept: Intercept | undefined
  readonly warn: (message: string) => void
}

/** Builds the proxy binding over the clients. Returns a function that gives each server binding's settings. */
export async function buildChain(
  config: Config,
  parts: LastingParts,
): Promise<(server: ServerConfig) => ServerSettings> {
  const { clients, fleet, store, now, accounts, memory, onExchange, onFault, intercept, warn } = parts
  const prices = await buildPrices(config)
  const router = buildRouter(config, prices, {
    get version() {
      return fleet.version
    },
    addressesOf: (client) => clients.get(client)?.addresses,
  })
  const proxy = new ProxyBinding({
    router,
    billing: buildBilling(config, prices, warn),
    clients,
    fleet,
    store,
    metering: config.metering,
    recordsDecisions: config.has_router,
    servesWithoutStore: 'on_failure' in config.store && config.store.on_failure === 'allow',
    now,
  })
  const exit = intercept ? intercepted(proxy, intercept) : proxy
  const plans = buildReadingPlans(config, router)
  const servesOllama = [...config.clients.values()].some(({ dialect }) => dialect.includes('ollama'))
  return (server) => ({
    exit,
    dialect: server.dialect === undefined ? undefined : dialectNamed(server.dialect),
    accounts,
    refusesWebPages: config.spends_own_keys && !accounts && server.auth !== 'none',
    cors: server.cors && compileGlobs(server.cors),
    // Ollama's clients look for this text before anything else, and send no key when they do.
    greeting: servesOllama && (server.dialect ?? 'ollama') === 'ollama' ? 'Ollama is running' : undefined,
    plans,
    memory,
    maxBody: server.max_body,
    uploadTimeoutMs: server.timeouts.upload,
    identityCheck: server.identity_check,
    onExchange,
    onFault,
  })
}

/** What the features of this config, and of each of its routes, need to know of a request. */
function buildReadingPlans(config: Config, router: Router): ReadingPlans {
  const { routes, has_router, metering, has_tenants } = config
  return new ReadingPlans(
    { severalExits: hasSeveralExits(config), router: has_router, metering, tenants: has_tenants },
    routes.map((route) => ({
      weights: route.exit.some(({ weight }) => weight !== undefined),
      prompt: route.with.strategy === 'cache_aware',
    })),
    ({ dialect, path, account, model }) =>
      router.routeOf({ dialect: dialect.name, path, tenant: account?.principal.tenant }, model),
  )
}
