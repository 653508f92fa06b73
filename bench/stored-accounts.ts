/** Configs whose caller has a stored key or a token. Each has the budgets of `tenanted`. */
import { generateKeyPairSync, hash, randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { readdirSync, readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import { openEmbeddedStore } from '@throughline/ledger'
import { Redis } from 'ioredis'
import { SignJWT } from 'jose'
import { type Backends, tenanted } from './configs.ts'

const TENANT = 'tenant-0'
const ISSUER = 'https://login.example.com'
const { privateKey, publicKey } = generateKeyPairSync('rsa', { modulusLength: 2048 })

const keyOf = (at: number): string => `tl-${hash('sha256', String(at), 'base64url')}`

export const STORED_KEY = keyOf(0)

/** An ID token of about 1 KB, as company logins give. */
export const TOKEN = await new SignJWT({
  email: 'some.developer@example.com',
  email_verified: true,
  name: 'Some Developer',
  groups: ['everyone', 'engineering', 'platform', 'on-call', 'london', TENANT],
  nonce: randomUUID(),
  sid: randomUUID(),
})
  .setProtectedHeader({ alg: 'RS256', kid: randomUUID(), typ: 'JWT' })
  .setIssuer(ISSUER)
  .setAudience('throughline')
  .setSubject(randomUUID())
  .setJti(randomUUID())
  .setIssuedAt()
  .setExpirationTime('1d')
  .sign(privateKey)

/** `count` keys, each of a stored project of its own. */
export async function withStoredKeys(site: Backends, count: number, redisUrl?: string): Promise<object> {
  const path = site.scope.path('keys')
  const store = await openEmbeddedStore({ path, durable: true }, { now: Date.now, onNotice() {}, onBreaker() {} })
  const writes = Array.from({ length: count }, (_, at) => {
    const key = { digest: hash('sha256', keyOf(at)), tenant: TENANT, project: `app-${at}`, createdAt: Date.now() }
    return [store.registry.ensureProject(TENANT, key.project), store.registry.addKey(key)]
  })
  await Promise.all(writes.flat())
  await store.close()
  if (redisUrl) await copyTables(path, redisUrl)
  // With a token for the API, a replica loads all keys in the background, which is the dearer case.
  const admin = { listen: '127.0.0.1:0', manage_token: 'bench' }
  return { ...tenanted(site), admin, store: redisUrl ? { url: redisUrl } : { path } }
}

/** As the ledger's redis/keys.ts describes them. Writing them one at a time would take longer than the benchmark. */
async function copyTables(folder: string, url: string): Promise<void> {
  const redis = new Redis(url)
  for (const file of readdirSync(folder).filter((name) => name.endsWith('.json'))) {
    const table = file.replace('.json', '')
    const entries: [string, object][] = JSON.parse(readFileSync(join(folder, file), 'utf8')).entries
    await redis.hset(`throughline:{registry}:${table}`, ...entries.flatMap(([name, it]) => [name, JSON.stringify(it)]))
    await redis.hset('throughline:{registry}:stamps', table, 'copied', 'latest', 'copied')
  }
  redis.disconnect()
}

export async function withLogin(site: Backends, config: object): Promise<object> {
  const { kid } = JSON.parse(Buffer.from(TOKEN.split('.', 1).join(), 'base64url').toString())
  const keys = JSON.stringify({ keys: [{ ...publicKey.export({ format: 'jwk' }), kid }] })
  const server = createServer((_, response) => response.end(keys)).listen(0, '127.0.0.1')
  await once(server, 'listening')
  site.scope.defer(() => server.close().closeAllConnections())
  const jwks_url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  const claims = { tenant_claim: 'groups', project_claim: 'email' }
  return { ...config, jwt: { issuer: ISSUER, audience: 'throughline', jwks_url, ...claims } }
}
