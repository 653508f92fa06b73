import { once } from 'node:events'
import { connect, type Socket } from 'node:net'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { connect as connectTls } from 'node:tls'
import { onTestFinished } from 'vitest'
import { rawServer } from '../support/exits.ts'
import { until } from '../support/gateway.ts'

// Both ends of a connection as plain bytes, read with no HTTP library, so that no library can hide a fault.

export interface Message {
  readonly line: string
  /** 0 for a request. */
  readonly status: number
  /** Whole lines, as sent. */
  readonly headers: string[]
  readonly body: string
  /** Its framing says that it has ended. */
  readonly whole: boolean
  header(name: string): string | undefined
}

/** The messages in `text`. The last may be unfinished. `bodiless` counts the first replies that answer a HEAD. */
export function messagesIn(text: string, bodiless = 0): Message[] {
  const headEnd = text.indexOf('\r\n\r\n')
  if (headEnd < 0) return []
  const [line = '', ...headers] = text.slice(0, headEnd).split('\r\n')
  const header = (name: string) =>
    headers
      .find((each) => each.toLowerCase().startsWith(`${name}:`))
      ?.slice(name.length + 1)
      .trim()
  const status = Number(/^HTTP\/1\.\d (\d{3})/.exec(line)?.[1] ?? 0)
  const none = bodiless > 0 || (status > 101 && status < 200) || [100, 204, 304].includes(status)
  const length = none ? 0 : Number(header('content-length') ?? (status ? Number.POSITIVE_INFINITY : 0))
  const rest = text.slice(headEnd + 4)
  const { body, used } =
    !none && header('transfer-encoding') === 'chunked'
      ? dechunked(rest)
      : { body: rest.slice(0, length), used: rest.length >= length ? length : undefined }
  const message = { line, status, headers, body, whole: used !== undefined, header }
  return used === undefined ? [message] : [message, ...messagesIn(rest.slice(used), bodiless - 1)]
}

function dechunked(text: string): { body: string; used: number | undefined } {
  let body = ''
  for (let at = 0; ; ) {
    const start = text.indexOf('\r\n', at) + 2
    if (start < 2) return { body, used: undefined }
    const size = Number.parseInt(text.slice(at, start), 16)
    if (size === 0) return { body, used: text.startsWith('\r\n', start) ? start + 2 : undefined }
    body += text.slice(start, start + size)
    if (!text.startsWith('\r\n', start + size)) return { body, used: undefined }
    at = start + size + 2
  }
}

/** One end of a connection. Text is Latin-1, so a character is a byte. */
export class Peer {
  text = ''
  closed = false
  error: string | undefined
  readonly socket: Socket

  constructor(socket: Socket) {
    this.socket = socket.setNoDelay(true)
    socket.on('data', (chunk) => {
      this.text += chunk.toString('latin1')
    })
    socket.on('error', (error: NodeJS.ErrnoException) => {
      this.error ??= error.code
    })
    socket.on('close', () => {
      this.closed = true
    })
  }

  get messages(): Message[] {
    return messagesIn(this.text)
  }

  write(text: string): this {
    this.socket.write(text, 'latin1')
    return this
  }

  /** Each piece becomes a read of its own at the other end. */
  async send(pieces: readonly string[]): Promise<void> {
    for (const piece of pieces) {
      if (!this.socket.writable) return
      this.write(piece)
      for (let turn = 0; turn < 3; turn++) await nextTurn()
    }
  }

  /** Waits for that many whole messages, or for the connection to close. */
  async receive(count = 1): Promise<Message[]> {
    await until(() => this.closed || this.messages.filter(({ whole }) => whole).length >= count)
    return this.messages
  }

  async untilClosed(): Promise<this> {
    await until(() => this.closed)
    return this
  }
}

export async function dial(url: string, ca?: string): Promise<Peer> {
  const address = { host: '127.0.0.1', port: Number(new URL(url).port) }
  const peer = new Peer(ca ? connectTls({ ...address, ca }) : connect(address))
  onTestFinished(() => void peer.socket.destroy())
  await once(peer.socket, ca ? 'secureConnect' : 'connect')
  return peer
}

export interface PeerServer {
  readonly url: string
  readonly peers: Peer[]
  /** Waits for the connection of that index to have that many whole requests. With 0, a head is enough. */
  asked(index?: number, count?: number): Promise<Peer>
}

/** `answer` is called for each whole request. Without it, the test answers through `asked`. */
export async function peerServer(
  answer?: (request: Message, peer: Peer) => unknown,
  tls?: { cert: string; key: string },
): Promise<PeerServer> {
  const peers: Peer[] = []
  const accept = (socket: Socket): void => {
    const peer = new Peer(socket)
    peers.push(peer)
    let answered = 0
    if (!answer) return
    socket.on('data', () => {
      const request = peer.messages[answered]
      if (!request?.whole) return
      answered++
      answer(request, peer)
    })
  }
  const { url } = await rawServer(accept, tls)
  return {
    url,
    peers,
    asked: (index = 0, count = 1) =>
      until(() => {
        const messages = peers[index]?.messages ?? []
        return (count === 0 ? messages[0] : messages[count - 1]?.whole) ? peers[index] : undefined
      }),
  }
}

/** Whole, a byte at a time, and in two at every place. Long texts get only a few of those places. */
export function splitsOf(text: string): string[][] {
  const stride = text.length > 400 ? Math.ceil(text.length / 4) : 1
  const splits = stride === 1 ? [[text], [...text]] : [[text]]
  for (let at = stride; at < text.length; at += stride) splits.push([text.slice(0, at), text.slice(at)])
  return splits
}

/** Whole, and a byte at a time, which also puts a split at every place. */
export function extremesOf(text: string): string[][] {
  return splitsOf(text).slice(0, 2)
}

export function sized(body: string, head = 'HTTP/1.1 200 OK'): string {
  return `${head}\r\nContent-Length: ${body.length}\r\n\r\n${body}`
}

export function chunk(text: string): string {
  return `${text.length.toString(16)}\r\n${text}\r\n`
}
