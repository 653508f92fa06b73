import type { GatewayError } from '@throughline/stream'
import type { EventFormat } from '../dialect.ts'
import type { ErrorSigns } from '../provider-errors.ts'
import type { Fields } from '../reply-values.ts'

const STATUSES: Readonly<Record<number, string>> = {
  401: 'UNAUTHENTICATED',
  402: 'RESOURCE_EXHAUSTED',
  403: 'PERMISSION_DENIED',
  404: 'NOT_FOUND',
  429: 'RESOURCE_EXHAUSTED',
  500: 'INTERNAL',
  504: 'DEADLINE_EXCEEDED',
}

export function errorBody({ status, message }: GatewayError): unknown {
  return {
    error: { code: status, message, status: STATUSES[status] ?? (status < 500 ? 'INVALID_ARGUMENT' : 'UNAVAILABLE') },
  }
}

export const errorSigns: ErrorSigns = {
  account: {
    codes: /^(?:API_KEY_\w+|BILLING_DISABLED|SERVICE_DISABLED|CONSUMER_\w+|UNAUTHENTICATED|authentication)$/,
    messages: /^API key (?:not valid|expired)|^User location is not supported|free tier is not available/,
  },
  model: { messages: /^models\/\S+ is not found|^Publisher Model .* not found|^This model \S+ is no longer available/ },
  // A file or a cache that has expired, or is another account's, is refused with a 403.
  unfit: { messages: /thought[ _]signature|^You do not have permission to access the File|^CachedContent not found/i },
  request: { codes: /^(?:INVALID_ARGUMENT|NOT_FOUND|OUT_OF_RANGE|invalid_request|not_found)$/ },
}

export const contentEvents: EventFormat = {
  paths: [],
  isPreamble: (): boolean => false,
  final: /"(?:finishReason|blockReason)":/,
  finalMarkers: ['"finishReason":', '"blockReason":'],
}

const INTERACTION_PREAMBLE = new Set<unknown>(['interaction.created', 'interaction.status_update', 'step.start'])

export const interactionEvents: EventFormat = {
  paths: ['$.event_type'],
  isPreamble: (event: Fields): boolean => INTERACTION_PREAMBLE.has(event['$.event_type']),
  final: /interaction\.complete|^data: ?\[DONE\]/m,
  finalMarkers: ['.complete'],
}
