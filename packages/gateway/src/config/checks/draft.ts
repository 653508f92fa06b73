import type { z } from 'zod'
import type { ClientEntry, ModelConfig, RouteConfig, ServerConfig, TenantConfig } from '../config.ts'
import { client } from '../schema/client.ts'
import { type ConfigFile, configFile } from '../schema/file.ts'
import { model } from '../schema/policy.ts'
import { route } from '../schema/route.ts'
import { server } from '../schema/server.ts'
import { tenant } from '../schema/tenant.ts'
import { isMapping } from '../schema/values.ts'

/** A config with `undefined` for each entry that is malformed, so that one run can still check how the others fit. */
export interface Draft extends Partial<Pick<ConfigFile, 'admin' | 'jwt' | 'metering' | 'routing'>> {
  readonly server: readonly (ServerConfig | undefined)[]
  readonly routes: readonly (RouteConfig | undefined)[]
  /** Missing if the section itself is malformed. */
  readonly clients: ReadonlyMap<string, ClientEntry | undefined> | undefined
  readonly models: ReadonlyMap<string, ModelConfig | undefined>
  readonly tenants: ReadonlyMap<string, TenantConfig | undefined>
  readonly has_tenants: boolean
}

export function draftOf(file: ConfigFile): Draft {
  return { ...file, tenants: file.tenants ?? new Map(), has_tenants: file.tenants !== undefined }
}

/** For a config that has malformed settings. */
export function salvage(input: unknown): Draft {
  const file = isMapping(input) ? input : {}
  const { admin, jwt, metering, routing } = configFile.shape
  return {
    server: [file.server ?? {}].flat().map((entry) => validPart(server, entry)),
    routes: Array.isArray(file.routes) ? file.routes.map((entry) => validPart(route, entry)) : [],
    clients: isMapping(file.clients) ? validEntries(client, file.clients) : undefined,
    models: validEntries(model, file.models),
    tenants: validEntries(tenant, file.tenants),
    has_tenants: file.tenants !== undefined,
    admin: validPart(admin, file.admin),
    jwt: validPart(jwt, file.jwt),
    metering: validPart(metering, file.metering),
    routing: validPart(routing, file.routing),
  }
}

function validPart<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> | undefined {
  return schema.safeParse(value).data
}

function validEntries<Schema extends z.ZodType>(
  schema: Schema,
  section: unknown,
): Map<string, z.output<Schema> | undefined> {
  const entries = isMapping(section) ? Object.entries(section) : []
  return new Map(entries.map(([name, entry]) => [name, validPart(schema, entry)]))
}
