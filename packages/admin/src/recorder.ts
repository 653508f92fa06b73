import { isDeepStrictEqual } from 'node:util'
import { FailureLog, type FailurePlace, type Store, type StoreOptions } from '@throughline/ledger'
import type { ExchangeRecord } from '@throughline/stream'
import {
  type BackendRow,
  Counters,
  type ExchangeSummary,
  type Gauges,
  type HealthRow,
  hasIdentityMismatch,
  type MetricsReport,
} from '@throughline/telemetry'
import { resultOf } from './health/attempts.ts'
import { Tracks } from './health/backends.ts'
import { Blocks } from './health/blocks.ts'
import { RouteHistory, type RouteOutline } from './health/routes.ts'
import { type Range, Timeline } from './health/timeline.ts'
import type { ActivityReport, Reporter, RequestsReport } from './reports.ts'
import { newestOf, type RequestQuery, type RequestRecord, search } from './requests/query.ts'
import { RecentRequests } from './requests/recent.ts'

/** Errors that callers can get while every backend and the store look well. */
const OWN_FAULTS = new Set(['overloaded', 'internal_error', 'issuer_unavailable', 'provider_unavailable'])

export interface Probes extends Pick<StoreOptions, 'now' | 'onNotice'> {
  health(): HealthRow[]
  backends(): BackendRow[]
  heldBytes(): number
  inFlight(): number
  store(): Store | undefined
}

/** What the recorder needs of a config. */
export interface RecorderSettings {
  readonly routes: readonly RouteOutline[]
  readonly failures: FailurePlace
}

/** What one process knows for the metrics and the console. */
export class Recorder implements Reporter {
  readonly #probes: Probes
  readonly #counters = new Counters()
  readonly #timeline = new Timeline()
  readonly #routes = new RouteHistory()
  readonly #tracks = new Tracks()
  readonly #blocks = new Blocks()
  readonly #recent = new RecentRequests()
  readonly #ownFaults = new Map<string, RequestRecord>()
  #failures: FailureLog<RequestRecord>
  #failurePlace: FailurePlace

  constructor(probes: Probes, settings: RecorderSettings) {
    this.#probes = probes
    this.#failurePlace = settings.failures
    this.#failures = new FailureLog(settings.failures, probes)
    this.reconfigure(settings)
  }

  reconfigure({ routes, failures }: RecorderSettings): void {
    this.#routes.add(routes)
    if (isDeepStrictEqual(failures, this.#failurePlace)) return
    void this.#failures.close()
    this.#failurePlace = failures
    this.#failures = new FailureLog(failures, this.#probes)
  }

  /** For a backend that is gone, or whose name now stands for another. */
  forget(exit: string): void {
    this.#tracks.forget(exit)
  }

  onExchange(record: ExchangeRecord, request: ExchangeSummary): void {
    const now = this.#probes.now()
    this.#counters.count(record)
    this.#timeline.turnTo(now)
    this.#timeline.countRequest(record, this.#countAttempts(record))
    this.#blocks.count(record, now)
    const isTroubled = record.outcome !== 'ok' || request.failed_attempts !== undefined || hasIdentityMismatch(request)
    if (isTroubled) this.#keepFailure(request, now)
    else this.#recent.keep(request, now)
  }

  /** Returns whether the caller gave up on the last. */
  #countAttempts(record: ExchangeRecord): boolean {
    let isUnanswered = false
    for (const attempt of record.attempts) {
      const result = resultOf(attempt, record)
      isUnanswered = result === 'unanswered'
      if (result === 'neutral') continue
      const usage = attempt === record.served ? record.usage : undefined
      this.#tracks.count(attempt, result)
      this.#timeline.countAttempt(this.#routes.keyOf(attempt.route, record.startedAt), attempt.exit, result, usage)
    }
    return isUnanswered
  }

  #keepFailure(request: ExchangeSummary, time: number): void {
    // Through JSON, since a text may be a slice that keeps a request's whole head alive.
    const json = `{"time":${time},${JSON.stringify(request).slice(1)}`
    const failure: RequestRecord = JSON.parse(json)
    this.#recent.keep(failure, time, json.length)
    this.#failures.add(failure, json.length)
    if (failure.error !== undefined && OWN_FAULTS.has(failure.error)) this.#ownFaults.set(failure.error, failure)
  }

  async metrics(): Promise<MetricsReport> {
    const gauges = this.#gauges()
    const health = gauges.health.map((row) => ({ ...row, model: this.#counters.models.of(row.model, false) }))
    return { gauges: { ...gauges, health }, counts: this.#counters.read() }
  }

  async activity(range: Range): Promise<ActivityReport> {
    return {
      gauges: this.#gauges(),
      timeline: this.#timeline.read(range),
      tracks: this.#tracks.read(),
      blocks: this.#blocks.read(this.#probes.now()),
      ownFaults: [...this.#ownFaults.values()],
      storeFault: this.#probes.store()?.failure,
      silent: 0,
    }
  }

  async requests(query: RequestQuery, ownOnly = false): Promise<RequestsReport> {
    const stored = ownOnly && this.#failures.isShared ? undefined : await this.#failures.read()
    const recent = this.#recent.search(query)
    // What is older than a full page cannot be on it.
    const since = recent[query.limit - 1]?.time ?? 0
    const failures = stored?.entries.filter(({ time }) => time >= since) ?? []
    return { records: newestOf([...recent, ...search(failures, query)], query.limit), fault: stored?.fault }
  }

  close(): Promise<void> {
    return this.#failures.close()
  }

  #gauges(): Gauges {
    const probes = this.#probes
    return {
      workers: 1,
      inFlight: probes.inFlight(),
      heldBytes: probes.heldBytes(),
      residentBytes: process.memoryUsage.rss(),
      storeFailures: Number(probes.store()?.failure !== undefined),
      health: probes.health(),
      backends: probes.backends(),
    }
  }
}
