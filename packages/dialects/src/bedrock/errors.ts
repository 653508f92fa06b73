import type { GatewayError } from '@throughline/stream'
import { events as claudeEvents, errorSigns as claudeSigns } from '../anthropic/errors.ts'
import type { EventFormat } from '../dialect.ts'
import { type ErrorSigns, joinSigns } from '../provider-errors.ts'
import type { Fields } from '../reply-values.ts'

const TYPES: Readonly<Record<number, string>> = {
  401: 'AccessDeniedException',
  402: 'ServiceQuotaExceededException',
  403: 'AccessDeniedException',
  404: 'ResourceNotFoundException',
  429: 'ThrottlingException',
  500: 'InternalServerException',
  504: 'ModelTimeoutException',
}

/** The AWS SDKs choose the class to raise by `__type`. */
export function errorBody({ status, message }: GatewayError): unknown {
  return { __type: TYPES[status] ?? (status < 500 ? 'ValidationException' : 'ServiceUnavailableException'), message }
}

/** A stream's exceptions start in lower case. */
const awsSigns: ErrorSigns = {
  typeHeader: 'x-amzn-errortype',
  account: { codes: /^(?:AccessDenied|ExpiredToken|InvalidSignature|UnrecognizedClient)Exception$/i },
  model: {
    codes: /^ResourceNotFoundException$/i,
    messages: /^The provided model identifier is invalid|^Invocation of model ID \S+ with on-demand throughput/,
  },
  unfit: { codes: /^UnknownOperationException$/ },
  backend: { codes: /^(?:ServiceQuotaExceeded|Model(?:Stream)?Error|ModelNotReady|ModelTimeout)Exception$/i },
  request: { codes: /^ValidationException$/i },
}

export const errorSigns = joinSigns(awsSigns, claudeSigns)

export const invokeEvents: EventFormat = {
  ...claudeEvents,
  final: /-invocationMetrics":|"type":\s*"message_stop"/,
  finalMarkers: ['-invocationMetrics"'],
}

export const converseEvents: EventFormat = {
  paths: ['$.messageStart', '$.contentBlockStart'],
  isPreamble: (event: Fields): boolean => '$.messageStart' in event || '$.contentBlockStart' in event,
  final: /^\{"metadata":/m,
}
