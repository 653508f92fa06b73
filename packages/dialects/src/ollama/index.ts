import type { GatewayError, HeaderList } from '@throughline/stream'
import { type CountsRead, type Dialect, type Location, Signal, type UsageFormat } from '../dialect.ts'
import { INFO, inference, joinVersioned, MODEL_INFO, MODEL_LIST, OPAQUE } from '../endpoints.ts'
import { EPOCH } from '../model-lists.ts'
import { countOf, type Fields, fieldsOf } from '../reply-values.ts'

const EMBED = inference('embed', 'embeddings', 'embeddings')
const KNOWN = new Map<string, Location>([
  ['POST /api/chat', inference('generate', 'chat', 'chat')],
  ['POST /api/generate', inference('generate', 'text_completion', 'chat')],
  ['POST /api/embed', EMBED],
  ['POST /api/embeddings', EMBED],
  ['POST /api/show', { endpoint: { ...MODEL_INFO, api: 'show', body: 'json', modelIn: 'body' } }],
  ['GET /api/tags', MODEL_LIST],
  ['GET /api/ps', INFO],
  ['GET /api/version', INFO],
])
// Named one by one, since other tools probe under /api too.
const MANAGEMENT = /^\/api\/(?:chat|generate|embed|embeddings|show|tags|pull|push|create|copy|delete|blobs\/.+)$/

const usage: UsageFormat = {
  // A count of zero is left out, so the duration is what marks the last object.
  paths: ['$.prompt_eval_count', '$.prompt_eval_cached_count', '$.eval_count', '$.total_duration'],
  markers: ['eval_count"', '"total_duration"'],
  streamBytesPerToken: 120,
  read(last: Fields): CountsRead {
    const complete = Object.keys(last).length > 0
    const counts = {
      input_tokens: complete ? countOf(last['$.prompt_eval_count']) : undefined,
      cache_read_tokens: countOf(last['$.prompt_eval_cached_count']),
      output_tokens: countOf(last['$.eval_count']),
    }
    return { lines: [{ counts }], complete }
  },
}

export const ollama: Dialect = {
  name: 'ollama',
  locate: (method: string, path: string): Location | undefined =>
    KNOWN.get(`${method} ${path}`) ?? (MANAGEMENT.test(path) ? OPAQUE : undefined),
  signal: (headers: HeaderList): Signal =>
    headers.get('user-agent')?.startsWith('ollama') ? Signal.hint : Signal.none,
  upstreamPath: (base: string, path: string): string => joinVersioned(base.replace(/\/v1$/, ''), path, '/api'),
  examplePath: (): string => '/api/chat',
  credentials: { header: 'authorization' },
  sessionHeaders: [],
  inlineMedia: /(?:"images"\s*:\s*\[|[\w+/\\=]{32}"\s*,)\s*$/i,
  ignoresKeyCase: true,
  streamFraming: 'ndjson',
  apis: {
    generate: {
      fields: [
        { role: 'stream', paths: ['$.stream'] },
        { role: 'outputCap', paths: ['$.options.num_predict'] },
      ],
      streamsByDefault: true,
      usage,
      events: {
        paths: [],
        isPreamble: (): boolean => false,
        // A tool's arguments may have a `done` too, before the event's own.
        final: /"done":\s*true(?!.*"done":)/,
        finalMarkers: ['"done":'],
      },
    },
    embed: { usage },
    // `ollama run` sends an empty `model`, and the name in the older field.
    show: { fields: [{ role: 'olderModel', paths: ['$.name'] }] },
  },
  errorBody: ({ message }: GatewayError): unknown => ({ error: message }),
  errorSigns: {},
  models: {
    path: '/api/tags',
    entriesIn: (reply) => fieldsOf(reply).models,
    nameOf: ({ name, model }) => name ?? model,
    // Ollama's CLI fails on a digest of fewer than twelve characters.
    entry: (name, own) => ({
      modified_at: EPOCH,
      size: 0,
      digest: '0'.repeat(64),
      details: {},
      ...own,
      name,
      model: name,
    }),
    list: (models) => ({ models }),
  },
}
