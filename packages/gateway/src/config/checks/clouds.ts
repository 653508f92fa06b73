import { platforms } from '@throughline/platforms'
import type { ClientEntry } from '../config.ts'
import { type CloudKey, cloudKeyOf } from '../schema/client.ts'

type ClientFault = [setting: string, message: string]

/** Whether a client's platform, place and identity fit together. */
export function* cloudFaults(client: ClientEntry): Generator<ClientFault> {
  const { platform: name, location, project, url, dialect, headers } = client
  const key = cloudKeyOf(client.key)
  if (key) yield* keyFaults(key, client)
  if (project !== undefined && name !== 'vertex') yield ['project', 'is only for platform: vertex']
  if (client.drop_betas.length > 0 && !dialect.includes('anthropic')) {
    yield ['drop_betas', 'is only for the anthropic dialect']
  }
  if (name === undefined) {
    if (location !== undefined) yield ['location', 'is only for a platform. For data residency, set region']
    return
  }
  const { dialects } = platforms[name]
  if (location === undefined) yield ['location', `is required for ${name}`]
  if (name === 'vertex' && project === undefined) yield ['project', 'is required for vertex']
  if (name === 'anthropic-aws' && !headers.has('anthropic-workspace-id') && client.key !== 'caller') {
    yield ['headers', 'must have anthropic-workspace-id for anthropic-aws']
  }
  if (url !== undefined && new URL(url).pathname !== '/')
    yield ['url', `must have no path, since ${name} gives the paths`]
  for (const other of dialect.filter((it) => !dialects.includes(it))) {
    yield ['dialect', `${name} does not speak ${other}: use ${dialects.join(', ')}`]
  }
}

function* keyFaults(key: CloudKey, { platform, key_header, headers }: ClientEntry): Generator<ClientFault> {
  const cloud = platform && platforms[platform].cloud
  if (cloud && cloud !== key.from) {
    yield ['key.from', `must be ${cloud} for ${platform}`]
  } else if (!cloud && key.from === 'aws') {
    const names = Object.entries(platforms).flatMap(([name, it]) => (it.cloud === 'aws' ? name : []))
    yield ['key.from', `needs a platform to sign for: ${names.join(', ')}`]
  }
  for (const setting of ['profile', 'role_arn'] as const) {
    if (key[setting] !== undefined && key.from !== 'aws') yield [`key.${setting}`, 'is only for from: aws']
  }
  if (key_header !== undefined) yield ['key_header', `does not go with from: ${key.from}, which uses authorization`]
  if (headers.has('authorization')) yield ['headers.authorization', `is set by from: ${key.from}`]
}
