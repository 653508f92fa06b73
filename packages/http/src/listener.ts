import { once } from 'node:events'
import { type AddressInfo, createServer, type Server, type Socket } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import { createServer as createTlsServer, Server as TlsServer } from 'node:tls'
import { TCP_KEEP_ALIVE_MS } from './connection.ts'
import type { Inbound, RequestHandler } from './inbound.ts'
import { InboundConnection, type InboundOwner, type InboundTimeouts } from './inbound-connection.ts'
import { Parser } from './llhttp.ts'

export interface TlsIdentity {
  readonly cert: string
  readonly key: string
}

export interface ListenerSettings extends Partial<InboundTimeouts> {
  /** Called for each head. It may answer at once, and needs no handler if it has ended the reply. */
  onRequest(request: Inbound): RequestHandler | undefined
  /** What a handler threw. It must not throw. */
  onError(error: unknown): void
  /** A fault of the listening socket, such as running out of descriptors. */
  onAcceptError?(error: Error): void
  readonly tls?: TlsIdentity | undefined
  /** Beyond this, a new connection is closed at once. */
  readonly maxConnections?: number
}

const MAX_CONNECTIONS = 100_000
const BACKLOG = 8192
const SOCKET_OPTIONS = { allowHalfOpen: true, noDelay: true, keepAlive: true, keepAliveInitialDelay: TCP_KEEP_ALIVE_MS }

/** Accepts HTTP/1.1 connections on one port. */
export class Listener {
  readonly #server: Server
  readonly #connections = new Set<InboundConnection>()
  /** The TCP sockets of a TLS listener, so that a drain also reaches those that are still in their handshake. */
  readonly #tcpSockets = new Set<Socket>()
  readonly #owner: { -readonly [Key in keyof InboundOwner]: InboundOwner[Key] }
  #settings: ListenerSettings
  #inFlight = 0
  #onIdle: (() => void) | undefined

  constructor(settings: ListenerSettings) {
    this.#settings = settings
    this.#owner = {
      timeouts: timeoutsOf(settings),
      draining: false,
      onRequest: (request) => {
        this.#inFlight++
        return this.#settings.onRequest(request)
      },
      onExchangeClosed: () => {
        if (--this.#inFlight === 0) this.#onIdle?.()
      },
      onConnectionClosed: (connection) => this.#connections.delete(connection),
      onError: (error) => this.#settings.onError(error),
    }
    this.#server = settings.tls
      ? this.#tlsServer(settings.tls)
      : createServer(SOCKET_OPTIONS, (socket) => this.#accept(socket))
    this.#server.maxConnections = settings.maxConnections ?? MAX_CONNECTIONS
  }

  /** Requests that have not had their `onClose`. */
  get inFlight(): number {
    return this.#inFlight
  }

  /** Resolves to the listener's URL. */
  async listen(host: string, port: number): Promise<string> {
    await once(this.#server.listen({ host, port, backlog: BACKLOG }), 'listening')
    this.#server.on('error', (error) => this.#settings.onAcceptError?.(error))
    return urlOfListener(this.#server instanceof TlsServer ? 'https' : 'http', this.#server.address() as AddressInfo)
  }

  /** Frees the address at once. Open connections go on, and `listen` may be called again. */
  stopAccepting(): void {
    this.#server.close().removeAllListeners('error')
  }

  /** Applies to new requests, new connections and deadlines that start later. It cannot turn TLS on or off. */
  reconfigure(settings: ListenerSettings): void {
    if (settings.tls && this.#server instanceof TlsServer) this.#server.setSecureContext(settings.tls)
    this.#settings = settings
    this.#owner.timeouts = timeoutsOf(settings)
    this.#server.maxConnections = settings.maxConnections ?? MAX_CONNECTIONS
  }

  /**
   * Lets what is in flight finish, for at most `timeoutMs`, and then breaks it. While it waits, new connections are
   * still served for `acceptMs`. When it resolves, every request has had its `onClose`.
   */
  async drain(timeoutMs: number, acceptMs = 0): Promise<void> {
    this.#owner.draining = true
    const stillAccepting = Math.min(timeoutMs, acceptMs)
    await this.#idleWithin(stillAccepting)
    this.stopAccepting()
    await this.#idleWithin(timeoutMs - stillAccepting)
    for (const connection of this.#connections) connection.destroy('shutdown')
    for (const socket of this.#tcpSockets) socket.destroy()
  }

  #idleWithin(ms: number): Promise<void> | undefined {
    if (this.#inFlight === 0) return undefined
    const idle = new Promise<void>((resolve) => {
      this.#onIdle = resolve
    })
    return Promise.race([idle, sleep(ms, undefined, { ref: false })])
  }

  #tlsServer(identity: TlsIdentity): Server {
    const handshakeTimeout = this.#owner.timeouts.headMs
    return createTlsServer({
      ...SOCKET_OPTIONS,
      ...identity,
      ALPNProtocols: ['http/1.1', 'http/1.0'],
      handshakeTimeout,
    })
      .on('connection', (socket: Socket) => {
        this.#tcpSockets.add(socket.on('close', () => this.#tcpSockets.delete(socket)))
      })
      .on('tlsClientError', (_, socket) => socket.destroy())
      .on('secureConnection', (socket) => this.#accept(socket))
  }

  #accept(socket: Socket): void {
    if (Parser.exhausted) socket.destroy()
    else this.#connections.add(new InboundConnection(socket, this.#owner))
  }
}

export function urlOfListener(scheme: 'http' | 'https', { address, family, port }: AddressInfo): string {
  return `${scheme}://${family === 'IPv6' ? `[${address}]` : address}:${port}`
}

function timeoutsOf(settings: Partial<InboundTimeouts>): InboundTimeouts {
  const { keepAliveMs = 60_000, headMs = 60_000, uploadMs = 60_000, unreadMs = 10 * 60_000 } = settings
  return { keepAliveMs, headMs, uploadMs, unreadMs }
}
