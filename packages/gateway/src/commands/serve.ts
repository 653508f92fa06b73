import { createLogger } from '@throughline/telemetry'
import { type ConfigFlags, chooseConfig } from '../config/origin.ts'
import { RunningGateway } from '../gateway.ts'
import { Reloader } from '../process/reloader.ts'
import { stopSignal } from '../process/stop-signal.ts'
import { runWorker } from '../process/worker.ts'
import { WorkerPool } from '../process/worker-pool.ts'
import { isPoolWorker } from '../process/worker-protocol.ts'

export interface ServeOptions extends ConfigFlags {
  readonly workers: number
}

export async function serve({ workers, ...flags }: ServeOptions): Promise<void> {
  const log = createLogger()
  if (isPoolWorker()) return runWorker(log)

  // Signals are caught from here on, since a supervisor may send one as soon as it sees `listening`.
  const stopped = stopSignal()
  const reloader = new Reloader(chooseConfig(flags), log)
  const config = await reloader.load()
  const service =
    workers > 1 ? await WorkerPool.start(config, workers, log) : await RunningGateway.start(config, { log })
  reloader.keepCurrent(service, config)

  const signal = await stopped
  log.info({ signal }, 'draining')
  reloader.stop()
  await service.close()
  log.info('stopped')
  process.exit(0)
}
