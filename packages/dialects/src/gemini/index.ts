import type { HeaderList } from '@throughline/stream'
import { type Api, type Dialect, Signal } from '../dialect.ts'
import { fieldsOf } from '../reply-values.ts'
import { contentEvents, errorBody, errorSigns, interactionEvents } from './errors.ts'
import { locate, upstreamPath } from './paths.ts'
import * as fields from './request-fields.ts'
import { contentUsage, embeddingUsage, interactionUsage } from './usage.ts'

const content: Api = { fields: fields.content, usage: contentUsage, events: contentEvents }
const embeddings: Api = { fields: fields.embeddings, usage: embeddingUsage }

export const gemini: Dialect = {
  name: 'gemini',
  locate,
  signal: (headers: HeaderList, query: string): Signal =>
    headers.get('x-goog-api-key') || /[?&]key=/.test(query) ? Signal.own : Signal.none,
  upstreamPath,
  examplePath: (model: string): string => `/v1beta/models/${model}:generateContent`,
  credentials: {
    header: 'x-goog-api-key',
    keyParameters: ['key', 'access_token'],
    accountHeaders: ['x-goog-user-project', 'x-goog-quota-user'],
  },
  sessionHeaders: [],
  inlineMedia: /"data"\s*:\s*$/,
  ignoresKeyCase: false,
  streamFraming: 'json-array',
  apis: {
    content,
    streamedContent: { ...content, streamsByDefault: true },
    tokenCount: { fields: fields.tokenCount },
    embeddings,
    batchEmbeddings: embeddings,
    interactions: {
      fields: fields.interactions,
      issues: fields.interactionIds,
      usage: interactionUsage,
      events: interactionEvents,
    },
  },
  errorBody,
  errorSigns,
  models: {
    path: '/v1beta/models',
    query: { pageSize: '1000' },
    entriesIn: (reply) => fieldsOf(reply).models,
    nameOf: ({ name }) => typeof name === 'string' && name.replace(/^models\//, ''),
    nextPage: ({ nextPageToken: pageToken }) =>
      typeof pageToken === 'string' && pageToken ? { pageToken } : undefined,
    entry: (name, own, isAlias) => ({
      supportedGenerationMethods: ['generateContent', 'countTokens'],
      ...own,
      name: `models/${name}`,
      displayName: isAlias ? name : (own.displayName ?? name),
    }),
    list: (models) => ({ models }),
  },
}
