import dns from 'node:dns/promises'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { parseConfig } from '@throughline/gateway'
import { JSON_TYPE, sized } from '@throughline/spec'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { send } from './support/caller.ts'
import { folderWith, serveCli } from './support/cli.ts'
import { failing, rawCall, rawChat, servedBy } from './support/exits.ts'
import { as, chat, exitOf, holdAnswers, routingOf, tenantsOf, testFleet } from './support/fleet.ts'
import { clientOf, testGateway, testProvider, until } from './support/gateway.ts'
import { answering, hanging, replying } from './support/provider.ts'

const times = <T>(count: number, each: (at: number) => T): T[] => Array.from({ length: count }, (_, at) => each(at))
const countsOf = (names) => [...new Set(names)].sort().map((name) => names.filter((it) => it === name).length)
const model = 'm'
const ADMIN = { admin: { listen: '127.0.0.1:0' } }

async function metric({ adminUrl }, series: string): Promise<number> {
  const { text } = await send(`${adminUrl}/metrics`)
  const line = text.split('\n').find((it) => it.startsWith(`throughline_backend_${series}`))
  return Number(line?.split(' ').at(-1))
}

async function fleetOf(count: number, strategy: string | undefined, client = {}, more = {}) {
  const { providers, clients } = await testFleet(Object.fromEntries(times(count, (at) => [`gpu${at}`, client])))
  const config = { routes: [{ with: { strategy }, exit: Object.keys(clients) }], clients, ...more }
  return { providers: Object.values(providers), config, gateway: await testGateway(config) }
}

describe('a burst', () => {
  const LIMITED = { tenants: tenantsOf({ acme: { limits: { concurrent_requests: 99 } } }) }

  test.each([
    ['least_busy', {}],
    ['least_busy', LIMITED],
    ['cache_aware', LIMITED],
    ['lowest_latency', {}],
    ['balanced', {}],
  ])('is spread by %s', async (strategy, more) => {
    const { providers, gateway } = await fleetOf(3, strategy, {}, more)
    const releases = providers.map(holdAnswers)
    const replies = times(12, () => chat(gateway, { model }))
    await until(() => providers.flatMap(({ requests }) => requests).length === 12)
    for (const release of releases) release()
    expect(countsOf((await Promise.all(replies)).map(exitOf))).toEqual([4, 4, 4])
  })

  test('least_busy spreads ties, and keeps off a backend that is still busy', async () => {
    const { providers, gateway } = await fleetOf(3, 'least_busy')
    providers[0].handler = hanging
    chat(gateway, { model }).catch(() => {})
    await until(() => providers[0].requests.length)
    for (let sent = 0; sent < 6; sent++) expect(routingOf(await chat(gateway, { model })).reason).toBe('load')
    expect(providers.map(({ requests }) => requests.length)).toEqual([1, 3, 3])
  })
})

