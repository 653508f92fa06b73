import { isDeepStrictEqual } from 'node:util'
import { Worker } from 'node:worker_threads'
import type { SpendSource } from '@throughline/ledger'
import { ASSETS } from '../assets.ts'
import { AdminError } from '../calls.ts'
import type { SpendAnswer, SpendQuestion } from './thread.ts'

const MAX_WAITING = 32
/** The thread holds tens of megabytes, so it ends when it is left alone. */
const IDLE_MS = 5 * 60_000
const UPKEEP_INTERVAL_MS = 60 * 60_000

interface Thread {
  readonly worker: Worker
  readonly source: SpendSource
  readonly waiting: Map<number, (answer: SpendAnswer) => void>
  readonly idle: NodeJS.Timeout
}

/** Puts questions to the thread that reads spend, which starts with the first. */
export class SpendReader {
  readonly #source: () => SpendSource
  readonly #now: () => number
  readonly #upkeep = setInterval(() => this.#updateSums(), UPKEEP_INTERVAL_MS).unref()
  #thread: Thread | undefined
  #questions = 0

  constructor(source: () => SpendSource, now: () => number) {
    this.#source = source
    this.#now = now
  }

  async read(question: Omit<SpendQuestion, 'now'>): Promise<Buffer> {
    const source = this.#source()
    if (!isDeepStrictEqual(source, this.#thread?.source)) this.#stop()
    this.#thread ??= this.#start(source)
    const { worker, waiting, idle } = this.#thread
    if (waiting.size >= MAX_WAITING) {
      throw new AdminError(503, 'overloaded', `${MAX_WAITING} questions about spend are being answered already.`)
    }
    const id = ++this.#questions
    worker.postMessage({ id, question: { ...question, now: this.#now() } })
    const answer = await new Promise<SpendAnswer>((resolve) => waiting.set(id, resolve))
    waiting.delete(id)
    idle.refresh()
    if ('body' in answer) return Buffer.from(answer.body.buffer)
    throw new AdminError(answer.status, answer.code, answer.message)
  }

  close(): void {
    clearInterval(this.#upkeep)
    this.#stop()
  }

  /** A read brings the stored monthly sums up to date, so that a person's first question does not have to. */
  #updateSums(): void {
    const since = `${new Date(this.#now()).getUTCFullYear() - 1}-01-01`
    for (const name of ['day', 'project'] as const) {
      // If the store cannot be read, the next question says so.
      this.read({ names: [name], since, limit: 0, format: 'json' }).catch(() => {})
    }
  }

  #stop(): void {
    void this.#thread?.worker.terminate()
    this.#thread = undefined
  }

  #start(source: SpendSource): Thread {
    const worker = new Worker(new URL('spend-thread.js', ASSETS), { workerData: source, execArgv: [] })
    const idle = setTimeout(() => this.#thread === thread && thread.waiting.size === 0 && this.#stop(), IDLE_MS).unref()
    const thread: Thread = { worker, source, waiting: new Map(), idle }
    let message = 'Reading spend was stopped.'
    worker.on('message', ({ id, answer }) => thread.waiting.get(id)?.(answer))
    worker.on('error', (error: Error) => {
      message = `Reading spend failed: ${error.message}`
    })
    worker.on('exit', () => {
      if (this.#thread === thread) this.#thread = undefined
      for (const resolve of thread.waiting.values()) resolve({ status: 500, code: 'internal_error', message })
    })
    return thread
  }
}
