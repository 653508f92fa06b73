/** How long the console takes to show each view of a large company, and how long requests wait meanwhile. */
import { copyFileSync } from 'node:fs'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { openEmbeddedStore, openRedisStore, type SpendSource } from '@throughline/ledger'
import { Redis } from 'ioredis'
import { chromium, type Page } from 'playwright-core'
import { conversation, MODEL } from '../bodies.ts'
import { chat } from '../calls.ts'
import { tenanted } from '../configs.ts'
import { CLI, throughline, writeConfig } from '../proxies/throughline.ts'
import { completion } from '../replies.ts'
import { absent, atMost, whole } from '../report/table.ts'
import { send } from '../rig/caller.ts'
import type { Settings, Target } from '../rig/contract.ts'
import { launch } from '../rig/launch.ts'
import { program } from '../rig/machine.ts'
import { freePort } from '../rig/provider.ts'
import { requests } from '../rig/requests.ts'
import { Scope } from '../rig/scope.ts'
import { openSite } from '../rig/site.ts'
import { millisOf } from './commands.ts'
import { startBenchRedis } from './features.ts'
import type { Suite } from './suite.ts'

const TITLE = 'The console, with 10,000 projects and a year of their daily spend'
const PROJECTS = 10_000
const DAY_MS = 86_400_000
const TARGET_MS = 1000
const GIVE_UP_MS = 60_000
const FILL_SECONDS = 4
const WORKLOAD = requests(chat(conversation(1024)), completion(1024))

/** In order, in one tab: a name, where it goes, and what shows once it is usable. */
const STEPS = [
  ['Opening it, on Health', '', '.budget'],
  ['Requests', 'requests', 'summary'],
  ['A search that finds nothing', 'requests?model=*none*', '.empty'],
  ['Keys and budgets', 'keys', '.meter'],
  ['A search among the budgets', 'keys?search=t-57/project-42', 'tbody tr:first-child:has-text("57 / project-42")'],
  ['Spend of 30 days', 'spend?period=30d', '.ranking'],
  ['The same by project', 'spend?period=30d&by=project', '.ranking thead:has-text("Project")'],
  ['Spend of a year', 'spend?period=year', '.ranking thead:has-text("Tenant")'],
  ['The same by project', 'spend?period=year&by=project', '.ranking thead:has-text("Project")'],
] as const

const dayOf = (ago: number): string => new Date(Date.now() - ago * DAY_MS).toISOString().slice(0, 10)
const EARLIER_DAYS = Array.from({ length: 364 }, (_, at) => dayOf(at + 1))

async function recordToday(source: SpendSource): Promise<void> {
  const options = { now: Date.now, onNotice: () => {}, onBreaker: () => {} }
  const store = await ('path' in source
    ? openEmbeddedStore({ ...source, durable: true }, options)
    : openRedisStore({ ...source, timeoutMs: 60_000 }, options))
  for (let at = 0; at < PROJECTS; at++) {
    const names = { tenant: `tenant-${Math.floor(at / 100)}`, project: `project-${at % 100}` }
    const counts = { inputTokens: 9e5 + at, outputTokens: 4e4, cacheReadTokens: 7e5, cacheWriteTokens: 9e4 }
    const lines = [{ model: MODEL, ...counts, cost: 1e9 + 1e5 * at }]
    const payer = { ...names, tenantLimits: {}, projectLimits: {} }
    store.settle(undefined, { payer, client: 'provider', estimated: false, lines })
  }
  await store.close()
}

async function yearInFiles(scope: Scope): Promise<SpendSource> {
  const path = scope.path('store')
  const fileOf = (day: string): string => join(path, `spend-${day}.jsonl`)
  await recordToday({ path })
  for (const day of EARLIER_DAYS) copyFileSync(fileOf(dayOf(0)), fileOf(day))
  return { path }
}

