import type { Fault } from '../faults.ts'
import { checkAccess } from './access.ts'
import { checkClients } from './clients.ts'
import type { Draft } from './draft.ts'
import { checkPolicies } from './policies.ts'
import { checkRoutes } from './routes.ts'

/** Finds settings that are each well formed and do not fit together. */
export function crossCheck(draft: Draft): Fault[] {
  return [...checkRoutes(draft), ...checkClients(draft), ...checkAccess(draft), ...checkPolicies(draft)]
}
