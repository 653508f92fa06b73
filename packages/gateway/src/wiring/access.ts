import { isDeepStrictEqual } from 'node:util'
import type { Management } from '@throughline/admin'
import type { Store } from '@throughline/ledger'
import { z } from 'zod'
import manifest from '../../../../package.json' with { type: 'json' }
import { Credentials } from '../accounts/credentials.ts'
import { Directory } from '../accounts/directory.ts'
import type { SigningKeys, SigningKeysOptions } from '../accounts/signing-keys.ts'
import type { Tokens } from '../accounts/tokens.ts'
import { shapeFaults, wordIssue } from '../config/faults.ts'
import type { Config } from '../config/index.ts'
import { jsonSchemaOf } from '../config/json-schema.ts'
import { newKey } from '../config/key-digest.ts'
import { projectSettings } from '../config/schema/tenant.ts'
import { duration } from '../config/schema/values.ts'

/** Who may call, under one config that has tenants. */
export interface Access {
  readonly directory: Directory
  readonly credentials: Credentials
  /** They outlive a reload that keeps the issuer, which may be down at that moment. */
  readonly signingKeys: SigningKeys | undefined
}

export async function buildAccess(
  config: Config,
  store: Store | undefined,
  inUse: Access | undefined,
  options: SigningKeysOptions,
): Promise<Access | undefined> {
  if (!config.has_tenants || !store) return undefined
  const { jwt, admin } = config
  const directory = new Directory(config, store)
  let tokens: Tokens | undefined
  if (jwt) {
    const { SigningKeys, Tokens } = await import('../accounts/tokens.ts')
    const source = { issuer: jwt.issuer, jwks_url: jwt.jwks_url }
    const kept = isDeepStrictEqual(inUse?.signingKeys?.source, source) ? inUse?.signingKeys : undefined
    tokens = new Tokens(jwt, kept ?? new SigningKeys(source, options), (name) => config.tenants.has(name), options.now)
  }
  // Without these settings, the registry is loaded when a caller first sends a stored key.
  if (jwt || admin?.manage_token) store.registry.preload()
  return { directory, credentials: new Credentials(directory, tokens, options.now), signingKeys: tokens?.keys }
}

/** Closes what `access` does not share with `kept`. */
export function closeAccess(access: Access | undefined, kept?: Access): void {
  if (access?.signingKeys !== kept?.signingKeys) access?.signingKeys?.close()
}

export function managementOf(directory: () => Directory | undefined, now: () => number): Management {
  // Settings are stored as they were written, so that each version reads them with its own schema.
  const asWritten = z.custom<object>().superRefine((settings, context) => {
    const { error } = projectSettings.safeParse(settings, { error: wordIssue })
    for (const { path, message, inName } of shapeFaults(error?.issues ?? [])) {
      context.addIssue({ code: 'custom', path: path.slice(0, inName ? -1 : undefined), message })
    }
  })
  const schemas = { projectSettings: asWritten.meta(jsonSchemaOf(projectSettings)), duration }
  return { directory, schemas, version: manifest.version, newKey, now }
}
