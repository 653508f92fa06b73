import type { Logger } from 'pino'
import type { Exposition } from './metrics/exposition.ts'
import type { BudgetRow, MetricsReport } from './metrics/report.ts'
import { otlpProtocol } from './traces/settings.ts'
import type { Tracing } from './traces/tracing.ts'

export {
  type AttemptSummary,
  clip,
  type ExchangeSummary,
  hasIdentityMismatch,
  stackOf,
  summarize,
} from './exchange-summary.ts'
export { createLogger, exchangeLogger } from './log/logger.ts'
export { Counters, type Counts } from './metrics/counters.ts'
export { mapCounted } from './metrics/definitions.ts'
export { type BackendRow, type Gauges, type HealthRow, type MetricsReport, sumBackends } from './metrics/report.ts'
export { add, type Series, SeriesTable, sumSeries } from './series.ts'

/** A report in Prometheus's text format. Loads prom-client. */
export async function exposition(
  report: MetricsReport,
  configIsStale: boolean,
  budgets: readonly BudgetRow[],
): Promise<Exposition> {
  return (await import('./metrics/exposition.ts')).exposition(report, configIsStale, budgets)
}

/** Loads OpenTelemetry if the `OTEL_*` variables ask for traces. */
export async function startTraces(log: Logger): Promise<Tracing | undefined> {
  const protocol = otlpProtocol(process.env, (message) => log.warn(message))
  return protocol && (await import('./traces/tracing.ts')).startTracing(protocol, log)
}
