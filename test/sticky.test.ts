import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { failing } from './support/exits.ts'
import { as, chat, exitOf, flat, tenantsOf, testFleet, testStores } from './support/fleet.ts'
import { testGateway } from './support/gateway.ts'
import { answering } from './support/provider.ts'

describe.for(testStores())('on the $name store', (store) => {
  /** `usual` ranks first. `bind` starts a conversation while it fails, so that `other` serves. */
  async function conversations(terms: object = {}, sticky_ttl = '1h') {
    const { providers, clients } = await testFleet({ usual: {}, other: {} })
    const gateway = await testGateway({
      routes: [
        { when: { model: 'both' }, exit: ['usual', 'other'] },
        ...['usual', 'other'].map((name) => ({ when: { model: name }, exit: name })),
      ],
      clients,
      models: { usual: { ...flat(0.01), quality: 0.9 }, other: { ...flat(0.4), quality: 0.1 } },
      routing: { default_strategy: 'sticky', sticky_ttl },
      tenants: tenantsOf({ acme: terms, globex: {} }),
      store: store.fresh(),
    })
    const turn = async (fields: object = { conversation_id: 'c' }, headers = {}) =>
      exitOf(await chat(gateway, { model: 'auto', ...fields }, headers))
    const bind = async (...request: Parameters<typeof turn>): Promise<void> => {
      providers.usual.handler = failing()
      expect(await turn(...request)).toBe('other')
      providers.usual.handler = answering()
    }
    return { ...providers, gateway, turn, bind }
  }

  test.for([
    [{ conversation_id: 'c' }, {}],
    [{ prompt_cache_key: 'c' }, {}],
    [{}, { 'x-conversation-id': 'c' }],
    [{}, { 'session-id': 'c' }],
    [{ model: 'both', conversation_id: 'c' }, {}],
  ] as const)('a conversation named by %j %j stays where it was served', async ([fields, headers]) => {
    const { turn, bind, other } = await conversations()
    await bind(fields, headers)
    expect([await turn(fields, headers), await turn(fields, headers)]).toEqual(['other', 'other'])
    expect(other.last.json).not.toHaveProperty('conversation_id')
    expect([await turn({ conversation_id: 'new' }), await turn({})]).toEqual(['usual', 'usual'])
  })

  test("an affinity is its tenant's alone", async () => {
    const { turn, bind } = await conversations()
    await bind()
    expect([await turn({ conversation_id: 'c' }, as('globex')), await turn()]).toEqual(['usual', 'other'])
  })

  test('an affinity moves when its candidate fails, and stays moved', async () => {
    const { turn, bind, other } = await conversations()
    await bind()
    other.handler = failing()
    expect(await turn()).toBe('usual')
    other.handler = answering()
    expect(await turn()).toBe('usual')
  })

  test('an affinity holds under a budget, and gives way to it', async () => {
    const { turn, bind } = await conversations({ limits: { usd_per_month: 1 } })
    await bind()
    expect([await turn(), await turn()]).toEqual(['other', 'usual'])
  })

  if (store.name === 'embedded')
    test('an affinity is renewed by use, and ends after sticky_ttl', async () => {
      const { turn, bind, gateway } = await conversations()
      await bind()
      const exits: unknown[] = []
      for (const minutes of [40, 40, 61]) {
        gateway.advance(minutes * 60_000)
        exits.push(await turn())
      }
      expect(exits).toEqual(['other', 'other', 'usual'])
    })

  if (store.name === 'Redis')
    test('an affinity ends after sticky_ttl, by the clock of Redis', async () => {
      const { turn, bind } = await conversations({}, '100ms')
      await bind()
      await sleep(400)
      expect(await turn()).toBe('usual')
    })

  if (store.name === 'Redis')
    test('another replica follows the affinity', async () => {
      const { gateway, bind, turn } = await conversations()
      const replica = await testGateway(gateway.config)
      await bind()
      expect(await turn()).toBe('other')
      expect(exitOf(await chat(replica, { model: 'auto', conversation_id: 'c' }))).toBe('other')
    })
})
