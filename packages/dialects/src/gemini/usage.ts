import type { HeaderList } from '@throughline/stream'
import type { CountsRead, UsageFormat } from '../dialect.ts'
import {
  contextOf,
  countOf,
  type Details,
  type DraftCounts,
  END_OF_TOKENS,
  type Fields,
  hasTokens,
  listOf,
  reportedCount,
  textOf,
} from '../reply-values.ts'

/** The same amounts, as either API spells them. The prompt includes the cache; thoughts and tool prompts come on top. */
interface Amounts {
  readonly prompt: unknown
  readonly cached: unknown
  readonly toolPrompt: unknown
  readonly output: unknown
  readonly thoughts: unknown
  readonly total: unknown
  /** Lists of a modality and its tokens. */
  readonly promptParts: unknown
  readonly cachedParts: unknown
  readonly toolPromptParts: unknown
  readonly outputParts: unknown
}

/** Text is what is left. A document is billed as images of its pages. */
const MEDIA = new Map<unknown, string>([
  ['audio', 'audio'],
  ['image', 'image'],
  ['document', 'image'],
  ['video', 'video'],
])

function addMedia(counts: DraftCounts, parts: unknown, unitOf: (medium: string) => string): void {
  for (const { modality, tokenCount, tokens } of listOf(parts)) {
    const medium = MEDIA.get(textOf(modality)?.toLowerCase())
    if (medium) counts[unitOf(medium)] = (counts[unitOf(medium)] ?? 0) + countOf(tokenCount ?? tokens)
  }
}

function countsOf(amounts: Amounts): DraftCounts {
  const prompt = reportedCount(amounts.prompt)
  const input = prompt === undefined ? undefined : prompt + countOf(amounts.toolPrompt)
  const thoughts = countOf(amounts.thoughts)
  // A count of zero is left out, so only the total tells an empty answer from one that is not counted yet.
  const hasOutput = amounts.output !== undefined || (amounts.total !== undefined && input !== undefined)
  const counts: DraftCounts = {
    input_tokens: input,
    cache_read_tokens: countOf(amounts.cached),
    output_tokens: hasOutput ? countOf(amounts.output) + thoughts : undefined,
    output_reasoning_tokens: thoughts,
  }
  addMedia(counts, amounts.promptParts, (medium) => `input_${medium}_tokens`)
  addMedia(counts, amounts.toolPromptParts, (medium) => `input_${medium}_tokens`)
  addMedia(counts, amounts.cachedParts, (medium) => `cache_${medium}_read_tokens`)
  addMedia(counts, amounts.outputParts, (medium) => `output_${medium}_tokens`)
  return counts
}

/** Up to Gemini 2.5 a grounded prompt has one fee. Later models have one for each query. */
function searchesBilled(queries: number, model: string): number {
  return /gemini-[12]\./.test(model) ? Math.min(queries, 1) : queries
}

function isMasked(query: string, headers: HeaderList): boolean {
  const parameters = new URLSearchParams(query)
  return parameters.has('fields') || parameters.has('$fields') || headers.get('x-goog-fieldmask') !== undefined
}

function contentCounts(usage: Fields): DraftCounts {
  return countsOf({
    prompt: usage.promptTokenCount,
    cached: usage.cachedContentTokenCount,
    toolPrompt: usage.toolUsePromptTokenCount,
    output: usage.candidatesTokenCount,
    thoughts: usage.thoughtsTokenCount,
    total: usage.totalTokenCount,
    // Embeddings spell it without the `s`.
    promptParts: usage.promptTokensDetails ?? usage.promptTokenDetails,
    cachedParts: usage.cacheTokensDetails,
    toolPromptParts: usage.toolUsePromptTokensDetails,
    outputParts: usage.candidatesTokensDetails,
  })
}

const GROUNDING = '$.candidates[*].groundingMetadata'
const QUERIES = [`${GROUNDING}.webSearchQueries[*]`, `${GROUNDING}.imageSearchQueries[*]`]
/** Maps and Vertex AI Search have fees that the catalogue lacks. */
const OTHER_GROUNDING = [`${GROUNDING}.groundingChunks[*].maps.placeId`, `${GROUNDING}.retrievalQueries[*]`]

export const contentUsage: UsageFormat = {
  paths: [],
  runningPaths: ['$.usageMetadata'],
  endsWithRunningCounts: true,
  detailPaths: [...QUERIES, ...OTHER_GROUNDING],
  markers: ['TokenCount"', 'groundingMetadata"'],
  closing: /"finishReason"/,
  streamBytesPerToken: 20,
  isMasked,
  read(usage: Fields, details: Details, model: string): CountsRead {
    const counts = contentCounts(usage)
    if (counts.input_tokens !== undefined && counts.output_tokens !== undefined) {
      // With a field mask, the answer or the thoughts may be counted only in the total.
      counts.output_tokens = Math.max(counts.output_tokens, countOf(usage.totalTokenCount) - counts.input_tokens)
    }
    // A stream may repeat a query in several events.
    const queries = new Set(QUERIES.flatMap((path) => details[path] ?? []).filter(Boolean))
    if (queries.size > 0) counts.web_searches = searchesBilled(queries.size, model)
    if (OTHER_GROUNDING.some((path) => details[path])) counts.tool_calls = 1
    const { context, mentions } = contextOf({ service_tier: usage.serviceTier ?? usage.trafficType })
    return {
      lines: [{ counts }],
      context,
      mentions,
      complete: hasTokens(counts),
    }
  },
}

export const embeddingUsage: UsageFormat = {
  paths: ['$.usageMetadata'],
  markers: ['TokenCount"'],
  streamBytesPerToken: 20,
  isMasked,
  read(usage: Fields): CountsRead {
    const counts = contentCounts(usage)
    counts.output_tokens = 0
    return { lines: [{ counts }], complete: counts.input_tokens !== undefined }
  },
}

export const interactionUsage: UsageFormat = {
  paths: ['$.interaction.usage'],
  // In a whole reply this is final. In a stream it covers the steps so far.
  runningPaths: ['$.usage'],
  endsWithRunningCounts: true,
  detailPaths: ['$.service_tier', '$.interaction.service_tier'],
  markers: [END_OF_TOKENS],
  closing: /step\.stop/,
  streamBytesPerToken: 20,
  isMasked,
  read(usage: Fields, details: Details, model: string): CountsRead {
    const counts = countsOf({
      prompt: usage.total_input_tokens,
      cached: usage.total_cached_tokens,
      toolPrompt: usage.total_tool_use_tokens,
      output: usage.total_output_tokens,
      thoughts: usage.total_thought_tokens,
      total: usage.total_tokens,
      promptParts: usage.input_tokens_by_modality,
      cachedParts: usage.cached_tokens_by_modality,
      toolPromptParts: usage.tool_use_tokens_by_modality,
      outputParts: usage.output_tokens_by_modality,
    })
    for (const { type, count } of listOf(usage.grounding_tool_count)) {
      if (type === 'google_search') counts.web_searches = searchesBilled(countOf(count), model)
      else counts.tool_calls = (counts.tool_calls ?? 0) + countOf(count)
    }
    const tier = (details['$.interaction.service_tier'] ?? details['$.service_tier'])?.at(-1)
    const complete = hasTokens(counts)
    // The total may hold "internal" tokens too, and nothing says whether those are billed.
    const estimated = countOf(usage.total_tokens) > (counts.input_tokens ?? 0) + (counts.output_tokens ?? 0)
    return { lines: [{ counts }], ...contextOf({ service_tier: tier }), estimated, complete }
  },
}
