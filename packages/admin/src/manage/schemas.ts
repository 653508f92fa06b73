import { type BudgetJson, isProjectName, keyIdOf, type StoredKey } from '@throughline/ledger'
import { z } from 'zod'

const time = z.iso.datetime()

export const NO_QUERY = z.strictObject({})
export const tenantParams = z.object({ tenant: z.string() })
export const projectParams = tenantParams.extend({
  project: z.string().refine(isProjectName, 'must be 1 to 256 characters, with no control character or outer space'),
})
export const keyId = z.string().regex(/^[\da-f]{16}$/, "must be a key's id, which is 16 hex digits, and not the key")
export const period = z.enum(['day', 'month'])

export const listQuery = z.strictObject({
  tenant: z.string().optional(),
  project: z.string().optional(),
  search: z.string().optional().describe("Text to find in `TENANT/PROJECT`, or in a key's id or note."),
  limit: z.coerce.number().int().min(1).max(10_000).default(1000),
})

export const keyReply = z.object({
  id: keyId,
  tenant: z.string(),
  project: z.string(),
  note: z.string().nullable(),
  created_at: time,
  expires_at: time.nullable(),
})

export const budgetReply = z.object({
  tenant: z.string(),
  project: z.string().nullable(),
  period,
  limit_usd: z.number().describe('With what is granted.'),
  granted_usd: z.number(),
  spent_usd: z.number(),
  reserved_usd: z.number().describe('Held by requests in flight.'),
  resets_at: time,
}) satisfies z.ZodType<BudgetJson>

export const projectReply = z.object({
  tenant: z.string(),
  project: z.string(),
  settings: z.record(z.string(), z.unknown()).nullable().describe('Those that are stored.'),
})

export type KeyJson = z.output<typeof keyReply>
export type ProjectJson = z.output<typeof projectReply>

export function keyJson({ digest, tenant, project, note, createdAt, expiresAt }: StoredKey): KeyJson {
  return {
    id: keyIdOf(digest),
    tenant,
    project,
    note: note ?? null,
    created_at: new Date(createdAt).toISOString(),
    expires_at: expiresAt === undefined ? null : new Date(expiresAt).toISOString(),
  }
}

interface Named {
  readonly tenant: string
  readonly project: string | undefined
}

/** Whether an item passes a list's filters. `search` also looks in `otherTexts`. */
export function filterOf({
  tenant,
  project,
  search,
}: z.output<typeof listQuery>): (item: Named, ...otherTexts: (string | undefined)[]) => boolean {
  const text = search?.toLowerCase()
  return (item, ...otherTexts) =>
    item.tenant === (tenant ?? item.tenant) &&
    item.project === (project ?? item.project) &&
    (text === undefined ||
      [`${item.tenant}/${item.project ?? ''}`, ...otherTexts].some((it) => it?.toLowerCase().includes(text)))
}
