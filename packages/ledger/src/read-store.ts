import { FolderReader } from './embedded/reader.ts'
import { RedisReader } from './redis/reader.ts'
import type { RedisSettings } from './redis/settings.ts'
import { isProject, projectIdOf, projectsTable, type StoredProject } from './registry/registry.ts'
import { SPEND_NAMES, type SpendName } from './spend-rows.ts'
import { readSpend } from './spend-sums.ts'
import type { SpendQuery, SpendRow, StoreReader } from './store.ts'

// For commands and the console, which read a store while gateways run, and take no lock.

export type SpendSource = { readonly path: string } | RedisSettings

async function open(source: SpendSource): Promise<StoreReader> {
  return 'path' in source ? new FolderReader(source.path) : RedisReader.open(source)
}

/** Gives pages of rows, for a `Tally` by `names`. A row's other names mean nothing, since it may be a sum already. */
export async function* scanSpend(
  source: SpendSource,
  query: SpendQuery = {},
  names: readonly SpendName[] = SPEND_NAMES,
  now = Date.now(),
): AsyncGenerator<readonly SpendRow[]> {
  const reader = await open(source)
  try {
    for await (const rows of readSpend(reader, query, names, now)) {
      yield query.tenant === undefined ? rows : rows.filter((row) => row.tenant === query.tenant)
    }
  } finally {
    reader.close()
  }
}

export async function readProject(
  source: SpendSource,
  tenant: string,
  project: string,
): Promise<StoredProject | undefined> {
  const id = projectIdOf(tenant, project)
  const reader = await open(source)
  const entry = await reader.entry(projectsTable(id), id).finally(() => reader.close())
  return isProject(entry) ? entry : undefined
}
