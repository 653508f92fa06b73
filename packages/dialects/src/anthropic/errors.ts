import type { GatewayError } from '@throughline/stream'
import type { EventFormat } from '../dialect.ts'
import type { ErrorSigns } from '../provider-errors.ts'
import type { Fields } from '../reply-values.ts'

const TYPES: Readonly<Record<number, string>> = {
  401: 'authentication_error',
  402: 'billing_error',
  403: 'permission_error',
  404: 'not_found_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
  503: 'overloaded_error',
  504: 'timeout_error',
}

export function errorBody({ status, message }: GatewayError, requestId: string): unknown {
  const type = TYPES[status] ?? (status < 500 ? 'invalid_request_error' : 'api_error')
  return { type: 'error', error: { type, message }, request_id: requestId }
}

export const errorSigns: ErrorSigns = {
  account: {
    codes:
      /^(?:authentication_error|billing_error|organization_on_hold|cmek_key_\w+|unsupported_region|region_not_supported|\w*spend_limit\w*)$/,
    // A validation error starts with a field name of the caller's and a colon, which must not pass for these.
    messages:
      /^You(?!.*: [A-Z]).*\b(?:usage limit|spend(?:ing)? limit|credit balance)|^This (?:organization|workspace) has been (?:disabled|archived)/,
  },
  model: { messages: /^model: [\w.@:/-]+$|^Publisher Model .* not found/ },
  unfit: {
    codes: /^(?:compaction_signature_invalid|organization_not_enrolled_in_beta|inference_geo_required)$/,
    messages: /Invalid `(?:signature` in `thinking|data` in `redacted_thinking|encrypted_\w+` in `\w+)` block/,
  },
  request: { codes: /^(?:invalid_request_error|not_found_error|request_too_large|conflict_error)$/ },
}

const EMPTY_BLOCKS = new Set<unknown>(['text', 'thinking', 'tool_use', 'server_tool_use', 'mcp_tool_use'])

export const events: EventFormat = {
  paths: ['$.content_block.type', '$.content_block.text', '$.content_block.thinking'],
  isPreamble(event: Fields): boolean {
    const type = event['$.type']
    if (type !== 'content_block_start') return type === 'message_start' || type === 'ping'
    const hasText = event['$.content_block.text'] || event['$.content_block.thinking']
    return EMPTY_BLOCKS.has(event['$.content_block.type']) && !hasText
  },
  final: /"type":\s*"message_stop"/,
}
