import { isDeepStrictEqual } from 'node:util'
import {
  answerPrimary,
  type Probes,
  Recorder,
  type RecorderSettings,
  type Reporter,
  type RouteOutline,
  startAdmin,
  WorkersReporter,
} from '@throughline/admin'
import type { Fleet } from '@throughline/backends'
import type { Store } from '@throughline/ledger'
import type { ExchangeRecord } from '@throughline/stream'
import { type BackendRow, exchangeLogger, type HealthRow, startTraces, summarize } from '@throughline/telemetry'
import type { Logger } from 'pino'
import type { Directory } from '../accounts/directory.ts'
import type { Config } from '../config/index.ts'
import { isPoolWorker } from '../process/worker-protocol.ts'
import { managementOf } from './access.ts'

export interface Vitals {
  directory(): Directory | undefined
  readonly fleet: Fleet
  now(): number
  heldBytes(): number
  inFlight(): number
  store(): Store | undefined
}

export interface Observability {
  /** Feeds the log and, where they are configured, the metrics, the console and the traces. */
  onExchange(record: ExchangeRecord): void
  /** For a backend that is gone, or whose name now stands for another. */
  forget(exit: string): void
  readonly adminUrl: string | undefined
  /** `config` is now in force. */
  reconfigure(config: Config): void
  /** The config in force is not the latest one, until the next `reconfigure`. */
  markStale(cause: string): void
  markDraining(): void
  close(): Promise<void>
}

type Admin = Omit<Observability, 'onExchange' | 'forget'>

/** Names the workers that have yet to take the config, if there are any. */
type Lag = () => string | undefined

const ADMIN_MOVED = 'admin was added, removed or moved, which takes effect at the next start'

export async function startObservability(config: Config, log: Logger, vitals: Vitals): Promise<Observability> {
  const logExchange = exchangeLogger(log)
  const traces = await startTraces(log)
  const probes: Probes = {
    ...vitals,
    health: () => healthRows(vitals.fleet),
    backends: () => backendRows(vitals.fleet),
    onNotice: (level, message) => log[level](message),
  }
  const recorder = config.admin && new Recorder(probes, recorderSettingsOf(config))
  const admin = isPoolWorker() ? undefined : await serveAdmin(config, log, recorder, vitals)
  const stopAnswering = isPoolWorker() && recorder ? answerPrimary(recorder) : undefined
  return {
    onExchange(record) {
      const summary = summarize(record)
      logExchange(summary)
      recorder?.onExchange(record, summary)
      traces?.onExchange(record, summary)
    },
    forget: (exit) => recorder?.forget(exit),
    adminUrl: admin?.adminUrl,
    reconfigure(next) {
      recorder?.reconfigure(recorderSettingsOf(next))
      admin?.reconfigure(next)
    },
    markStale: (cause) => admin?.markStale(cause),
    markDraining: () => admin?.markDraining(),
    async close() {
      stopAnswering?.()
      await Promise.all([admin?.close(), recorder?.close(), traces?.close()])
    },
  }
}

/** With workers, the primary holds the admin listener, so one scrape and one page cover them all. */
export function startPrimaryObservability(
  config: Config,
  log: Logger,
  directory: Vitals['directory'],
  lag: Lag,
): Promise<Admin> {
  return serveAdmin(config, log, new WorkersReporter(), { directory, now: Date.now }, lag)
}

async function serveAdmin(
  config: Config,
  log: Logger,
  reporter: Reporter | undefined,
  { directory, now }: Pick<Vitals, 'directory' | 'now'>,
  lag?: Lag,
): Promise<Admin> {
  const listen = config.admin?.listen
  let token = config.admin?.token
  let current = config
  let staleCause: string | undefined
  let draining = false
  const listener =
    listen &&
    reporter &&
    (await startAdmin({
      listen,
      reporter,
      log,
      management: managementOf(directory, now),
      token: () => token,
      manageToken: () => current.admin?.manage_token,
      now,
      outline: () => ({
        routes: routesOf(current),
        backends: [...current.clients].map(([name, { region, local, enabled, expand_dns }]) => ({
          name,
          region,
          local: local === true,
          enabled,
          expand_dns: expand_dns === true,
        })),
        staleConfig: staleCause ?? lag?.(),
        draining,
      }),
      spendSource: () => current.store,
    }))
  if (listener) log.info({ url: listener.url }, 'console and metrics')
  return {
    adminUrl: listener?.url,
    reconfigure(next) {
      current = next
      staleCause = isDeepStrictEqual(next.admin?.listen, listen) ? undefined : ADMIN_MOVED
      // The token stays with the address that it was checked for: the old one may be public and the new one not.
      if (staleCause) log.warn(staleCause)
      else token = next.admin?.token
    },
    markStale(cause) {
      staleCause = cause
    },
    markDraining() {
      draining = true
    },
    close: async () => listener?.close(),
  }
}

function healthRows({ backends }: Fleet): HealthRow[] {
  return backends.flatMap(({ client, address, health }) =>
    // An address that nothing is known of yet shows that not all of its client's are down.
    (health.isKnown || address ? health.snapshot() : []).map(({ model, state, openForMs, p95, requests }) => ({
      exit: client,
      address,
      model,
      state: state === 'trial' ? 'half_open' : state,
      openForMs,
      p95,
      requests,
    })),
  )
}

function backendRows({ backends }: Fleet): BackendRow[] {
  return backends.map(({ client, address, limit, health, load }) => ({
    exit: client,
    address,
    limit: limit?.concurrentRequests,
    down: health.isDown,
    inFlight: load.inFlight,
    queued: load.queued,
    ...load.totals,
  }))
}

function recorderSettingsOf(config: Config): RecorderSettings {
  // The embedded store's folder is this process's own only while it records spend.
  const failures = 'path' in config.store && !config.metering ? undefined : config.store
  return { routes: routesOf(config), failures }
}

function routesOf({ routes }: Config): RouteOutline[] {
  return routes.map((route) => ({
    when: route.when,
    alias: route.with.model,
    strategy: route.with.strategy,
    exits: route.exit.map(({ to, model, weight }) => ({ name: to, model, weight })),
  }))
}
