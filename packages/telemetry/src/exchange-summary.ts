import { inspect } from 'node:util'
import {
  type AttemptRecord,
  type DecisionRecord,
  type Edit,
  type ExchangeRecord,
  type IdentityRecord,
  inputTokensOf,
  NANOS_PER_USD,
  type Outcome,
  outputTokensOf,
  type ProviderError,
  type Usage,
} from '@throughline/stream'

const MAX_TEXT = 512

/** An exchange as people read it, in the log and in the console. Times are whole milliseconds. */
export interface ExchangeSummary {
  readonly id: string
  readonly method: string
  readonly path: string
  readonly dialect: string | undefined
  readonly model: string | undefined
  readonly tenant: string | undefined
  readonly project: string | undefined
  readonly session_id: string | undefined
  readonly user_agent: string | undefined
  readonly exit: string | undefined
  /** With `expand_dns`. */
  readonly address: string | undefined
  /** Only if it is not the model that the caller named. */
  readonly served_model: string | undefined
  readonly status: number | undefined
  readonly outcome: Outcome
  readonly error: string | undefined
  readonly error_message: string | undefined
  /** Of an `internal_error`. */
  readonly error_stack: string | undefined
  readonly provider_error: ProviderErrorSummary | undefined
  /** Only if it had to wait for a backend's slot. */
  readonly queued_ms: number | undefined
  readonly first_byte_ms: number | undefined
  readonly duration_ms: number
  readonly request_bytes: number
  readonly reply_bytes: number
  readonly edits: readonly Edit[] | undefined
  readonly usage: UsageSummary | undefined
  readonly usd: number | undefined
  readonly failed_attempts: readonly AttemptSummary[] | undefined
  /** Only beside `failed_attempts`. */
  readonly served_attempt: AttemptSummary | undefined
  readonly decision: DecisionRecord | undefined
  readonly identity: IdentityRecord | undefined
}

/** `input` and `output` are totals. The other counts are parts of them, and are left out when zero. */
interface UsageSummary {
  readonly input: number
  readonly output: number
  readonly cached_input: number | undefined
  readonly cache_write: number | undefined
  readonly reasoning: number | undefined
  readonly seconds: number | undefined
  readonly estimated: true | undefined
}

export interface AttemptSummary {
  /** Its place among the request's attempts, from 1. */
  readonly number: number
  readonly exit: string
  readonly address: string | undefined
  readonly model: string | undefined
  readonly status: number | undefined
  readonly error: string | undefined
  readonly error_message: string | undefined
  readonly provider_error: ProviderErrorSummary | undefined
  readonly duration_ms: number
}

interface ProviderErrorSummary extends Partial<ProviderError> {
  readonly request_id: string | undefined
}

export function summarize(record: ExchangeRecord): ExchangeSummary {
  const { served, error, attempts, firstByteAt, startedAt } = record
  return {
    id: record.id,
    method: record.method,
    path: clip(record.path),
    dialect: record.dialect,
    model: record.model && clip(record.model),
    tenant: record.principal?.tenant,
    project: record.principal?.project,
    session_id: record.sessionId && clip(record.sessionId),
    user_agent: record.userAgent && clip(record.userAgent),
    exit: served?.exit,
    address: served?.address,
    served_model: served?.model === record.model ? undefined : served?.model,
    status: record.status,
    outcome: record.outcome,
    error: error?.code,
    error_message: error && clip(error.message),
    error_stack: error && 'cause' in error ? stackOf(error.cause) : undefined,
    provider_error: served && providerErrorOf(served),
    queued_ms: record.queuedMs === undefined ? undefined : Math.round(record.queuedMs),
    first_byte_ms: firstByteAt === undefined ? undefined : Math.round(firstByteAt - startedAt),
    duration_ms: Math.round(record.endedAt - startedAt),
    request_bytes: record.requestBytes,
    reply_bytes: record.replyBytes,
    edits: record.edits?.length ? record.edits : undefined,
    usage: record.usage && summarizeUsage(record.usage),
    usd: record.cost === undefined ? undefined : record.cost / NANOS_PER_USD,
    failed_attempts: attempts.length > (served ? 1 : 0) ? failedAttempts(record) : undefined,
    served_attempt: served && attempts.length > 1 ? summarizeAttempt(served, record) : undefined,
    decision: record.decision,
    identity: record.identity,
  }
}

/** Not an error's other properties, since a library's may hold a request with its key. */
export function stackOf(thrown: unknown): string {
  return (thrown instanceof Error && thrown.stack) || inspect(thrown, { depth: -1 })
}

export function hasIdentityMismatch({ identity }: ExchangeSummary): boolean {
  return identity !== undefined && (identity.request === 'mismatch' || identity.reply === 'mismatch')
}

/** Callers choose how long a path or a model's name is. */
export function clip(text: string): string {
  return text.length > MAX_TEXT ? `${text.slice(0, MAX_TEXT)}…` : text
}

function summarizeUsage(usage: Usage): UsageSummary {
  return {
    input: inputTokensOf(usage),
    output: outputTokensOf(usage),
    cached_input: usage.cachedInput || undefined,
    cache_write: usage.cacheWrite + usage.cacheWriteLong || undefined,
    reasoning: usage.reasoning || undefined,
    seconds: usage.seconds || undefined,
    estimated: usage.estimated || undefined,
  }
}

function providerErrorOf({ error, requestId }: AttemptRecord): ProviderErrorSummary | undefined {
  if (!error?.reported && requestId === undefined) return undefined
  const { type, code, message } = error?.reported ?? {}
  return {
    type: type && withoutEcho(type),
    code: code && withoutEcho(code),
    message: message && withoutEcho(message),
    request_id: requestId && clip(requestId),
  }
}

/** Some providers quote the prompt, so their text stops at its first quote or bracket. An apostrophe in a word is none. */
function withoutEcho(text: string): string {
  return clip((text.split(/["`([{<“‘«\n]|(?<!\p{L})'|'(?!\p{L})/u, 1)[0] as string).trimEnd())
}

function failedAttempts(record: ExchangeRecord): AttemptSummary[] {
  return record.attempts.flatMap((attempt) => (attempt === record.served ? [] : summarizeAttempt(attempt, record)))
}

function summarizeAttempt(attempt: AttemptRecord, record: ExchangeRecord): AttemptSummary {
  return {
    number: record.attempts.indexOf(attempt) + 1,
    exit: attempt.exit,
    address: attempt.address,
    model: attempt.model && clip(attempt.model),
    status: attempt.status,
    error: attempt.error?.code,
    error_message: attempt.error && clip(attempt.error.message),
    provider_error: providerErrorOf(attempt),
    duration_ms: Math.round((attempt.endedAt ?? record.endedAt) - attempt.startedAt),
  }
}
