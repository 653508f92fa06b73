import { describe, expect, test } from 'vitest'
import { post, send } from './support/caller.ts'
import { failing } from './support/exits.ts'
import { as, exitOf, tenantsOf, testFleet, testStores } from './support/fleet.ts'
import { testGateway } from './support/gateway.ts'
import { answering } from './support/provider.ts'
import { expectRefusal } from './support/requests.ts'

const NEXT_TURN = { previous_response_id: 'resp_one' }

describe.for(testStores())('on the $name store', (store) => {
  /** `resp_one` is issued by the route's second exit. `next` is another replica, or the same gateway restarted. */
  async function issued(config: object, fields: object = {}) {
    const { providers, clients } = await testFleet({ first: {}, issuer: {} })
    const routes = [{ exit: ['first', 'issuer'] }]
    const gateway = await testGateway({ routes, clients, store: store.fresh(), ...config })
    providers.first.handler = failing()
    providers.issuer.handler = answering({ id: 'one' })
    const opening = await post(`${gateway.url}/v1/responses`, { model: 'gpt-5', input: 'a', ...fields }, as('acme'))
    expect(exitOf(opening)).toBe('issuer')
    providers.first.handler = answering({ id: 'two' })
    providers.first.requests.length = 0

    if (store.name === 'embedded') await gateway.close()
    const next = await testGateway(gateway.config)
    const respond = (more: object, tenant = 'acme') =>
      post(`${next.url}/v1/responses`, { model: 'gpt-5', input: 'b', ...more }, as(tenant))
    return { ...providers, next, respond }
  }
  const tenants = tenantsOf({ acme: {}, globex: {}, trusted: { allow_paths: ['/v1/responses*'] } })

  test.for([
    ['with tenants', { tenants }, {}],
    ['after a stream', { tenants }, { stream: true }],
    ['with only several exits', {}, {}],
  ] as const)('%s, the next turn goes to the issuer or fails', async ([, config, fields]) => {
    const { respond, first, issuer } = await issued(config, fields)
    expect(exitOf(await respond(NEXT_TURN))).toBe('issuer')
    await issuer.close()
    expect(expectRefusal(await respond(NEXT_TURN), 502, 'upstream_unreachable')).toContain('issuer')
    expect(first.requests).toEqual([])
    expect(exitOf(await respond({}))).toBe('first')
  })

  test('a response in the path is fetched from its issuer, and is not charged again', async () => {
    const { next, issuer } = await issued({ tenants })
    const reply = await send(`${next.url}/v1/responses/resp_one`, { headers: as('acme') })
    expect([exitOf(reply), issuer.last.url]).toEqual(['issuer', '/v1/responses/resp_one'])
    expect((await next.record()).usage).toBeUndefined()
  })

  test("another tenant's response is refused just as an unknown one is", async () => {
    const { next, respond, first, issuer } = await issued({ tenants })
    const foreign = expectRefusal(await respond(NEXT_TURN, 'globex'), 403, 'forbidden')
    const unknown = expectRefusal(await respond({ previous_response_id: 'resp_none' }, 'globex'), 403, 'forbidden')
    expect(foreign).toBe(unknown.replace('resp_none', 'resp_one'))
    for (const method of ['GET', 'DELETE']) {
      expectRefusal(
        await send(`${next.url}/v1/responses/resp_one`, { method, headers: as('globex') }),
        403,
        'forbidden',
      )
    }
    expect([first.requests.length, issuer.requests.length]).toEqual([0, 1])
  })

  test('with allow_paths, an unknown response is looked for at the first exit alone', async () => {
    const { respond, first } = await issued({ tenants })
    first.handler = failing()
    const reply = await respond({ previous_response_id: 'resp_none' }, 'trusted')
    expect([reply.status, exitOf(reply)]).toEqual([500, 'first'])
  })

  test('a constraint that came later binds a stored response too', async () => {
    const { next, issuer } = await issued({ tenants })
    await next.close()
    const narrowed = tenantsOf({ acme: { routing: { deny_providers: ['issuer'] } } })
    const { url } = await testGateway({ ...next.config, tenants: narrowed })
    expectRefusal(await post(`${url}/v1/responses`, { model: 'gpt-5', ...NEXT_TURN }, as('acme')), 403, 'forbidden')
    expectRefusal(await send(`${url}/v1/responses/resp_one`, { headers: as('acme') }), 403, 'forbidden')
    expect(issuer.requests).toHaveLength(1)
  })

  if (store.name === 'embedded')
    test('an id is remembered for 30 days', async () => {
      const { next, respond, issuer } = await issued({ tenants })
      issuer.handler = answering({ id: 'later' })
      next.advance(29 * 86_400_000)
      expect(exitOf(await respond(NEXT_TURN))).toBe('issuer')
      next.advance(2 * 86_400_000)
      expectRefusal(await respond(NEXT_TURN), 403, 'forbidden')
    })
})
