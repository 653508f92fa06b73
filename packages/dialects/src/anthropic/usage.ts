import type { UsageLine } from '@throughline/stream'
import { billedOf } from '../billed.ts'
import type { CountsRead, UsageFormat } from '../dialect.ts'
import {
  contextOf,
  countOf,
  type Details,
  type DraftCounts,
  END_OF_TOKENS,
  type Fields,
  fieldsOf,
  hasTokens,
  listOf,
  reportedCount,
  valuesAt,
} from '../reply-values.ts'

/** Why each model handed over to the next, in a whole reply and in a stream. */
const HANDOVERS = ['$.content[*].trigger.category', '$.content_block.trigger.category'] as const
/** Why the last one refused too. */
const REFUSALS = ['$.stop_details.category', '$.delta.stop_details.category'] as const
/** A refusal before any output reports its input, and in these categories is not billed. */
const FREE_REFUSALS = new Set<unknown>(['cyber', 'cryptanalysis', 'general_harms', null])

/** The catalogue's unit for each server tool. Fetching a page has no fee. */
const TOOL_UNITS: Readonly<Record<string, string | undefined>> = {
  web_search_requests: 'web_searches',
  code_execution_requests: 'code_executions',
}

interface Line extends UsageLine {
  counts: DraftCounts
}

/** `input_tokens` leaves out cache reads and writes. */
function lineOf(pass: Fields): Line {
  const read = countOf(pass.cache_read_input_tokens)
  const writtenLong = countOf(fieldsOf(pass.cache_creation).ephemeral_1h_input_tokens)
  const written = Math.max(countOf(pass.cache_creation_input_tokens), writtenLong)
  const fresh = reportedCount(pass.input_tokens)
  return {
    model: typeof pass.model === 'string' ? pass.model : undefined,
    counts: {
      input_tokens: fresh === undefined ? undefined : fresh + read + written,
      cache_read_tokens: read,
      cache_write_tokens: written,
      cache_write_1h_tokens: writtenLong,
      output_tokens: reportedCount(pass.output_tokens),
      output_reasoning_tokens: 0,
    },
  }
}

/**
 * The top-level counts cover only the passes of the model that answered. `iterations` has those one by one, and also
 * compaction, advisors, and the models that declined before a fallback.
 */
function readIterations(usage: Fields, details: Details): { lines: Line[]; estimated: boolean } {
  const passes = listOf(usage.iterations)
  const fallback = passes.findLast(({ type }) => type === 'fallback_message')
  const answering = passes.filter((pass) =>
    fallback ? pass.type === 'fallback_message' && pass.model === fallback.model : pass.type === 'message',
  )
  const listedOutput = answering.reduce((sum, pass) => sum + countOf(pass.output_tokens), 0)
  const listsAll = answering.length > 0 && listedOutput >= countOf(usage.output_tokens)
  const lines = (listsAll ? answering : [usage]).map((pass) => lineOf({ ...pass, model: fallback?.model }))

  const reasons = [...valuesAt(details, HANDOVERS)]
  let estimated = false
  for (const pass of passes) {
    if (answering.includes(pass)) continue
    if (pass.type === 'message' || pass.type === 'fallback_message') {
      const reason = reasons.shift()
      const declinedAtOnce = countOf(pass.output_tokens) === 0
      estimated ||= declinedAtOnce && reason === undefined
      if (declinedAtOnce && (reason === undefined || FREE_REFUSALS.has(reason))) continue
    }
    lines.push(lineOf(pass))
  }
  return { lines, estimated }
}

function read(usage: Fields, details: Details): CountsRead {
  const { lines, estimated } = usage.iterations
    ? readIterations(usage, details)
    : { lines: [lineOf(usage)], estimated: false }
  const answer = lines[0] as Line
  const complete = hasTokens(answer.counts)
  if (answer.counts.output_tokens === 0 && FREE_REFUSALS.has(valuesAt(details, REFUSALS)[0])) {
    answer.counts = { input_tokens: 0, output_tokens: 0 }
  }

  answer.counts.output_reasoning_tokens = Math.min(
    countOf(fieldsOf(usage.output_tokens_details).thinking_tokens),
    answer.counts.output_tokens ?? 0,
  )
  const tools = fieldsOf(usage.server_tool_use)
  for (const tool in tools) {
    const calls = countOf(tools[tool])
    if (calls > 0 && tool !== 'web_fetch_requests') answer.counts[TOOL_UNITS[tool] ?? 'tool_calls'] = calls
  }
  const { service_tier, speed, inference_geo } = usage
  const { context, mentions } = contextOf({ service_tier, speed, inference_geo })
  return { lines, context, mentions, billed: billedOf(usage), estimated, complete }
}

export const usage: UsageFormat = {
  paths: ['$.usage'],
  runningPaths: ['$.message.usage'],
  detailPaths: [...HANDOVERS, ...REFUSALS],
  // The second is how `"trigger"` ends.
  markers: [END_OF_TOKENS, 'gger"'],
  closing: /content_block_stop/,
  streamBytesPerToken: 30,
  read,
}
