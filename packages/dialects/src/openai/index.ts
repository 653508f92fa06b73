import type { HeaderList } from '@throughline/stream'
import { type Api, type Dialect, Signal } from '../dialect.ts'
import { entriesInData } from '../model-lists.ts'
import { chatEvents, errorBody, errorSigns, mediaEvents, responsesEvents } from './errors.ts'
import { locate, upstreamPath } from './paths.ts'
import * as fields from './request-fields.ts'
import {
  chatUsage,
  imageUsage,
  inputUsage,
  llamaUsage,
  responsesUsage,
  speechUsage,
  transcriptionUsage,
} from './usage.ts'

const responses: Api = { fields: fields.responses, usage: responsesUsage, events: responsesEvents }

export const openai: Dialect = {
  name: 'openai',
  locate,
  signal(headers: HeaderList): Signal {
    if (headers.get('openai-organization') || headers.get('openai-project') || headers.get('openai-beta'))
      return Signal.own
    // A bearer token is no signal: Anthropic's SDK sends one too.
    return headers.get('api-key') || headers.get('user-agent')?.includes('OpenAI/') ? Signal.hint : Signal.none
  },
  upstreamPath,
  examplePath: (): string => '/v1/chat/completions',
  credentials: {
    header: 'authorization',
    keyHeaders: ['api-key', 'ocp-apim-subscription-key'],
    keyParameters: ['api-key', 'api_key'],
    keySubprotocols: ['openai-insecure-api-key.'],
    accountHeaders: ['openai-organization', 'openai-project', 'chatgpt-account-id'],
    accountSubprotocols: ['openai-organization.', 'openai-project.'],
  },
  sessionHeaders: ['session-id', 'session_id', 'thread-id'],
  inlineMedia: /"(?:url|image_url|data|file_data|result|encrypted_content)"\s*:\s*$/,
  ignoresKeyCase: false,
  streamFraming: 'sse',
  apis: {
    chat: { fields: fields.chat, issues: fields.chatIds, usage: chatUsage, events: chatEvents },
    completions: { fields: fields.completions, usage: chatUsage, events: chatEvents },
    llama: {
      fields: fields.completions.filter(({ role }) => role !== 'streamOptions' && role !== 'includeUsage'),
      usage: llamaUsage,
      events: chatEvents,
    },
    responses: { ...responses, issues: fields.responseIds },
    compaction: { ...responses, issues: fields.compactionIds },
    images: { fields: fields.images, usage: imageUsage, events: mediaEvents },
    speech: { fields: fields.speech, usage: speechUsage, events: mediaEvents },
    transcription: { usage: transcriptionUsage, events: mediaEvents },
    single: { usage: inputUsage },
  },
  errorBody,
  errorSigns,
  models: {
    path: '/v1/models',
    entriesIn: entriesInData,
    nameOf: ({ id }) => id,
    entry: (id, own) => ({ object: 'model', created: 0, owned_by: 'throughline', ...own, id }),
    list: (data) => ({ object: 'list', data }),
  },
}
