import { applySplices, compilePaths, cutMembers, Extractor, type Match } from '@throughline/json-path'
import type { Endpoint, Splice } from '@throughline/stream'
import {
  type Call,
  isMakersForm,
  LAGS_BEHIND,
  type MakerRequest,
  type Place,
  type Platform,
  type PlatformRequest,
} from './platform.ts'

const MEMBERS = compilePaths(['$.model', '$.stream', '$.anthropic_version'])
const VERSION_HEADER = 'anthropic-version'
const FIRST_VERSION = '2023-06-01'
/** The caller's version, and its project, in whose place the client's goes. */
const GEMINI_PREFIX = /^(?:.*?\/v1(?:beta1?|alpha)?(?=\/))?(?:\/projects\/[^/]+\/locations\/[^/]+)?/
/** Claude before 4.5 costs the same everywhere. */
const OLDER_CLAUDE = /^claude-(?:3|\w+-4(?:-[01])?(?:$|@|-20))/

export const vertex: Platform = {
  cloud: 'google',
  provider: 'vertex',
  dialects: ['anthropic', 'gemini', 'openai'],
  origin(location) {
    if (location === 'global') return 'https://aiplatform.googleapis.com'
    const isMultiRegion = location === 'us' || location === 'eu'
    return `https://${isMultiRegion ? `aiplatform.${location}.rep` : `${location}-aiplatform`}.googleapis.com`
  },
  serves,
  path,
  keyHeader: (dialect) => (dialect === 'gemini' ? undefined : 'authorization'),
  edit,
  premium: (model, location) =>
    location !== 'global' && model.startsWith('claude-') && !OLDER_CLAUDE.test(model) ? 1.1 : 1,
  errorSigns: {
    ...LAGS_BEHIND,
    account: { codes: /^FAILED_PRECONDITION$/ },
    model: { codes: /^NOT_FOUND$/ },
  },
}

function serves(dialect: string, endpoint: Endpoint): boolean {
  if (dialect === 'openai') return endpoint.api === 'chat' && isMakersForm(endpoint)
  if (dialect === 'anthropic') return endpoint.body !== undefined
  return endpoint.kind !== 'model-list' && endpoint.operation !== 'get_model' && endpoint.api !== 'batchEmbeddings'
}

function path({ dialect, endpoint, path, model = '', stream }: Call, { project, location }: Place): string {
  const place = `/projects/${project}/locations/${location}`
  if (dialect.name === 'openai') return `/v1${place}/endpoints/openapi/chat/completions`
  if (dialect.name === 'gemini') {
    const rest = path.replace(GEMINI_PREFIX, '').replace(/^\/models\//, '/publishers/google/models/')
    return `/${path.startsWith('/v1/') ? 'v1' : 'v1beta1'}${place}${rest}`
  }
  const models = `/v1${place}/publishers/anthropic/models`
  if (endpoint.kind === 'lookup') return `${models}/count-tokens:rawPredict`
  const streams = endpoint.modelIn === 'path' ? /:streamRawPredict\/*$/.test(path) : stream
  // UTF-8 replaces half of a surrogate pair, which cannot be encoded.
  const segment = encodeURIComponent(Buffer.from(model).toString()).replaceAll('%40', '@')
  return `${models}/${segment}:${streams ? 'streamRawPredict' : 'rawPredict'}`
}

/** Claude's model moves from the body to the path, and its version from a header to the body. */
function edit({ dialect, endpoint }: Call, request: MakerRequest): PlatformRequest | undefined {
  if (dialect.name !== 'anthropic' || !isMakersForm(endpoint)) return undefined
  const { body, query } = request
  const found: Match[] = []
  const extractor = new Extractor(MEMBERS, { onMatch: (match) => (found[match.index] = match) })
  for (const chunk of body) extractor.write(chunk)
  const [model, stream, version] = found

  const brace = extractor.closeOffset
  const cut = model && endpoint.kind === 'inference' ? cutMembers(body, [model]) : []
  const splices: Splice[] = [...cut]
  if (!version) {
    const asked = request.header(VERSION_HEADER) ?? FIRST_VERSION
    const member = `"anthropic_version":${JSON.stringify(asked === FIRST_VERSION ? 'vertex-2023-10-16' : asked)}`
    const wasAlone = cut.some(({ start, end }) => start === model?.keyStart && end === brace)
    splices.push({ start: brace, end: brace, text: wasAlone ? member : `,${member}` })
  }
  const pairs = query.split(/^\?|&/).filter((pair) => pair !== '' && pair !== 'beta=true')
  return {
    query: pairs.length > 0 ? `?${pairs.join('&')}` : '',
    body: applySplices(body, splices),
    stream: stream?.value() === true,
    movedHeader: VERSION_HEADER,
  }
}
