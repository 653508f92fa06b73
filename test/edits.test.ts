import { Agent } from 'node:http'
import { gzipSync } from 'node:zlib'
import * as spec from '@throughline/spec'
import fc from 'fast-check'
import { describe, expect, onTestFinished, test } from 'vitest'
import { post, send } from './support/caller.ts'
import { failing } from './support/exits.ts'
import { as, chat, flat, testTenant } from './support/fleet.ts'
import { replying } from './support/provider.ts'
import { CHAT } from './support/requests.ts'

// A selector never chooses a model that has only a price.
const models = { cent: { ...flat(0.01), quality: 0.5 } }

// Bodies are built as text, from spellings that no serialiser would give back.
const space = fc.constantFrom('', '', ' ', '\n  ', '\t\r\n')
const member = (key: string, values: fc.Arbitrary<string>) =>
  fc.tuple(space, space, values).map(([a, b, value]) => `"${key}"${a}:${b}${value}`)
const oddValue = fc.constantFrom(
  '1.0',
  '12345678901234567890',
  '"\\u00e9 é 🌍 \\\\"',
  '"\\"model\\":\\"x\\",}"',
  '{ "model" : "inner", "model_selector":{}, "stream":true, "routing":[ ] }',
  '[1e2 , {"conversation_id":"}"}]',
)
const bystanders = fc
  .subarray(['messages', 'mode', 'model_', 'z\\u0041'])
  .chain((keys) => fc.tuple(...keys.map((key) => member(key, oddValue))))

/** An object with these members and some bystanders, in any order and with any spacing. */
function objectWith(...own: fc.Arbitrary<string | undefined>[]) {
  return fc.tuple(bystanders, fc.tuple(...own)).chain(([others, given]) => {
    const members = [...others, ...given.filter((it) => it !== undefined)]
    const spaces = fc.array(space, { minLength: 2 * members.length + 2, maxLength: 2 * members.length + 2 })
    return fc.tuple(fc.shuffledSubarray(members, { minLength: members.length }), spaces).map(([order, gaps]) => ({
      text: `${gaps.pop()}{${order.map((it) => gaps.pop() + it + gaps.pop()).join(',')}}${gaps.pop()}`,
      others: order.filter((it) => others.includes(it)),
    }))
  })
}

const maybe = <T>(arbitrary: fc.Arbitrary<T>) => fc.option(arbitrary, { nil: undefined, freq: 2 })
const fixed = (key: string, ...values: string[]) => member(key, fc.constantFrom(...values))

/** Sends each body in two chunks, and shows `check` what arrived. */
async function forAll<Body extends { text: string }>(
  bodies: fc.Arbitrary<Body>,
  check: (body: Body, arrived: string, edits: unknown) => void,
): Promise<void> {
  const routes = [{ when: { model: 'alias' }, with: { model: 'cent' }, exit: 'main' }, { exit: 'main' }]
  const { gateway, provider } = await testTenant({}, { routes, models })
  const agent = new Agent({ keepAlive: true })
  onTestFinished(() => agent.destroy())
  const property = fc.asyncProperty(bodies, fc.nat(), async (body, cut) => {
    const bytes = Buffer.from(body.text)
    const at = 1 + (cut % (bytes.length - 1))
    const chunks = [bytes.subarray(0, at), bytes.subarray(at)]
    const reply = await send(gateway.url + CHAT, { chunks, headers: as('acme'), agent })
    expect(reply.status, reply.text).toBe(200)
    check(body, provider.last.text, reply.headers['x-throughline-edits'])
  })
  await fc.assert(property, { seed: 8, numRuns: 100 })
}

