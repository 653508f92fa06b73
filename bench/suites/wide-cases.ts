/** Every feature as a config and a workload, each of which is built at scale 1 and at scale 10. */
import { execFileSync } from 'node:child_process'
import { gzipSync } from 'node:zlib'
import { STRATEGIES } from '@throughline/router'
import { conversation, MODEL, noise, tinyObjects } from '../bodies.ts'
import { chat, STREAMED_CHAT, transcription, withMembers } from '../calls.ts'
import { fleet, METERED, manyRoutes, metered, onVertex, plain, routeTo, SIGNED, tenanted } from '../configs.ts'
import * as replies from '../replies.ts'
import type { Call, Site, Workload } from '../rig/contract.ts'
import { program } from '../rig/machine.ts'
import { requests } from '../rig/requests.ts'
import { pacedStreams } from '../rig/streams.ts'

export interface WideCase {
  readonly name: string
  /** What the scale multiplies. */
  readonly usual: string
  readonly evidence?: RegExp
  /** A limit on peak RSS at scale 10, in place of the limit on growth. */
  readonly mostMegabytes?: number
  env?(site: Site): NodeJS.ProcessEnv
  config(site: Site, scale: number): object
  workload(scale: number): Workload
}

const KB = 1024
const body = (scale: number, model?: string): Buffer => conversation(32 * KB * scale, model)
const answered = (call: Call): Workload => requests(call, replies.completion(KB))

/** A plain config and a 32 KB conversation. */
const USUAL = {
  usual: '32 KB request',
  config: (site: Site) => plain(site),
  workload: (scale: number) => answered(chat(body(scale))),
}

function compressed(encoding: string, compress: (bytes: Buffer) => Buffer): WideCase {
  const workload = (scale: number): Workload => answered(chat(compress(body(scale)), { 'content-encoding': encoding }))
  return { ...USUAL, name: `${encoding} request`, workload }
}

/** All dialects get the same conversation, since a gateway that parses no payload cannot tell. */
function dialect(
  name: string,
  path: string,
  stream: (events: number) => replies.Reply,
  members: object = { stream: true },
): WideCase {
  return {
    name: `${name}, metered stream`,
    usual: '32 KB, 100 events',
    evidence: METERED,
    config: (site) => metered(site, { dialect: name.replace(/ .*/, '') }),
    workload: (scale) => requests({ path, body: withMembers(body(scale), members) }, stream(100 * scale)),
  }
}

function strategy(name: string): WideCase {
  return {
    name: `Strategy ${name}`,
    usual: '10 candidates',
    evidence: new RegExp(`"strategy":"${name}"`),
    config: (site, scale) => tenanted(site, 1, 10 * scale),
    workload: () => answered(chat(conversation(KB, `auto/fast/${name}`), { 'x-conversation-id': 'bench' })),
  }
}

export const WIDE_CASES: readonly WideCase[] = [
  { ...USUAL, name: 'Plain' },
  { ...USUAL, name: 'Tiny objects', workload: (scale) => answered(chat(tinyObjects(32 * KB * scale))) },
  dialect('openai chat', '/v1/chat/completions', replies.chatStream, {
    stream: true,
    stream_options: { include_usage: true },
  }),
  dialect('openai responses', '/v1/responses', replies.responsesStream),
  dialect('anthropic', '/v1/messages', replies.anthropicStream),
  dialect('gemini', `/v1beta/models/${MODEL}:streamGenerateContent?alt=sse`, replies.geminiStream),
  dialect('ollama', '/api/chat', replies.ollamaStream),
  {
    ...USUAL,
    name: 'Multipart',
    usual: '256 KB file',
    workload: (scale) => answered(transcription(noise(256 * KB * scale))),
  },
  compressed('gzip', gzipSync),
  compressed('zstd', (input) => execFileSync(program('zstd'), ['-c'], { input })),
  {
    name: 'gzip reply, metered',
    usual: '8 KB reply',
    evidence: METERED,
    config: (site) => metered(site),
    workload: (scale) => requests(chat(conversation(KB)), replies.gzipped(replies.completion(8 * KB * scale))),
  },
  { ...USUAL, name: 'TLS on both sides', workload: (scale) => ({ ...USUAL.workload(scale), tls: 'both' }) },
  {
    ...USUAL,
    name: 'Alias edit',
    evidence: /"edits":\["model"\]/,
    config: (site) => plain(site, { routes: [{ ...routeTo('provider'), with: { model: 'Qwen/Qwen3-8B' } }] }),
  },
  {
    ...USUAL,
    name: 'Failover, one request in three',
    evidence: /"failed_attempts"/,
    config: (site) => plain(site, { routes: [routeTo(['flaky', 'provider'])] }),
  },
  {
    ...USUAL,
    name: 'identity_check',
    evidence: /"request":"match","reply":"match"/,
    config: (site) => plain(site, { server: { identity_check: true } }),
  },
  { ...USUAL, ...SIGNED, name: 'Signed for Bedrock' },
  {
    ...USUAL,
    name: 'Edited for Vertex',
    evidence: /"edits":\["platform"\]/,
    config: onVertex,
    workload: (scale) => requests({ path: '/v1/messages', body: body(scale) }, replies.anthropicStream(1)),
  },
  {
    ...USUAL,
    name: 'Prompt placed by cache_aware',
    evidence: /"cached":/,
    config: (site) => fleet(site, 'cache_aware', 8),
  },
  {
    name: 'Queued for a slot',
    usual: '1 slot',
    evidence: /"queued_ms"/,
    config: (site, scale) => fleet(site, 'least_busy', scale, { concurrent_requests: 1 }),
    workload: () => answered(chat(conversation(KB))),
  },
  {
    name: 'Routes',
    usual: '1,000 routes',
    config: (site, scale) => manyRoutes(site, 1000 * scale),
    workload: () => answered(chat(conversation(KB))),
  },
  ...STRATEGIES.map(strategy),
  {
    ...USUAL,
    name: 'Open streams, one event',
    usual: '500 streams',
    mostMegabytes: 450,
    workload: (scale) => pacedStreams(STREAMED_CHAT, 500 * scale),
  },
]
