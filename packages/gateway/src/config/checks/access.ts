import { BlockList, isIPv6 } from 'node:net'
import { hasOwnCredential } from '../config.ts'
import { type Fault, formatPath, type Path } from '../faults.ts'
import { digestOf } from '../key-digest.ts'
import { type Address, formatAddress } from '../schema/values.ts'
import type { Draft } from './draft.ts'

const LOOPBACK = new BlockList()
LOOPBACK.addSubnet('127.0.0.0', 8)
LOOPBACK.addAddress('::1', 'ipv6')

const ANY_SITE = /^(?:(?:http|\*)[^:]*:\/\/)?\*(?::.*)?$/

function isLoopback(host: string): boolean {
  return host.toLowerCase() === 'localhost' || LOOPBACK.check(host, isIPv6(host) ? 'ipv6' : 'ipv4')
}

export function* checkAccess(draft: Draft): Generator<Fault> {
  yield* checkServers(draft)
  yield* checkAddresses(draft)
  yield* checkKeys(draft)
  if (draft.admin && draft.admin.token === undefined && !isLoopback(draft.admin.listen.host)) {
    yield { path: ['admin', 'listen'], message: 'is off loopback, so `admin.token` is required' }
  }
  if (draft.admin?.manage_token !== undefined && draft.admin.manage_token === draft.admin.token) {
    yield { path: ['admin', 'manage_token'], message: 'is also `admin.token`, so every reader could make keys' }
  }
  if (draft.jwt && !draft.has_tenants) yield { path: ['jwt'], message: 'needs `tenants`, since a token must name one' }
  if (draft.metering === false && draft.has_tenants) {
    yield { path: ['metering'], message: 'cannot be off when there are tenants' }
  }
  for (const [name, client] of draft.clients ?? []) {
    if (typeof client?.key !== 'object' || !client.key_header || !client.headers.has(client.key_header)) continue
    yield { path: ['clients', name, 'headers', client.key_header], message: 'is the `key_header`, which carries `key`' }
  }
}

function* checkServers({ server: servers, clients, has_tenants }: Draft): Generator<Fault> {
  const [spender] = [...(clients ?? [])].find(([, client]) => client && hasOwnCredential(client)) ?? []
  for (const [index, server] of servers.entries()) {
    if (!server) continue
    if (server.auth === 'none' && has_tenants) {
      yield { path: ['server', index, 'auth'], message: 'cannot be `none` when there are tenants, who all need a key' }
    }
    if (spender === undefined || server.auth === 'none' || has_tenants) continue
    if (server.cors?.some((origin) => ANY_SITE.test(origin))) {
      const message = `lets any web page spend the key of clients.${spender}: list the origins, add \`tenants\`, or say \`auth: none\` on this server`
      yield { path: ['server', index, 'cors'], message }
    }
    if (!isLoopback(server.listen.host)) {
      const message = `is off loopback, where anyone could spend the key of clients.${spender}: add \`tenants\`, or say \`auth: none\` on this server`
      yield { path: ['server', index, 'listen'], message }
    }
  }
}

function* checkAddresses({ server, admin }: Draft): Generator<Fault> {
  const listeners: [Path, Address | undefined][] = server.map((entry, index) => [['server', index], entry?.listen])
  const owners = new Map<string, Path>()
  for (const [path, address] of [...listeners, [['admin'], admin?.listen] as const]) {
    if (!address?.port) continue
    const spelling = formatAddress(address)
    const owner = owners.get(spelling)
    if (owner) yield { path: [...path, 'listen'], message: `is also the address of ${formatPath(owner)}` }
    else owners.set(spelling, path)
  }
}

function* checkKeys({ tenants, admin }: Draft): Generator<Fault> {
  const owners = new Map<string, Path>()
  if (admin?.manage_token) owners.set(digestOf(admin.manage_token), ['admin', 'manage_token'])
  function* claim(path: Path, digests: readonly string[]): Generator<Fault> {
    for (const [index, digest] of digests.entries()) {
      const owner = owners.get(digest) ?? path
      owners.set(digest, owner)
      if (owner !== path) yield { path: [...path, 'keys', index], message: `is also a key of ${formatPath(owner)}` }
    }
  }
  for (const [name, tenant] of tenants) {
    if (!tenant) continue
    yield* claim(['tenants', name], tenant.keys)
    for (const [project, { keys }] of tenant.projects) yield* claim(['tenants', name, 'projects', project], keys)
  }
}
