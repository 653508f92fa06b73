import { type IssuedIds, type RequestField, under } from '../field-table.ts'

const FILES = '/v1beta/files'
const CACHES = '/v1beta/cachedContents'
const FILE_SEARCH = '/v1beta/fileSearchStores'
const RAG = '/v1beta/ragCorpora'
const SEARCH = '/v1beta/dataStores'
const VOICES = '/v1beta/voices'
const CREDENTIALS = '/v1beta/credentials'

/** Google's JSON takes each name in camel case and in snake case, and one item in place of a list. */
function spellingsOf(path: string): string[] {
  let spellings = ['$']
  for (const step of path.split('.').slice(1)) {
    const names = [step, step.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase())]
    spellings = under(spellings, ...new Set(names.flatMap((name) => [name, name.replace('[*]', '')])))
  }
  return spellings
}

/** It also flattens lists within lists, to any depth. No client writes them, so they are refused. */
function inEverySpelling(fields: readonly RequestField[]): RequestField[] {
  const spelled = fields.map((field) => ({ ...field, paths: field.paths.flatMap(spellingsOf) }))
  const lists = spelled
    .flatMap(({ paths }) => paths)
    .flatMap((path) => [...path.matchAll(/\[\*\]/g)].map(({ index }) => path.slice(0, index)))
  return [...spelled, { role: 'nestedList', paths: [...new Set(lists)].map((list) => `${list}[*][*]`) }]
}

/** Any other URI names an uploaded file or a bucket, which the provider opens with the gateway's key. */
function isOnTheWeb(uri: string): boolean {
  const url = URL.parse(uri)
  if (url?.protocol !== 'https:' && url?.protocol !== 'http:') return false
  return !/(?:googleapis|cloud\.google)\.com\.?$/.test(url.hostname) && !/\/v1\w*\/files\//.test(url.pathname)
}

function isBuiltInVoice(voice: string): boolean {
  return !voice.includes('voice_')
}

const AUTH_MEMBERS = [
  'api_key_config.api_key_secret',
  'http_basic_auth_config.credential_secret',
  'google_service_account_config.service_account',
  'oauth_config.service_account',
  'oidc_config.service_account',
]

function contentFields(roots: readonly string[]): RequestField[] {
  const config = under(roots, 'generation_config')
  const parts = under(roots, 'contents[*].parts[*]', 'system_instruction.parts[*]')
  const rag = under(roots, 'tools[*].retrieval.vertex_rag_store')
  const search = under(roots, 'tools[*].retrieval.vertex_ai_search')
  const externalApi = under(roots, 'tools[*].retrieval.external_api')
  const speakers = under(config, 'speech_config', 'speech_config.multi_speaker_voice_config.speaker_voice_configs[*]')
  return [
    { role: 'outputCap', paths: under(config, 'max_output_tokens') },
    { role: 'choices', paths: under(config, 'candidate_count') },
    { role: 'priceContext', paths: under(roots, 'service_tier') },
    {
      role: 'fallbackModel',
      paths: [...under(roots, 'model'), ...under(config, 'routing_config.manual_mode.model_name')],
    },
    { role: 'toolModel', paths: under(rag, 'rag_retrieval_config.ranking.llm_ranker.model_name') },
    { role: 'providerChoice', paths: under(config, 'routing_config.auto_mode.model_routing_preference') },
    { role: 'state', store: CACHES, paths: under(roots, 'cached_content') },
    {
      role: 'state',
      store: FILES,
      paths: under(parts, 'file_data.file_uri', 'function_response.parts[*].file_data.file_uri'),
      isPublic: isOnTheWeb,
    },
    { role: 'state', store: FILE_SEARCH, paths: under(roots, 'tools[*].file_search.file_search_store_names[*]') },
    { role: 'state', store: RAG, paths: under(rag, 'rag_corpora[*]', 'rag_resources[*].rag_corpus') },
    { role: 'state', store: SEARCH, paths: under(search, 'datastore', 'engine', 'data_store_specs[*].data_store') },
    // Vertex sends the project's secret, or a service account's token, to an endpoint that the caller names.
    {
      role: 'state',
      store: CREDENTIALS,
      paths: [
        ...under(externalApi, 'api_auth.api_key_config.api_key_secret_version'),
        ...under(under(externalApi, 'auth_config'), ...AUTH_MEMBERS),
      ],
    },
    { role: 'state', store: VOICES, paths: under(speakers, 'voice_config.voice'), isPublic: isBuiltInVoice },
  ]
}

export const content = inEverySpelling(contentFields(['$']))
export const tokenCount = inEverySpelling(contentFields(['$', '$.generate_content_request']))

export const embeddings = inEverySpelling([
  { role: 'fallbackModel', paths: ['$.model', '$.requests[*].model'] },
  {
    role: 'state',
    store: FILES,
    paths: under(['$', '$.requests[*]'], 'content.parts[*].file_data.file_uri'),
    isPublic: isOnTheWeb,
  },
])

const STEPS = ['$.input[*]']

export const interactions = inEverySpelling([
  { role: 'stream', paths: ['$.stream'] },
  { role: 'outputCap', paths: ['$.generation_config.max_output_tokens'] },
  { role: 'priceContext', paths: ['$.service_tier'] },
  { role: 'store', paths: ['$.store'] },
  { role: 'unmetered', paths: ['$.background', '$.agent'] },
  { role: 'toolModel', paths: ['$.agent_config.model'] },
  { role: 'responseId', store: '/v1beta/interactions', kind: 'response', paths: ['$.previous_interaction_id'] },
  {
    role: 'state',
    store: '/v1beta/environments',
    kind: 'container',
    paths: ['$.environment', '$.environment.environment_id'],
    // This one asks for a new environment.
    isPublic: (name) => name === 'remote',
  },
  {
    role: 'state',
    store: CREDENTIALS,
    paths: ['$.environment.env.*.credential', '$.environment.network.allowlist[*].credential'],
  },
  { role: 'state', store: CACHES, paths: ['$.cached_content'] },
  {
    role: 'state',
    store: FILES,
    paths: [
      ...under(STEPS, 'uri', 'content[*].uri', 'summary[*].uri'),
      '$.environment.sources[*].source',
      '$.response_format[*].gcs_uri',
    ],
    isPublic: isOnTheWeb,
  },
  { role: 'state', store: FILE_SEARCH, paths: ['$.tools[*].file_search_store_names[*]'] },
  { role: 'state', store: RAG, paths: ['$.tools[*].rag_store_config.rag_resources[*].rag_corpus'] },
  { role: 'state', store: SEARCH, paths: under(['$.tools[*].vertex_ai_search_config'], 'datastores[*]', 'engine') },
  {
    role: 'state',
    store: VOICES,
    paths: under(['$.generation_config'], 'speech_config[*].voice', 'speech_config.speakers[*].voice'),
    isPublic: isBuiltInVoice,
  },
]).concat({
  // A result that is one object is the function's own data, and only a list holds content.
  role: 'state',
  store: FILES,
  paths: under([...STEPS, '$.input', '$.input[*].content[*]'], 'result[*].uri'),
  isPublic: isOnTheWeb,
})

const INTERACTION = ['$', '$.interaction']

export const interactionIds: IssuedIds = {
  fields: [
    { kind: 'response', when: 'stored', paths: under(INTERACTION, 'id') },
    { kind: 'container', paths: under(INTERACTION, 'environment_id') },
  ],
  markers: ['"interaction"'],
}
