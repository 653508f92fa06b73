import type { Directory as AdminDirectory, Listing } from '@throughline/admin'
import { type BudgetOwner, ownersOf, type Store } from '@throughline/ledger'
import type { Account, GatewayError, Principal } from '@throughline/stream'
import { checkProjectRouting } from '../config/checks/policies.ts'
import { formatPath } from '../config/faults.ts'
import type { Config } from '../config/index.ts'
import { projectSettings } from '../config/schema/tenant.ts'
import { Accounts } from './accounts.ts'

const TENANTS_AT_ONCE = 50
const ACCOUNTS_AT_ONCE = 200

/** Who has an account under one config: its tenants and projects first, then stored projects, then whoever signs in. */
export class Directory implements AdminDirectory {
  readonly store: Store
  readonly accounts: Accounts
  readonly #config: Config

  constructor(config: Config, store: Store) {
    this.store = store
    this.accounts = new Accounts(config)
    this.#config = config
  }

  get tenants(): string[] {
    return [...this.#config.tenants.keys()]
  }

  get takesTokens(): boolean {
    return this.#config.jwt !== undefined
  }

  hasTenant(tenant: string): boolean {
    return this.#config.tenants.has(tenant)
  }

  isConfigured(tenant: string, project: string): boolean {
    return this.#config.tenants.get(tenant)?.projects.has(project) ?? false
  }

  /** For a tenant of the config. With `latest`, a project that another replica has just made is found too. */
  async find(tenant: string, project: string | undefined, latest = true): Promise<Listing> {
    if (project === undefined || this.isConfigured(tenant, project)) {
      return { source: 'config', account: this.accounts.of(tenant, project) as Account }
    }
    const { registry } = this.store
    const stored = await (latest ? registry.findProject(tenant, project) : registry.knownProject(tenant, project))
    if (stored)
      return { source: 'store', account: this.accounts.ofStored(stored) as Account, settings: stored.settings }
    return { source: 'defaults', account: this.accounts.of(tenant, project) as Account }
  }

  contradictions(tenant: string, settings: object): string[] {
    const faults = checkProjectRouting(this.#config, tenant, projectSettings.parse(settings).routing)
    return [...faults].map(({ path, message }) => `${formatPath(path)}: ${message}`)
  }

  async budgetOwners(): Promise<BudgetOwner[]> {
    const tenants = [...this.#config.tenants]
    const principals: Principal[][] = []
    while (tenants.length > 0) {
      const reads = tenants.splice(0, TENANTS_AT_ONCE).map(async ([tenant, { projects }]) => {
        const names = new Set([undefined, ...projects.keys(), ...(await this.store.activeProjects(tenant))])
        return [...names].map((project) => ({ tenant, project }))
      })
      principals.push(...(await Promise.all(reads)))
    }
    return this.ownersOf(principals.flat())
  }

  /** Each with its own limits. Leaves out any that cannot make a request. */
  async ownersOf(principals: readonly Principal[]): Promise<BudgetOwner[]> {
    const owners: BudgetOwner[] = []
    for (const [index, { tenant, project }] of principals.entries()) {
      // Requests are served in between.
      if (index % ACCOUNTS_AT_ONCE === 0) await new Promise(setImmediate)
      if (!this.hasTenant(tenant)) continue
      try {
        owners.push(ownersOf((await this.find(tenant, project, false)).account.payer)[0] as BudgetOwner)
      } catch (error) {
        if ((error as GatewayError).code !== 'forbidden') throw error
      }
    }
    return owners
  }
}
