import type { GatewayError } from '@throughline/stream'
import type { EventFormat } from '../dialect.ts'
import type { ErrorSigns } from '../provider-errors.ts'
import { type Fields, fieldsOf, listOf } from '../reply-values.ts'

const TYPES: Readonly<Record<number, string>> = {
  401: 'authentication_error',
  402: 'insufficient_quota',
  403: 'permission_error',
  429: 'rate_limit_error',
}

export function errorBody({ status, code, message }: GatewayError): unknown {
  const type = TYPES[status] ?? (status < 500 ? 'invalid_request_error' : 'server_error')
  return { error: { message, type, param: null, code } }
}

export const errorSigns: ErrorSigns = {
  account: {
    codes:
      /^(?:insufficient_quota|billing_(?:hard_limit_reached|not_active)|(?:account|organization)_(?:deactivated|restricted)|access_terminated|invalid_api_key)$/,
    messages: /^Incorrect API key provided|^API key not valid/,
  },
  model: {
    codes:
      /^(?:model_not_found|model_decommissioned|model_not_supported|unknown_model|invalid_model|DeploymentNotFound)$/,
    // Bedrock and DeepSeek say so with a 400 and no code.
    messages: /^The provided model identifier is invalid|^Model Not Exist/,
  },
  unfit: {
    codes: /^(?:invalid_encrypted_content|OperationNotSupported|data_residency_mismatch|resource_unavailable)$/,
    // Reasoning that another account encrypted or stored, or a request larger than this account's tokens per minute.
    messages:
      /^The encrypted content .*could not be|^Item with id 'rs_\w+' not found|created under a different .*resource|thought[ _]signature|^Request too large for/i,
  },
  request: {
    codes:
      /^(?:context_length_exceeded|content_\w+|invalid_\w+|\w+_policy|image_\w+|empty_image_file|unsupported_\w+|failed_to_download_image|string_above_max_length)$/,
  },
}

function isEmpty(value: unknown): boolean {
  return !value || (Array.isArray(value) && value.length === 0)
}

function saysNothing(choice: Fields): boolean {
  const delta = Object.entries(fieldsOf(choice.delta))
  return !choice.text && !choice.finish_reason && delta.every(([name, value]) => name === 'role' || isEmpty(value))
}

export const chatEvents: EventFormat = {
  paths: ['$.choices'],
  isPreamble(event: Fields): boolean {
    const choices = event['$.choices']
    return Array.isArray(choices) && listOf(choices).every(saysNothing)
  },
  // Not every compatible server sends `[DONE]`. llama.cpp's own API ends with `stop`.
  final: /^data: ?\[DONE\]|"finish_reason":\s*"|"stop":\s*true/m,
  finalMarkers: ['"finish_reason":', '"stop":'],
}

const RESPONSES_PREAMBLE = new Set<unknown>([
  'response.created',
  'response.queued',
  'response.in_progress',
  'response.output_item.added',
  'response.content_part.added',
  'response.reasoning_summary_part.added',
  'keepalive',
])

export const responsesEvents: EventFormat = {
  paths: [],
  isPreamble: (event: Fields): boolean => RESPONSES_PREAMBLE.has(event['$.type']),
  final: /(?:^event: ?|"type":\s*")response\.(?:completed|incomplete|done)|^data: ?\[DONE\]/m,
}

/** Images, speech and transcriptions. vLLM streams a transcription as it does a chat. */
export const mediaEvents: EventFormat = {
  paths: [],
  isPreamble: (): boolean => false,
  final: /(?:^event: ?|"type":\s*")[\w.]+\.(?:completed|done)|^data: ?\[DONE\]|"finish_reason":\s*"/m,
  finalMarkers: ['.completed"', '.done"', '"finish_reason":'],
}
