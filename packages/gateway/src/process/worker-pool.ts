import cluster from 'node:cluster'
import { setTimeout as sleep } from 'node:timers/promises'
import { isDeepStrictEqual } from 'node:util'
import { openEmbeddedStore, type Store, type StoreOptions } from '@throughline/ledger'
import type { Logger } from 'pino'
import { type Alerts, alertsFor } from '../alerts/alerts.ts'
import type { Config } from '../config/index.ts'
import { startPrimaryObservability } from '../wiring/observability.ts'
import { PrimaryDirectory } from './primary-directory.ts'
import { keepWorkersSlots } from './primary-slots.ts'
import { answerWorkers } from './primary-store.ts'
import { requireFreeAddresses, requireSharedState } from './worker-checks.ts'
import { type Answer, WorkerHandle } from './worker-handle.ts'

type Observability = Awaited<ReturnType<typeof startPrimaryObservability>>

/** How long one worker may keep a reload waiting, or run past `shutdown_timeout`. */
const WORKER_GRACE_MS = 3000
const FIRST_RESTART_MS = 100
const LONGEST_RESTART_MS = 10_000

/** The primary of `--workers`. It alone reads the config, so all workers run the same one, replacements included. */
export class WorkerPool {
  readonly #workers = new Set<WorkerHandle>()
  /** Those that let a reload time out, and have not caught up. */
  readonly #late: Set<WorkerHandle>
  readonly #log: Logger
  readonly #observability: Observability
  readonly #directory: PrimaryDirectory
  #alerts: Alerts | undefined
  #config: Config
  #urls: readonly string[] = []
  #store: Promise<Store | undefined> | undefined
  #closing = false

