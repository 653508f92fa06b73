import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createGateway } from '../index.ts'
import { demoConfig, MANAGE_TOKEN } from './config.ts'
import { issueKeys, recordHistory } from './history.ts'
import { startMockProvider } from './mock-provider.ts'
import { startTraffic } from './traffic.ts'

export interface StageOptions {
  readonly listen: string
  readonly admin: string
  /** Whether the client `openai` is down at this moment. */
  isOutage(): boolean
}

export interface Stage {
  readonly url: string
  readonly adminUrl: string | undefined
  close(): Promise<void>
}

/** Mock providers, a gateway in front of them, and callers. */
export async function startStage({ listen, admin, isOutage }: StageOptions): Promise<Stage> {
  const folder = mkdtempSync(join(tmpdir(), 'throughline-demo-'))
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }))
  await recordHistory(folder)
  const providers = {
    openai: await startMockProvider(260, isOutage),
    azure: await startMockProvider(420),
    anthropic: await startMockProvider(340),
    'gpu-1': await startMockProvider(600),
    'gpu-2': await startMockProvider(600),
    'gpu-3': await startMockProvider(600),
  }
  const closeProviders = (): void => {
    for (const provider of Object.values(providers)) provider.close()
  }
  const gateway = await createGateway({
    ...demoConfig(providers),
    server: { listen },
    admin: { listen: admin, manage_token: MANAGE_TOKEN },
    store: { path: folder },
    shutdown_timeout: '1s',
  }).catch((error) => {
    closeProviders()
    throw error
  })
  await issueKeys(gateway.adminUrl as string)
  const stopTraffic = startTraffic(gateway.url)
  return {
    url: gateway.url,
    adminUrl: gateway.adminUrl,
    async close() {
      await stopTraffic()
      await gateway.close()
      closeProviders()
    },
  }
}
