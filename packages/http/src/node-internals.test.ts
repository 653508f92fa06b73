import { execFile } from 'node:child_process'
import { writeSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { describe, expect, test } from 'vitest'
import { dial, peerServer } from '../../../test/conformance/wire.ts'
import { certificates } from '../../../test/support/certificates.ts'
import { until } from '../../../test/support/gateway.ts'
import { descriptorOf, isOpen, readInto, readOnAfterFailedWrites, tcpSocketOf } from './node-internals.ts'

const { ca, ...tls } = certificates()

async function pair(secure: boolean) {
  const server = await peerServer(undefined, secure ? tls : undefined)
  const client = await dial(server.url, secure ? ca : undefined)
  return { client, accepted: await until(() => server.peers[0]) }
}

describe.each([
  ['TCP', false],
  ['TLS', true],
])('a %s socket', (_, secure) => {
  test('reads into our buffer, stops when told, and resumes', async () => {
    const { client, accepted } = await pair(secure)
    const buffer = Buffer.alloc(16)
    const reads: string[] = []
    readInto(accepted.socket, buffer, (bytes) => reads.push(buffer.toString('latin1', 0, bytes)) > 1)
    await client.send(['one'])
    await until(() => reads[0])
    await client.send(['two'])
    expect(reads).toEqual(['one'])
    accepted.socket.resume()
    await until(() => reads[1])
    expect([reads, accepted.text]).toEqual([['one', 'two'], ''])
  })

  test('is no longer open from the moment that it is destroyed', async () => {
    const { socket } = (await pair(secure)).accepted
    expect([isOpen(socket), isOpen(socket.destroy())]).toEqual([true, false])
  })

  test('can be reset', async () => {
    const { client, accepted } = await pair(secure)
    await client.send(['a'])
    tcpSocketOf(accepted.socket).resetAndDestroy()
    expect((await client.untilClosed()).error).toBe('ECONNRESET')
  })

  test('outlives a write to a peer that has gone', async () => {
    const { client, accepted } = await pair(secure)
    let failed = false
    await client.send(['a'])
    readOnAfterFailedWrites(client.socket, () => {
      failed = true
    })
    tcpSocketOf(accepted.socket).resetAndDestroy()
    const error = await new Promise((resolve) => client.socket.write('a', resolve))
    expect([failed, error ?? undefined]).toEqual([true, undefined])
  })
})

test.skipIf(process.platform === 'win32')(
  'a TCP socket has a descriptor to write to, and a TLS socket none',
  async () => {
    const { client, accepted } = await pair(false)
    writeSync(descriptorOf(accepted.socket), 'direct')
    expect(await until(() => client.text)).toBe('direct')
    expect(descriptorOf((await pair(true)).accepted.socket)).toBe(-1)
  },
)

test('sockets that a cluster hands to its workers are served', async () => {
  const program = join(fileURLToPath(new URL('.', import.meta.url)), 'cluster.suite.ts')
  const { stdout } = await promisify(execFile)(process.execPath, ['--import', 'tsx', program])
  expect(stdout).toBe('1 2\n')
})
