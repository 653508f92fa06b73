import { billedOf } from '../billed.ts'
import type { CountsRead, UsageFormat } from '../dialect.ts'
import {
  contextOf,
  countOf,
  type DetailPaths,
  type Details,
  type DraftCounts,
  END_OF_TOKENS,
  type Fields,
  fieldsOf,
  hasTokens,
  reportedCount,
  valuesAt,
} from '../reply-values.ts'

/**
 * Chat says `prompt` and `completion` where the newer APIs say `input` and `output`, and totals include their details.
 * The other spellings are those of compatible servers: DeepSeek, Mistral, Moonshot, Perplexity, xAI.
 */
function countsOf(usage: Fields): DraftCounts {
  const input = fieldsOf(usage.prompt_tokens_details ?? usage.input_tokens_details ?? usage.input_token_details)
  const output = fieldsOf(usage.completion_tokens_details ?? usage.output_tokens_details)
  const read =
    countOf(input.cached_tokens) ||
    countOf(usage.prompt_cache_hit_tokens ?? usage.num_cached_tokens ?? usage.cached_tokens) ||
    countOf(usage.cache_read_input_tokens)
  const written = countOf(input.cache_write_tokens ?? usage.cache_creation_input_tokens)
  const reasoning = countOf(output.reasoning_tokens ?? usage.reasoning_tokens)
  let inputTokens = reportedCount(usage.prompt_tokens ?? usage.input_tokens)
  let outputTokens = reportedCount(usage.completion_tokens ?? usage.output_tokens)
  if (inputTokens !== undefined && outputTokens !== undefined) {
    // Some servers leave reasoning, or the cache, out of the two counts, and have it only in the total.
    const unlisted = countOf(usage.total_tokens) - inputTokens - outputTokens
    if (read + written > inputTokens || (unlisted === read + written && unlisted !== reasoning)) {
      inputTokens += read + written
    } else if (unlisted > 0) outputTokens += unlisted
    else if (reasoning > outputTokens && usage.total_tokens === undefined) outputTokens += reasoning
  }
  const counts: DraftCounts = {
    // Zero for both means that the server did not count.
    input_tokens: inputTokens || outputTokens ? inputTokens : undefined,
    cache_read_tokens: read,
    cache_write_tokens: written,
    input_audio_tokens: countOf(input.audio_tokens),
    input_image_tokens: countOf(input.image_tokens),
    input_video_tokens: countOf(input.video_tokens),
    output_tokens: outputTokens,
    output_reasoning_tokens: reasoning,
    output_audio_tokens: countOf(output.audio_tokens),
    output_image_tokens: countOf(output.image_tokens),
  }
  if (input.cached_tokens_details) {
    const cached = fieldsOf(input.cached_tokens_details)
    counts.cache_audio_read_tokens = countOf(cached.audio_tokens)
    counts.cache_image_read_tokens = countOf(cached.image_tokens)
  }
  if (usage.citation_tokens !== undefined || usage.num_search_queries !== undefined) {
    // Perplexity's deep research bills these beside the output.
    counts.output_citation_tokens = countOf(usage.citation_tokens)
    counts.output_tokens = countOf(usage.completion_tokens) + reasoning + counts.output_citation_tokens
    counts.web_searches = countOf(usage.num_search_queries)
  }
  return counts
}

function report(usage: Fields, counts: DraftCounts, complete: boolean, tiers?: readonly unknown[]): CountsRead {
  const { context, mentions } = contextOf({ service_tier: tiers?.at(-1) })
  return { lines: [{ counts }], context, mentions, billed: billedOf(usage), complete }
}

const BASICS = {
  paths: ['$.usage'],
  // Not "usage": with `include_usage` every chat event has a null one.
  markers: [END_OF_TOKENS],
  streamBytesPerToken: 200,
}

/** These search once for each request, and do not say so. */
const SEARCH_MODEL = /-search-(?:preview|api)/

export const chatUsage: UsageFormat = {
  ...BASICS,
  detailPaths: ['$.service_tier'],
  closing: /"finish_reason":\s*"/,
  read(usage: Fields, details: Details, model: string): CountsRead {
    const counts = countsOf(usage)
    if (SEARCH_MODEL.test(model)) counts.web_searches = 1
    return report(usage, counts, hasTokens(counts), details['$.service_tier'])
  },
}

