import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { recordYear } from '../bench/spend-year.ts'
import { send } from './support/caller.ts'
import { folderWith, runCli, serveCli } from './support/cli.ts'
import { failing } from './support/exits.ts'
import { as, chat, flat, tenantsOf, testFleet, testStores } from './support/fleet.ts'
import { tempFolder, testGateway, testRelay, until } from './support/gateway.ts'

const admin = { listen: '127.0.0.1:0' }
const read = async ({ adminUrl }, path) => (await send(`${adminUrl}/api/${path}`)).json
const ids = async (gateway, query) => (await read(gateway, `requests?${query}`)).map(({ id }) => id)
const idOf = (reply) => reply.headers['x-throughline-id']

async function twoExits(store) {
  const { clients, providers } = await testFleet({ broken: {}, main: {} })
  providers.broken.handler = failing(500)
  const routes = [
    { when: { model: 'doomed' }, exit: 'broken' },
    { when: { model: 'saved' }, exit: ['broken', 'main'] },
    { exit: 'main' },
  ]
  return { admin, routes, clients, models: { '*': flat(0.01) }, tenants: tenantsOf({ acme: {}, globex: {} }), store }
}

describe.for(testStores())('on the $name store', (store) => {
  test('requests are found by each filter, and failures by the next gateway too', async () => {
    const gateway = await testGateway(await twoExits(store.fresh()))
    const plain = idOf(await chat(gateway, { model: 'plain' }))
    const doomed = idOf(await chat(gateway, { model: 'doomed' }, as('globex')))
    const saved = idOf(await chat(gateway, { model: 'saved' }))
    await gateway.record(2)
    const { level, time, pid, hostname, msg, ...logged } = gateway.logs.find(({ id }) => id === saved)
    expect(await read(gateway, `requests?id=${saved}`)).toEqual([{ ...logged, time: expect.any(Number) }])
    for (const [query, expected] of Object.entries({
      'id=&tenant=&project=&client=': [saved, doomed, plain],
      'limit=1': [saved],
      'tenant=acme': [saved, plain],
      'project=*': [],
      'client=broken': [saved, doomed],
      'model=*ed': [saved, doomed],
      'failed=true': [doomed],
      'outcome=ok&failed_attempts=false': [plain],
      'client=main&failed_attempts=true': [],
      'until=1': [],
    })) {
      expect(await ids(gateway, query), query).toEqual(expected)
    }

    await gateway.close()
    const next = await testGateway(gateway.config)
    expect((await ids(next, '')).sort()).toEqual([doomed, saved].sort())
    expect(await read(next, 'spend?by=model')).toMatchObject([{ usd: 0.01 }, { usd: 0.01 }])
    next.advance(86_400_000)
    expect(await ids(next, '')).toEqual([])
  })

  test.runIf(store.name === 'Redis')(
    "workers find another replica's failure, and list each of their own once",
    async () => {
      const config = await twoExits(store.fresh())
      const replica = await testGateway(config)
      const cli = await serveCli(['--workers', '2'], { cwd: folderWith({ 'throughline.yaml': config }) })
      const workers = { adminUrl: (await cli.logged(/and metrics$/)).url }
      const failures = []
      for (const gateway of [replica, cli, cli, cli]) failures.push(idOf(await chat(gateway, { model: 'doomed' })))
      await chat(cli, { model: 'plain' })
      for (const reader of [replica, workers]) {
        await expect
          .poll(async () => (await ids(reader, 'failed=true')).sort(), { timeout: 10_000 })
          .toEqual(failures.sort())
      }
      await until(async () => (await read(workers, 'spend'))[0]?.usd === 0.01)
    },
  )
})

test('spend agrees with the command, over whole months, parts of them, and a day in format 1', async () => {
  const store = { path: tempFolder() }
  await recordYear(store.path, 2, 70)
  writeFileSync(join(store.path, 'spend-2001-02-03.jsonl'), '{"format":1}\n[["old",null,"m",1,2,3,4000,0,0]]\n')
  const { gateway } = await testRelay({ admin, store })
  const cwd = folderWith({ 'throughline.yaml': gateway.config })
  const ago = (days) => new Date(Date.now() - days * 86_400_000).toISOString().slice(0, 10)
  const questions = [
    { by: 'tenant' },
    { by: 'day,client', since: ago(50) },
    { by: 'project,model', since: ago(65), until: ago(1), tenant: 'acme' },
    { by: 'day,project', until: ago(60) },
  ]
  for (const question of questions) {
    const flags = Object.entries(question).flatMap(([name, value]) => [`--${name}`, value])
    const { stdout } = await runCli(['spend', '--json', ...flags], { cwd })
    expect(await read(gateway, `spend?${new URLSearchParams(question)}`)).toEqual(JSON.parse(stdout))
  }

  mkdirSync(join(store.path, `spend-${ago(-1)}.jsonl`))
  expect((await read(gateway, 'spend')).error).toMatchObject({ code: 'store_unavailable' })
  for (const [path, cause] of Object.entries({
    'spend?by=team': 'by takes any of',
    'spend?since=2030-02-30': 'since must be a day',
    'requests?failed=perhaps': 'failed',
    'requests?tennant=acme': 'tennant',
    'requests?limit=5000': 'limit',
  })) {
    expect((await read(gateway, path)).error).toEqual({
      code: 'invalid_request',
      message: expect.stringContaining(cause),
    })
  }
})
