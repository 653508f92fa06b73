import { z } from 'zod'
import { DIGEST_PREFIX, digestOf } from '../key-digest.ts'
import { limits, routing } from './policy.ts'
import { pathGlob } from './route.ts'
import { blankAs, named, oneOrMany, secret, settings } from './values.ts'

const keyDigest = secret
  .regex(/^(?!sha256:)|^sha256:[\da-f]{64}$/i, 'must have 64 hex digits after sha256:')
  .transform((key) => (/^sha256:/i.test(key) ? key.slice(DIGEST_PREFIX.length).toLowerCase() : digestOf(key)))

// Removing the last key or project must leave a valid config.
const keys = blankAs([], oneOrMany(keyDigest, 0)).default([])
const KEYS = 'Its keys, each a secret or `sha256:` and the hex digest of one.'

const terms = {
  allow_paths: z
    .array(pathGlob)
    .optional()
    .describe('Paths that it may use though policy and metering cannot cover them. `*` is a wildcard.'),
  routing: routing.optional().describe('Its routing policy.'),
  limits: limits.optional().describe('Its limits and budgets.'),
}

/** What a project may set apart from its keys, in the config or in the store. */
export const projectSettings = settings(terms)

const project = settings({ keys: keys.describe(KEYS), ...terms })

export const tenant = settings({
  keys: keys.describe(KEYS),
  ...terms,
  project_defaults: projectSettings.optional().describe('What each project has unless it says otherwise.'),
  projects: blankAs({}, named(project))
    .prefault({})
    .describe('Its projects, by name. They only narrow what the tenant may do.'),
})
