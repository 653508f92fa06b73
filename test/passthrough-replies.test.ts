import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'
import { answerOf, chatStream, cutAfter, JSON_TYPE, SSE_TYPE, sized, streamed } from '@throughline/spec'
import { describe, expect, test } from 'vitest'
import { open, post } from './support/caller.ts'
import { nginxBefore } from './support/default-nginx.ts'
import { testPair } from './support/exits.ts'
import { testRelay, until } from './support/gateway.ts'
import { answering, hanging, replying } from './support/provider.ts'
import { ASK, CHAT } from './support/requests.ts'

const STREAM = JSON.stringify({ ...ASK, stream: true })
const MB = 1_000_000

function askForStream(url: string) {
  const call = open(url + CHAT)
  call.request.end(STREAM)
  return call
}

test('3- and 4-byte characters survive one byte per write', async () => {
  const bytes = Buffer.from('data: {"text":"世界🌍€𝄞"}\n\n')
  const writes = [...bytes].map((byte) => Buffer.of(byte))
  const { gateway } = await testRelay({ handler: replying(streamed(writes), 1) })
  const reply = await post(gateway.url + CHAT, STREAM)
  expect(reply.body).toEqual(bytes)
  expect(reply.whole).toBe(true)
})

test('each event passes a default nginx before the next is sent', async (context) => {
  const responses = []
  const { gateway, provider } = await testRelay({ handler: (_, res) => responses.push(res.writeHead(200, SSE_TYPE)) })
  const [straight, relayed] = [await nginxBefore(provider.url, context), await nginxBefore(gateway.url, context)]

  const control = askForStream(straight)
  ;(await until(() => responses[0])).write('data: held back by nginx\n\n')
  const call = askForStream(relayed)
  const response = await until(() => responses[1])
  for (const event of ['data: 1\n\n', 'data: 2\n\n', 'data: 3\n\n']) {
    response.write(event)
    await until(() => call.reply.text.endsWith(event))
    await sleep(100)
  }
  expect(control.reply.text).toBe('')
  response.end()
  expect((await call.done).whole).toBe(true)
})

describe('a caller that leaves closes the upstream, with no failover and no penalty', () => {
  const moments = {
    'during the upload': async (call, a, turn) => {
      call.request.write(STREAM.slice(0, -5))
      await until(() => a.requests[turn])
    },
    'before the headers': async (call, a, turn) => {
      call.request.end(STREAM)
      await until(() => a.requests[turn]?.complete)
    },
    'mid-stream': async (call, a) => {
      const opening = Buffer.concat(chatStream(answerOf()).writes.slice(0, 3))
      a.handler = (_, response) => response.writeHead(200, SSE_TYPE).write(opening)
      call.request.end(STREAM)
      await until(() => call.reply.chunks.length > 0)
    },
  }

  test.for(Object.entries(moments))('%s', async ([, reach]) => {
    const { gateway, a, b } = await testPair(hanging)
    const moreThanOpenABreaker = 7
    for (let turn = 0; turn < moreThanOpenABreaker; turn++) {
      const call = open(gateway.url + CHAT)
      await reach(call, a, turn)
      call.abort()
      await until(() => a.requests[turn].socketClosed)
      expect((await gateway.record(turn)).outcome).toBe('cancelled')
    }
    a.handler = answering()
    expect((await post(gateway.url + CHAT, ASK)).headers['x-throughline-exit']).toBe('a')
    expect(b.requests).toEqual([])
  })
})

describe('a reply that breaks off', () => {
  test("breaks the caller's connection after the same three events, and is logged as truncated", async () => {
    const cut = cutAfter(chatStream(answerOf()), 3)
    const { gateway, b } = await testPair(replying(cut))
    const reply = await post(gateway.url + CHAT, STREAM)
    expect(reply).toMatchObject({ status: 200, whole: false, text: cut.writes.join('') })
    expect(await until(() => gateway.logs.find(({ msg }) => msg === 'request'))).toMatchObject({ outcome: 'truncated' })
    expect(b.requests).toEqual([])
  })
})

test("a provider's 400 is returned exactly, after one attempt", async () => {
  const text =
    '{"type":"error", "error":{"type":"invalid_request_error","message":"prompt is too long: 208310 tokens > 200000 maximum"}}'
  const { gateway, a, b } = await testPair(replying(sized(400, text, [...JSON_TYPE, 'request-id', 'req_01'])))
  const reply = await post(`${gateway.url}/v1/messages`, ASK)
  expect(reply).toMatchObject({ status: 400, text, headers: { 'request-id': 'req_01', 'x-throughline-exit': 'a' } })
  expect(reply.headers['x-throughline-error']).toBeUndefined()
  expect([a.requests.length, b.requests.length]).toEqual([1, 0])
  expect(await gateway.record()).toMatchObject({ id: reply.headers['x-throughline-id'], outcome: 'upstream_error' })
})

describe('memory stays flat', () => {
  setFlagsFromString('--expose-gc')
  const collectGarbage = runInNewContext('gc')
  const megabyte = Buffer.alloc(MB, 'x')

  function liveBytes(): number {
    // Buffers are freed by the collection after the one that finds them dead.
    collectGarbage()
    collectGarbage()
    const { heapUsed, arrayBuffers } = process.memoryUsage()
    return heapUsed + arrayBuffers
  }

  /** Sends one endless `data:` line as fast as it is taken, and leaves the reply open. */
  async function flood(megabytes: number, config = {}) {
    const progress = { sent: 0, received: 0 }
    const handler = async (_, response) => {
      response.writeHead(200, SSE_TYPE).write('data: {"usage":"')
      for (; progress.sent < megabytes * MB; progress.sent += MB)
        if (!response.write(megabyte)) await once(response, 'drain')
    }
    const { gateway } = await testRelay({ handler, ...config })
    const before = liveBytes()
    const call = askForStream(gateway.url)
    const message = (await call.begun).removeAllListeners('data').on('data', (chunk) => {
      progress.received += chunk.length
    })
    return { progress, message, growth: () => liveBytes() - before }
  }

  test('a caller that stops reading stops a 200 MB reply, and gets it all later', async () => {
    const { progress, message, growth } = await flood(200)
    message.pause()
    await until(async () => {
      const { sent } = progress
      await sleep(300)
      return sent === progress.sent
    })
    expect(progress.sent).toBeLessThan(100 * MB)
    expect(growth()).toBeLessThan(20 * MB)
    message.resume()
    await until(() => progress.received >= 199 * MB, 25_000)
  })

  test.for([false, true])('an event stream with no blank line is not held, metering: %s', async (metering) => {
    const { progress, growth } = await flood(80, { metering })
    await until(() => progress.received >= 79 * MB, 25_000)
    expect(growth()).toBeLessThan(20 * MB)
  })
})
