import { once } from 'node:events'
import { type AddressInfo, connect, createServer, type Socket } from 'node:net'
import { createServer as createTlsServer } from 'node:tls'
import type { ConfigInput, GatewayOptions } from '@throughline/gateway'
import { JSON_TYPE, sized } from '@throughline/spec'
import { onTestFinished } from 'vitest'
import type { Reply } from './caller.ts'
import { clientOf, testGateway, testProvider } from './gateway.ts'
import { type Handler, replying } from './provider.ts'

export interface PairSettings extends Partial<ConfigInput> {
  /** Settings of the client `a`. */
  a?: object
  b?: object
  /** The providers answer when a request's head arrives. */
  early?: boolean
}

/** Two providers, and a gateway that tries `a` and then `b`, each with a key of its own. */
export async function testPair(first?: Handler, second?: Handler, pair: PairSettings = {}, options?: GatewayOptions) {
  const { a: ofA, b: ofB, early, ...config } = pair
  const [a, b] = await Promise.all([testProvider(first, { early }), testProvider(second, { early })])
  const clients = { a: clientOf(a, { key: 'key-a', ...ofA }), b: clientOf(b, { key: 'key-b', ...ofB }) }
  const gateway = await testGateway({ routes: [{ exit: ['a', 'b'] }], clients, ...config }, options)
  return { a, b, gateway, chat: `${gateway.url}/v1/chat/completions` }
}

export function failing(status = 500, message = 'failed', ...headers: string[]): Handler {
  return replying(sized(status, { error: { message } }, [...JSON_TYPE, ...headers]))
}

/** `200 b`: the status, and the exit whose reply it is or else the gateway's own error. */
export function servedBy({ status, headers }: Reply): string {
  return `${status} ${headers['x-throughline-exit'] ?? headers['x-throughline-error']}`
}

/** A TCP or TLS server, for what an HTTP library would refuse to send. */
export async function rawServer(onSocket: (socket: Socket) => void, tls?: { cert: string; key: string }) {
  const sockets: Socket[] = []
  const accept = (socket: Socket): void => {
    sockets.push(socket.on('error', () => {}))
    onSocket(socket)
  }
  const server = tls ? createTlsServer({ cert: tls.cert, key: tls.key }, accept) : createServer(accept)
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => {
    server.close()
    for (const socket of sockets) socket.destroy()
  })
  const { port } = server.address() as AddressInfo
  return { url: `${tls ? 'https' : 'http'}://127.0.0.1:${port}`, port, sockets }
}

/** Writes `bytes` on a new TCP connection. The result fills in as the answer arrives. */
export function rawCall(url: string, bytes: string) {
  const socket = connect(Number(new URL(url).port), '127.0.0.1')
  const call = { socket, text: '', error: undefined as string | undefined }
  socket.on('data', (chunk) => {
    call.text += chunk
  })
  socket.on('error', (error: NodeJS.ErrnoException) => {
    call.error = error.code
  })
  socket.write(bytes)
  onTestFinished(() => void socket.destroy())
  return call
}

/** A chat request as it goes on the wire. */
export function rawChat(body: object, version = '1.1'): string {
  const text = JSON.stringify(body)
  return `POST /v1/chat/completions HTTP/${version}\r\nHost: 127.0.0.1\r\nContent-Length: ${text.length}\r\n\r\n${text}`
}
