import type { Match } from '@throughline/json-path'
import { bucketUrls, type IssuedIds, type Members, type RequestField, under, type Within } from '../field-table.ts'
import { openRouterFields } from '../openrouter.ts'

const FILES = '/v1/files'
const VOICES = '/v1/audio/voices'

const generation: RequestField[] = [
  { role: 'stream', paths: ['$.stream'] },
  { role: 'priceContext', paths: ['$.service_tier'] },
  { role: 'cacheKey', paths: ['$.prompt_cache_key'] },
  { role: 'toolModel', paths: ['$.moderation.model', '$.tools[*].model'] },
  // LiteLLM's field.
  { role: 'fallbackModel', paths: ['$.fallbacks[*]', '$.fallbacks[*].model'] },
]

// `n_predict` and `n_cmpl` are llama.cpp's.
export const completions: RequestField[] = [
  ...generation,
  { role: 'streamOptions', paths: ['$.stream_options'] },
  { role: 'includeUsage', paths: ['$.stream_options.include_usage'] },
  { role: 'outputCap', paths: ['$.max_completion_tokens', '$.max_tokens', '$.n_predict'] },
  { role: 'choices', paths: ['$.n', '$.best_of', '$.n_cmpl'] },
  ...openRouterFields(['$.tools[*]']),
]

export const chatMedia = bucketUrls(
  under(
    ['$.messages[*].content[*]'],
    'image_url',
    'image_url.url',
    'video_url.url',
    'input_audio.data',
    'file.file_data',
  ),
)

export const chat: RequestField[] = [
  ...completions,
  ...chatMedia,
  { role: 'state', store: FILES, paths: under(['$.messages[*].content[*]'], 'file.file_id', 'file_id') },
  { role: 'state', store: VOICES, paths: ['$.audio.voice.id'] },
  { role: 'state', store: '/v1/chat/completions', kind: 'audio', paths: ['$.messages[*].audio.id'] },
  { role: 'issues', kinds: ['audio'], paths: ['$.audio'] },
  // Gemini's field, on its OpenAI endpoint.
  { role: 'state', store: '/v1beta/cachedContents', paths: ['$.extra_body.google.cached_content'] },
]

export const chatIds: IssuedIds = {
  fields: [{ kind: 'audio', when: 'asked', paths: under(['$.choices[*]'], 'message.audio.id', 'delta.audio.id') }],
  markers: ['"audio"'],
}

const ROLES = ['user', 'assistant', 'system', 'developer']

/** An item with an id refers to a stored one, unless it brings what the provider would otherwise look up. */
function refersToStored([type, role, content, part, encrypted, result]: Members): boolean {
  if (!type || type.kind === 'scalar') {
    return !content || !ROLES.some((name) => role?.is(name))
  }
  if (type.is('reasoning') || type.is('compaction')) return !isText(encrypted) && !part
  return type.is('item_reference') || (type.is('image_generation_call') && !isText(result))
}

function isText(member: Match | undefined): boolean {
  return member?.kind === 'string' && member.end - member.start > '""'.length
}

function references(objects: readonly string[]): Within {
  return {
    objects,
    members: ['type', 'role', 'content', 'content[*]', 'encrypted_content', 'result'],
    applies: refersToStored,
  }
}

const ITEMS = ['$.input[*]']
/** An item can add tools in the middle of a conversation. */
const TOOLS = ['$.tools[*]', '$.input[*].tools[*]']

export const responses: RequestField[] = [
  ...generation,
  { role: 'outputCap', paths: ['$.max_output_tokens', '$.n_predict'] },
  { role: 'store', paths: ['$.store'] },
  { role: 'unmetered', paths: ['$.background'] },
  { role: 'toolModel', paths: ['$.input[*].tools[*].model'] },
  { role: 'responseId', store: '/v1/responses', kind: 'response', paths: ['$.previous_response_id'] },
  { role: 'state', store: '/v1/responses', kind: 'item', paths: under(ITEMS, 'id'), within: references(ITEMS) },
  { role: 'state', store: '/v1/conversations', paths: ['$.conversation', '$.conversation.id'] },
  { role: 'state', store: '/v1/prompts', paths: ['$.prompt', '$.prompt.id'] },
  {
    role: 'state',
    store: FILES,
    paths: [
      ...under(ITEMS, 'content[*].file_id', 'output[*].file_id', 'output.file_id'),
      ...under(TOOLS, 'container.file_ids[*]', 'environment.file_ids[*]', 'input_image_mask.file_id'),
      '$.prompt.variables.*.file_id',
    ],
  },
  {
    role: 'state',
    store: '/v1/containers',
    kind: 'container',
    paths: [
      ...under(ITEMS, 'container_id', 'environment.container_id'),
      ...under(TOOLS, 'container', 'environment.container_id'),
    ],
  },
  ...bucketUrls(under(under(ITEMS, 'content[*]', 'output[*]'), 'image_url', 'file_url')),
  { role: 'state', store: '/v1/vector_stores', paths: under(TOOLS, 'vector_store_ids[*]') },
  { role: 'state', store: '/v1/skills', paths: under(TOOLS, 'environment.skills[*].skill_id') },
  { role: 'state', store: '/v1/tunnels', paths: under(TOOLS, 'tunnel_id') },
  ...openRouterFields(TOOLS),
]

const OUTPUT = ['$.item', '$.output[*]', '$.response.output[*]']

/** A compaction's output repeats items of its input, whose ids the caller chose. Those are not kept as its own. */
export const compactionIds: IssuedIds = {
  fields: [{ kind: 'response', when: 'stored', paths: ['$.id', '$.response.id'] }],
  // The ends of "item" and "response". A marker that starts with a byte as common as a quote is slow to search for.
  markers: ['tem"', 'ponse"'],
}

export const responseIds: IssuedIds = {
  fields: [
    ...compactionIds.fields,
    { kind: 'item', when: 'stored', paths: under(OUTPUT, 'id') },
    // Some servers do not encrypt reasoning. Their items come back looking like references, though nothing was stored.
    { kind: 'item', when: 'unstored', paths: under(OUTPUT, 'id'), within: references(OUTPUT) },
    { kind: 'container', paths: under(OUTPUT, 'container_id', 'environment.container_id') },
  ],
  markers: compactionIds.markers,
}

export const images: RequestField[] = [
  { role: 'stream', paths: ['$.stream'] },
  { role: 'choices', paths: ['$.n'] },
  { role: 'state', store: FILES, paths: ['$.images[*].file_id', '$.mask.file_id'] },
]

export const speech: RequestField[] = [
  { role: 'speech', paths: ['$.input'] },
  { role: 'state', store: VOICES, paths: ['$.voice.id'] },
]