describe('cache_aware', () => {
  const SYSTEM = { role: 'system', content: 'You are a careful agent. '.repeat(800) }
  const turnOf = (conversation: number, turn: number) => ({
    model,
    messages: [
      SYSTEM,
      ...times(2 * turn + 1, (at) => ({
        role: at % 2 ? 'assistant' : 'user',
        content: `Message ${at} of conversation ${conversation}. `.repeat(40),
      })),
    ],
  })
  async function round(count: number, turn: number, gatewayOf): Promise<unknown[]> {
    const exits = []
    for (let at = 0; at < count; at++) exits.push(exitOf(await chat(gatewayOf(at), turnOf(at, turn))))
    return exits
  }
  const moved = (before, after) => before.filter((exit, at) => exit !== after[at]).length

  test('a hot prefix is spread, its conversations stay, and only those of a lost server move', async () => {
    const { config, gateway } = await fleetOf(5, 'cache_aware', {}, ADMIN)
    const using = (exit) => gateway.reload(parseConfig({ ...gateway.config, routes: [{ ...config.routes[0], exit }] }))
    await using(['gpu0', 'gpu1', 'gpu2', 'gpu3'])
    const first = await round(40, 0, () => gateway)
    expect(Math.max(...countsOf(first))).toBeLessThan(20)
    await using(['gpu0', 'gpu1', 'gpu2', 'gpu3', 'gpu4'])
    expect(await round(40, 1, () => gateway)).toEqual(first)
    await using(['gpu0', 'gpu1', 'gpu2', 'gpu3', 'gpu4'].filter((name) => name !== first[0]))
    expect(moved(first, await round(40, 2, () => gateway))).toBe(first.filter((exit) => exit === first[0]).length)

    const exit = `{exit="${first[0]}"}`
    const share =
      (await metric(gateway, `cached_bytes_total${exit}`)) / (await metric(gateway, `prompt_bytes_total${exit}`))
    expect(share).toBeGreaterThan(0.8)
    expect(JSON.stringify(gateway.logs)).not.toContain('careful')
  })

  test('replicas come to agree on each conversation', async () => {
    const { config, gateway } = await fleetOf(4, 'cache_aware')
    const replicas = [gateway, await testGateway(config), await testGateway(config)]
    const rounds = []
    for (let turn = 0; turn < 6; turn++) rounds.push(await round(24, turn, (at) => replicas[(at + turn) % 3]))
    expect([moved(rounds[3], rounds[4]), moved(rounds[4], rounds[5])]).toEqual([0, 0])
    expect(countsOf(rounds[5]).length).toBe(4)
  })

  test('a conversation leaves a server that has fallen behind, and says why', async () => {
    const { providers, gateway } = await fleetOf(2, 'cache_aware')
    const warm = exitOf(await chat(gateway, turnOf(0, 0)))
    expect(routingOf(await chat(gateway, turnOf(0, 1)))).toMatchObject({ reason: 'cached', selected_provider: warm })

    const provider = providers[Number(warm.at(-1))]
    // Headers alone are no sign that the prompt has been read.
    provider.handler = (_, response) => response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders()
    const { messages } = turnOf(0, 1)
    chat(gateway, { model, messages: [...messages, { role: 'user', content: 'A long file. '.repeat(30_000) }] }).catch(
      () => {},
    )
    await until(() => provider.requests.length === 3)
    const reply = await chat(gateway, turnOf(0, 2))
    expect([exitOf(reply) === warm, routingOf(reply).reason]).toEqual([false, 'spill'])
  })

  test("an id keeps a conversation of short messages together, and one tenant's prompts are not another's", async () => {
    const { gateway } = await fleetOf(4, 'cache_aware', {}, { tenants: tenantsOf({ acme: {}, other: {} }) })
    const exits = []
    for (let turn = 0; turn < 5; turn++) {
      exits.push(
        exitOf(await chat(gateway, { model, messages: [{ content: `${turn}` }] }, { 'x-conversation-id': 'c' })),
      )
    }
    expect(countsOf(exits)).toEqual([5])
    const cachedFor = async (tenant) =>
      routingOf(await chat(gateway, turnOf(0, 0), as(tenant))).candidates[0].cached > 0
    expect([await cachedFor('acme'), await cachedFor('acme'), await cachedFor('other')]).toEqual([false, true, false])
  })
})

