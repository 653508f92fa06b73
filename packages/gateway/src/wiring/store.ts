import { isDeepStrictEqual } from 'node:util'
import { openEmbeddedStore, openRedisStore, type Store, type StoreOptions } from '@throughline/ledger'
import { hasSeveralExits } from '../config/config.ts'
import type { Config, StoreConfig } from '../config/index.ts'
import { primaryStore } from '../process/primary-store.ts'
import { isPoolWorker } from '../process/worker-protocol.ts'

export interface OpenStore {
  readonly store: Store
  readonly config: StoreConfig
  /** It records spend. If not, it holds only affinities, and an embedded store works even if it cannot have its folder. */
  readonly durable: boolean
}

/** The store that `config` needs: the one in use if that will do, a new one, or none. */
export async function storeFor(
  config: Config,
  inUse: OpenStore | undefined,
  options: StoreOptions,
): Promise<OpenStore | undefined> {
  const wanted = config.store
  const durable = config.metering
  if (inUse && isDeepStrictEqual(placeOf(inUse.config), placeOf(wanted))) {
    if (inUse.durable || !durable) return inUse
    // It stays open throughout, since this reload may yet be rejected. One that has given up its folder is replaced.
    const kept = !('path' in wanted) || (await inUse.store.makeDurable?.().catch(namingPath(wanted.path)))
    if (kept) return { ...inUse, durable }
  }
  // Requests in flight hold reservations in the old one, and the new one would start with no spend.
  if (inUse?.durable) throw new Error('`store` cannot change while spend is being recorded: restart the gateway')
  if (!('path' in wanted)) return { store: await openRedisStore(wanted, options), config: wanted, durable }
  if (!durable && !hasSeveralExits(config)) return undefined
  if (isPoolWorker()) return { store: primaryStore(options), config: wanted, durable }
  const store = await openEmbeddedStore({ path: wanted.path, durable }, options).catch(namingPath(wanted.path))
  return { store, config: wanted, durable }
}

/** The system's error for a write, such as ENOSPC, does not say which file it was. */
function namingPath(path: string): (cause: NodeJS.ErrnoException) => never {
  return (cause) => {
    throw cause.syscall
      ? new Error(`Cannot open the store in ${path} (store.path): ${cause.message}`, { cause })
      : cause
  }
}

function placeOf(config: StoreConfig): object {
  return { ...config, on_failure: undefined }
}
