import { mkdirSync, readdirSync, readFileSync, rmdirSync } from 'node:fs'
import { join } from 'node:path'
import { parseConfig } from '@throughline/gateway'
import { pino } from 'pino'
import { expect, test } from 'vitest'
import { explain } from '../packages/gateway/src/commands/explain.ts'
import { send } from './support/caller.ts'
import { printedBy } from './support/cli.ts'
import { bearer, MANAGE_TOKEN, startCompany } from './support/company.ts'
import { expectRefusal } from './support/requests.ts'

const NOON = { now: () => Date.parse('2030-01-30T12:00:00Z') }
const DAY = 86_400_000
const CI = '/api/tenants/acme/projects/ci'

const filesOf = ({ config: { store } }) =>
  readdirSync(store.path).map((name) => [name, readFileSync(join(store.path, name), 'utf8')])
const auditOf = ({ logs }) => logs.filter(({ msg }) => msg === 'audit')

test('a key works until it is revoked, and is in no list, file, log or upstream request', async () => {
  const { gateway, provider, api, ask, addKey } = await startCompany({}, NOON)
  const { key, ...listed } = await addKey('ci', { note: 'nightly' })
  expect(listed).toEqual({
    id: expect.stringMatching(/^[\da-f]{16}$/),
    tenant: 'acme',
    project: 'ci',
    note: 'nightly',
    created_at: '2030-01-30T12:00:00.000Z',
    expires_at: null,
  })
  expect((await ask(key)).status).toBe(200)
  expect((await gateway.record()).principal).toEqual({ tenant: 'acme', project: 'ci' })
  expect((await api('GET', '/api/keys')).json).toEqual([listed])

  expect((await api('DELETE', `/api/keys/${listed.id}`)).status).toBe(204)
  expect(expectRefusal(await ask(key), 401, 'unauthenticated')).toMatch(/revoked/)
  // It is not taken for the provider's key either.
  expect((await ask(key, 'gpt-byok', { ...bearer(key), 'x-throughline-key': 'acme-key' })).status).toBe(401)
  expect((await api('GET', '/api/keys')).json).toEqual([])
  expect(auditOf(gateway)).toMatchObject([
    { action: 'project.create', tenant: 'acme', project: 'ci', from: '127.0.0.1' },
    { action: 'key.create', id: listed.id, note: 'nightly' },
    { action: 'key.revoke', id: listed.id, project: 'ci' },
  ])
  const everywhere = JSON.stringify([filesOf(gateway), gateway.logs, provider.requests.map((it) => it.rawHeaders)])
  for (const secret of [key, MANAGE_TOKEN]) expect(everywhere).not.toContain(secret)
})

test('a key ends at its expiry, and with its tenant or its project in the config', async () => {
  const { gateway, me, addKey } = await startCompany({}, NOON)
  const keys = [await addKey('ci', { expires_in: '1h' }), await addKey('search'), await addKey('ci', {}, 'other')]
  const statuses = () => Promise.all(keys.map(async ({ key }) => (await me(key)).status))
  expect(await statuses()).toEqual([200, 200, 200])
  gateway.advance(3_600_000)
  expect(expectRefusal(await me(keys[0].key), 401, 'unauthenticated')).toMatch(/expired at 2030-01-30T13:00/)
  await gateway.reload(parseConfig(gateway.config))
  expect(await statuses()).toEqual([401, 200, 200])
  await gateway.reload(parseConfig({ ...gateway.config, tenants: { acme: {} } }))
  expect(await statuses()).toEqual([401, 401, 401])
})

test("a stored project narrows its tenant, for keys in use too, and is not another tenant's", async () => {
  const { api, ask, addKey } = await startCompany({}, NOON)
  const [ours, theirs] = [await addKey(), await addKey('ci', {}, 'other')]
  expect((await ask(ours.key, 'gpt-4o')).status).toBe(200)
  const settings = { routing: { allow_models: ['gpt-5', 'claude-*'] }, allow_paths: ['/*'], limits: { usd_per_day: 9 } }
  expect((await api('PUT', CI, settings)).status).toBe(200)
  const statuses = (key) => Promise.all(['gpt-5', 'gpt-4o', 'claude-x'].map(async (it) => (await ask(key, it)).status))
  expect(await statuses(ours.key)).toEqual([200, 403, 403])
  expect(await statuses(theirs.key)).toEqual([200, 200, 200])
  await addKey()
  expect((await api('GET', CI)).json).toMatchObject({
    source: 'store',
    settings,
    budgets: [{ limit_usd: 9, spent_usd: 2 }, { project: null }],
  })
})

