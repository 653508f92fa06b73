import { resolve } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { isDeepStrictEqual } from 'node:util'
import type { Logger } from 'pino'
import { type Config, ConfigError, type TenantConfig } from '../config/index.ts'
import type { ConfigOrigin } from '../config/origin.ts'
import type { LoadedConfig } from '../config/parse.ts'
import { FileWatch } from './file-watch.ts'

export interface Reloadable {
  /** Rejects, and keeps the old config, on an error. With `staleCause`, the config is not the one on disk. */
  reload(config: Config, staleCause?: string): Promise<void>
  /** Shows in the metrics and in the console, until a reload succeeds. */
  markStale(cause: string): void
}

type Tenants = Config['tenants']

type Cause = 'SIGHUP' | 'file changed' | 'retry'

/** A reload that failed and is to be tried again. */
interface Failure {
  readonly message: string
  readonly waitMs: number
  readonly retryAt: number
}

const NO_TENANTS =
  'there are no tenants, so every request is refused: add one, or take `tenants` out and say `auth: none` on the server'
const POLL_MS = 500
const LONGEST_RETRY_MS = 8000
/** Loading blocks every request, so retries of a very large config take at most this share of the time. */
const RETRY_SHARE = 0.02

/**
 * Loads the config, and again on SIGHUP or when it or a file that it reads has changed. One reload runs at a time.
 * One that fails is retried, since its cause may pass with no change to any file: a port in use, a lack of descriptors.
 * Meanwhile the old config stays, but without the tenants, projects and keys that the files no longer have.
 */
export class Reloader {
  readonly #origin: ConfigOrigin
  readonly #log: Logger
  readonly #watch = new FileWatch()
  #filesInUse: readonly string[] = []
  /** The last config that was accepted whole. */
  #accepted: Config | undefined
  /** Its tenants, less what has been revoked since. */
  #tenantsInForce: Tenants | undefined
  #loadMs = 0
  #failure: Failure | undefined
  #hungUp = false
  #stopped = false
  #wakeUp = new AbortController()

  constructor(origin: ConfigOrigin, log: Logger) {
    this.#origin = origin
    this.#log = log
    process.on('SIGHUP', () => {
      this.#hungUp = true
      this.#wakeUp.abort()
    })
  }

  async load(): Promise<Config> {
    const { file } = this.#origin
    if (file !== undefined && this.#watch.size === 0) await this.#watch.follow([resolve(file)])
    else await this.#watch.accept()
    const { config, files } = this.#timedLoad()
    this.#filesInUse = files
    if (config.has_tenants && config.tenants.size === 0) this.#log.warn({ file }, NO_TENANTS)
    await this.#watch.follow(files)
    return config
  }

  /** `service` has started with `config`. */
  keepCurrent(service: Reloadable, config: Config): void {
    this.#accept(config)
    void this.#run(service)
  }

  stop(): void {
    this.#stopped = true
  }

  #accept(config: Config): void {
    this.#accepted = config
    this.#tenantsInForce = config.tenants
    this.#failure = undefined
  }

  #timedLoad(): LoadedConfig {
    const startedAt = performance.now()
    try {
      return this.#origin.load(this.#accepted?.has_tenants)
    } finally {
      this.#loadMs = performance.now() - startedAt
    }
  }

  async #run(service: Reloadable): Promise<void> {
    while (!this.#stopped) {
      const cause = await this.#causeToReload()
      if (cause && !this.#stopped) await this.#reload(service, cause)
      if (this.#hungUp) continue
      this.#wakeUp = new AbortController()
      // The wait grows with the files, so that thousands of key files cost no more to watch than a few.
      await sleep(POLL_MS + this.#watch.size, undefined, { signal: this.#wakeUp.signal }).catch(() => {})
    }
  }

  async #causeToReload(): Promise<Cause | undefined> {
    if (this.#hungUp) return 'SIGHUP'
    const files = await this.#watch.poll()
    if (files === 'changed') return 'file changed'
    return files === 'unchanged' && this.#failure && performance.now() >= this.#failure.retryAt ? 'retry' : undefined
  }

  async #reload(service: Reloadable, cause: Cause): Promise<void> {
    this.#hungUp = false
    const { file } = this.#origin
    let wanted: Tenants | undefined
    try {
      const config = await this.load()
      if (config.has_tenants) wanted = config.tenants
      await service.reload(config)
      this.#accept(config)
      this.#log.info({ file, cause }, 'config reloaded')
    } catch (error) {
      const { message } = error as Error
      const isRepeat = message === this.#failure?.message
      this.#failure = { message, ...this.#nextRetry(cause === 'retry' ? this.#failure : undefined) }
      service.markStale(message)
      if (error instanceof ConfigError) {
        wanted = error.tenants
        // A missing secret file is watched too, since its arrival may mend the config.
        await this.#watch.follow([...this.#filesInUse, ...error.files])
      }
      if (!isRepeat || cause !== 'retry') {
        this.#log.error({ file, cause, error: message }, 'config not reloaded: the old one stays')
      }
      // Not at the first failure: a file that is being replaced may be missing for a moment.
      if (isRepeat && wanted) await this.#revoke(service, wanted, message)
    }
  }

  #nextRetry(earlier: Failure | undefined): Omit<Failure, 'message'> {
    // The first retry is never put off, since a revocation may be waiting for it.
    const waitMs = earlier
      ? Math.max(Math.min(earlier.waitMs * 2, LONGEST_RETRY_MS), this.#loadMs / RETRY_SHARE)
      : POLL_MS
    return { waitMs, retryAt: performance.now() + waitMs }
  }

  async #revoke(service: Reloadable, wanted: Tenants, staleCause: string): Promise<void> {
    if (!this.#accepted) return
    const tenants = withoutRemoved(this.#accepted, wanted)
    if (isDeepStrictEqual(tenants, this.#tenantsInForce)) return
    const { file } = this.#origin
    try {
      await service.reload({ ...this.#accepted, tenants }, staleCause)
      this.#tenantsInForce = tenants
      this.#log.warn({ file }, 'the old config stays, without the tenants, projects and keys that were removed')
    } catch (error) {
      this.#log.error({ file, error: (error as Error).message }, 'removed keys could not be revoked')
    }
  }
}

/**
 * The old tenants with their old settings, less what `wanted` no longer has. A key that was moved stays with its old
 * owner, and so keeps that owner: a tenant that was renamed must not be locked out.
 */
function withoutRemoved({ tenants, jwt }: Config, wanted: Tenants): Tenants {
  const wantedKeys = new Set([...wanted.values()].flatMap(keysOf))
  const withWantedKeys = <Owner extends { keys: string[] }>(owner: Owner): Owner => ({
    ...owner,
    keys: owner.keys.filter((digest) => wantedKeys.has(digest)),
  })
  const kept: Tenants = new Map()
  for (const [name, old] of tenants) {
    const next = wanted.get(name)
    const tenant: TenantConfig = { ...withWantedKeys(old), projects: new Map() }
    for (const [projectName, oldProject] of old.projects) {
      const project = withWantedKeys(oldProject)
      // A token can still name a removed project, and would get the old `project_defaults`, which may allow more.
      if (jwt || project.keys.length > 0 || next?.projects.has(projectName)) tenant.projects.set(projectName, project)
    }
    if (next || keysOf(tenant).length > 0) kept.set(name, tenant)
  }
  return kept
}

function keysOf(tenant: TenantConfig): string[] {
  return [tenant, ...tenant.projects.values()].flatMap(({ keys }) => keys)
}
