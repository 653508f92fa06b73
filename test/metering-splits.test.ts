import { dialectNamed, type UsageFormat } from '@throughline/dialects'
import { streamed } from '@throughline/spec'
import { describe, expect, test } from 'vitest'
import { UsageEventFilter } from '../packages/bindings/src/client/reply/usage-event-filter.ts'
import { UsageMeter } from '../packages/bindings/src/client/reply/usage-meter.ts'
import { chat, testTenant } from './support/fleet.ts'
import { replying } from './support/provider.ts'
import { piecesOf } from './support/requests.ts'

const FORMAT = dialectNamed('openai').apis.chat?.usage as UsageFormat
const USAGE = { input: 100, cachedInput: 900, output: 25, estimated: false }
const COUNTS = '{"prompt_tokens":1000,"completion_tokens":25,"prompt_tokens_details":{"cached_tokens":900}}'

/** `whole` is what the provider sends, and `withoutUsage` what a caller that did not ask for usage is to get. */
function streamWith(newline: string, content = 'é') {
  const before = [
    ': a comment with "usage":{"prompt_tokens":7}',
    `data:{"choices":[{"delta":{"content":"${content}"}}],"usage":null}`,
    'data: {"choices":[{"delta":{"content":"\\"usage\\":{\\"prompt_tokens\\":9}"}}],"usage":null}',
    'data: {"malformed_tokens": [}',
  ]
  const join = (events: string[]) => Buffer.from(events.map((event) => event + newline + newline).join(''))
  return {
    whole: join([...before, `data:{"choices":[],"usage":${COUNTS}}`, 'data: [DONE]']),
    withoutUsage: join([...before, 'data: [DONE]']),
  }
}

describe.for([
  ['LF', '\n'],
  ['CRLF', '\r\n'],
  ['CR', '\r'],
] as const)('with %s', ([, newline]) => {
  test('a stream split at every offset gives the same usage and the same bytes', () => {
    const { whole, withoutUsage } = streamWith(newline)
    const splits = Array.from({ length: whole.length - 1 }, (_, i) => [whole.subarray(0, i + 1), whole.subarray(i + 1)])
    for (const chunks of [...splits, piecesOf(whole, 1)]) {
      const delivered: Buffer[] = []
      const ignore = (): void => {}
      const onReplyData = (chunk: Buffer): boolean => delivered.push(chunk) > 0
      const caller = { onReplyBegin: ignore, onReplyData, onReplyEnd: ignore, onReplyAbort: ignore }
      const filter = new UsageEventFilter(caller, FORMAT)
      const meter = new UsageMeter(FORMAT, 'sse', { attempt: {} })
      for (const chunk of chunks) {
        meter.write(chunk)
        filter.onReplyData(chunk)
      }
      filter.onReplyEnd()
      const where = `${chunks.length} chunks, the first of ${chunks[0]?.length}`
      expect(meter.usage(true), where).toMatchObject(USAGE)
      expect(Buffer.concat(delivered).toString(), where).toBe(withoutUsage.toString())
    }
  })

  test.for([true, false])('a 2 MB event passes through HTTP, with include_usage: %s', async (include_usage) => {
    const { gateway, provider } = await testTenant({})
    const { whole, withoutUsage } = streamWith(newline, 'x'.repeat(2 ** 21))
    provider.handler = replying(streamed(piecesOf(whole, 50_001)))
    const reply = await chat(gateway, { model: 'cent', stream: true, stream_options: { include_usage } })
    expect(reply.body.equals(include_usage ? whole : withoutUsage)).toBe(true)
    expect((await gateway.record()).usage).toMatchObject(USAGE)
  })
})
