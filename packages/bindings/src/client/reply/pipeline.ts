import { type Api, type Dialect, EventReader, type Framing, framingOf } from '@throughline/dialects'
import type { ReplyHead } from '@throughline/http'
import type { AttemptBegin, Digests, Edit, GatewayError, ReplyBegin } from '@throughline/stream'
import { brokeOff } from '../failures.ts'
import type { ClientSettings } from '../settings.ts'
import { DecodingInspector } from './decoding-inspector.ts'
import { Gate } from './gate.ts'
import { ReplyHeaders } from './head.ts'
import { EnvelopeInspector, Inspector, type Watchers } from './inspector.ts'
import { issuedIdGate } from './issued-ids.ts'
import { BodyJudge, type Judge } from './judge.ts'
import { RoutingMember } from './routing-member.ts'
import type { ReplySink, ReplySource } from './stage.ts'
import { StreamJudge } from './stream-judge.ts'
import { UsageEventFilter } from './usage-event-filter.ts'
import { UsageMeter } from './usage-meter.ts'
import { NO_PATHS } from './watchers.ts'

/** What was sent, and to whom. */
export interface Sent {
  readonly client: ClientSettings
  readonly dialect: Dialect
  readonly api: Api
  readonly request: AttemptBegin
  readonly edits: readonly Edit[] | undefined
  readonly digests: Digests | undefined
}

export interface Pipeline {
  readonly reply: ReplyBegin
  readonly sink: ReplySink
  readonly watchers: Watchers
}

/**
 * Puts together the stages that this reply needs: inspector → editor → gates → caller.
 * With nothing configured there is only the inspector, for the verdict.
 */
export function pipelineFor(sent: Sent, received: ReplyHead, caller: ReplySink, source: ReplySource): Pipeline {
  const { status, reason } = received
  const head = new ReplyHeaders(received.headers)
  const { client, dialect, api, request, digests } = sent
  const { awaitsVerdict, mayFailOver, readsUsage, keepId, routingMember } = request.attempt
  const succeeded = status >= 200 && status < 300
  const envelope = !head.encoding && dialect.envelope?.matches(head.contentType) ? dialect.envelope : undefined
  const framing = envelope
    ? dialect.streamFraming
    : framingOf(head.contentType, succeeded && request.ex.facts.stream ? dialect.streamFraming : undefined)
  const streamed =
    framing === 'sse' || framing === 'ndjson' || (framing === 'json-array' && received.length === undefined)
  let { edits } = sent
  let { length } = received
  const ids =
    succeeded && framing && keepId ? issuedIdGate(caller, framing, api, request.ex, keepId, source) : undefined
  const judge = judgeFor(sent, status, head, framing)
  let sink = ids ?? caller
  // The last exit's error may be dropped for an earlier one, so its reason is read first. No failover waits for that.
  if (awaitsVerdict && judge && (!judge.hasDecided || (judge.error && !mayFailOver)))
    sink = new Gate(sink, judge, source)

  if (succeeded && !head.encoding) {
    if (framing === 'sse' && api.usage && edits?.includes('usage')) {
      sink = new UsageEventFilter(sink, api.usage)
      length = undefined
    } else if (routingMember && framing === 'json' && head.contentType.includes('json')) {
      sink = new RoutingMember(sink, routingMember)
      edits = [...(edits ?? []), 'routing']
      length = undefined
    }
  }

  const meter = succeeded && readsUsage && api.usage ? new UsageMeter(api.usage, framing, request, head) : undefined
  let cutCheck: Watchers['cutCheck']
  if (framing && received.framing === 'close' && (streamed || head.contentType.includes('json'))) {
    const error = (): GatewayError => brokeOff(client, new Error('the connection closed in the middle of an event'))
    cutCheck = { reader: new EventReader(framing, NO_PATHS, { onEvent: () => {} }), error }
  }
  const watchers = { judge, meter, ids, cutCheck }
  if (judge || meter || ids || cutCheck) {
    if (head.encoding) sink = new DecodingInspector(sink, watchers, head.encoding, source)
    else sink = envelope ? new EnvelopeInspector(sink, watchers, envelope.open()) : new Inspector(sink, watchers)
  }

  const reply = {
    status,
    reason,
    headers: head.forwarded,
    length,
    streamed,
    verdict: judge,
    requestId: head.requestId,
    edits,
    digests,
  }
  return { reply, sink, watchers }
}

function judgeFor(
  { client, dialect, api, request }: Sent,
  status: number,
  head: ReplyHeaders,
  framing: Framing | undefined,
): Judge | undefined {
  const { endpoint, facts } = request.ex
  const context = { client, dialect, facts, status, head }
  if (status >= 400) return new BodyJudge(context)
  if (status !== 200 || endpoint.kind !== 'inference' || !framing) return undefined
  // A server that ignores `stream` answers with one object, whose type is that of Gemini's array.
  if (framing === 'json' || (framing === 'json-array' && dialect.streamFraming !== framing))
    return new BodyJudge(context)
  const { awaitsVerdict, readsUsage } = request.attempt
  return api.events && new StreamJudge(context, api.events, framing, awaitsVerdict || readsUsage)
}
