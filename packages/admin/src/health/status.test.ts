import { GatewayError } from '@throughline/stream'
import { summarize } from '@throughline/telemetry'
import { expect, test } from 'vitest'
import { sampleRecord } from '../../../telemetry/src/sample-record.suite.ts'
import { Recorder } from '../recorder.ts'
import { statusOf } from './status.ts'

const routeTo = (name) => ({ when: [{ model: [name] }], exits: [{ name }] })
const breaker = (model, state, exit = 'openai') => ({ exit, model, state, openForMs: 0, requests: 5 })

function scene({ health = [], loads = [], routes = [routeTo('openai')] } = {}) {
  const clock = { now: Date.UTC(2030, 0, 1) }
  const probes = {
    now: () => clock.now,
    health: () => health,
    backends: () => loads,
    heldBytes: () => 0,
    inFlight: () => 0,
    store: () => {},
  }
  const recorder = new Recorder(probes, { routes })
  const outline = {
    routes,
    backends: routes.map(({ exits }) => ({ ...exits[0], enabled: true, expand_dns: loads.length > 0 })),
  }
  const status = async (range = '5m') => statusOf(await recorder.activity(range), outline, range, clock.now)
  const count = (record) => recorder.onExchange(record, summarize(record))
  return { clock, recorder, count, status }
}

function failed(status, fault, overrides = {}) {
  const record = sampleRecord({ outcome: 'upstream_error', status, ...overrides })
  Object.assign(record.served, { status, error: new GatewayError('upstream_error', 'No.', { fault }) })
  return record
}

/** A request for each letter. */
const RECORDS = {
  s: () => sampleRecord(),
  f: () => failed(503, 'provider'),
  b: () => failed(400, 'caller'),
  m: () => failed(404, 'caller'),
  t: () => failed(404, 'caller', { operation: 'tokenize' }),
}

test('quantiles are within a few percent, and old slots drop out of their range', async () => {
  const { clock, count, status } = scene()
  for (let ms = 1; ms <= 1000; ms++) count(sampleRecord({ startedAt: 0, firstByteAt: ms }))
  const { totals } = await status()
  expect(totals.p50 / 500).toBeCloseTo(1, 1)
  expect(totals.p95 / 950).toBeCloseTo(1, 1)

  clock.now += 301_000
  count(sampleRecord())
  expect([(await status('5m')).totals.ok, (await status('1h')).totals.ok]).toEqual([1, 1001])
})

test.each([
  ['idle', '', []],
  ['up', 'sff', []],
  ['down', 'sfff', []],
  ['up', 'fffffs', [breaker('other', 'half_open')]],
  ['up', 'sbbbbb', []],
  ['down', 'smmm', []],
  ['up', 'smsmsmsms', []],
  ['up', 'sttt', []],
  ['degraded', 'sfsfsfs', []],
  ['degraded', 's', [breaker('other', 'open')]],
  ['down', '', [breaker(undefined, 'open')]],
  ['up', 's', [breaker(undefined, 'open', 'azure')]],
])('a backend is %s after "%s" and the breakers %j, however the clock steps', async (state, letters, health) => {
  const { clock, count, status } = scene({ health })
  for (const letter of letters) {
    clock.now -= 3_600_000
    count(RECORDS[letter]())
  }
  expect((await status()).backends[0].state).toBe(state)
})

test('a long stream that began before an outage does not hide it by ending well', async () => {
  const { count, status } = scene()
  const stream = sampleRecord()
  for (const letter of 'fff') count(RECORDS[letter]())
  count(stream)
  expect((await status()).problems).toMatchObject([{ title: 'openai is down', cause: 'answers 503' }])
})

test("a client's load is that of its addresses, and each address is judged alone", async () => {
  const load = { exit: 'openai', inFlight: 2, queued: 3, limit: 2, promptBytes: 100, cachedBytes: 80 }
  const loads = [
    { ...load, address: 'a' },
    { ...load, address: 'b', cachedBytes: 0 },
  ]
  const { count, status } = scene({ loads, health: [{ ...breaker('other', 'open'), address: 'a' }] })
  // The successes of one address come between the failures of the other.
  for (const letter of 'msmsms') {
    const record = RECORDS[letter]()
    record.served.address = letter === 's' ? 'a' : 'b'
    count(record)
  }
  const addresses = [{ state: 'degraded' }, { state: 'down' }]
  expect(await status()).toMatchObject({
    problems: [{ title: 'openai is degraded', cause: 'answers 404 (at b)' }],
    backends: [{ in_flight: 4, limit: 4, queued: 6, expected_hit_share: 0.4, addresses }],
  })
})

test("an error of the gateway's own is named for a while", async () => {
  const { clock, count, status } = scene()
  const error = new GatewayError('overloaded', 'Out of descriptors.')
  count(sampleRecord({ outcome: 'refused', status: 503, error, attempts: [], served: undefined }))
  expect(await status()).toMatchObject({ totals: { failed: 1 }, problems: [{ title: 'Callers get overloaded' }] })
  clock.now += 60_000
  expect((await status()).problems).toEqual([])
})

test('of a thousand routes and backends, one in trouble is among those shown', async () => {
  const all = Array.from({ length: 1000 }, (_, n) => routeTo(`e${n}`))
  const { routes, backends } = await scene({ health: [breaker(undefined, 'open', 'e900')], routes: all }).status()
  expect([routes.length, routes.at(-1).index, backends.length, backends.at(-1).name]).toEqual([50, 900, 50, 'e900'])
})
