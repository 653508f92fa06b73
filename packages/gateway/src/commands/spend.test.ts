import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { openEmbeddedStore, type Store } from '@throughline/ledger'
import { afterAll, beforeAll, expect, test, vi } from 'vitest'
import { folderWith, runCli } from '../../../../test/support/cli.ts'
import { tempFolder } from '../../../../test/support/gateway.ts'
import { chargeOf, rig } from '../../../ledger/src/rig.suite.ts'
import { spend } from './spend.ts'

const path = mkdtempSync(join(tmpdir(), 'throughline-spend-'))
const HOSTILE = 'a\x1b[2J\x9b1m\n\u202e'
const ROUTED = {
  routes: [{ exit: 'main' }],
  clients: { main: { dialect: 'openai', url: 'http://127.0.0.1:1', key: 'k' } },
}
let store: Store

async function printed(options, config = { store: { path }, metering: true }) {
  const log = vi.spyOn(console, 'log').mockImplementation(() => {})
  try {
    await spend(config, options)
    return log.mock.calls.join('\n')
  } finally {
    log.mockRestore()
  }
}
const listed = async (options) => JSON.parse(await printed({ ...options, json: true }))

// The store stays open, as it is while a gateway runs.
beforeAll(async () => {
  let now = Date.parse('2030-01-31')
  store = await openEmbeddedStore({ path, durable: true }, { now: () => now, onNotice() {}, onBreaker() {} })
  const charge = (tenant, project, model, cost, estimated = false) =>
    store.settle(undefined, {
      payer: tenant && { tenant, project },
      client: estimated ? 'backup' : 'main',
      estimated,
      lines: [{ model, cost, inputTokens: 1000, outputTokens: 5, cacheReadTokens: 600, cacheWriteTokens: 70 }],
    })
  charge('acme', 'web', 'small', 0.25e9)
  charge('beta', 'web', 'large', 2e9)
  now += 86_400_000
  charge('acme', 'web', 'small', 0.5e9, true)
  charge(undefined, undefined, HOSTILE, undefined)
})

afterAll(async () => {
  await store.close()
  rmSync(path, { recursive: true })
})

test('prints a table, dearest first, with a total', async () => {
  expect((await printed({ by: 'project' })).split('\n')).toEqual([
    'TENANT  PROJECT  REQUESTS  TOKENS IN  TOKENS OUT  CACHE READS  CACHE WRITES  ESTIMATED  UNPRICED       USD',
    'beta    web             1      1,000           5          600            70          0         0  2.000000',
    'acme    web             2      2,000          10        1,200           140          1         0  0.750000',
    '-       -               1      1,000           5          600            70          0         1  0.000000',
    'TOTAL                   4      4,000          20        2,400           280          1         1  2.750000',
  ])
})

test('lists rows as JSON, by each grouping and within a range', async () => {
  expect((await listed({ by: 'tenant' }))[1]).toEqual({
    tenant: 'acme',
    requests: 2,
    input_tokens: 2000,
    output_tokens: 10,
    cache_read_tokens: 1200,
    cache_write_tokens: 140,
    usd: 0.75,
    estimated_requests: 1,
    unpriced_requests: 0,
    estimated_usd: 0.5,
  })
  expect(await listed({ by: 'day' })).toMatchObject([
    { day: '2030-01-31', usd: 2.25 },
    { day: '2030-02-01', usd: 0.5 },
  ])
  expect(await listed({ by: 'model', until: '2030-01-31' })).toMatchObject([
    { model: 'large' },
    { model: 'small', usd: 0.25 },
  ])
  expect(await listed({ by: 'tenant', since: '2030-02-01' })).toMatchObject([{ tenant: 'acme' }, { tenant: null }])
})

test('groups by several names, in the order given, for one tenant', async () => {
  const cwd = folderWith({ 'throughline.yaml': { ...ROUTED, store: { path } } })
  const { stdout } = await runCli(['spend', '--by', 'day,client', '--by', 'project,day', '--tenant', 'acme', '--csv'], {
    cwd,
  })
  expect(stdout.split('\n')).toEqual([
    'day,client,tenant,project,requests,input_tokens,output_tokens,cache_read_tokens,cache_write_tokens,usd,estimated_requests,unpriced_requests,estimated_usd',
    '2030-01-31,main,acme,web,1,1000,5,600,70,0.25,0,0,0',
    '2030-02-01,backup,acme,web,1,1000,5,600,70,0.5,1,0,0.5',
    '',
  ])
  expect(await listed({ by: 'client, model' })).toMatchObject([
    { client: 'main', model: 'large' },
    { client: 'backup', model: 'small' },
    { client: 'main', model: 'small' },
    { client: 'main', model: HOSTILE },
  ])
  await expect(printed({ by: 'day,team' })).rejects.toThrow('any of tenant, project, model, client, day, not "team"')
})

test.each([
  ['=1+1', "'=1+1"],
  ['+1', "'+1"],
  ['-1', "'-1"],
  ['@SUM(A1)', "'@SUM(A1)"],
  ['\t=1', `"'\t=1"`],
  ['\r=1', `"'\r=1"`],
  ['a,=1', '"a,=1"'],
  ['a;=1', '"a;=1"'],
  ['a"\n=1', '"a""\n=1"'],
  ['a\x1b[2J', 'a\\u001b[2J'],
])('a model called %j stays text in a spreadsheet', async (model, cell) => {
  const { store, settings } = await rig({ path: tempFolder() })
  store.settle(undefined, chargeOf(undefined, 1e9, 0, model))
  const csv = await printed({ by: 'model', csv: true }, { store: settings })
  expect(csv.slice(csv.indexOf('\n') + 1)).toBe(`${cell},1,0,0,0,0,1,0,0,0`)
})

test('a model name cannot steer the terminal', async () => {
  for (const json of [false, true]) {
    expect((await printed({ by: 'model', json })).replaceAll('\n', '')).toMatch(/^[ -~]+$/)
  }
  expect((await printed({ by: 'model' })).split('\n')).toHaveLength(5)
  expect((await listed({ by: 'model' }))[2].model).toBe(HOSTILE)
})

test('says why there is nothing', async () => {
  const config = { store: { path: join(path, 'none') }, metering: false }
  expect(await printed({ by: 'tenant' }, config)).toContain('`metering: true`')
  expect(await printed({ by: 'tenant', tenant: 'acne' })).toBe('No spend is recorded for tenant "acne".')
  expect(await printed({ by: 'tenant', csv: true }, config)).toMatch(/^tenant,requests,.*$/)
  expect(await printed({ by: 'tenant', json: true }, config)).toBe('[]')
})

test('refuses a range that is not one', async () => {
  for (const since of ['yesterday', '2030-02-30', '2030-1-1', '']) {
    await expect(printed({ by: 'day', since })).rejects.toThrow('--since must be a day')
  }
  await expect(printed({ by: 'day', since: '2030-02-02', until: '2030-02-01' })).rejects.toThrow('after --until')
})