describe('a cap', () => {
  const capped = (more = {}) => ({ limits: { concurrent_requests: 1, ...more } })
  const queued = (gateway, count) => until(async () => (await metric(gateway, 'requests_queued')) === count)

  test('a request takes a free exit before it waits, and then the first slot that frees', async () => {
    const { providers, gateway } = await fleetOf(6, undefined, capped(), ADMIN)
    const releases = providers.map(holdAnswers)
    const held = times(6, () => chat(gateway, { model }))
    await until(() => providers.every(({ requests }) => requests.length === 1))
    const waiting = chat(gateway, { model })
    await queued(gateway, 1)
    expect(await metric(gateway, 'requests_in_flight{exit="gpu5"}')).toBe(1)
    releases[5]()
    expect(servedBy(await waiting)).toBe('200 gpu5')
    await gateway.record(1)
    expect(gateway.logs.findLast(({ exit }) => exit)).toMatchObject({
      queued_ms: expect.any(Number),
      decision: { reason: 'free_slot', failovers: 0 },
    })
    expect(await metric(gateway, 'waits_total')).toBe(1)
    for (const release of releases) release()
    await Promise.all(held)
  })

  test('a request leaves the queue with its caller, at queue_timeout or at queue_size', async () => {
    const { providers, gateway } = await fleetOf(1, undefined, capped({ queue_size: 1 }), ADMIN)
    const release = holdAnswers(providers[0])
    const held = chat(gateway, { model })
    await until(() => providers[0].requests.length)
    const leaving = rawCall(gateway.url, rawChat({ model }))
    await queued(gateway, 1)
    const refused = await chat(gateway, { model })
    expect([servedBy(refused), refused.text]).toEqual(['503 overloaded', expect.stringContaining('queue_size (1)')])
    leaving.socket.destroy()
    await queued(gateway, 0)

    // The slot that is taken still counts after a reload.
    const gpu0 = { ...gateway.config.clients.gpu0, ...capped({ queue_timeout: '50ms' }) }
    await gateway.reload(parseConfig({ ...gateway.config, clients: { gpu0 } }))
    const late = await chat(gateway, { model })
    expect([servedBy(late), late.text]).toEqual(['503 overloaded', expect.stringContaining('queue_timeout (50ms)')])
    release()
    expect([servedBy(await held), servedBy(await chat(gateway, { model }))]).toEqual(['200 gpu0', '200 gpu0'])
    expect(providers[0].requests.length).toBe(2)
  })

  test('the queue is not emptied into a backend that has failed meanwhile', async () => {
    const { providers, clients } = await testFleet({ well: capped(), dying: capped() })
    const routes = [{ with: { max_failovers: 0 }, exit: ['well', 'dying'] }]
    const gateway = await testGateway({ ...ADMIN, routes, clients })
    const release = holdAnswers(providers.well)
    const dies = queued(gateway, 3)
    providers.dying.handler = (...call) => dies.then(() => failing(429, 'busy', 'retry-after', '60')(...call))
    const replies = times(5, () => chat(gateway, { model }))
    await Promise.race(replies)
    release()
    expect((await Promise.all(replies)).map(servedBy).sort()).toEqual([...times(4, () => '200 well'), '429 dying'])
  })

  test("one tenant's unfinished upload holds no slot", async () => {
    const tenants = tenantsOf({ acme: {}, slow: {} })
    const { providers, gateway } = await fleetOf(1, undefined, capped(), { ...ADMIN, tenants })
    const start = '--b\r\nContent-Disposition: form-data; name="model"\r\n\r\nm\r\n--b\r\n'
    const rest = 'Content-Disposition: form-data; name="file"\r\n\r\naudio\r\n--b--\r\n'
    const slow = rawCall(
      gateway.url,
      `POST /v1/audio/transcriptions HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: ${as('slow').authorization}\r\n` +
        `Content-Type: multipart/form-data; boundary=b\r\nContent-Length: ${(start + rest).length}\r\n\r\n${start}`,
    )
    await queued(gateway, 1)
    expect(servedBy(await chat(gateway, { model }))).toBe('200 gpu0')
    slow.socket.write(rest)
    await until(() => slow.text.startsWith('HTTP/1.1 200'))
    expect(providers[0].requests[1].text).toBe(start + rest)
    await queued(gateway, 0)
  })

  test('workers share it, and a dead one gives its slots back', async () => {
    const { providers, clients } = await testFleet({ gpu: capped() })
    const cwd = folderWith({ 'throughline.yaml': { ...ADMIN, routes: [{ exit: 'gpu' }], clients } })
    const cli = await serveCli(['--listen', '0', '--workers', '2'], { cwd })
    const { workers } = await cli.logged('listening')
    const admin = { adminUrl: cli.logs.find(({ msg }) => /metrics/.test(msg)).url }
    providers.gpu.handler = hanging
    for (let sent = 0; sent < 4; sent++) rawCall(cli.url, rawChat({ model }))
    await until(() => providers.gpu.requests.length)
    await queued(admin, 3)
    expect(providers.gpu.requests.length).toBe(1)

    for (const pid of workers) process.kill(pid, 'SIGKILL')
    await until(() => cli.logs.filter(({ msg }) => msg === 'a new worker is serving').length === 2)
    providers.gpu.handler = answering()
    expect(
      servedBy(
        await chat(
          cli.logs.findLast(({ msg }) => msg === 'listening'),
          { model },
        ),
      ),
    ).toBe('200 gpu')
  })
})

