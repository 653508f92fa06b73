import { defaultResource, detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources'
import { BasicTracerProvider, BatchSpanProcessor, type SpanExporter } from '@opentelemetry/sdk-trace-base'
import type { ExchangeRecord } from '@throughline/stream'
import type { Logger } from 'pino'
import type { ExchangeSummary } from '../exchange-summary.ts'
import type { OtlpProtocol } from './settings.ts'
import { traceExchange } from './spans.ts'

export interface Tracing {
  onExchange(record: ExchangeRecord, summary: ExchangeSummary): void
  /** Sends what is pending. A collector that is down is logged, never thrown. */
  close(): Promise<void>
}

/** The SDK reads the rest of `OTEL_*` itself. The provider is not registered, so a host program keeps its own. */
export async function startTracing(protocol: OtlpProtocol, log: Logger): Promise<Tracing> {
  const { OTLPTraceExporter } =
    protocol === 'http/json'
      ? await import('@opentelemetry/exporter-trace-otlp-http')
      : await import('@opentelemetry/exporter-trace-otlp-proto')
  const provider = new BasicTracerProvider({
    resource: defaultResource()
      .merge(resourceFromAttributes({ 'service.name': 'throughline' }))
      .merge(detectResources({ detectors: [envDetector] })),
    spanProcessors: [new BatchSpanProcessor(reporting(new OTLPTraceExporter(), log))],
  })
  const tracer = provider.getTracer('throughline')
  return {
    onExchange: (record, summary) => traceExchange(tracer, record, summary),
    close: () => provider.shutdown().catch(() => {}),
  }
}

/** The SDK tells nobody of a failed export. This logs each change between failing and working. */
function reporting(exporter: SpanExporter, log: Logger): SpanExporter {
  let failing = false
  return {
    export: (spans, done) =>
      exporter.export(spans, (result) => {
        const { error } = result
        if (error && !failing) log.warn({ cause: error.message || String(error) }, 'traces cannot be exported')
        if (!error && failing) log.info('traces are exported again')
        failing = error !== undefined
        done(result)
      }),
    shutdown: () => exporter.shutdown(),
  }
}