/** llama.cpp's own API. Its `prompt_n` leaves out the cache. */
export const llamaUsage: UsageFormat = {
  paths: ['$.timings'],
  markers: ['timings"'],
  streamBytesPerToken: 120,
  read({ prompt_n, cache_n, predicted_n }: Fields): CountsRead {
    const complete = prompt_n !== undefined && predicted_n !== undefined
    const counts = {
      input_tokens: complete ? countOf(prompt_n) + countOf(cache_n) : undefined,
      cache_read_tokens: countOf(cache_n),
      output_tokens: countOf(predicted_n),
    }
    return { lines: [{ counts }], complete }
  },
}

/** The unit of each output item that has a fee. */
const TOOL_UNITS = new Map<unknown, string>([
  ['web_search_call', 'web_searches'],
  ['file_search_call', 'storage_searches'],
  ['code_interpreter_call', 'code_executions'],
  ['image_generation_call', 'image_generations'],
])
/** Actions of the search tool that are not billed as searches. */
const FREE_ACTIONS = new Set<unknown>(['open_page', 'find_in_page', 'find'])

/** A stream's last event has the whole reply as its `response`. */
const inResponse = (path: string): DetailPaths => [`$.${path}`, `$.response.${path}`]
const TIER = inResponse('service_tier')
const ITEM_TYPES = inResponse('output[*].type')
const ACTION_TYPES = inResponse('output[*].action.type')
/** A shell that the provider hosts has a container's fee. One that the caller runs has none. */
const SHELL_CONTAINERS = inResponse('output[*].environment.container_id')

export const responsesUsage: UsageFormat = {
  ...BASICS,
  paths: inResponse('usage'),
  detailPaths: [...TIER, ...ITEM_TYPES, ...ACTION_TYPES, ...SHELL_CONTAINERS],
  closing: /\.done"/,
  read(usage: Fields, details: Details): CountsRead {
    const counts = countsOf(usage)
    for (const type of valuesAt(details, ITEM_TYPES)) {
      const unit = TOOL_UNITS.get(type)
      if (unit) counts[unit] = (counts[unit] ?? 0) + 1
    }
    if (valuesAt(details, SHELL_CONTAINERS).length > 0) counts.code_executions ??= 1
    if (counts.web_searches) {
      const free = valuesAt(details, ACTION_TYPES).filter((action) => FREE_ACTIONS.has(action))
      counts.web_searches = countOf(counts.web_searches - free.length)
    }
    return report(usage, counts, hasTokens(counts), valuesAt(details, TIER))
  },
}

/** Embeddings, reranking and moderation have no output, and some servers give only the total. */
export const inputUsage: UsageFormat = {
  ...BASICS,
  // The second is Cohere's, which vLLM has at `/v2/embed`. llama.cpp's `/embedding` has no count at all.
  paths: ['$.usage', '$.meta.billed_units'],
  read(usage: Fields): CountsRead {
    const counts = countsOf(usage)
    counts.input_tokens ??= countOf(usage.total_tokens) || undefined
    if (usage.image_tokens) {
      counts.input_image_tokens = countOf(usage.image_tokens)
      counts.input_tokens = countOf(usage.input_tokens) + counts.input_image_tokens
    }
    counts.output_tokens ??= 0
    return report(usage, counts, counts.input_tokens !== undefined)
  },
}

/** All the output of an image or speech API is of that medium, unless the reply says otherwise. */
function mediaUsage(unit: string): UsageFormat {
  return {
    ...BASICS,
    // An event holds base64, whose size does not show its tokens.
    streamBytesPerToken: 1000,
    read(usage: Fields): CountsRead {
      const counts = countsOf(usage)
      if (!usage.output_tokens_details) counts[unit] = counts.output_tokens
      return report(usage, counts, hasTokens(counts) || usage.cost_in_usd_ticks !== undefined)
    },
  }
}

export const imageUsage = mediaUsage('output_image_tokens')
export const speechUsage = mediaUsage('output_audio_tokens')

export const transcriptionUsage: UsageFormat = {
  ...BASICS,
  paths: ['$.usage', '$.duration'],
  markers: [END_OF_TOKENS, 'seconds"'],
  read(usage: Fields): CountsRead {
    const counts = countsOf(usage)
    // Whisper's `duration` is a number or, on some servers, a string.
    const seconds = countOf(usage.seconds ?? usage.prompt_audio_seconds ?? Number(usage['$.duration']))
    if (seconds > 0) Object.assign(counts, { audio_seconds: seconds, input_audio_seconds: seconds })
    return report(usage, counts, seconds > 0 || hasTokens(counts))
  },
}
