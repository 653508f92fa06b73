import { messageIds } from '../anthropic/request-fields.ts'
import { type Api, type Dialect, Signal } from '../dialect.ts'
import { fieldsOf } from '../reply-values.ts'
import { converseEvents, errorBody, errorSigns, invokeEvents } from './errors.ts'
import { eventStream } from './event-stream.ts'
import { examplePath, locate } from './paths.ts'
import * as fields from './request-fields.ts'
import { converseUsage, invokeUsage } from './usage.ts'

const invoke: Api = { fields: fields.invoke, issues: messageIds, usage: invokeUsage, events: invokeEvents }
const converse: Api = { fields: fields.converse, usage: converseUsage, events: converseEvents }

export const bedrock: Dialect = {
  name: 'bedrock',
  locate,
  // It shares no path with another dialect.
  signal: (): Signal => Signal.none,
  upstreamPath: (base: string, path: string): string => base + path,
  examplePath,
  credentials: {
    header: 'authorization',
    accountHeaders: ['x-amzn-bedrock-projectidentifier'],
    signature: {
      scheme: /^AWS4-/,
      headers: ['x-amz-date', 'x-amz-security-token', 'x-amz-content-sha256'],
    },
  },
  sessionHeaders: ['x-claude-code-session-id'],
  stateHeaders: [['x-amzn-bedrock-guardrailidentifier', fields.GUARDRAILS]],
  inlineMedia: /"(?:bytes|data|inputImage)"\s*:\s*$/,
  ignoresKeyCase: false,
  streamFraming: 'ndjson',
  envelope: eventStream,
  apis: {
    invoke,
    streamedInvoke: { ...invoke, streamsByDefault: true },
    converse,
    streamedConverse: { ...converse, streamsByDefault: true },
    tokenCount: { fields: fields.tokenCount },
  },
  errorBody,
  errorSigns,
  models: {
    path: '/foundation-models',
    entriesIn: (reply) => fieldsOf(reply).modelSummaries,
    nameOf: ({ modelId }) => modelId,
    entry: (modelId, own) => ({ modelArn: modelId, ...own, modelId }),
    list: (modelSummaries) => ({ modelSummaries }),
  },
}
