import cluster, { type Worker } from 'node:cluster'
import type { Affinity, AffinityKey, OpenBreaker, Store, StoreOptions } from '@throughline/ledger'

// Without Redis, workers share response ids and open breakers through the primary, which holds the embedded store.

/** A reply waits for its id to be stored, and a stalled primary must not hold it for long. */
const WRITE_TIMEOUT_MS = 1000

type Question =
  | { readonly store: 'recall'; readonly key: AffinityKey }
  | { readonly store: 'remember'; readonly key: AffinityKey; readonly affinity: Affinity; readonly ttlMs: number }

type Answer = { readonly store: 'answer'; readonly affinity: Affinity | undefined }

/** An answer carries the id of its question. */
type Numbered<Message> = Message & { readonly id: number }

type BreakerMessage = { readonly store: 'breaker'; readonly breaker: OpenBreaker }

/** Shared by all stores, so that a store opened by a reload never takes an answer meant for the one before. */
let lastId = 0

/** The primary's side. `store` is opened on first use. */
export function answerWorkers(store: () => Promise<Store | undefined>): void {
  const tell = (worker: Worker | undefined, answer: Numbered<Answer> | BreakerMessage): unknown =>
    worker?.send(answer, () => {})
  // One at a time, so that an id is found once it has been sent.
  let inOrder = Promise.resolve()
  cluster.on('message', (from, question: Numbered<Question> | BreakerMessage) => {
    if (question.store === 'breaker') {
      for (const worker of Object.values(cluster.workers ?? {})) if (worker !== from) tell(worker, question)
    } else if (question.store !== undefined) {
      inOrder = inOrder.then(async () => {
        const opened = await store()
        if (question.store === 'remember') await opened?.remember(question.key, question.affinity, question.ttlMs)
        const affinity = question.store === 'recall' ? await opened?.recall(question.key) : undefined
        tell(from, { store: 'answer', id: question.id, affinity })
      })
    }
  })
}

/** A worker's side. It records no spend: `requireSharedState` refuses such a config. */
export function primaryStore({ onBreaker }: StoreOptions): Store {
  const waiting = new Map<number, (affinity: Affinity | undefined) => void>()
  let closed = false
  // A channel that has closed means that the primary is gone, which ends this process.
  const send = (question: Numbered<Question> | BreakerMessage): void => void process.send?.(question, () => {})
  const ask = (question: Question): Promise<Affinity | undefined> =>
    new Promise((resolve) => {
      send({ ...question, id: ++lastId })
      if (closed) resolve(undefined)
      else waiting.set(lastId, resolve)
    })
  const onAnswer = (answer: Numbered<Answer> | BreakerMessage): void => {
    if (answer.store === 'breaker') onBreaker(answer.breaker)
    else if (answer.store === 'answer') {
      waiting.get(answer.id)?.(answer.affinity)
      waiting.delete(answer.id)
    }
  }
  const noSpend = (): never => {
    throw new Error('Workers need Redis to record spend')
  }
  process.on('message', onAnswer)
  return {
    get registry() {
      return noSpend()
    },
    failure: undefined,
    grant: noSpend,
    withdrawGrants: noSpend,
    activeProjects: noSpend,
    reserve: noSpend,
    raise: noSpend,
    extend: noSpend,
    settle: noSpend,
    standings: async () => [],
    recall: (key) => ask({ store: 'recall', key }),
    remember: (key, affinity, ttlMs) =>
      new Promise((resolve) => {
        const timer = setTimeout(resolve, WRITE_TIMEOUT_MS)
        void ask({ store: 'remember', key, affinity, ttlMs }).then(() => {
          clearTimeout(timer)
          resolve()
        })
      }),
    announce: (breaker) => send({ store: 'breaker', breaker }),
    async close() {
      closed = true
      process.off('message', onAnswer)
      for (const resolve of waiting.values()) resolve(undefined)
    },
  }
}
