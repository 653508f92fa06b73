import { parseConfig } from '@throughline/gateway'
import { describe, expect, test } from 'vitest'
import { open } from './support/caller.ts'
import { as, chat, holdAnswers, keyOf, tenantsOf, testStores, testTenant } from './support/fleet.ts'
import { type TestGateway, until } from './support/gateway.ts'
import { answering, hanging, type Provider, resetting } from './support/provider.ts'
import { CHAT, expectRefusal } from './support/requests.ts'

const CENT = { model: 'cent' }

/** Exactly two requests can be in flight. */
async function expectTwoSlots(gateway: TestGateway, provider: Provider): Promise<void> {
  const release = holdAnswers(provider)
  provider.requests.length = 0
  const held = [chat(gateway, CENT), chat(gateway, CENT)]
  await until(() => provider.requests.length === 2)
  expect(expectRefusal(await chat(gateway, CENT), 429, 'quota_exceeded')).toContain('concurrent_requests (2)')
  release()
  expect((await Promise.all(held)).map(({ status }) => status)).toEqual([200, 200])
}

describe.for(testStores())('on the $name store', (store) => {
  const limited = (limits: object, client = {}) => testTenant({ limits }, { store: store.fresh() }, client)

  test('requests_per_minute names itself and its reset, and is per tenant', async () => {
    const limits = { requests_per_minute: 2 }
    const tenants = tenantsOf({ acme: { limits }, globex: { limits } })
    const { gateway } = await testTenant({}, { tenants, store: store.fresh() })
    await chat(gateway, CENT)
    await chat(gateway, CENT)
    const reply = await chat(gateway, CENT)
    expect(expectRefusal(reply, 429, 'quota_exceeded')).toMatch(/requests_per_minute \(2\).*resets at 2031-03-10T12:/)
    expect((await chat(gateway, CENT, as('globex'))).status).toBe(200)
    const seconds = Number(reply.headers['retry-after'])
    expect(seconds).toBeGreaterThan(45)
    gateway.advance(seconds * 1000)
    expect((await chat(gateway, CENT)).status).toBe(200)
  })

  test('tokens_per_minute counts what was used, not what was reserved', async () => {
    const { gateway, provider } = await limited({ tokens_per_minute: 1000 })
    const ask = () => chat(gateway, { ...CENT, max_tokens: 600 })
    expect([(await ask()).status, (await ask()).status]).toEqual([200, 200])
    provider.handler = answering({ tokens: { output: 500 } })
    expect((await ask()).status).toBe(200)
    expect(expectRefusal(await ask(), 429, 'quota_exceeded')).toMatch(/tokens_per_minute \(1000\).*resets at/)
    gateway.advance(61_000)
    expect((await ask()).status).toBe(200)
  })

  test("a request that its project's limit refuses takes nothing from the tenant's", async () => {
    const projects = { a: { keys: [keyOf('a')], limits: { requests_per_minute: 1 } } }
    const { gateway } = await testTenant({ limits: { requests_per_minute: 2 }, projects }, { store: store.fresh() })
    const statuses: number[] = []
    for (const holder of ['a', 'a', 'a', 'acme', 'acme']) statuses.push((await chat(gateway, CENT, as(holder))).status)
    expect(statuses).toEqual([200, 429, 429, 200, 429])
  })

  test('every slot comes back after cancels, broken connections and timeouts', async () => {
    const { gateway, provider } = await limited({ concurrent_requests: 2, usd_per_day: 5 })
    const begun = (type) => (_request, response) =>
      response.writeHead(200, { 'content-type': type }).write('data: {}\n\n')
    for (let i = 0; i < 10; i++) {
      // After a cancel, a reply that is no stream is read on for a second, for its counts.
      provider.handler = i % 2 === 0 ? hanging : begun(i === 1 ? 'application/json' : 'text/event-stream')
      const call = open(gateway.url + CHAT, { headers: as('acme') })
      call.request.end(JSON.stringify(CENT))
      await (i % 2 === 0 ? until(() => provider.requests[i]) : call.begun)
      call.abort()
      await gateway.record(i)
    }
    provider.handler = resetting
    for (let i = 0; i < 3; i++) expect((await chat(gateway, CENT)).status).toBe(502)

    const main = { ...gateway.config.clients.main, timeouts: { first_byte: '20ms' } }
    await gateway.reload(parseConfig({ ...gateway.config, clients: { main } }))
    provider.handler = hanging
    for (let i = 0; i < 5; i++) {
      const replies = await Promise.all([chat(gateway, CENT), chat(gateway, CENT)])
      expect(replies.map(({ status }) => status)).toEqual([504, 504])
    }
    await gateway.reload(parseConfig(gateway.config))
    await expectTwoSlots(gateway, provider)
  })

  test('every slot comes back after callers that leave while their slot is being reserved', async () => {
    const { gateway, provider } = await limited({ concurrent_requests: 2 })
    provider.handler = hanging
    for (let i = 0; i < 10; i++) {
      const call = open(gateway.url + CHAT, { headers: as('acme') })
      call.request.end(JSON.stringify(CENT), () => call.abort())
      await gateway.record(i)
    }
    provider.handler = answering()
    await until(async () => (await chat(gateway, CENT)).status === 200)
    await expectTwoSlots(gateway, provider)
  })

  test('a reload that raises a limit counts the requests in flight', async () => {
    const { gateway, provider } = await limited({ concurrent_requests: 1 })
    const release = holdAnswers(provider)
    const first = chat(gateway, CENT)
    await until(() => provider.requests.length === 1)
    const tenants = tenantsOf({ acme: { limits: { concurrent_requests: 2 } } })
    await gateway.reload(parseConfig({ ...gateway.config, tenants }))
    const second = chat(gateway, CENT)
    await until(() => provider.requests.length === 2)
    expect((await chat(gateway, CENT)).status).toBe(429)
    release()
    await Promise.all([first, second])
    await expectTwoSlots(gateway, provider)
  })
})
