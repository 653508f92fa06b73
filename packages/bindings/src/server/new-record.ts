import { randomBytes } from 'node:crypto'
import { performance } from 'node:perf_hooks'
import type { RequestHead } from '@throughline/http'
import type { ExchangeRecord } from '@throughline/stream'

// A random prefix for the process, and a counter. So ids are unique across replicas, and cheap to make.
const ID_PREFIX = `tl_${randomBytes(6).toString('hex')}`
let count = 0

export function newRecord({ method, target, headers }: RequestHead): ExchangeRecord {
  const queryAt = target.indexOf('?')
  return {
    id: ID_PREFIX + ++count,
    startedAt: performance.now(),
    method,
    path: queryAt === -1 ? target : target.slice(0, queryAt),
    traceparent: headers.get('traceparent'),
    tracestate: headers.get('tracestate'),
    userAgent: headers.get('user-agent'),
    sessionId: undefined,
    dialect: undefined,
    operation: undefined,
    model: undefined,
    principal: undefined,
    decision: undefined,
    attempts: [],
    served: undefined,
    edits: undefined,
    status: undefined,
    outcome: 'ok',
    error: undefined,
    firstByteAt: undefined,
    endedAt: 0,
    requestBytes: 0,
    replyBytes: 0,
    usage: undefined,
    cost: undefined,
    costByModel: undefined,
    identity: undefined,
  }
}
