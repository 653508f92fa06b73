import type { UsageLine } from '@throughline/stream'
import { usage as claude } from '../anthropic/usage.ts'
import type { CountsRead, UsageFormat } from '../dialect.ts'
import {
  contextOf,
  countOf,
  type DetailPaths,
  type Details,
  type Fields,
  fieldsOf,
  hasTokens,
  listOf,
  reportedCount,
  valuesAt,
} from '../reply-values.ts'

/** Bedrock's own counts, for any model: in the last event of a stream, or else in headers. */
const METRICS = '$.amazon-bedrock-invocationMetrics'
const COUNT_HEADERS = ['input', 'output', 'cache-read-input', 'cache-write-input'].map(
  (kind) => `x-amzn-bedrock-${kind}-token-count`,
)
const TIER_HEADER = 'x-amzn-bedrock-service-tier'
const LATENCY_HEADER = 'x-amzn-bedrock-performanceconfig-latency'

/** Input leaves out cache reads and writes. */
function lineOf([input, output, read, written]: readonly unknown[], writtenLong = 0): UsageLine {
  const fresh = reportedCount(input)
  return {
    counts: {
      input_tokens: fresh === undefined ? undefined : fresh + countOf(read) + countOf(written),
      cache_read_tokens: countOf(read),
      cache_write_tokens: countOf(written),
      cache_write_1h_tokens: Math.min(writtenLong, countOf(written)),
      output_tokens: reportedCount(output),
    },
  }
}

function readInvoke(usage: Fields, details: Details, model: string): CountsRead {
  const metrics = details[METRICS] && fieldsOf(details[METRICS][0])
  const line = lineOf(
    metrics
      ? ['input', 'output', 'cacheReadInput', 'cacheWriteInput'].map((kind) => metrics[`${kind}TokenCount`])
      : COUNT_HEADERS.map((name) => details[name] && Number(details[name][0])),
  )
  const final = line.counts.input_tokens !== undefined || undefined
  // Claude's own counts say more: how long the cache lasts, and what its tools used.
  const own = claude.read(usage, details, model)
  const report = own.complete || !final ? own : { lines: [line], complete: true }
  const service_tier = details[TIER_HEADER]?.[0] ?? own.mentions?.service_tier
  return { ...report, ...contextOf({ ...own.mentions, service_tier, latency: details[LATENCY_HEADER]?.[0] }), final }
}

export const invokeUsage: UsageFormat = {
  ...claude,
  detailPaths: [...(claude.detailPaths ?? []), METRICS],
  detailHeaders: [...COUNT_HEADERS, TIER_HEADER, LATENCY_HEADER],
  markers: [...claude.markers, 'kenCount"'],
  read: readInvoke,
}

const atEnd = (path: string): DetailPaths => [`$.${path}`, `$.metadata.${path}`]
const TIER = atEnd('serviceTier.type')
const LATENCY = atEnd('performanceConfig.latency')
/** The model that a prompt router chose. */
const ROUTED_TO = atEnd('trace.promptRouter.invokedModelId')

function readConverse(usage: Fields, details: Details): CountsRead {
  const detail = (paths: DetailPaths): unknown => valuesAt(details, paths)[0]
  const { counts } = lineOf(
    [usage.inputTokens, usage.outputTokens, usage.cacheReadInputTokens, usage.cacheWriteInputTokens],
    countOf(listOf(usage.cacheDetails).find(({ ttl }) => ttl === '1h')?.inputTokens),
  )
  const model = detail(ROUTED_TO)
  return {
    lines: [{ model: typeof model === 'string' ? model : undefined, counts }],
    ...contextOf({ service_tier: detail(TIER), latency: detail(LATENCY) }),
    complete: hasTokens(counts),
  }
}

export const converseUsage: UsageFormat = {
  paths: atEnd('usage'),
  detailPaths: [...TIER, ...LATENCY, ...ROUTED_TO],
  markers: ['"usage"'],
  closing: /messageStop/,
  streamBytesPerToken: 30,
  read: readConverse,
}
