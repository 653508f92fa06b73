import { Pool } from 'undici'
import { type Account, keyOf } from './config.ts'

const CHAT = '/v1/chat/completions'
const TEXT = 'Say something. '.repeat(100)
const CONVERSATIONS_PER_WORKLOAD = 4
const MAX_TURNS = 8
const MEAN_GAP_MS = 110
const WAVE_MS = 25_000

interface Workload {
  readonly share: number
  readonly account: Account
  readonly path: string
  readonly model: string
}

const WORKLOADS: readonly Workload[] = [
  { share: 12, account: 'search', path: CHAT, model: 'gpt-5-mini' },
  { share: 7, account: 'search', path: CHAT, model: 'auto' },
  { share: 20, account: 'search', path: CHAT, model: 'house' },
  { share: 4, account: 'agents', path: CHAT, model: 'qwen3-8b' },
  { share: 6, account: 'agents', path: '/v1/messages', model: 'claude-sonnet-4-5' },
  { share: 6, account: 'agents', path: CHAT, model: 'gpt-5' },
  { share: 3, account: 'interns', path: CHAT, model: 'gpt-5' },
  { share: 4, account: 'globex', path: CHAT, model: 'auto/frontier' },
  { share: 1, account: 'trial', path: CHAT, model: 'gpt-5' },
]

interface Conversation {
  readonly workload: Workload
  messages: { readonly role: string; readonly content: string }[]
}

/** Calls the gateway a few times a second, at a rate that slowly rises and falls, until the returned function is called. */
export function startTraffic(gatewayUrl: string): () => Promise<void> {
  const pool = new Pool(gatewayUrl)
  // Each conversation is listed `share` times, so that it is picked that much more often.
  const choices = WORKLOADS.flatMap((workload) =>
    Array.from({ length: CONVERSATIONS_PER_WORKLOAD }, () =>
      new Array<Conversation>(workload.share).fill({ workload, messages: [] }),
    ).flat(),
  )
  let timer: NodeJS.Timeout

  function next(): void {
    // The console shows any failure.
    takeTurn(pool, choices[Math.floor(Math.random() * choices.length)] as Conversation).catch(() => {})
    timer = setTimeout(next, 2 * MEAN_GAP_MS * Math.random() * (1 + 0.3 * Math.sin(Date.now() / WAVE_MS)))
  }

  next()
  return () => {
    clearTimeout(timer)
    return pool.destroy()
  }
}

async function takeTurn(pool: Pool, conversation: Conversation): Promise<void> {
  const { account, path, model } = conversation.workload
  const earlier = conversation.messages.length < 2 * MAX_TURNS ? conversation.messages : []
  const messages = [...earlier, { role: 'user', content: `${Math.random()} ${TEXT}` }]
  conversation.messages = [...messages, { role: 'assistant', content: 'Something.' }]
  const { body } = await pool.request({
    method: 'POST',
    path,
    headers: { authorization: `Bearer ${keyOf(account)}`, 'content-type': 'application/json' },
    body: JSON.stringify({ messages, max_tokens: 400, stream: Math.random() < 0.5, model }),
  })
  await body.dump()
}
