import dns from 'node:dns/promises'
import { text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { parseConfig } from '@throughline/gateway'
import { sized } from '@throughline/spec'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { recordYear } from '../bench/spend-year.ts'
import { open, post } from './support/caller.ts'
import { folderWith, runCli } from './support/cli.ts'
import { ADMIN_TOKEN, hasChromium, PHONE, sharedBrowser } from './support/console.ts'
import { failing } from './support/exits.ts'
import { atNoon, holdAnswers } from './support/fleet.ts'
import { clientOf, tempFolder, testGateway, testProvider, until } from './support/gateway.ts'
import { answering, hanging, replying, resetting } from './support/provider.ts'
import { hasRedis, startRedis } from './support/redis.ts'

const CHAT = '/v1/chat/completions'
const MANAGE_TOKEN = 'sk-manage-0123456789abcdef'
const PROMPT = 'a private prompt'
const MARKUP = `<img src=x onerror=alert(1)><b id=markup>${'w'.repeat(60)}</b>`
const healthy = answering({ tokens: { input: 100, cachedInput: 300, output: 1000 } })
const bodyFor = (model) => ({ model, max_tokens: 1000, messages: [{ role: 'user', content: PROMPT }] })

describe.skipIf(!hasChromium)('the console', () => {
  const openTab = sharedBrowser()

  /** Three backends, of which any model costs $1 a request, and a tab on the gateway's console. */
  async function scene({ view = '', tab = {}, ...config } = {}) {
    const [a, b, c] = await Promise.all([1, 2, 3].map(() => testProvider(healthy)))
    const client = (provider, region) => clientOf(provider, { key: 'sk-provider', region })
    const price = { input: 0, output: 1000 }
    const gateway = await testGateway(
      {
        admin: { listen: '127.0.0.1:0', token: ADMIN_TOKEN, manage_token: MANAGE_TOKEN },
        routes: [
          { when: { model: 'only-a' }, exit: 'a' },
          { when: { model: 'only-b' }, exit: 'b' },
          { exit: ['a', 'b', 'c'] },
        ],
        clients: { a: client(a, 'us'), b: client(b, 'eu'), c: client(c, 'us') },
        models: { m: { capabilities: 'chat', price }, '*': { price } },
        tenants: {
          acme: { keys: 'sk-acme', projects: { search: { keys: 'sk-search' } } },
          globex: {
            keys: 'sk-globex',
            routing: { region: 'eu', data_residency: 'strict' },
            limits: { usd_per_day: 1.1 },
          },
        },
        ...config,
      },
      { now: atNoon() },
    )

    async function ask(model, key = 'sk-acme', times = 1) {
      for (let left = times; left > 0; left--) {
        const index = gateway.records.length
        await post(`${gateway.url}${CHAT}?key=sk-query`, bodyFor(model), { 'x-throughline-key': key })
        await gateway.record(index)
      }
      return gateway.records.at(-1).id
    }
    /** Sends requests to a backend that hangs, and gives up on them. */
    async function giveUp(provider, model, times) {
      const [seen, ended] = [provider.requests.length + times, gateway.records.length + times]
      const headers = { 'x-throughline-key': 'sk-acme' }
      const calls = Array.from({ length: times }, () => open(gateway.url + CHAT, { headers }))
      for (const { request } of calls) request.end(JSON.stringify(bodyFor(model)))
      await until(() => provider.requests.length === seen)
      await sleep(220)
      for (const { request } of calls) request.destroy()
      await gateway.record(ended - 1)
    }
    const reload = (changes) => gateway.reload(parseConfig({ ...gateway.config, ...changes }))
    return { a, b, c, gateway, ask, giveUp, reload, ...(await openTab(`${gateway.adminUrl}/#/${view}`, tab)) }
  }

  test('the header names a backend that hangs and one that answers 404, until each serves again', async () => {
    const { a, b, gateway, ask, giveUp, sees, expectAccessible } = await scene()
    await sees('#verdict .good', 'All is well')
    a.handler = hanging
    await giveUp(a, 'only-a', 3)
    await sees('#verdict .bad', 'a is down')
    await sees('.problems', 'It does not answer, and callers give up.')
    await sees('.figures', /Success\s+0%/)

    b.handler = failing(404)
    await ask('only-b', 'sk-acme', 3)
    await sees('#verdict .bad', 'a is down · b is down')
    await sees('.problems', /b is down\s+It answers 404/)
    await expectAccessible()

    b.handler = healthy
    await ask('only-b')
    gateway.advance(7_200_000)
    await sees('#verdict .bad', /^a is down: it does not answer/)
  })

  test('a backend that recovers is up, though only one of its two failed models is called again', async () => {
    const { a, gateway, ask, sees } = await scene()
    a.handler = failing(503)
    for (const model of ['m', 'n']) await ask(model, 'sk-acme', 5)
    await sees('.backends .down', /^a us\s+down retry in \d+ s/)
    await sees('.legend', /Failed over 10/)
    a.handler = healthy
    gateway.advance(16_000)
    await ask('m')
    await sees('#verdict .good', 'All is well')
    await sees('.backends', /a us\s+up\s+9% of 11.*?75%/s)
  })

  test("a backend's load and queue are shown, and one that is disabled is no problem", async () => {
    const { a, b, gateway, ask, reload, sees } = await scene()
    b.handler = failing(503)
    await ask('only-b', 'sk-acme', 3)
    await sees('#verdict', 'b is down')
    const { clients } = gateway.config
    await reload({
      clients: {
        ...clients,
        a: { ...clients.a, limits: { concurrent_requests: 1 } },
        b: { ...clients.b, enabled: false },
      },
    })
    const release = holdAnswers(a)
    const asked = Promise.all([1, 2, 3].map(() => ask('only-a')))
    await sees('.backends', /a us.*1 of 1\s+2\s+–\s+b eu\s+disabled/s)
    await sees('#verdict', 'All is well')
    release()
    await asked
  })

  test('each address of a client has a row, and the header says when its name has none', async () => {
    const { a, page, gateway, ask, reload, sees, expectAccessible } = await scene({ tab: PHONE })
    let addresses = ['127.0.0.1']
    vi.spyOn(dns, 'lookup').mockImplementation(async () => addresses.map((address) => ({ address, family: 4 })))
    const { clients } = gateway.config
    const withName = (name) => {
      const url = a.url.replace('127.0.0.1', name)
      return reload({ clients: { ...clients, a: { ...clients.a, url, expand_dns: true } } })
    }
    await withName('gpus.test')
    await ask('only-a')
    await sees('.address', /^127\.0\.0\.1\s+up/)
    a.handler = failing(404)
    await ask('only-a', 'sk-acme', 3)
    await sees('.address', /^127\.0\.0\.1\s+down\s+It answers 404/)
    await expectAccessible()

    addresses = []
    await withName('gone.test')
    await sees('#verdict .bad', 'a is down: it has no address in DNS')
    expect(await page.locator('.address').count()).toBe(0)
  })

  test('with no tokens or tenants it shows no spend of $0, and offers no change', async () => {
    const { page, ask, sees } = await scene({ admin: { listen: '127.0.0.1:0' }, tenants: undefined })
    await ask('m')
    await sees('.figures', /Spend, last 5 min\s+–\s+not metered/)
    await page.getByRole('link', { name: 'Keys and budgets' }).press('Enter')
    await sees('main', /set admin.manage_token.*No tenant or project has a money limit/s)
    expect(await page.getByRole('button').allInnerTexts()).toEqual(['Refresh'])
  })

  test.skipIf(!hasRedis)('the header names a store that is down, a stale config, draining, and the end', async () => {
    const redis = await startRedis()
    onTestFinished(() => redis.stop())
    const { a, gateway, reload, sees } = await scene({ store: { url: redis.url }, shutdown_timeout: '20s' })
    await reload({ store: { path: tempFolder() } }).catch(() => {})
    await sees('#verdict .warn', 'The config is not the one on disk')
    await sees('.problems', /`store` cannot change/)
    await reload({})
    await redis.kill()
    await sees('#verdict .bad', /^The store is down$/)
    await sees('.problems', `Redis at ${redis.address} is unavailable`)
    await redis.start()
    await sees('#verdict .good', 'All is well')

    const held = {}
    a.handler = (request, response) => {
      held.release = () => healthy(request, response)
    }
    const reply = post(gateway.url + CHAT, bodyFor('m'), { 'x-throughline-key': 'sk-acme' })
    await until(() => held.release)
    const closed = gateway.close()
    await sees('#verdict .warn', 'Draining')
    held.release()
    await Promise.all([reply, closed])
    await sees('#verdict .bad', 'Cannot reach the gateway')
  })

  test('routes keep their history through a reload, a plot is read by keyboard, and a selection stays', async () => {
    const { page, gateway, ask, reload, sees } = await scene()
    await ask('only-a', 'sk-acme', 2)
    await ask('only-b')
    await reload({ routes: [{ when: { model: 'new' }, exit: 'a' }, ...gateway.config.routes] })
    await sees('.routes', /new\s+a\s+–.*only-a\s+a\s+100% of 2.*only-b\s+b\s+100% of 1/s)
    await sees('.figures', /Spend, last 5 min\s+\$3\.00/)

    await page.getByRole('button', { name: '1 hour' }).press('Enter')
    await page.reload()
    await sees('.figures', /Spend, last hour\s+\$3\.00/)
    const plot = page.getByRole('slider', { name: 'Requests' })
    await plot.press('Home')
    await sees('[aria-label=Traffic]', /\d\d:\d\d\s+Served 0/)
    await plot.press('End')
    await sees('[aria-label=Traffic]', /\d\d:\d\d\s+Served 3/)
    await plot.press('ArrowLeft')
    await expect.poll(() => plot.getAttribute('aria-valuetext')).toMatch(/^\d\d:\d\d: Served 0/)

    await page.locator('.figures').getByText('$3.00').selectText()
    await ask('m')
    await sees('main', 'paused while text is selected')
    expect(await page.evaluate(() => getSelection().toString())).toBe('$3.00')
    await page.locator('h1').click()
    await sees('.figures', '$4.00')
  })

  test('a request is found by keyboard, has a link, and shows its decision and its attempts in order', async () => {
    const { a, b, c, page, ask, giveUp, sees, expectAccessible } = await scene()
    await ask('auto', 'sk-globex')
    ;[a.handler, b.handler, c.handler] = [resetting, failing(429, 'Slow down'), failing(500)]
    const id = await ask('m', 'sk-search')
    a.handler = hanging
    await giveUp(a, 'only-a', 1)

    await page.getByRole('link', { name: 'Requests', exact: true }).press('Enter')
    await sees('.requests', /left\s+only-a.*429\s+m.*200\s+auto/s)
    await page.locator('summary').first().press('Enter')
    await sees('.attempts', /^a only-a\s+no reply · \d+ ms\s+The caller left before it answered\.$/)
    await page.getByLabel('Request id').pressSequentially(id)
    await sees(
      '.attempts',
      /^a m\s+upstream_unreachable · [\d.]+ m?s\s+Client "a".*\nb m\s+429 · relayed · [\d.]+ m?s\s+Slow down\nc m\s+500 · [\d.]+ m?s\s+failed/,
    )
    expect(await page.getByRole('link', { name: id }).getAttribute('href')).toBe(`#/requests?id=${id}`)
    await page.reload()
    await sees('.details', 'Slow down')
    await expectAccessible()

    await page.getByRole('link', { name: 'Clear the filters' }).press('Enter')
    await page.getByLabel('Tenant').pressSequentially('acme')
    await page.getByLabel('Outcome').selectOption('Any failure')
    await page.getByLabel('Project').pressSequentially('sea*')
    await page.waitForURL(/project=sea\*/)
    await sees('summary .who', /^acme \/ search$/)
    await page.reload()
    await sees('summary .who', /^acme \/ search$/)
    expect(await page.getByLabel('Tenant').inputValue()).toBe('acme')

    await page.getByRole('link', { name: 'Clear the filters' }).press('Enter')
    await page.getByLabel('Client').pressSequentially('b')
    await sees('summary .who', /^acme \/ search\nglobex$/)
    await page.getByLabel('Model').pressSequentially('auto')
    await sees('summary .who', /^globex$/)
    await page.locator('summary').press('Enter')
    await sees('.details', /ranked by balanced.*b m\s+selected.*a m\s+excluded: outside the region/s)
  })

  test('on a phone, rows hold still for a tap, markup stays text, and no key or prompt is there', async () => {
    const { page, gateway, ask, sees, expectAccessible } = await scene({ view: 'requests', tab: PHONE })
    await sees('.requests', 'No requests yet')
    await ask(MARKUP)
    await sees('summary', MARKUP)
    const row = await page.locator('summary').boundingBox()
    await ask('m', 'sk-wrong', 3)
    await sees('.requests button', 'Show newer')
    await page.touchscreen.tap(row.x + 100, row.y + 10)
    await sees('.details', MARKUP)
    await page.getByRole('button', { name: 'Show newer' }).tap()
    await sees('.requests', /401.*unauthenticated/s)
    await expectAccessible()

    await page.getByRole('link', { name: 'Health' }).tap()
    const plot = page.getByRole('slider', { name: 'Requests' })
    await plot.tap({ position: { x: 80, y: 80 } })
    await sees('[aria-label=Traffic]', /\d\d:\d\d:\d\d\s+Served 0/)
    await expectAccessible()

    for (const path of ['status.json', 'api/requests']) {
      const data = await (await page.request.get(`${gateway.adminUrl}/${path}`)).text()
      expect(data).not.toMatch(new RegExp(`sk-|${PROMPT}`))
    }
  })

  test('a tenant that gets 402 shows as blocked, and is served after a grant that is made by keyboard', async () => {
    const { page, gateway, ask, sees, expectAccessible } = await scene({ tab: PHONE })
    await ask('m', 'sk-globex', 3)
    await sees('.budgets', /globex\s+Blocked at 90%\s+\$1\.00 of \$1\.10 today/)
    await page.getByRole('link', { name: 'Keys and budgets' }).press('Enter')
    await page.getByRole('searchbox').pressSequentially('nobody')
    await sees('main', 'No budget matches')
    await page.getByRole('searchbox').fill('GLOB')
    await sees('[aria-label=Budgets]', 'Blocked at 90%')

    const { keyboard } = page
    await page.getByRole('button', { name: /^Grant to globex/ }).press('Enter')
    for (const [token, result] of [
      ['sk-wrong', 'This is not'],
      [ADMIN_TOKEN, 'This is not'],
      [MANAGE_TOKEN, 'Dollars to add for today'],
    ]) {
      await page.getByLabel('Manage token', { exact: true }).fill(token)
      await Promise.all([page.waitForResponse('**/api/access'), keyboard.press('Enter')])
      await sees('dialog', result)
    }
    await expectAccessible()
    await keyboard.type('2.9')
    await keyboard.press('Enter')
    await sees('[aria-label=Budgets]', /globex\s+25%\s+\$1\.00 of \$4\.00 today, with \$2\.90 granted/)
    expect(await page.locator(':focus').getAttribute('aria-label')).toMatch(/^Grant to globex/)

    await page.getByRole('link', { name: 'Health' }).press('Enter')
    await sees('.budgets', /globex\s+25%/)
    await ask('m', 'sk-globex')
    expect(gateway.records.at(-1).status).toBe(200)
  })

  test.for([
    ['by touch', PHONE, (button) => button.tap()],
    ['by keyboard', {}, (button) => button.press('Enter')],
  ])('%s a key is issued and revoked, its project is deleted, and markup stays text', async ([, tab, press]) => {
    const { page, gateway, ask, sees, expectAccessible } = await scene({ view: 'keys', tab })
    const use = (name) => press(page.getByRole('button', { name, exact: true }))
    await use('Issue a key')
    await page.getByLabel('Manage token', { exact: true }).fill(MANAGE_TOKEN)
    await use('Continue')
    await page.getByRole('option', { name: 'acme' }).waitFor({ state: 'attached' })
    await page.getByLabel('Project', { exact: true }).fill(MARKUP)
    await page.getByLabel('Note', { exact: true }).fill(`A ${MARKUP}`)
    await page.getByLabel('Expires').selectOption('In 30 days')
    await use('Issue')
    const key = await page.getByLabel('Copy it now').inputValue()
    await use('Done')
    await sees('[aria-label=Keys]', /acme \/ <img.*A <img.*Apr (9|10), 2031/s)
    await sees('[aria-label=Projects]', MARKUP)
    await expectAccessible()
    await ask('m', key)
    expect(gateway.records.at(-1)).toMatchObject({ status: 200, principal: { project: MARKUP } })

    await use(/^Revoke /)
    await use('Revoke')
    await sees('main', 'There are no stored keys')
    await ask('m', key)
    expect(gateway.records.at(-1).status).toBe(401)
    await use(/^Delete acme/)
    await use('Delete')
    await sees('main', 'There are no stored projects')
    const kept = await page.evaluate(() => JSON.stringify([localStorage, sessionStorage, location, document.cookie]))
    expect(kept + (await page.content())).not.toMatch(new RegExp(`${key}|${MANAGE_TOKEN}`))
  })

  test('spend is ranked for any period, with or without a budget, and its CSV is that of the command', async () => {
    const store = { path: tempFolder() }
    await recordYear(store.path, 2, 40, atNoon()())
    const { a, page, gateway, ask, reload, sees, expectAccessible } = await scene({
      store,
      view: 'spend?period=today',
      tab: PHONE,
    })
    await ask(MARKUP, 'sk-search', 2)
    await ask('m', 'sk-globex')
    await page.getByRole('button', { name: 'Refresh' }).tap()
    await sees('.ranking tbody', /^acme\s+\$2\.02.*globex\s+\$1\.00/s)
    await sees('[aria-label=Total]', /^Total\s+Mar 10, 2031, UTC\s+Spend\s+\$3\.02/)

    await page.getByRole('button', { name: '30 days' }).press('Enter')
    await sees('[aria-label=Total]', /–.*Spend\s+\$3\.54/s)
    await page.getByRole('link', { name: 'acme' }).press('Enter')
    await sees('.ranking tbody', /^acme \/ search\s+\$2\.00.*acme \/ project-0\s+\$0\.27/s)
    await page.getByRole('slider').press('ArrowLeft')
    await sees('.legend', 'Spend $0.018')
    await page.getByRole('button', { name: 'Model' }).tap()
    await sees('.ranking tbody', MARKUP)
    await expectAccessible()

    const since = '2031-02-03'
    // The page refreshes while the year is half typed.
    await page.getByLabel('First day').pressSequentially('020320')
    await reload({ store: { path: tempFolder() } }).catch(() => {})
    await sees('#verdict', 'The config is not')
    expect(await page.getByLabel('First day').inputValue()).toBe('0020-02-03')
    await page.keyboard.type('31')
    await sees('[aria-label=Total]', /Spend\s+\$2\.65/)
    const [download] = await Promise.all([page.waitForEvent('download'), page.getByText('Download CSV').tap()])
    const cwd = folderWith({
      'throughline.yaml': { store, routes: [{ exit: 'a' }], clients: { a: clientOf({ url: 'http://127.0.0.1:9' }) } },
    })
    const { stdout } = await runCli(['spend', '--by', 'model', '--tenant', 'acme', '--since', since, '--csv'], { cwd })
    expect(await text(await download.createReadStream())).toBe(stdout)
    await page.getByLabel('Search').fill('OPUS')
    await sees('.ranking th[scope]', /^claude-opus-4-8$/)

    // A reply with no usage is charged an estimate.
    a.handler = replying(sized(200, { choices: [{ message: { content: 'word '.repeat(400) } }] }))
    await ask('m')
    await page.getByRole('button', { name: 'Refresh' }).tap()
    const estimate = (gateway.records.at(-1).cost / 1e9).toFixed(2)
    await sees('[aria-label=Total]', new RegExp(`Estimated part\\s+\\$${estimate}\\s+1\\d[.\\d]*% of spend`))
  })
})
