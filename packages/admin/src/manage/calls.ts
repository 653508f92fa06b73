import {
  budgetJson,
  keyIdOf,
  ownersOf,
  projectIdOf,
  type Registry,
  readBudgets,
  type StoredKey,
} from '@throughline/ledger'
import { z } from 'zod'
import { AdminError, type Call, type Caller, Content, call } from '../calls.ts'
import { budgetCalls } from './budget-calls.ts'
import type { BudgetWatch } from './budget-watch.ts'
import {
  type Directory,
  directoryToChange,
  directoryWith,
  existing,
  type Listing,
  type Management,
} from './directory.ts'
import {
  budgetReply,
  filterOf,
  keyId,
  keyJson,
  keyReply,
  listQuery,
  NO_QUERY,
  projectParams,
  projectReply,
  tenantParams,
} from './schemas.ts'

const LONGEST_LIFE_MS = 3650 * 86_400_000

/** The calls on keys, projects, budgets and grants. */
export function managementCalls(management: Management, watch: BudgetWatch): Call[] {
  const access = call({
    method: 'GET',
    path: '/api/access',
    summary: 'Tell whether this request could make changes',
    reply: z.object({ manage: z.enum(['off', 'denied', 'granted']) }),
    answer: ({ manage }) => ({ manage }),
  })
  return [access, ...keyCalls(management), ...projectCalls(management, watch), ...budgetCalls(management, watch)]
}

function keyCalls(management: Management): Call[] {
  const { schemas, newKey, now } = management
  return [
    call({
      method: 'POST',
      path: '/api/tenants/{tenant}/projects/{project}/keys',
      summary: 'Make a key, and its project if there is none. The key is shown only here',
      params: projectParams,
      query: NO_QUERY,
      body: z.strictObject({
        expires_in: schemas.duration
          .refine((ms) => !(ms > LONGEST_LIFE_MS), 'must be at most 3650d')
          .optional()
          .describe('Such as 12h or 30d. Without it, the key lasts until it is revoked.'),
        note: z
          .string()
          .max(256)
          .regex(/^\P{Cc}*$/u, 'must be one line of text')
          .optional(),
      }),
      reply: keyReply.extend({ key: z.string() }),
      status: 201,
      async answer({ params: { tenant, project }, body: { expires_in, note }, audit }) {
        const directory = directoryWith(management, tenant)
        const { registry } = directory.store
        if (!directory.isConfigured(tenant, project) && (await registry.ensureProject(tenant, project))) {
          audit('project.create', { tenant, project })
        }
        const { key, digest } = newKey()
        const createdAt = now()
        const stored: StoredKey = {
          digest,
          tenant,
          project,
          note,
          createdAt,
          expiresAt: expires_in && createdAt + expires_in,
        }
        if (!(await registry.addKey(stored))) throw new AdminError(409, 'conflict', "The key's id is taken. Try again.")
        const { created_at: _, ...fields } = keyJson(stored)
        audit('key.create', fields)
        return { ...keyJson(stored), key }
      },
    }),
    call({
      method: 'GET',
      path: '/api/keys',
      summary: 'List the stored keys that are not revoked, by id. A Link header leads to the next page',
      query: listQuery.extend({ after: keyId.optional() }),
      reply: z.array(keyReply),
      async answer({ query }) {
        const passes = filterOf(query)
        const isWanted = (key: StoredKey): boolean => passes(key, key.note, keyIdOf(key.digest))
        const registry = management.directory()?.store.registry
        const found = (await registry?.listKeys({ after: query.after, limit: query.limit + 1, isWanted })) ?? []
        return page(found.map(keyJson), query, ({ id }) => id)
      },
    }),
    call({
      method: 'DELETE',
      path: '/api/keys/{id}',
      summary: 'Revoke a key. Requests in flight finish, and WebSockets are closed',
      params: z.object({ id: keyId }),
      query: NO_QUERY,
      status: 204,
      async answer({ params: { id }, audit }) {
        const registry = management.directory()?.store.registry
        if (registry && (await revoke(registry, id, audit))) return
        throw new AdminError(404, 'not_found', `There is no stored key with the id ${id}.`)
      },
    }),
  ]
}

