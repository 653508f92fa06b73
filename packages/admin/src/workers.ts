import cluster, { type Worker } from 'node:cluster'
import {
  type Counts,
  type Gauges,
  type MetricsReport,
  mapCounted,
  sumBackends,
  sumSeries,
} from '@throughline/telemetry'
import type { Range } from './health/timeline.ts'
import type { ActivityReport, Reporter, RequestsReport } from './reports.ts'
import { newestOf, type RequestQuery } from './requests/query.ts'

const ANSWER_TIMEOUT_MS = 2000

/** The channel carries other messages too, so each kind has a key that no other has. */
interface Question {
  readonly reportWanted: keyof Reporter
  readonly id: number
  readonly args: readonly unknown[]
}

interface Answer {
  readonly answerTo: number
  readonly answer: unknown
}

/** In a worker: answers the primary until the returned function is called. */
export function answerPrimary(reporter: Reporter): () => void {
  const onMessage = async ({ reportWanted, id, args }: Question): Promise<void> => {
    if (reportWanted === undefined) return
    const answer: Answer = { answerTo: id, answer: await Reflect.apply(reporter[reportWanted], reporter, args) }
    process.send?.(answer, () => {})
  }
  process.on('message', onMessage)
  return () => process.off('message', onMessage)
}

/** In the primary: one report out of every worker's. */
export class WorkersReporter implements Reporter {
  /** A worker that is silent or dead keeps its last counts, or the sums would go backwards. */
  readonly #lastCounts = new Map<Worker, Counts>()
  #retired: Counts = mapCounted(() => [])
  readonly #waiting = new Map<number, (answer: unknown) => void>()
  #questions = 0

  constructor() {
    cluster.on('message', (_, { answerTo, answer }: Answer) => this.#waiting.get(answerTo)?.(answer))
  }

  async metrics(): Promise<MetricsReport> {
    const answers = await Promise.all(
      liveWorkers().map(async (worker) => {
        const report = await this.#ask(worker, 'metrics')
        if (report) this.#lastCounts.set(worker, report.counts)
        return report
      }),
    )
    const reports = answers.filter((report) => report !== undefined)
    for (const [worker, counts] of this.#lastCounts) {
      if (worker.isConnected()) continue
      this.#retired = sumCounts([this.#retired, counts])
      this.#lastCounts.delete(worker)
    }
    return { gauges: sumGauges(reports), counts: sumCounts([this.#retired, ...this.#lastCounts.values()]) }
  }

  async activity(range: Range): Promise<ActivityReport> {
    const answers = await Promise.all(liveWorkers().map((worker) => this.#ask(worker, 'activity', range)))
    const reports = answers.filter((report) => report !== undefined)
    return {
      gauges: sumGauges(reports),
      timeline: {
        totals: reports.flatMap(({ timeline }) => timeline.totals),
        exits: reports.flatMap(({ timeline }) => timeline.exits),
      },
      tracks: reports.flatMap(({ tracks }) => tracks),
      blocks: reports.flatMap(({ blocks }) => blocks),
      ownFaults: reports.flatMap(({ ownFaults }) => ownFaults),
      storeFault: reports.find(({ storeFault }) => storeFault)?.storeFault,
      silent: answers.length - reports.length,
    }
  }

  async requests(query: RequestQuery): Promise<RequestsReport> {
    const answers = await Promise.all(
      liveWorkers().map((worker, index) => this.#ask(worker, 'requests', query, index > 0)),
    )
    const reports = answers.map((report) => report ?? { records: [], fault: 'A worker does not answer.' })
    return {
      records: newestOf(
        reports.flatMap(({ records }) => records),
        query.limit,
      ),
      fault: reports.find(({ fault }) => fault)?.fault,
    }
  }

  /** Resolves to nothing if the worker does not answer in time. */
  #ask<Kind extends keyof Reporter>(
    worker: Worker,
    reportWanted: Kind,
    ...args: Parameters<Reporter[Kind]>
  ): Promise<Awaited<ReturnType<Reporter[Kind]>> | undefined> {
    type Report = Awaited<ReturnType<Reporter[Kind]>>
    const question: Question = { reportWanted, id: ++this.#questions, args }
    return new Promise((resolve) => {
      const finish = (report?: unknown): void => {
        clearTimeout(timer)
        this.#waiting.delete(question.id)
        resolve(report as Report | undefined)
      }
      const timer = setTimeout(finish, ANSWER_TIMEOUT_MS).unref()
      this.#waiting.set(question.id, finish)
      worker.send(question, (error) => error && finish())
    })
  }
}

function liveWorkers(): Worker[] {
  return Object.values(cluster.workers ?? {}).filter((worker): worker is Worker => worker?.isConnected() === true)
}

function sumCounts(all: readonly Counts[]): Counts {
  return mapCounted((key) => sumSeries(all.map((counts) => counts[key])))
}

function sumGauges(reports: readonly { readonly gauges: Gauges }[]): Gauges {
  const sum = (key: Exclude<keyof Gauges, 'health' | 'backends'>): number =>
    reports.reduce((total, { gauges }) => total + gauges[key], 0)
  return {
    workers: sum('workers'),
    inFlight: sum('inFlight'),
    heldBytes: sum('heldBytes'),
    residentBytes: sum('residentBytes'),
    storeFailures: sum('storeFailures'),
    health: reports.flatMap(({ gauges }) => gauges.health),
    backends: sumBackends(reports.flatMap(({ gauges }) => gauges.backends)),
  }
}