  static async start(config: Config, size: number, log: Logger): Promise<WorkerPool> {
    requireSharedState(config)
    // A config holds Maps, which the default JSON serialization would lose.
    cluster.setupPrimary({ serialization: 'advanced' })
    const late = new Set<WorkerHandle>()
    const directory = new PrimaryDirectory(log)
    await directory.update(config)
    const observability = await startPrimaryObservability(
      config,
      log,
      () => directory.current,
      () => describeLate(late),
    )
    const pool = new WorkerPool(config, log, observability, directory, late)
    pool.#alerts = await alertsFor(config, undefined, log, Date.now)
    const answers = await Promise.all(Array.from({ length: size }, () => pool.#spawn(FIRST_RESTART_MS)))
    const failure = answers.find((answer) => 'reason' in answer)
    if (failure) {
      await pool.close()
      throw new Error(failure.reason)
    }
    pool.#announce(answers)
    return pool
  }

  private constructor(
    config: Config,
    log: Logger,
    observability: Observability,
    directory: PrimaryDirectory,
    late: Set<WorkerHandle>,
  ) {
    this.#directory = directory
    this.#late = late
    this.#config = config
    this.#log = log
    this.#observability = observability
    keepWorkersSlots()
    answerWorkers(() => {
      this.#store ??= this.#openStore()
      return this.#store
    })
  }

  /** All workers take the config, or all keep the old one. One that does not answer takes it when it runs again. */
  async reload(config: Config, staleCause?: string): Promise<void> {
    requireSharedState(config)
    const previous = this.#config
    await requireFreeAddresses(config, previous)
    const answers = await this.#configureAll(config)
    const refusal = answers.find((answer) => answer.report === 'refused')
    if (refusal) {
      await this.#configureAll(previous)
      throw new Error(refusal.reason)
    }
    if (!isDeepStrictEqual(config.store, previous.store)) await this.#closeStore()
    this.#observability.reconfigure(config)
    if (staleCause) this.markStale(staleCause)
    else this.#alerts?.onState('config', undefined)
    await this.#directory.update(config)
    this.#alerts = await alertsFor(config, this.#alerts, this.#log, Date.now)
    this.#announce(answers)
  }

  markStale(cause: string): void {
    this.#observability.markStale(cause)
    this.#alerts?.onState('config', cause)
  }

  async close(): Promise<void> {
    this.#closing = true
    this.#observability.markDraining()
    await Promise.all([...this.#workers].map((worker) => this.#drain(worker)))
    await Promise.all([this.#observability.close(), this.#closeStore(), this.#directory.close(), this.#alerts?.close()])
  }

  async #openStore(): Promise<Store | undefined> {
    const { store } = this.#config
    if (!('path' in store)) return undefined
    const onNotice: StoreOptions['onNotice'] = (level, message) => this.#log[level](message)
    try {
      return await openEmbeddedStore(
        { path: store.path, durable: false },
        { now: Date.now, onNotice, onBreaker: () => {} },
      )
    } catch (error) {
      this.#log.error({ error: (error as Error).message }, 'response ids cannot be remembered')
      return undefined
    }
  }

  async #closeStore(): Promise<void> {
    const closing = this.#store
    this.#store = undefined
    await (await closing)?.close()
  }

  async #configureAll(config: Config): Promise<Answer[]> {
    this.#config = config
    const answers = await Promise.all([...this.#workers].map((worker) => this.#configure(worker, config)))
    return answers.filter((answer) => answer !== undefined)
  }

  /** Resolves to nothing if the worker is late. */
  async #configure(worker: WorkerHandle, config: Config): Promise<Answer | undefined> {
    const answering = worker.configure(config)
    if (!this.#late.has(worker)) {
      const answer = await Promise.race([answering, sleep(WORKER_GRACE_MS, undefined, { ref: false })])
      if (answer) return answer
      this.#log.warn({ worker: worker.pid }, 'a worker does not answer: it takes the config when it does')
    }
    this.#late.add(worker)
    void answering.then(({ report }) => {
      if (worker.isBehind) return
      this.#late.delete(worker)
      // The others run the new config, so this one is replaced.
      if (report === 'refused') void this.#drain(worker)
    })
    return undefined
  }

  #drain(worker: WorkerHandle): Promise<string> {
    return worker.drain(this.#config.shutdown_timeout + WORKER_GRACE_MS)
  }

  #spawn(restartMs: number): Promise<Answer> {
    const worker = new WorkerHandle()
    const startedAt = performance.now()
    this.#workers.add(worker)
    void worker.exited.then((exit) => {
      this.#workers.delete(worker)
      // The wait grows only while workers keep exiting soon after they start.
      const waitMs = performance.now() - startedAt > LONGEST_RESTART_MS ? FIRST_RESTART_MS : restartMs
      setTimeout(() => this.#replace(worker, exit, Math.min(waitMs * 2, LONGEST_RESTART_MS)), waitMs)
    })
    return worker.configure(this.#config).then((answer) => {
      if (answer.report === 'refused') void this.#drain(worker)
      return answer
    })
  }

  async #replace({ pid }: WorkerHandle, exit: string, restartMs: number): Promise<void> {
    if (this.#closing) return
    this.#log.error({ worker: pid, exit }, 'a worker exited: starting another')
    const answer = await this.#spawn(restartMs)
    if (answer.report === 'refused') this.#log.error({ error: answer.reason }, 'a new worker could not start')
    if (answer.report === 'configured') this.#log.info('a new worker is serving')
    this.#announce([answer])
  }

  /** A URL is new at the start, after a reload that adds it, and on port 0 after every worker was gone at once. */
  #announce(answers: readonly Answer[]): void {
    const { urls = this.#urls } = answers.find((answer) => answer.report === 'configured') ?? {}
    const workers = [...this.#workers].map(({ pid }) => pid)
    for (const url of urls) if (!this.#urls.includes(url)) this.#log.info({ url, workers }, 'listening')
    this.#urls = urls
  }
}

function describeLate(workers: ReadonlySet<WorkerHandle>): string | undefined {
  if (workers.size === 0) return undefined
  return `These workers have not answered since a reload: ${[...workers].map(({ pid }) => pid).join(', ')}`
}
