import { Agent } from 'node:http'
import { expect, onTestFinished, test } from 'vitest'
import { errorOf } from '../packages/bindings/src/client/failures.ts'
import { open, post, send } from './support/caller.ts'
import { folderWith, serveCli } from './support/cli.ts'
import { servedBy } from './support/exits.ts'
import { testRedis } from './support/fleet.ts'
import { clientOf, testProvider, until } from './support/gateway.ts'
import { hasRedis } from './support/redis.ts'
import { ASK, CHAT } from './support/requests.ts'

/** Loading the modules takes over a hundred at once. */
const DESCRIPTORS = 256

test.skipIf(!hasRedis).for(['127.0.0.1', 'localhost'])(
  'a replica that runs out of descriptors counts that against no backend at %s',
  async (host) => {
    const redis = await testRedis()
    const providers = await Promise.all([testProvider(), testProvider()])
    const [a, b] = providers.map(({ port }) => clientOf({ url: `http://${host}:${port}` }, { key: 'none' }))
    const config = { routes: [{ exit: ['a', 'b'] }], clients: { a, b }, store: { url: redis.url } }
    const cwd = folderWith({ 'throughline.yaml': config })
    const [short, other] = await Promise.all([serveCli([], { cwd, descriptors: DESCRIPTORS }), serveCli([], { cwd })])

    // One connection stays open to ask through, and unfinished uploads take every other descriptor.
    const agent = new Agent({ keepAlive: true, maxSockets: 1 })
    onTestFinished(() => agent.destroy())
    const ask = (body: object | string) => send(short.url + CHAT, { body, agent })
    await ask('not JSON')
    const uploads = Array.from({ length: DESCRIPTORS }, () => open(short.url + CHAT))
    for (const { request } of uploads) request.write('{')
    await until(() => uploads.some(({ reply }) => reply.error))

    for (let i = 0; i < 8; i++) expect(servedBy(await ask(ASK))).toBe('503 overloaded')
    expect(servedBy(await post(other.url + CHAT, ASK))).toBe('200 a')
    for (const upload of uploads) upload.abort()
    expect(servedBy(await until(() => ask(ASK).then((reply) => reply.status === 200 && reply)))).toBe('200 a')
  },
)

test.for([
  [['EADDRNOTAVAIL', 'ECONNREFUSED'], 'upstream_unreachable'],
  [['EADDRNOTAVAIL', 'EMFILE'], 'overloaded'],
] as const)('a backend whose two addresses give %j is %s', ([codes, expected]) => {
  const errors = codes.map((code) => Object.assign(new Error(code), { code, syscall: 'connect' }))
  const error = Object.assign(new AggregateError(errors), { code: codes[0] })
  expect(errorOf({ kind: 'unreachable', cause: error }, { name: 'a' }, {}, false).code).toBe(expected)
})