test('stored projects are listed, and deleting one revokes its keys for good', async () => {
  const { gateway, api, me, addKey } = await startCompany({}, NOON)
  const [ours, theirs] = [await addKey(), await addKey('ci', {}, 'other')]
  await api('PUT', CI, { limits: { usd_per_day: 9 } })
  const first = await api('GET', '/api/projects?limit=1')
  const second = await api('GET', `/api/projects${/<(.+)>/.exec(first.headers.link)[1]}`)
  expect([...first.json, ...second.json].sort((a, b) => a.tenant.localeCompare(b.tenant))).toEqual([
    { tenant: 'acme', project: 'ci', settings: { limits: { usd_per_day: 9 } } },
    { tenant: 'other', project: 'ci', settings: {} },
  ])

  expect([(await api('DELETE', CI)).status, (await api('DELETE', CI)).status]).toEqual([204, 404])
  expect(auditOf(gateway).slice(-2)).toMatchObject([
    { action: 'key.revoke', id: ours.id },
    { action: 'project.delete' },
  ])
  expect((await api('GET', '/api/projects?tenant=acme')).json).toEqual([])
  expect((await me((await addKey()).key)).json.budgets[0].limit_usd).toBe(2)
  expect([(await me(ours.key)).status, (await me(theirs.key)).status]).toEqual([401, 200])
})

test('a change is logged though the log level hides requests', async () => {
  const lines = []
  const log = pino({ level: 'warn' }, { write: (line) => lines.push(JSON.parse(line)) })
  await (await startCompany({}, { log })).addKey('search')
  expect(lines).toMatchObject([{ msg: 'audit', action: 'key.create' }])
})

test("explain applies a stored project's settings", async () => {
  const { gateway, api } = await startCompany()
  await api('PUT', CI, { routing: { allow_models: ['gpt-5'] } })
  const question = { dialect: 'openai', model: 'gpt-4o', tenant: 'acme', project: 'ci' }
  const { output } = await printedBy(() => explain(parseConfig(gateway.config), question))
  expect(output).toMatch(/Refused\n +403/)
})

test('a grant lifts a spent budget until its period ends, and shows wherever the budget does', async () => {
  const { gateway, api, ask, me, addKey } = await startCompany({}, NOON)
  const { key } = await addKey()
  const statuses = async (count) => {
    const all = []
    while (all.length < count) all.push((await ask(key)).status)
    return all
  }
  expect(await statuses(3)).toEqual([200, 200, 402])
  const day = { period: 'day', limit_usd: 3, granted_usd: 1, spent_usd: 2, resets_at: '2030-01-31T00:00:00.000Z' }
  expect((await api('POST', `${CI}/grants`, { usd: 1, period: 'day' })).json).toMatchObject(day)
  await api('POST', '/api/tenants/acme/grants', { usd: 50, period: 'month' })
  const budgets = [
    { ...day, project: 'ci' },
    { project: null, period: 'month', limit_usd: 150, spent_usd: 2 },
  ]
  expect((await me(key)).json).toMatchObject({ tenant: 'acme', project: 'ci', budgets })
  expect((await me(key, { 'user-agent': 'curl/8.5.0', accept: '*/*' })).text).toBe(
    'Project ci of tenant acme\n' +
      'Project, today: $1.00 left of $3.00 ($1.00 granted), until 2030-01-31 00:00 UTC\n' +
      'Tenant, this month: $148.00 left of $150.00 ($50.00 granted), until 2030-02-01 00:00 UTC\n',
  )
  expect((await me(key, { 'user-agent': 'curl/8.5.0', accept: 'application/json' })).json.project).toBe('ci')
  expect((await api('GET', '/api/budgets?search=ACME/c')).json).toMatchObject([budgets[0]])
  const metrics = (await api('GET', '/metrics')).text
  expect(metrics).toContain('throughline_budget_limit_usd{tenant="acme",project="ci",period="day"} 3\n')
  expect(metrics).toContain('throughline_budget_spent_usd{tenant="acme",period="month"} 2\n')
  expect(metrics).toContain('throughline_store_up 1\n')

  expect(await statuses(2)).toEqual([200, 402])
  gateway.advance(DAY)
  expect(await statuses(3)).toEqual([200, 200, 402])
  expect((await api('DELETE', '/api/tenants/acme/grants')).status).toBe(204)
  expect((await me('acme-key')).json).toMatchObject({ project: null, budgets: [{ limit_usd: 100 }] })
  expect(auditOf(gateway).map(({ action }) => action)).toContain('grant.withdraw')
  expectRefusal(await send(`${gateway.url}/throughline/me`), 401, 'unauthenticated')
})

