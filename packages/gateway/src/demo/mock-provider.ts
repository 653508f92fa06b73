import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { json } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import * as spec from '@throughline/spec'
import { LRUCache } from 'lru-cache'
import { playReply } from '../verify/play-reply.ts'

const WORDS = 'This reply came from a mock provider, through Throughline, byte for byte.'.split(/(?= )/)
const WORD_MS = 40
const CACHED_CONVERSATIONS = 50
const BYTES_PER_TOKEN = 4

interface RequestBody {
  readonly model?: string
  readonly messages?: readonly unknown[]
  readonly stream?: boolean
  readonly stream_options?: { readonly include_usage?: boolean }
}

export interface MockProvider {
  readonly url: string
  close(): void
}

/** Answers OpenAI chat and Anthropic messages after about `latencyMs`, with a prompt cache. While down, it answers 503. */
export async function startMockProvider(latencyMs: number, isDown = (): boolean => false): Promise<MockProvider> {
  /** How many tokens of each conversation it has seen, by the first message. */
  const cache = new LRUCache<string, number>({ max: CACHED_CONVERSATIONS })

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const body = (await json(request)) as RequestBody
    if (isDown()) return playReply(response, failure(503, "The demo's outage is on."))
    const conversation = JSON.stringify(body.messages?.[0] ?? null)
    const prompt = Math.ceil(JSON.stringify(body.messages ?? []).length / BYTES_PER_TOKEN)
    const cachedInput = Math.min(prompt, cache.get(conversation) ?? 0)
    cache.set(conversation, prompt)
    const tokens = { input: prompt - cachedInput, cachedInput, output: Math.ceil(400 * Math.random()) }
    await sleep(latencyMs * (0.6 + 0.4 * Math.random() + Math.random() ** 6))
    await playReply(response, replyTo(request.url ?? '', body, tokens), () => sleep(WORD_MS))
  }

  const server = createServer((request, response) => {
    answer(request, response).catch(() => playReply(response, failure(400, 'The body is not a JSON object.')))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => server.close().closeAllConnections(),
  }
}

function replyTo(
  path: string,
  { model, stream, stream_options }: RequestBody,
  tokens: spec.AnswerOptions['tokens'],
): spec.ProviderScript {
  const answer = spec.answerOf({ model, words: WORDS, tokens })
  if (path.includes('/v1/messages')) return stream ? spec.messagesStream(answer) : spec.messagesReply(answer)
  if (!path.includes('/chat/completions')) return failure(404, 'The demo has /v1/chat/completions and /v1/messages.')
  return stream ? spec.chatStream(answer, stream_options?.include_usage === true) : spec.chatReply(answer)
}

function failure(status: number, message: string): spec.ProviderScript {
  return spec.sized(status, { error: { type: 'api_error', message } })
}
