import { GatewayError, usageOf } from '@throughline/stream'
import { pino } from 'pino'
import { expect, test } from 'vitest'
import { summarize } from '../exchange-summary.ts'
import { sampleRecord } from '../sample-record.suite.ts'
import { exchangeLogger } from './logger.ts'
import { terminalLine } from './terminal-line.ts'

function lineOf(record) {
  const lines = []
  exchangeLogger(pino({ base: null }, { write: (line) => lines.push(JSON.parse(line)) }))(summarize(record))
  expect(lines).toHaveLength(1)
  return lines[0]
}

test('a plain request has these fields and no others', () => {
  expect(lineOf(sampleRecord())).toEqual({
    level: 30,
    time: expect.any(Number),
    msg: 'request',
    id: 'k3x9a1b2-1f4',
    method: 'POST',
    path: '/v1/chat/completions',
    dialect: 'openai',
    model: 'gpt-5',
    exit: 'openai',
    status: 200,
    outcome: 'ok',
    first_byte_ms: 40,
    duration_ms: 120,
    request_bytes: 1024,
    reply_bytes: 900,
  })
})

test('a routed and metered one adds its account, cost, failed attempts and whole decision', () => {
  const decision = { mode: 'selector', candidates: [{ model: 'gpt-5', exit: 'openai', score: 0.5 }], excluded: [] }
  const record = sampleRecord({
    principal: { tenant: 'acme', project: 'search' },
    usage: usageOf({ lines: [{ counts: { input_tokens: 100, cache_read_tokens: 90, output_tokens: 7 } }] }),
    cost: 1_250_000,
    edits: ['model'],
    decision,
  })
  record.model = 'auto'
  const error = new GatewayError('upstream_timeout', 'too slow')
  record.attempts.unshift({ ...record.served, exit: 'azure', status: undefined, error })
  expect(lineOf(record)).toMatchObject({
    tenant: 'acme',
    project: 'search',
    served_model: 'gpt-5',
    usage: { input: 100, cached_input: 90, output: 7 },
    usd: 0.00125,
    edits: ['model'],
    failed_attempts: [
      { number: 1, exit: 'azure', error: 'upstream_timeout', error_message: 'too slow', duration_ms: 120 },
    ],
    decision,
  })
})

test.each([
  [{ outcome: 'truncated' }, 40],
  [{ identity: { request: 'match', reply: 'mismatch' } }, 40],
  [{ identity: { request: 'edited', reply: 'match' } }, 30],
  [{ outcome: 'refused' }, 30],
])('%j is logged at level %d', (overrides, level) => {
  expect(lineOf(sampleRecord(overrides)).level).toBe(level)
})

test('a caller cannot make the line long', () => {
  const long = 'x'.repeat(100_000)
  const record = sampleRecord({ model: long, path: long, error: new GatewayError('model_not_found', long) })
  expect(JSON.stringify(lineOf(record)).length).toBeLessThan(2000)
})

test("on a terminal it is one line, where a caller's escapes are text", () => {
  const entry = lineOf(sampleRecord({ model: 'a\x1b[2J\n\x9bb' }))
  expect(terminalLine(entry, false).slice(9)).toBe(
    '200 POST /v1/chat/completions a\\x1b[2J\\x0a\\x9bb → openai 120ms k3x9a1b2-1f4\n',
  )
  expect(terminalLine(entry, true)).toContain('\x1b[32m200\x1b[0m')
})
