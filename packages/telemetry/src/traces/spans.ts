import {
  type Attributes,
  type Context,
  defaultTextMapGetter,
  ROOT_CONTEXT,
  type Span,
  SpanKind,
  SpanStatusCode,
  type Tracer,
  trace,
} from '@opentelemetry/api'
import { W3CTraceContextPropagator } from '@opentelemetry/core'
import type { AttemptRecord, ExchangeRecord } from '@throughline/stream'
import { attemptErrorTypeOf, errorTypeOf, providerName } from '../conventions.ts'
import { clip, type ExchangeSummary } from '../exchange-summary.ts'

const propagator = new W3CTraceContextPropagator()

/** Spans are made after the fact, so nothing of tracing runs while bytes move. */
export function traceExchange(tracer: Tracer, record: ExchangeRecord, summary: ExchangeSummary): void {
  const { traceparent, tracestate } = record
  const caller = propagator.extract(ROOT_CONTEXT, { traceparent, tracestate }, defaultTextMapGetter)
  // Taken anew each time, since the two clocks drift apart in a long-lived process.
  const origin = Date.now() - performance.now()
  const name = [record.method, record.operation].filter(Boolean).join(' ')
  const span = tracer.startSpan(name, { kind: SpanKind.SERVER, startTime: origin + record.startedAt }, caller)
  if (!span.isRecording()) return

  span.setAttributes(requestAttributes(record, summary))
  if (record.outcome === 'truncated' || (record.status ?? 0) >= 500) fail(span, summary.error_message)
  const parent: Context = trace.setSpan(caller, span)
  for (const attempt of record.attempts) {
    const model = attempt.model && clip(attempt.model)
    const child = tracer.startSpan(
      [record.operation || record.method, model].filter(Boolean).join(' '),
      { kind: SpanKind.CLIENT, startTime: origin + attempt.startedAt, attributes: attemptAttributes(record, attempt) },
      parent,
    )
    if (attempt === record.served) child.setAttributes(usageAttributes(summary))
    if (attempt.firstByteAt !== undefined) child.addEvent('first_byte', origin + attempt.firstByteAt)
    if (attemptErrorTypeOf(attempt) !== undefined) fail(child, attempt.error && clip(attempt.error.message))
    child.end(origin + (attempt.endedAt ?? record.endedAt))
  }
  span.end(origin + record.endedAt)
}

function fail(span: Span, message: string | undefined): void {
  span.setStatus({ code: SpanStatusCode.ERROR, message })
}

function requestAttributes(record: ExchangeRecord, summary: ExchangeSummary): Attributes {
  return {
    'http.request.method': summary.method,
    'http.request.body.size': summary.request_bytes,
    'http.response.status_code': summary.status,
    'http.response.body.size': summary.reply_bytes,
    'url.path': summary.path,
    'error.type': errorTypeOf(record),
    'gen_ai.request.model': summary.model,
    'throughline.id': summary.id,
    'throughline.dialect': summary.dialect,
    'throughline.tenant': summary.tenant,
    'throughline.project': summary.project,
    'throughline.exit': summary.exit,
    'throughline.outcome': summary.outcome,
    'throughline.edits': summary.edits && [...summary.edits],
    'throughline.usd': summary.usd,
    'throughline.decision': summary.decision && JSON.stringify(summary.decision),
    'throughline.identity.request': summary.identity?.request,
    'throughline.identity.reply': summary.identity?.reply,
  }
}

function attemptAttributes(record: ExchangeRecord, attempt: AttemptRecord): Attributes {
  return {
    'gen_ai.operation.name': record.operation,
    'gen_ai.provider.name': providerName(attempt.provider),
    'gen_ai.request.model': attempt.model && clip(attempt.model),
    'http.response.status_code': attempt.status,
    'error.type': attemptErrorTypeOf(attempt),
    'throughline.exit': attempt.exit,
    'throughline.route': attempt.route,
  }
}

/** Only on the attempt that served, so that a backend which adds up a trace's tokens counts them once. */
function usageAttributes({ usage }: ExchangeSummary): Attributes {
  return {
    'gen_ai.usage.input_tokens': usage?.input,
    'gen_ai.usage.output_tokens': usage?.output,
    'gen_ai.usage.cache_read.input_tokens': usage?.cached_input,
    'gen_ai.usage.cache_creation.input_tokens': usage?.cache_write,
    'gen_ai.usage.reasoning.output_tokens': usage?.reasoning,
    'throughline.usage.estimated': usage?.estimated,
  }
}
