import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { Redis } from 'ioredis'
import { describe, expect, test } from 'vitest'
import { post } from './support/caller.ts'
import { folderWith, runCli } from './support/cli.ts'
import { as, chat, exitOf, flat, keyOf, spendOf, tenantsOf, testFleet, testRedis, totalOf } from './support/fleet.ts'
import { tempFolder, testGateway } from './support/gateway.ts'
import { hasRedis } from './support/redis.ts'
import { expectRefusal } from './support/requests.ts'

// Commit 2c9e056 wrote these stores, with the config below, over two days. It was killed with a request in flight.
// Beside each store is what its `throughline spend --json` printed.
const FIXTURES = fileURLToPath(new URL('fixtures/format-1/', import.meta.url))
const KILLED_AT = Date.parse('2026-03-10T12:00:00Z')
const CENT = { model: 'cent' }
const fixture = (name: string): string => readFileSync(join(FIXTURES, name), 'utf8')

function inFiles() {
  const path = tempFolder()
  cpSync(join(FIXTURES, 'files'), path, { recursive: true })
  return { path }
}

/** The dump is a list of commands, with a character for each byte. */
async function inRedis() {
  const redis = await testRedis()
  const client = new Redis(redis.url)
  for (const line of fixture('redis.jsonl').trim().split('\n')) {
    const [command, key, ...words] = JSON.parse(line)
    // The leases have run out, whatever this machine's clock says.
    const values = words.map((word, i) => (command === 'ZADD' && i % 2 === 0 ? 0 : Buffer.from(word, 'latin1')))
    await client.call(command, key, ...values)
  }
  await client.quit()
  return { url: redis.url, timeout: '10s' }
}

async function configOn(store: object) {
  const { clients } = await testFleet({ first: {}, second: {} })
  const web = { keys: [keyOf('web')], limits: { usd_per_day: 0.03 } }
  const acme = { limits: { usd_per_month: 1, requests_per_minute: 100 }, projects: { web } }
  return {
    routes: [{ exit: ['first', 'second'] }],
    clients,
    models: { cent: flat(0.01) },
    routing: { default_strategy: 'sticky' },
    tenants: tenantsOf({ acme, globex: {} }),
    store,
  }
}

const upgraded = async (store: object) => testGateway(await configOn(store), { now: () => KILLED_AT })

describe.for([['files', inFiles], ...(hasRedis ? [['redis', inRedis]] : [])])('format 1 in %s', ([name, open]) => {
  test('has the same totals, with no client named', async () => {
    const cwd = folderWith({ 'throughline.yaml': await configOn(await open()) })
    const spend = async (by: string) => JSON.parse((await runCli(['spend', '--json', '--by', by], { cwd })).stdout)
    for (const [by, rows] of Object.entries(JSON.parse(fixture(`${name}-spend.json`)))) {
      const expected = rows.map((row) => ({
        ...row,
        cache_read_tokens: 0,
        cache_write_tokens: 0,
        estimated_usd: row.estimated_requests * 0.01,
      }))
      const found = await spend(by)
      expect(found).toHaveLength(expected.length)
      expect(found).toEqual(expect.arrayContaining(expected))
    }
    expect(await spend('client')).toMatchObject([{ client: null }])
  })

  test('has the same budgets, and new spend goes beside the old', async () => {
    const gateway = await upgraded(await open())
    const before = await spendOf(gateway)
    expect((await chat(gateway, CENT, as('web'))).status).toBe(200)
    expectRefusal(await chat(gateway, CENT, as('web')), 402, 'budget_exceeded')
    await gateway.close()
    const after = await spendOf(gateway)
    expect(after).toEqual(expect.arrayContaining(before))
    expect(after.filter(({ client }) => client)).toMatchObject([{ project: 'web', client: 'first', cost: 10_000_000 }])
    expectRefusal(await chat(await upgraded(gateway.config.store), CENT, as('web')), 402, 'budget_exceeded')
  })

  test('has the same affinities', async () => {
    const gateway = await upgraded(await open())
    const respond = (tenant: string) =>
      post(`${gateway.url}/v1/responses`, { ...CENT, input: 'b', previous_response_id: 'resp_one' }, as(tenant))
    expect(exitOf(await chat(gateway, { ...CENT, conversation_id: 'c' }))).toBe('second')
    expect(exitOf(await respond('acme'))).toBe('second')
    expectRefusal(await respond('globex'), 403, 'forbidden')
  })
})

test('a crash while a file is rewritten in format 2 loses nothing', async () => {
  const today = 'spend-2026-03-10.jsonl'
  const finished = inFiles()
  const first = await upgraded(finished)
  await chat(first, CENT)
  await first.close()
  const rewritten = readFileSync(join(finished.path, today), 'utf8')
  expect(rewritten).toMatch(/^{"format":2}/)

  // Until the rename, the old file is whole, and there is some part of the new one beside it.
  for (const length of [0, 13, 60, rewritten.length]) {
    const { path } = inFiles()
    writeFileSync(join(path, `${today}.tmp`), rewritten.slice(0, length))
    const gateway = await upgraded({ path })
    expect(totalOf(await spendOf(gateway))).toBe(50_000_000)
    await chat(gateway, CENT)
    await gateway.close()
    expect(readFileSync(join(path, today), 'utf8')).toBe(rewritten)
    expect(readdirSync(path)).not.toContain(`${today}.tmp`)
  }
})