test('every malformed or unauthorised call gets a clear error, and changes nothing', async () => {
  const admin = { listen: '127.0.0.1:0', token: 'reader', manage_token: MANAGE_TOKEN }
  const { gateway, api, addKey } = await startCompany({ admin }, NOON)
  const { id, key } = await addKey()
  const [files, audit] = [filesOf(gateway), auditOf(gateway)]
  const manager = bearer(MANAGE_TOKEN)
  const grant = { usd: 1, period: 'day' }
  const changes = [
    ['PUT', CI, {}],
    ['DELETE', CI, undefined],
    ['POST', `${CI}/keys`, {}],
    ['POST', `${CI}/grants`, grant],
    ['POST', '/api/tenants/acme/grants', { usd: 1, period: 'month' }],
    ['DELETE', `${CI}/grants`, undefined],
    ['DELETE', `/api/keys/${id}`, undefined],
  ]
  const strangers = [
    [401, /token/, {}],
    [401, /manage_token/, bearer('reader')],
    [401, /token/, bearer(key)],
    [401, /Bearer/, { authorization: `Basic ${btoa(`me:${MANAGE_TOKEN}`)}` }],
    [403, /Another site/, { ...manager, origin: 'https://example.com' }],
    [403, /Another site/, { ...manager, origin: 'null' }],
    [403, /Another site/, { ...manager, 'sec-fetch-site': 'same-site' }],
  ]
  const calls = [
    ...changes.flatMap((change) =>
      strangers.map(([status, message, headers]) => [status, message, ...change, headers]),
    ),
    [404, /no tenant "nobody"/, 'POST', '/api/tenants/nobody/projects/ci/keys'],
    [404, /no tenant "__proto__"/, 'PUT', '/api/tenants/__proto__/projects/ci', {}],
    [404, /no project "typo"/, 'POST', '/api/tenants/acme/projects/typo/grants', grant],
    [404, /no stored key/, 'DELETE', `/api/keys/${'0'.repeat(16)}`],
    [400, /not the key/, 'DELETE', `/api/keys/${key}`],
    ...['a%0Ab', '%20a', '..', 'x'.repeat(257)].map((name) => [
      400,
      /project/,
      'POST',
      `${CI}/keys`.replace('/ci', `/${name}`),
    ]),
    [400, /escape/, 'POST', '/api/tenants/acme/projects/%ff/keys'],
    [400, /not JSON/, 'POST', `${CI}/keys`, '{"note":'],
    [400, /not JSON/, 'POST', `${CI}/keys`, Buffer.from('{"note":"\xff"}', 'latin1')],
    [400, /expires_in/, 'POST', `${CI}/keys?expires_in=1h`],
    [400, /"expires"/, 'POST', `${CI}/keys`, { expires: '1h' }],
    ...[3600, '0s', '-1h', 'soon', '99999999999d', null].map((it) => [
      400,
      /expires_in/,
      'POST',
      `${CI}/keys`,
      { expires_in: it },
    ]),
    ...['a\nb', 'x'.repeat(257), 7].map((note) => [400, /note/, 'POST', `${CI}/keys`, { note }]),
    [413, /bytes/, 'POST', `${CI}/keys`, { note: 'x'.repeat(70_000) }],
    [400, /not JSON/, 'PUT', CI],
    ...['[]', 'null', '"text"'].map((body) => [400, /the body/, 'PUT', CI, body]),
    [400, /unknown setting "keys"/, 'PUT', CI, { keys: ['mine'] }],
    [400, /"usd_per_dya".*usd_per_day/, 'PUT', CI, { limits: { usd_per_dya: 1 } }],
    [400, /limits.usd_per_day: must be at least 0/, 'PUT', CI, { limits: { usd_per_day: -1 } }],
    [400, /routing.allow_models: contradicts/, 'PUT', CI, { routing: { allow_models: ['claude-x'] } }],
    [400, /needs a `region`/, 'PUT', CI, { routing: { data_residency: 'strict' } }],
    [409, /in the config/, 'PUT', '/api/tenants/acme/projects/search', {}],
    [409, /in the config/, 'DELETE', '/api/tenants/acme/projects/search'],
    ...[0, -1, '1', 1e7, undefined].map((usd) => [400, /usd/, 'POST', `${CI}/grants`, { usd, period: 'day' }]),
    [400, /period/, 'POST', `${CI}/grants`, { usd: 1, period: 'year' }],
    [409, /no limits.usd_per_month.*period is day/, 'POST', `${CI}/grants`, { usd: 1, period: 'month' }],
    [405, /POST/, 'PUT', `${CI}/keys`, {}],
    [400, /limit/, 'GET', '/api/keys?limit=0'],
  ]
  for (const [status, message, ...request] of calls) {
    const reply = await api(...request)
    expect([reply.status, reply.json.error.message], request.join(' ')).toEqual([
      status,
      expect.stringMatching(message),
    ])
    expect(reply.text).not.toContain(key)
  }
  expect([filesOf(gateway), auditOf(gateway)]).toEqual([files, audit])
})