test.each([
  ['x-ratelimit-remaining-tokens', () => '1m30.5s'],
  ['x-ratelimit-remaining-requests', () => '90'],
  ['anthropic-ratelimit-input-tokens-remaining', () => new Date(Date.now() + 90_000).toISOString()],
])('a provider whose %s is 0 ranks last for that model until its reset', async (remaining, reset) => {
  const { providers, gateway } = await fleetOf(2, undefined)
  const headers = [...JSON_TYPE, remaining, '0', remaining.replace('remaining', 'reset'), reset()]
  providers[0].handler = replying(sized(200, { choices: [] }, headers))
  const exitFor = async (name) => exitOf(await chat(gateway, { model: name }))
  expect([await exitFor('m'), await exitFor('m'), await exitFor('other')]).toEqual(['gpu0', 'gpu1', 'gpu0'])
  gateway.advance(60_000)
  expect(await exitFor('m')).toBe('gpu1')
  gateway.advance(31_000)
  expect(await exitFor('m')).toBe('gpu0')
})

test('enabled: false takes a client out of its routes, and lets what it has finish', async () => {
  const { providers, gateway } = await fleetOf(2, undefined)
  const release = holdAnswers(providers[0])
  const held = chat(gateway, { model })
  await until(() => providers[0].requests.length)
  const { gpu0, gpu1 } = gateway.config.clients
  const routes = [{ when: { model: 'only' }, exit: 'gpu0' }, ...gateway.config.routes]
  await gateway.reload(parseConfig({ ...gateway.config, routes, clients: { gpu0: { ...gpu0, enabled: false }, gpu1 } }))
  expect(servedBy(await chat(gateway, { model }))).toBe('200 gpu1')
  expect((await chat(gateway, { model: 'only' })).text).toContain('gpu0 has enabled: false')
  release()
  expect(servedBy(await held)).toBe('200 gpu0')
})

test('discover skips a backend for a model that it lacks, and while it is down, without spending a request', async () => {
  const { providers, gateway } = await fleetOf(2, undefined, { discover: '10ms', rename: { alias: 'big' } })
  const listing = (models) => (request, response) =>
    (request.method === 'GET' ? replying(sized(200, { data: models.map((id) => ({ id })) })) : answering())(
      request,
      response,
    )
  const afterPolls = async (index, handler) => {
    providers[index].handler = handler
    const before = providers[index].requests.length
    await until(() => providers[index].requests.length > before + 3)
  }
  const served = async (name) => servedBy(await chat(gateway, { model: name }))
  await afterPolls(0, listing(['small']))
  await afterPolls(1, listing(['small', 'big']))
  expect(await Promise.all(['small', 'alias', 'absent'].map(served))).toEqual([
    '200 gpu0',
    '200 gpu1',
    '404 model_not_found',
  ])
  await afterPolls(0, replying(sized(503, {})))
  expect(await served('small')).toBe('200 gpu1')
  // With no list it may have any model.
  await afterPolls(0, (request, response) =>
    (request.method === 'GET' ? replying(sized(404, {})) : answering())(request, response),
  )
  expect(await served('absent')).toBe('200 gpu0')
  expect(gateway.records.every(({ attempts }) => attempts.length <= 1)).toBe(true)
  expect(gateway.logs.map(({ msg }) => msg)).toContain('gpu0 is back.')
})

