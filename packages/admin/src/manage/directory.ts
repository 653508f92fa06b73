import type { BudgetOwner, Store } from '@throughline/ledger'
import type { Account, Principal } from '@throughline/stream'
import type { z } from 'zod'
import { AdminError } from '../calls.ts'

/** An account, and where its settings come from. `defaults`: it is neither in the config nor stored. */
export interface Listing {
  readonly source: 'config' | 'store' | 'defaults'
  readonly account: Account
  /** As they were stored. */
  readonly settings?: object
}

/** The accounts under the config in force. */
export interface Directory {
  readonly store: Store
  readonly tenants: readonly string[]
  /** The config has `jwt`. */
  readonly takesTokens: boolean
  hasTenant(tenant: string): boolean
  isConfigured(tenant: string, project: string): boolean
  /** The tenant must be in the config. */
  find(tenant: string, project: string | undefined): Promise<Listing>
  /** A message for each setting that would allow a project more than its tenant allows. */
  contradictions(tenant: string, settings: object): string[]
  /** The config's tenants and projects, and the other projects that are active this month. */
  budgetOwners(): Promise<BudgetOwner[]>
}

/** What the management API takes from the gateway. The functions are called each time, as a reload changes their answers. */
export interface Management {
  /** Missing when there are no tenants. */
  directory(): Directory | undefined
  /** The config's own schemas. The first gives its input back unchanged, and the second milliseconds. */
  readonly schemas: { readonly projectSettings: z.ZodType<object>; readonly duration: z.ZodType<number> }
  readonly version: string
  newKey(): { readonly key: string; readonly digest: string }
  now(): number
}

export function directoryWith(management: Management, tenant: string): Directory {
  const directory = management.directory()
  if (directory?.hasTenant(tenant)) return directory
  throw new AdminError(404, 'not_found', `The config has no tenant ${JSON.stringify(tenant)}.`)
}

export function directoryToChange(management: Management, tenant: string, project: string): Directory {
  const directory = directoryWith(management, tenant)
  if (!directory.isConfigured(tenant, project)) return directory
  throw new AdminError(409, 'conflict', `The project "${project}" is in the config. Change it there.`)
}

/** Throws a 404 for an unknown project. With `jwt` none is unknown, since a token may name any project. */
export async function existing(directory: Directory, { tenant, project }: Principal): Promise<Listing> {
  const listing = await directory.find(tenant, project)
  if (listing.source !== 'defaults' || directory.takesTokens) return listing
  throw new AdminError(404, 'not_found', `The tenant "${tenant}" has no project "${project}".`)
}
