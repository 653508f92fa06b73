import { setTimeout as sleep } from 'node:timers/promises'
import { ServerBinding, type ServerSettings } from '@throughline/bindings'
import { Listener, type ListenerSettings } from '@throughline/http'
import type { Logger } from 'pino'
import { type Address, formatAddress, type ServerConfig } from '../config/index.ts'

/** A balancer takes a moment to notice that we are not ready, and what it sends meanwhile is still served. */
const ACCEPTS_WHILE_DRAINING_MS = 5000
/** How long exchanges that were cut off get to be settled and logged. */
const SETTLES_WITHIN_MS = 5000

/** One address, and the server binding behind it. */
class Port {
  readonly binding: ServerBinding
  readonly listener: Listener
  readonly #log: Logger
  server: ServerConfig
  /** Empty until it listens. */
  url = ''

  constructor(server: ServerConfig, settings: ServerSettings, log: Logger) {
    this.server = server
    this.#log = log
    this.binding = new ServerBinding(settings)
    this.listener = new Listener(this.#listenerSettings())
  }

  async listen(): Promise<void> {
    const { listen } = this.server
    try {
      this.url = await this.listener.listen(listen.host, listen.port)
    } catch (error) {
      throw cannotListen(listen, error as NodeJS.ErrnoException)
    }
  }

  reconfigure(server: ServerConfig, settings: ServerSettings): void {
    this.server = server
    this.binding.settings = settings
    this.listener.reconfigure(this.#listenerSettings())
  }

  async drain(timeoutMs: number): Promise<void> {
    this.binding.draining = true
    await this.listener.drain(timeoutMs, ACCEPTS_WHILE_DRAINING_MS)
    const giveUpAt = performance.now() + SETTLES_WITHIN_MS
    while (this.binding.inFlight > 0 && performance.now() < giveUpAt) await sleep(10)
  }

  #listenerSettings(): ListenerSettings {
    const { binding, server } = this
    return {
      tls: server.tls,
      keepAliveMs: server.timeouts.keep_alive,
      uploadMs: server.timeouts.upload,
      onRequest: (inbound) => binding.onRequest(inbound),
      onError: binding.settings.onFault,
      onAcceptError: ({ message }) => this.#log.error({ error: message }, 'cannot accept'),
    }
  }
}

/** The open ports. A reload keeps those whose address is the same, opens new ones and drains the rest. */
export class Listeners {
  readonly #log: Logger
  readonly #draining = new Map<Port, Promise<void>>()
  #open: readonly Port[] = []

  constructor(log: Logger) {
    this.#log = log
  }

  get urls(): string[] {
    return this.#open.map(({ url }) => url)
  }

  get inFlight(): number {
    return [...this.#open, ...this.#draining.keys()].reduce((sum, { binding }) => sum + binding.inFlight, 0)
  }

  /** All or nothing: if an address cannot be had, every port stays as it was. */
  async update(
    servers: readonly ServerConfig[],
    settingsFor: (server: ServerConfig) => ServerSettings,
    drainMs: number,
  ): Promise<void> {
    const unused = new Set(this.#open)
    const next = new Map(
      servers.map((server) => {
        const kept = [...unused].find((port) => isSameAddress(port.server, server))
        if (kept) unused.delete(kept)
        return [kept ?? new Port(server, settingsFor(server), this.#log), server]
      }),
    )
    const added = [...next.keys()].filter(({ url }) => url === '')
    await this.#listenAll(added, unused)
    this.#open = [...next.keys()]
    for (const [port, server] of next) port.reconfigure(server, settingsFor(server))
    for (const { url } of added) this.#log.info({ url }, 'listening')
    for (const port of unused) {
      this.#draining.set(
        port,
        port.drain(drainMs).finally(() => this.#draining.delete(port)),
      )
    }
  }

  async close(drainMs: number): Promise<void> {
    await Promise.all([...this.#open.map((port) => port.drain(drainMs)), ...this.#draining.values()])
  }

  /** A `leaving` port whose number is wanted stops accepting first, as when TLS is turned on or the host changes. */
  async #listenAll(added: readonly Port[], leaving: ReadonlySet<Port>): Promise<void> {
    const stopped: Port[] = []
    const holders = (wanted: Port): Port[] =>
      [...leaving, ...this.#draining.keys()].filter(({ server }) => sharePort(server, wanted.server))
    try {
      // Those come last, since undoing one refuses connections for a moment.
      for (const port of added.toSorted((a, b) => holders(a).length - holders(b).length)) {
        const inTheWay = holders(port)
        for (const { listener } of inTheWay) listener.stopAccepting()
        stopped.push(...inTheWay.filter((it) => leaving.has(it)))
        await port.listen()
      }
    } catch (error) {
      await Promise.all(added.map((port) => port.drain(0)))
      for (const port of new Set(stopped)) await port.listen()
      throw error
    }
  }
}

export function cannotListen(address: Address, { code, message }: NodeJS.ErrnoException): Error {
  const cause = code === 'EADDRINUSE' ? 'the address is already in use (EADDRINUSE)' : message
  return new Error(
    `Cannot listen on ${formatAddress(address)}: ${cause}. Choose another with --listen or server.listen.`,
  )
}

function isSameAddress(a: ServerConfig, b: ServerConfig): boolean {
  return a.listen.host === b.listen.host && a.listen.port === b.listen.port && !a.tls === !b.tls
}

function sharePort(a: ServerConfig, b: ServerConfig): boolean {
  return a.listen.port !== 0 && a.listen.port === b.listen.port
}