async function yearInRedis(scope: Scope): Promise<SpendSource> {
  const url = await startBenchRedis(scope)
  await recordToday({ url })
  const redis = new Redis(url)
  for (const key of await redis.keys('*:rows:*')) {
    const [tenant] = key.split(':rows:')
    await Promise.all(EARLIER_DAYS.map((day) => redis.copy(key, `${tenant}:rows:${day}`)))
    await redis.sadd(`${tenant}:days`, EARLIER_DAYS)
  }
  redis.disconnect()
  return { url }
}

/** Sends a request every few milliseconds while `work` lasts. Gives its duration and the longest request's. */
async function whileCalling(target: Target, work: () => Promise<unknown>): Promise<[number, number]> {
  const start = performance.now()
  let took: number | undefined
  let longest = 0
  const working = work().finally(() => {
    took = performance.now() - start
  })
  while (took === undefined) {
    const sentAt = performance.now()
    await text(await send(target, WORKLOAD.call))
    longest = Math.max(longest, performance.now() - sentAt)
    await Promise.race([working, sleep(5)])
  }
  return [took, longest]
}

async function openPage(scope: Scope): Promise<Page> {
  const args = ['--disable-background-networking', '--disable-component-update']
  const browser = await chromium.launch({ executablePath: program('chromium'), args })
  scope.defer(() => browser.close())
  return browser.newPage()
}

/** A step's name, its duration, and the longest request meanwhile. */
type Timing = [name: string, ms?: number, longest?: number]

function measure(fill: (scope: Scope) => Promise<SpendSource>, { nodeArgs }: Settings): Promise<Timing[]> {
  return Scope.run(async (scope) => {
    const session = await WORKLOAD.open(scope)
    const site = await openSite(scope, WORKLOAD, session.answer, nodeArgs)
    const admin = { listen: `127.0.0.1:${await freePort()}` }
    const store = await fill(scope)

    // These reads store the monthly sums, as a running gateway does each hour.
    const file = writeConfig(scope, { ...tenanted(site), store })
    const spend = (by: string): Promise<number> =>
      millisOf({ args: [CLI, 'spend', '-c', file, '--by', by], prints: /TOTAL/ })
    await spend('project')
    const timings: Timing[] = [
      ['`spend`, with no sums stored', await spend('tenant')],
      ['`spend` again', await spend('tenant')],
    ]

    const config = { ...tenanted(site, PROJECTS), admin, store }
    const { target } = await launch(
      throughline('Throughline', () => config),
      site,
    )
    const page = await openPage(scope)
    await session.run(target, FILL_SECONDS)
    await session.finish()

    const [, undisturbed] = await whileCalling(target, () => sleep(1000))
    timings.push(['No console', undefined, undisturbed])
    for (const [name, view, shows] of STEPS) {
      const show = async (): Promise<void> => {
        await page.goto(`http://${admin.listen}/#/${view}`)
        // Playwright's own wait looks only twice a second after the first few tries.
        for (const deadline = Date.now() + GIVE_UP_MS; (await page.locator(shows).count()) === 0; await sleep(20)) {
          if (Date.now() > deadline) throw new Error(`${name} did not show`)
        }
      }
      timings.push([name, ...(await whileCalling(target, show))])
    }
    return timings
  })
}

async function rowsOf(settings: Settings): Promise<string[][]> {
  const inFiles = await measure(yearInFiles, settings)
  const inRedis = await measure(yearInRedis, settings)
  const shown = (ms: number | undefined): string => (ms === undefined ? '' : whole(ms))
  return inFiles.map(([name, ms, longest], at) => {
    const [, redisMs, redisLongest = 0] = inRedis[at] as Timing
    const isView = ms !== undefined && longest !== undefined
    const verdict = isView ? atMost(Math.max(ms, redisMs as number), TARGET_MS) : ''
    return [name, shown(ms), shown(redisMs), shown(longest && Math.max(longest, redisLongest)), verdict]
  })
}

export const adminConsole: Suite = {
  async *run(settings) {
    if (!settings.wants(TITLE)) return
    const rows = await rowsOf(settings).catch((error: Error) => [absent('The console', error)])
    yield { title: TITLE, columns: ['View', 'Embedded, ms', 'Redis, ms', 'Longest request, ms', 'Target'], rows }
  },
}
