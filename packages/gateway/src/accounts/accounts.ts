import type { StoredProject } from '@throughline/ledger'
import { compileGlobs, type Matcher } from '@throughline/patterns'
import { Policy, type PolicySpec, withDefaults } from '@throughline/router'
import { type Account, GatewayError, type Limits, nanosOf } from '@throughline/stream'
import { LRUCache } from 'lru-cache'
import type { Config, LimitsConfig, ProjectConfig, TenantConfig } from '../config/index.ts'
import { projectSettings } from '../config/schema/tenant.ts'
import { policySpec } from '../wiring/router.ts'

/** How many different policies, and sets of project settings, are kept. */
const SHARED = 10_000

/** A project's `limits`, `routing` and `allow_paths`, as the config's schema gives them. */
export type ProjectSettings = Omit<ProjectConfig, 'keys'>

/** What a tenant's accounts share. */
interface Tenant {
  readonly name: string
  readonly config: TenantConfig
  readonly limits: Limits
  readonly allowsPath: Matcher
  readonly policy: PolicySpec
}

/** What a tenant's projects with equal settings share. Most have none, and there may be a hundred thousand. */
interface Terms extends Pick<Account, 'allowsPath' | 'policy'> {
  readonly limits: Limits
}

/** Makes accounts under one config. It keeps nothing for each account, so there may be any number of them. */
export class Accounts {
  readonly #tenants = new Map<string, Tenant>()
  /** Accounts with equal settings share a policy, and so share what the router has worked out for it. */
  readonly #policies = new LRUCache<string, Policy>({ max: SHARED })
  readonly #terms = new LRUCache<string, Terms>({ max: SHARED })

  constructor({ tenants, routing }: Config) {
    const defaults = policySpec({ routing })
    for (const [name, config] of tenants) {
      this.#tenants.set(name, {
        name,
        config,
        limits: limitsOf(config.limits),
        allowsPath: compileGlobs(config.allow_paths ?? []),
        policy: withDefaults(defaults, policySpec(config)),
      })
    }
  }

  /**
   * The account of a tenant, or of one of its projects. Missing if the config has no such tenant.
   * A project has `settings`, or else those that the config gives it, over the tenant's `project_defaults`.
   */
  of(name: string, project?: string, settings?: ProjectSettings): Account | undefined {
    const tenant = this.#tenants.get(name)
    if (!tenant) return undefined
    const { allowsPath, policy, limits } =
      project === undefined
        ? { allowsPath: tenant.allowsPath, policy: this.#policy(tenant.policy, {}), limits: limitsOf() }
        : this.#termsOf(tenant, settings ?? tenant.config.projects.get(project) ?? {})
    const payer = { tenant: name, project, tenantLimits: tenant.limits, projectLimits: limits }
    return { principal: { tenant: name, project }, allowsPath, policy, payer }
  }

  /** Settings that this version does not know may be restrictions, so they are not ignored. */
  ofStored({ tenant, project, settings }: StoredProject): Account | undefined {
    const { data } = projectSettings.safeParse(settings)
    if (data) return this.of(tenant, project, data)
    throw new GatewayError(
      'forbidden',
      'This project has stored settings that this version cannot read. Set them again.',
    )
  }

  /** The accounts of the config's own keys, by the SHA-256 of each key in hex. */
  byKey(): Map<string, Account> {
    const accounts = new Map<string, Account>()
    for (const [name, { config }] of this.#tenants) {
      for (const [project, { keys }] of [[undefined, config] as const, ...config.projects]) {
        const account = this.of(name, project) as Account
        for (const digest of keys) accounts.set(digest, account)
      }
    }
    return accounts
  }

  #termsOf(tenant: Tenant, own: ProjectSettings): Terms {
    const policy = policySpec(own)
    const settings = JSON.stringify([tenant.name, own.allow_paths, policy, own.limits])
    const defaults = tenant.config.project_defaults ?? {}
    const terms = this.#terms.get(settings) ?? {
      allowsPath: narrowed(tenant.allowsPath, own.allow_paths ?? defaults.allow_paths),
      policy: this.#policy(tenant.policy, withDefaults(policySpec(defaults), policy)),
      limits: limitsOf({ ...defaults.limits, ...own.limits }),
    }
    this.#terms.set(settings, terms)
    return terms
  }

  #policy(tenant: PolicySpec, project: PolicySpec): Policy {
    const settings = JSON.stringify([tenant, project])
    const policy = this.#policies.get(settings) ?? new Policy(tenant, project)
    this.#policies.set(settings, policy)
    return policy
  }
}

function narrowed(tenantAllows: Matcher, projectPaths: readonly string[] | undefined): Matcher {
  if (!projectPaths) return tenantAllows
  const projectAllows = compileGlobs(projectPaths)
  return (path) => tenantAllows(path) && projectAllows(path)
}

function limitsOf(limits: LimitsConfig = {}): Limits {
  return {
    requestsPerMinute: limits.requests_per_minute,
    tokensPerMinute: limits.tokens_per_minute,
    concurrentRequests: limits.concurrent_requests,
    costPerDay: limits.usd_per_day && nanosOf(limits.usd_per_day),
    costPerMonth: limits.usd_per_month && nanosOf(limits.usd_per_month),
  }
}
