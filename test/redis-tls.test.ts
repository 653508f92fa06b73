import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { certificates } from './support/certificates.ts'
import { folderWith, runCli, serveCli } from './support/cli.ts'
import { as, chat, flat, tenantsOf, testFleet, testRedis } from './support/fleet.ts'
import { tempFolder, until } from './support/gateway.ts'
import { freePort } from './support/provider.ts'
import { hasRedis, startRedisCluster } from './support/redis.ts'

const TENANTS = ['a', 'b', 'c', 'd', 'e', 'f', 'g', 'h']

/** For each server: a certificate for its names alone, a port for TLS, and the lines of redis.conf. */
async function tlsServers(...names: string[]) {
  const folder = tempFolder()
  const file = (name: string, text: string): string => {
    writeFileSync(join(folder, name), text)
    return join(folder, name)
  }
  const issued = names.map((name) => certificates(name))
  const ca = file('ca.pem', issued.map((it) => it.ca).join(''))
  const servers = []
  for (const [i, { cert, key }] of issued.entries()) {
    const port = await freePort()
    const files = [`tls-cert-file ${file(`${i}.pem`, cert)}`, `tls-key-file ${file(`${i}.key`, key)}`]
    servers.push({ port, config: [`tls-port ${port}`, ...files, `tls-ca-cert-file ${ca}`, 'tls-auth-clients no'] })
  }
  return { servers, env: { NODE_EXTRA_CA_CERTS: ca } }
}

async function folderFor(store: object): Promise<string> {
  const { clients } = await testFleet({ main: {} })
  const tenants = tenantsOf(Object.fromEntries(TENANTS.map((name) => [name, { limits: { usd_per_day: 1 } }])))
  const config = { routes: [{ exit: 'main' }], clients, models: { cent: flat(0.01) }, tenants }
  return folderWith({ 'throughline.yaml': { ...config, store: { ...store, timeout: '10s' } } })
}

/** Enough tenants to reach every node of a Cluster. */
async function expectServed(store: object, env: Record<string, string>): Promise<void> {
  const cwd = await folderFor(store)
  const gateway = await serveCli([], { cwd, env })
  for (const tenant of TENANTS)
    await until(async () => (await chat(gateway, { model: 'cent' }, as(tenant))).status === 200)
  await gateway.stop()
  const { stdout } = await runCli(['spend', '--json', '--by', 'model'], { cwd, env })
  expect(JSON.parse(stdout)).toMatchObject([{ requests: TENANTS.length }])
}

async function expectWrongName(store: object, env: Record<string, string>): Promise<void> {
  const { code, stderr } = await runCli(['spend'], { cwd: await folderFor(store), env })
  expect([code, stderr]).toEqual([1, expect.stringContaining("does not match certificate's altnames")])
}

describe.skipIf(!hasRedis)('Redis over TLS', () => {
  test('one server must have a certificate for its name', async () => {
    const { servers, env } = await tlsServers('DNS:localhost')
    await testRedis({ config: servers[0].config })
    await expectServed({ url: `rediss://localhost:${servers[0].port}` }, env)
    await expectWrongName({ url: `rediss://127.0.0.1:${servers[0].port}` }, env)
  })

  async function behindSentinel(masterNames: string) {
    const { servers, env } = await tlsServers(masterNames, 'IP:127.0.0.1')
    await testRedis({ config: servers[0].config })
    const config = [...servers[1].config, 'tls-replication yes', `sentinel monitor main 127.0.0.1 ${servers[0].port} 1`]
    const { address } = await testRedis({ flags: ['--sentinel'], config })
    const at = (node: string) => ({ sentinel: { name: 'main', nodes: [node] } })
    return { env, plain: at(address), secure: at(`rediss://127.0.0.1:${servers[1].port}`) }
  }

  test('behind Sentinel, rediss:// means TLS to the master, and to a Sentinel that is named so', async () => {
    const { env, plain, secure } = await behindSentinel('IP:127.0.0.1')
    await expectServed({ ...plain, url: 'rediss://localhost', prefix: 'one' }, env)
    await expectServed({ ...secure, prefix: 'two' }, env)
  })

  test('behind Sentinel, a master with a certificate for another name is refused', async () => {
    const { env, secure } = await behindSentinel('DNS:other.invalid')
    await expectWrongName(secure, env)
  })

  test("a Cluster's nodes may have their own certificates, or that of the name in the config", async () => {
    const { servers, env } = await tlsServers('DNS:localhost', 'IP:127.0.0.1', 'IP:127.0.0.1')
    const { nodes, stop } = await startRedisCluster((node) => [...servers[node].config, 'tls-cluster yes'])
    onTestFinished(stop)
    await expectServed({ cluster: [`rediss://localhost:${servers[0].port}`] }, env)
    for (const node of nodes) expect(await node.command('keys', '*:rows:*')).not.toBe('')
    await expectWrongName({ cluster: [`rediss://127.0.0.1:${servers[0].port}`] }, env)
  })
})
