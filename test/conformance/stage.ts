import { clientOf, testGateway } from '../support/gateway.ts'
import { dial, type Message, type Peer, peerServer, sized } from './wire.ts'

export const BODY = '{"model":"m"}'
export const POST = 'POST /v1/chat/completions HTTP/1.1\r\nHost: localhost'
export const POST_1_0 = 'POST /v1/chat/completions HTTP/1.0'
export const CHUNKED = 'Transfer-Encoding: chunked'
export const ASK = sized(BODY, POST)
export const OPEN_STREAM = `HTTP/1.1 200 OK\r\n${CHUNKED}\r\n\r\n`

/** Answers with the request that it got, so that a caller can see what became of its own. */
export function echo({ line, headers, body }: Message, peer: Peer): void {
  peer.write(sized(JSON.stringify({ line, headers, body })))
}

interface Settings {
  answer?: Parameters<typeof peerServer>[0]
  providerTls?: Parameters<typeof peerServer>[1]
  client?: object
  config?: object
  options?: Parameters<typeof testGateway>[1]
}

/** A gateway between raw sockets. */
export async function stage({ answer, providerTls, client, config, options }: Settings = {}) {
  const provider = await peerServer(answer, providerTls)
  const clients = { main: clientOf(provider, client) }
  const gateway = await testGateway({ routes: [{ exit: 'main' }], clients, ...config }, options)
  return { provider, gateway, call: async (text: string, ca?: string) => (await dial(gateway.url, ca)).write(text) }
}
