import cluster from 'node:cluster'
import type { Config } from '../config/index.ts'

/** From the primary. The first `configure` starts the worker's gateway, and later ones reload it. */
export type Order = { readonly order: 'configure'; readonly config: Config } | { readonly order: 'drain' }

/** From a worker: `ready` once it can receive orders, then one of the others for each `configure`. */
export type Report =
  | { readonly report: 'ready' }
  | { readonly report: 'configured'; readonly urls: readonly string[] }
  | { readonly report: 'refused'; readonly reason: string }

export const WORKER_ENV = { THROUGHLINE_WORKER: '1' }

/** Being a cluster worker is not enough: a process manager may run the whole command as one. */
export function isPoolWorker(): boolean {
  return cluster.isWorker && process.env.THROUGHLINE_WORKER === WORKER_ENV.THROUGHLINE_WORKER
}

// Telemetry shares the channel, so each side ignores other messages.

export function isOrder(message: unknown): message is Order {
  return Object.hasOwn(Object(message), 'order')
}

export function isReport(message: unknown): message is Report {
  return Object.hasOwn(Object(message), 'report')
}
