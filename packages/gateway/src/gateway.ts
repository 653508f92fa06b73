import { Fleet } from '@throughline/backends'
import { type Intercept, MemoryBudget } from '@throughline/bindings'
import type { OpenBreaker } from '@throughline/ledger'
import { type ExchangeRecord, GatewayError } from '@throughline/stream'
import { stackOf } from '@throughline/telemetry'
import { type Logger, pino } from 'pino'
import type { Directory } from './accounts/directory.ts'
import { type Alerts, alertsFor, type Watched } from './alerts/alerts.ts'
import { type Config, type ConfigInput, parseConfig } from './config/index.ts'
import { primarySlots } from './process/primary-slots.ts'
import { isPoolWorker } from './process/worker-protocol.ts'
import { type Access, buildAccess, closeAccess } from './wiring/access.ts'
import { buildChain } from './wiring/chain.ts'
import { buildClients, type Clients, closeClients } from './wiring/clients.ts'
import { Listeners } from './wiring/listeners.ts'
import { type Observability, startObservability } from './wiring/observability.ts'
import { type OpenStore, storeFor } from './wiring/store.ts'

export interface GatewayOptions {
  /** Silent by default. */
  readonly log?: Logger
  /** The clock of breakers, limits and budgets, in milliseconds since the epoch. */
  readonly now?: () => number
  /** Called once for each request, when it is over. */
  readonly onExchange?: (record: ExchangeRecord) => void
  /** Puts a binding of your own between the server binding and `exit`. Called again at each reload. */
  readonly intercept?: Intercept
}

export interface Gateway {
  /** The first listener's. */
  readonly url: string
  readonly urls: string[]
  readonly adminUrl: string | undefined
  /** Applies to new requests. If it rejects, the old config stays. */
  reload(config: Config): Promise<void>
  /** Waits up to `shutdown_timeout` for requests in flight, and writes their spend. */
  close(): Promise<void>
}

/** Starts a gateway from an object with the shape of `throughline.yaml`. */
export async function createGateway(config: ConfigInput, options?: GatewayOptions): Promise<Gateway> {
  return startGateway(parseConfig(config), options)
}

/** Starts a gateway from a config that `loadConfig` or `parseConfig` has checked. */
export function startGateway(config: Config, options: GatewayOptions = {}): Promise<Gateway> {
  return RunningGateway.start(config, options)
}

/** The one place where the parts are put together. Health, spend and held bytes outlive a reload. */
export class RunningGateway implements Gateway {
  readonly #options: GatewayOptions
  readonly #log: Logger
  readonly #now: () => number
  readonly #fleet = new Fleet(isPoolWorker() ? primarySlots() : undefined)
  readonly #listeners: Listeners
  readonly #memory = new MemoryBudget()
  #observability: Observability | undefined
  #clients: Clients = new Map()
  #store: OpenStore | undefined
  #access: Access | undefined
  #alerts: Alerts | undefined
  #started = false
  #drainMs = 0
  #reloading: Promise<void> = Promise.resolve()
  #closing: Promise<void> | undefined

  static async start(config: Config, options: GatewayOptions): Promise<RunningGateway> {
    const gateway = new RunningGateway(options)
    try {
      await gateway.#start(config)
      return gateway
    } catch (error) {
      await gateway.close()
      throw error
    }
  }

  private constructor(options: GatewayOptions) {
    this.#options = options
    this.#log = options.log ?? pino({ enabled: false })
    this.#now = options.now ?? Date.now
    this.#listeners = new Listeners(this.#log)
  }

  get url(): string {
    return this.urls[0] as string
  }

  get urls(): string[] {
    return this.#listeners.urls
  }

  get adminUrl(): string | undefined {
    return this.#observability?.adminUrl
  }