describe('an edit changes only its own bytes, and leaves valid JSON', () => {
  test('model', () =>
    forAll(objectWith(fixed('model', '"alias"', '"\\u0061lias"')), ({ text }, arrived, edits) => {
      expect([arrived, edits]).toEqual([text.replace(/"(a|\\u0061)lias"/, '"cent"'), 'model'])
    }))

  test('selector, with or without a model and a conversation', () => {
    const bodies = objectWith(
      fixed('model_selector', '{}', '{ "strategy" : "lowest_cost" }'),
      maybe(fixed('model', '"cent"', '"auto"', 'null')),
      maybe(fixed('conversation_id', '"c,}"', '7', 'null')),
    )
    return forAll(bodies, ({ text, others }, arrived, edits) => {
      const { model_selector: _selector, conversation_id: _id, ...kept } = JSON.parse(text)
      expect(JSON.parse(arrived)).toEqual({ ...kept, model: 'cent' })
      expect(edits).toContain('selector')
      // Each bystander is there as spelled and in order, and what is left is the model and punctuation.
      let left = ''
      let from = 0
      for (const other of others) {
        const at = arrived.indexOf(other, from)
        expect(at).toBeGreaterThan(0)
        left += arrived.slice(from, at)
        from = at + other.length
      }
      expect((left + arrived.slice(from)).replace(/[\s,]/g, '')).toBe('{"model":"cent"}')
    })
  })

  const streamWith = (options: fc.Arbitrary<string | undefined>) =>
    objectWith(fixed('model', '"cent"'), fixed('stream', 'true'), options)
  const optionsWith = (...own: fc.Arbitrary<string>[]) =>
    member(
      'stream_options',
      objectWith(...own).map(({ text }) => text),
    )

  test('usage, where stream_options is missing, null, or silent about it', () =>
    forAll(streamWith(maybe(fc.oneof(fixed('stream_options', 'null', '{ }'), optionsWith()))), ({ text }, arrived) => {
      const sent = JSON.parse(text)
      expect(JSON.parse(arrived)).toEqual({ ...sent, stream_options: { ...sent.stream_options, include_usage: true } })
      const undone =
        sent.stream_options === undefined
          ? arrived.replace(',"stream_options":{"include_usage":true}', '')
          : sent.stream_options === null
            ? arrived.replace('{"include_usage":true}', 'null')
            : arrived.replace(/,?"include_usage":true/, '')
      expect(undone).toBe(text)
    }))

  test('usage, with an include_usage that is false, null or already true', () =>
    forAll(streamWith(optionsWith(fixed('include_usage', 'false', 'null', 'true'))), ({ text }, arrived, edits) => {
      const expected = text.replace(/("include_usage"\s*:\s*)\w+/, '$1true')
      expect([arrived, edits]).toEqual([expected, expected === text ? undefined : 'usage'])
    }))

  test('usage leaves a stream_options of the wrong type for the provider to judge', () =>
    forAll(streamWith(fixed('stream_options', '[]', '"yes"', '1')), ({ text }, arrived) => expect(arrived).toBe(text)))

  test('routing, however the reply is split', async () => {
    const { gateway, provider } = await testTenant({}, { models })
    const property = fc.asyncProperty(objectWith(), fc.nat(), async ({ text, others }, cut) => {
      const bytes = Buffer.from(text)
      const at = cut % bytes.length
      provider.handler = replying(spec.streamed([bytes.subarray(0, at), bytes.subarray(at)], spec.JSON_TYPE))
      const reply = await chat(gateway, { model_selector: {} })
      const added = `${others.length > 0 ? ',' : ''}"routing":${JSON.stringify(reply.json.routing)}`
      const end = text.lastIndexOf('}')
      expect(reply.text).toBe(text.slice(0, end) + added + text.slice(end))
      expect(reply.headers['x-throughline-edits']).toBe('model, selector, routing')
    })
    await fc.assert(property, { seed: 8, numRuns: 60 })
  })
})

test('the usage event that the gateway asked for is kept from the caller', async () => {
  const { gateway, provider } = await testTenant({}, { models })
  const reply = await chat(gateway, { model: 'cent', stream: true }, { 'accept-encoding': 'gzip' })
  const events = spec.chatStream(spec.answerOf({ model: 'cent' })).writes.map(String)
  expect(reply.text).toBe(events.filter((event) => !event.includes('"choices":[]')).join(''))
  expect(provider.last.headers['accept-encoding']).not.toContain('gzip')
})

test('a client can turn the usage edit off, and its streams are then estimated', async () => {
  const { gateway, provider } = await testTenant({}, {}, { include_usage: false })
  const reply = await chat(gateway, { model: 'cent', stream: true })
  expect([provider.last.json.stream_options, reply.headers['x-throughline-edits']]).toEqual([undefined, undefined])
  expect((await gateway.record()).usage?.estimated).toBe(true)
})

test('a compressed request that needs edits is forwarded decoded', async () => {
  const { gateway, provider } = await testTenant({}, { models })
  const body = gzipSync('{"model_selector":{},"stream":true,"conversation_id":"c"}')
  const reply = await post(gateway.url + CHAT, body, { ...as('acme'), 'content-encoding': 'gzip' })
  expect(provider.last.text).toBe('{"model":"cent","stream":true,"stream_options":{"include_usage":true}}')
  expect(provider.last.headers['content-encoding']).toBeUndefined()
  expect(reply.headers['x-throughline-edits']).toBe('model, selector, usage')
})

test('a selector in a Gemini body puts the chosen model in the path', async () => {
  const { gateway, provider } = await testTenant({}, { models })
  await post(`${gateway.url}/v1beta/models/auto:generateContent`, '{"model_selector":{},"contents":[]}', as('acme'))
  expect([provider.last.url, provider.last.text]).toEqual(['/v1beta/models/cent:generateContent', '{"contents":[]}'])
})

test('a stream, an array and an error get no routing member', async () => {
  const { gateway, provider } = await testTenant({}, { models })
  expect((await chat(gateway, { model_selector: {}, stream: true })).text).not.toContain('routing')
  for (const handler of [replying(spec.sized(200, '[{}]')), failing(400)]) {
    provider.handler = handler
    const reply = await chat(gateway, { model_selector: {} })
    expect([reply.whole, reply.text.includes('routing')]).toEqual([true, false])
  }
})