// Only Linux has all of 127.0.0.0/8 on its loopback interface.
test.runIf(process.platform === 'linux')(
  'expand_dns follows a name, and a stored response stays at its address',
  async () => {
    const ADDRESSES = ['127.0.0.2', '127.0.0.3', '127.0.0.4']
    const polled = new Set()
    let port = 0
    for (const address of ADDRESSES) {
      const server = createServer((request, response) => {
        if (request.method === 'GET') polled.add(address)
        const body = { id: `resp_${address.at(-1)}`, data: [{ id: model }], address, host: request.headers.host }
        request
          .resume()
          .on('end', () => response.setHeader('content-type', 'application/json').end(JSON.stringify(body)))
      })
      await once(server.listen(port, address), 'listening')
      port = server.address().port
      onTestFinished(() => server.close().closeAllConnections())
    }
    let answer: string[] | string = ADDRESSES.slice(0, 2)
    const lookup = vi.spyOn(dns, 'lookup').mockImplementation(async () => {
      if (typeof answer === 'string') throw Object.assign(new Error(), { code: answer })
      return answer.map((address) => ({ address, family: 4 }))
    })
    const gpus = { dialect: 'openai', url: `http://gpus.test:${port}`, key: 'none', expand_dns: true, discover: '10ms' }
    const gateway = await testGateway({ routes: [{ exit: 'gpus' }], clients: { gpus } })
    const reached = async (next) => {
      answer = next
      const before = lookup.mock.calls.length
      await until(() => lookup.mock.calls.length > before + 1)
      const replies = []
      for (let sent = 0; sent < 4; sent++) replies.push(await chat(gateway, { model }))
      return [...new Set(replies.map((reply) => reply.json.address ?? servedBy(reply)))].sort()
    }
    const respond = async (fields) =>
      (await send(`${gateway.url}/v1/responses`, { method: 'POST', body: JSON.stringify({ model, ...fields }) })).json

    const first = await respond({})
    expect(first.host).toBe(`gpus.test:${port}`)
    for (let turn = 0; turn < 3; turn++) expect(await respond({ previous_response_id: first.id })).toEqual(first)
    expect(gateway.logs).toContainEqual(expect.objectContaining({ exit: 'gpus', address: first.address }))

    expect(await reached(answer)).toEqual(ADDRESSES.slice(0, 2))

    // A fallback's addresses share its load, and only operators learn them.
    const { routes, clients } = gateway.config
    const down = clientOf(await testProvider(failing(500)))
    const exit = [{ to: 'down', weight: 1 }, 'gpus']
    await gateway.reload(parseConfig({ ...gateway.config, routes: [{ exit }], clients: { gpus, down }, routing: {} }))
    expect(await reached(answer)).toEqual(ADDRESSES.slice(0, 2))
    const reply = await chat(gateway, { model, model_selector: {} })
    for (const { candidates } of [routingOf(reply), reply.json.routing]) {
      expect(candidates).toEqual(['down', 'gpus'].map((exit) => ({ model, exit })))
    }
    expect(gateway.logs.findLast(({ decision }) => decision).decision.candidates[1].address).toMatch(/^127/)
    await gateway.reload(parseConfig({ ...gateway.config, routes, clients }))

    expect(await reached(ADDRESSES.slice(1))).toEqual(ADDRESSES.slice(1))
    expect((await respond({ previous_response_id: first.id })).error.message).toContain('a backend of "gpus"')
    expect(await reached('EAI_AGAIN')).toEqual(ADDRESSES.slice(1))
    await until(() => polled.size === 3)
    expect(await reached('ENOTFOUND')).toEqual(['503 provider_unavailable'])
  },
)

test.runIf(process.platform === 'linux')('a fleet that is down leaves the last attempt to the next exit', async () => {
  const addresses = [2, 3, 4, 5, 6, 7].map((last) => ({ address: `127.0.0.${last}`, family: 4 }))
  vi.spyOn(dns, 'lookup').mockResolvedValue(addresses)
  // This provider holds the port on 127.0.0.1 only, so each address refuses.
  const provider = await testProvider()
  const gpus = {
    dialect: 'openai',
    url: `http://gpus.test:${new URL(provider.url).port}`,
    key: 'none',
    expand_dns: true,
  }
  const gateway = await testGateway({
    routes: [{ exit: ['gpus', 'cloud'] }],
    clients: { gpus, cloud: clientOf(provider) },
  })
  expect(servedBy(await chat(gateway, { model }))).toBe('200 cloud')
  expect((await gateway.record(0)).attempts.map(({ exit }) => exit)).toEqual(['gpus', 'gpus', 'gpus', 'cloud'])
})

test.each([
  [{ discover: '10s', key: 'caller' }, 'needs a key to poll with'],
  [{ expand_dns: true, proxy: 'http://127.0.0.1:9' }, 'cannot have a `proxy`'],
  [{ limits: { queue_timeout: '5s' } }, 'concurrent_requests'],
])('%j is refused', (settings, message) => {
  const clients = { gpus: { dialect: 'openai', url: 'http://127.0.0.1:9', key: 'none', ...settings } }
  expect(() => parseConfig({ routes: [{ exit: 'gpus' }], clients })).toThrow(message)
})