  async #start(config: Config): Promise<void> {
    this.#observability = await startObservability(config, this.#log, {
      directory: () => this.#directory(),
      fleet: this.#fleet,
      heldBytes: () => this.#memory.held,
      now: this.#now,
      inFlight: () => this.#listeners.inFlight,
      store: () => this.#store?.store,
    })
    await this.#apply(config)
    this.#started = true
  }

  /** The admin listener is up first, and must not say meanwhile that a key does not exist. */
  #directory(): Directory | undefined {
    if (!this.#started) throw new GatewayError('store_unavailable', 'The gateway is starting.')
    return this.#access?.directory
  }

  reload(config: Config, staleCause?: string): Promise<void> {
    if (this.#closing) return Promise.reject(new Error('The gateway is closed'))
    const applied = this.#reloading.then(async () => {
      await this.#apply(config)
      this.#observability?.reconfigure(config)
      if (staleCause) this.markStale(staleCause)
      else this.#alerts?.onState('config', undefined)
    })
    this.#reloading = applied.catch((error: Error) => this.markStale(error.message))
    return applied
  }

  markStale(cause: string): void {
    this.#observability?.markStale(cause)
    this.#alerts?.onState('config', cause)
  }

  close(): Promise<void> {
    this.#closing ??= this.#reloading.then(async () => {
      this.#observability?.markDraining()
      await this.#listeners.close(this.#drainMs)
      closeClients(this.#clients)
      closeAccess(this.#access)
      await this.#alerts?.close()
      await Promise.all([this.#store?.store.close(), this.#observability?.close()])
    })
    return this.#closing
  }

  /** Builds everything beside what is running, and switches over only once nothing can fail. */
  async #apply(config: Config): Promise<void> {
    const warn = (message: string): void => this.#log.warn(message)
    const onNotice = (level: 'info' | 'warn', message: string): void => this.#log[level](message)
    const onOpen = (breaker: OpenBreaker): void => {
      this.#store?.store.announce(breaker)
      this.#alerts?.onBreaker(breaker)
    }
    const clients = await buildClients(config, this.#clients, { now: this.#now, warn, onOpen }, this.#onFault)
    const backends = new Map([...clients].map(([name, client]) => [name, client.backends]))
    const store = await storeFor(config, this.#store, {
      now: this.#now,
      onNotice,
      onBreaker: (breaker) => this.#fleet.adopt(breaker),
    })
    const replaced = store?.store !== this.#store?.store
    let access: Access | undefined
    try {
      access = await buildAccess(config, store?.store, this.#access, { now: this.#now, onNotice })
      const settingsFor = await buildChain(config, {
        clients: backends,
        store: store?.store,
        fleet: this.#fleet,
        accounts: access?.credentials,
        memory: this.#memory,
        now: this.#now,
        intercept: this.#options.intercept,
        onExchange: this.#onExchange,
        onFault: this.#onFault,
        warn,
      })
      this.#memory.limit ||= config.max_buffered
      await this.#listeners.update(config.server, settingsFor, config.shutdown_timeout)
    } catch (error) {
      closeAccess(access, this.#access)
      if (replaced) await store?.store.close()
      throw error
    }
    const oldStore = this.#store?.store
    this.#fleet.update([...backends.values()])
    for (const [name, { settings }] of this.#clients) {
      if (clients.get(name)?.settings.url !== settings.url) this.#observability?.forget(name)
    }
    closeClients(this.#clients, clients)
    this.#clients = clients
    this.#store = store
    closeAccess(this.#access, access)
    this.#access = access
    this.#memory.limit = config.max_buffered
    this.#memory.shared = config.tenants.size > 1
    this.#drainMs = config.shutdown_timeout
    this.#alerts = await alertsFor(config, this.#alerts, this.#log, this.#now, this.#watched)
    if (replaced) await oldStore?.close()
  }

  readonly #watched: Watched = {
    directory: () => this.#access?.directory,
    failureOf: (part) => (part === 'store' ? this.#store?.store : this.#access?.signingKeys)?.failure,
    isUp: (client, model, caller) =>
      this.#fleet.has(client) ? this.#fleet.state(client, model, caller) === 'closed' : undefined,
  }

  readonly #onExchange = (record: ExchangeRecord): void => {
    this.#observability?.onExchange(record)
    this.#alerts?.onExchange(record)
    const result: unknown = this.#options.onExchange?.(record)
    if (result instanceof Promise) result.catch((thrown) => this.#onFault(thrown, record.id))
  }

  readonly #onFault = (thrown: unknown, id?: string): void => {
    this.#log.error({ id, error_stack: stackOf(thrown) }, 'internal error')
  }
}
