import { once } from 'node:events'
import { createServer } from 'node:net'
import type { Config } from '../config/index.ts'
import { cannotListen } from '../wiring/listeners.ts'

// What `--workers` asks of a config, beyond what one process does.

/** The embedded store belongs to one process, so workers on it would each count their own spend. */
export function requireSharedState(config: Config): void {
  const setting = statefulSetting(config)
  if (setting === undefined || !('path' in config.store)) return
  throw new Error(
    `${setting} keeps state that several workers can share only through Redis: ` +
      'add `store: { url: "redis://127.0.0.1:6379" }` to the config, or leave out --workers',
  )
}

function statefulSetting({ has_tenants, metering, routing, routes }: Config): string | undefined {
  if (has_tenants) return '`tenants`'
  if (metering) return '`metering`'
  const strategies = [routing?.default_strategy, ...routes.map((route) => route.with.strategy)]
  return strategies.includes('sticky') ? 'the `sticky` strategy' : undefined
}

/**
 * Tries the addresses that `next` adds, before any worker does. `node:cluster` counts a worker's failed attempts, and
 * shares a socket only among workers with the same count, so a later replacement could never listen there.
 */
export async function requireFreeAddresses(next: Config, current: Config): Promise<void> {
  const held = current.server.map(({ listen }) => listen)
  const added = next.server
    .map(({ listen }) => listen)
    .filter(({ host, port }) => !held.some((it) => it.host === host && it.port === port))
  const probes = added.map((address) => ({ address, server: createServer((socket) => socket.destroy()) }))
  try {
    for (const { address, server } of probes) {
      await once(server.listen(address), 'listening').catch((error: NodeJS.ErrnoException) => {
        if (error.code !== 'EADDRINUSE' || !held.some(({ port }) => port === address.port)) {
          throw cannotListen(address, error)
        }
        throw new Error(`With --workers, port ${address.port} cannot move to ${address.host}: restart the gateway`)
      })
    }
  } finally {
    for (const { server } of probes) server.close()
  }
}