async function revoke(registry: Registry, id: string, audit: Caller['audit']): Promise<boolean> {
  const key = await registry.revokeKey(id)
  if (key) audit('key.revoke', { id, tenant: key.tenant, project: key.project })
  return key !== undefined
}

function projectCalls(management: Management, watch: BudgetWatch): Call[] {
  const { projectSettings } = management.schemas
  const path = '/api/tenants/{tenant}/projects/{project}'
  const reply = projectReply.extend({
    source: z.enum(['config', 'store', 'defaults']),
    budgets: z.array(budgetReply).describe("The project's, then its tenant's."),
  })
  const describe = async (directory: Directory, { source, settings, account }: Listing): Promise<object> => {
    const budgets = await readBudgets(directory.store, ownersOf(account.payer), management.now())
    return { ...account.principal, source, settings: settings ?? null, budgets: budgets.map(budgetJson) }
  }
  return [
    call({
      method: 'GET',
      path: '/api/tenants',
      summary: "List the config's tenants",
      reply: z.array(tenantParams),
      answer: () => (management.directory()?.tenants ?? []).map((tenant) => ({ tenant })),
    }),
    call({
      method: 'GET',
      path: '/api/projects',
      summary: 'List the stored projects. A Link header leads to the next page',
      query: listQuery.extend({ after: z.string().optional() }),
      reply: z.array(projectReply),
      async answer({ query }) {
        const registry = management.directory()?.store.registry
        const found = await registry?.listProjects({
          after: query.after,
          limit: query.limit + 1,
          isWanted: filterOf(query),
        })
        const projects = (found ?? []).map(({ tenant, project, settings }) => ({ tenant, project, settings }))
        return page(projects, query, ({ tenant, project }) => projectIdOf(tenant, project))
      },
    }),
    call({
      method: 'GET',
      path,
      summary: "Show a project's stored settings and its budgets",
      params: projectParams,
      reply,
      async answer({ params }) {
        const directory = directoryWith(management, params.tenant)
        return describe(directory, await existing(directory, params))
      },
    }),
    call({
      method: 'PUT',
      path,
      summary:
        "Make a stored project, or replace its settings. What they leave out comes from the tenant's project_defaults",
      params: projectParams,
      query: NO_QUERY,
      body: projectSettings,
      needsBody: true,
      reply: reply.omit({ budgets: true }),
      async answer({ params: { tenant, project }, body: settings, audit }) {
        const directory = directoryToChange(management, tenant, project)
        const faults = directory.contradictions(tenant, settings)
        if (faults.length > 0) throw new AdminError(400, 'invalid_request', `In the body: ${faults.join('; ')}`)
        await directory.store.registry.setProject({ tenant, project, settings })
        watch.forget()
        audit('project.set', { tenant, project, settings })
        return { tenant, project, source: 'store', settings }
      },
    }),
    call({
      method: 'DELETE',
      path,
      summary: 'Delete a stored project, and revoke its keys. Its spend and grants stay',
      params: projectParams,
      query: NO_QUERY,
      status: 204,
      async answer({ params: { tenant, project }, audit }) {
        const { registry } = directoryToChange(management, tenant, project).store
        // The keys go first, so that a new project of the same name cannot make them work again.
        const keys = await registry.listKeys({
          limit: Infinity,
          isWanted: (it) => it.tenant === tenant && it.project === project,
        })
        for (const { digest } of keys) await revoke(registry, keyIdOf(digest), audit)
        if (await registry.deleteProject(tenant, project)) audit('project.delete', { tenant, project })
        else if (keys.length === 0)
          throw new AdminError(404, 'not_found', `The tenant "${tenant}" has no stored project "${project}".`)
        watch.forget()
      },
    }),
  ]
}

/** `found` has one more than the limit if there is a next page. */
function page<T>(found: readonly T[], query: z.output<typeof listQuery>, idOf: (item: T) => string): Content {
  const items = found.slice(0, query.limit)
  if (found.length === items.length) return Content.json(items)
  const next = new URLSearchParams({ ...query, limit: String(query.limit), after: idOf(items.at(-1) as T) })
  return Content.json(items, { link: `<?${next}>; rel="next"` })
}