test('without manage_token nothing can be changed, on loopback too, from the reload that removes it', async () => {
  const { gateway, api } = await startCompany()
  expect((await api('GET', '/api/access')).json).toEqual({ manage: 'granted' })
  expect((await api('GET', '/api/access', undefined, {})).json).toEqual({ manage: 'denied' })
  expect((await api('POST', `${CI}/keys`, {}, {})).status).toBe(401)
  await gateway.reload(parseConfig({ ...gateway.config, admin: undefined }))
  expect((await api('POST', `${CI}/keys`, {})).json.error.message).toMatch(/Set admin.manage_token/)
})

test('a change that the disk does not take is not acknowledged', async () => {
  const { gateway, api, me, addKey } = await startCompany()
  const { id, key } = await addKey()
  const inTheWay = join(gateway.config.store.path, `keys-${id.slice(0, 2)}.json.tmp`)
  mkdirSync(inTheWay)
  expect((await api('DELETE', `/api/keys/${id}`)).json.error.code).toBe('store_unavailable')
  expect((await me(key)).status).toBe(200)
  rmdirSync(inTheWay)
  expect((await api('DELETE', `/api/keys/${id}`)).status).toBe(204)
  expect((await me(key)).status).toBe(401)
})

test('keys are listed by the page, and searched', async () => {
  const { gateway, api, addKey } = await startCompany()
  const made = [await addKey('a', { note: 'Laptop' }), await addKey('b'), await addKey('b', {}, 'other')]
  const first = await api('GET', '/api/keys?limit=2')
  const next = new URL(/<(.+)>; rel="next"/.exec(first.headers.link)[1], `${gateway.adminUrl}/api/keys`)
  const second = await api('GET', next.pathname + next.search)
  expect([...first.json, ...second.json].map(({ id }) => id)).toEqual(made.map(({ id }) => id).sort())
  expect(second.headers.link).toBeUndefined()
  expect((await api('GET', '/api/keys?search=laptop')).json).toMatchObject([{ project: 'a' }])
  expect((await api('GET', '/api/keys?tenant=acme&project=b')).json).toMatchObject([{ id: made[1].id }])
})

test('the OpenAPI document has every call, with the schemas that check it', async () => {
  const { api } = await startCompany()
  const { paths } = (await api('GET', '/api/openapi.json')).json
  const bodyOf = (operation) => operation.requestBody.content['application/json'].schema
  const project = '/api/tenants/{tenant}/projects/{project}'
  expect(Object.keys(paths)).toEqual(expect.arrayContaining(['/api/spend', '/api/requests', '/api/keys/{id}']))
  expect(bodyOf(paths[project].put).properties.limits.properties.usd_per_day).toMatchObject({ type: 'number' })
  expect(bodyOf(paths[`${project}/grants`].post).required).toEqual(['usd', 'period'])
  expect(paths[`${project}/keys`].post.security).toEqual([{ manage_token: [] }])
  const operations = Object.entries(paths).flatMap(([path, all]) => Object.values(all).map((it) => [path, it]))
  expect(new Set(operations.map(([, { operationId }]) => operationId)).size).toBe(operations.length)
  for (const [path, { parameters }] of operations) {
    expect(parameters.filter((it) => it.in === 'path').map(({ name }) => `{${name}}`)).toEqual(
      path.match(/\{\w+\}/g) ?? [],
    )
  }
})
