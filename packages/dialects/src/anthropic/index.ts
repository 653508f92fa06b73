import type { HeaderList } from '@throughline/stream'
import { type Dialect, Signal } from '../dialect.ts'
import { EPOCH, entriesInData } from '../model-lists.ts'
import { errorBody, errorSigns, events } from './errors.ts'
import { locate, upstreamPath } from './paths.ts'
import { messageIds, messages } from './request-fields.ts'
import { usage } from './usage.ts'

export const anthropic: Dialect = {
  name: 'anthropic',
  locate,
  signal(headers: HeaderList): Signal {
    if (headers.get('anthropic-version')) return Signal.own
    return headers.get('x-api-key') ? Signal.likely : Signal.none
  },
  upstreamPath,
  examplePath: (): string => '/v1/messages',
  credentials: {
    header: 'x-api-key',
    accountHeaders: ['anthropic-organization-id', 'anthropic-workspace-id', 'anthropic-user-profile-id'],
  },
  sessionHeaders: ['x-claude-code-session-id'],
  inlineMedia: /"data"\s*:\s*$/,
  ignoresKeyCase: false,
  streamFraming: 'sse',
  apis: {
    messages: { fields: messages, issues: messageIds, usage, events },
    tokenCount: { fields: messages },
    vertexTokenCount: { fields: messages },
  },
  errorBody,
  errorSigns,
  models: {
    path: '/v1/models',
    query: { limit: '1000' },
    headers: ['anthropic-version', '2023-06-01'],
    entriesIn: entriesInData,
    nameOf: ({ id }) => id,
    nextPage: ({ has_more, last_id }) => (has_more && typeof last_id === 'string' ? { after_id: last_id } : undefined),
    entry: (id, own, isAlias) => ({
      created_at: EPOCH,
      ...own,
      type: 'model',
      id,
      display_name: isAlias ? id : (own.display_name ?? id),
    }),
    list: (data) => ({ data, has_more: false, first_id: data[0]?.id ?? null, last_id: data.at(-1)?.id ?? null }),
  },
}
