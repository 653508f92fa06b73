import { type Api, apiOf, type Dialect, STATE_HEADERS } from '@throughline/dialects'
import type { RequestHead } from '@throughline/http'
import {
  type Account,
  type EditSites,
  type Endpoint,
  type ExchangeRecord,
  GatewayError,
  type HeaderList,
  type RequestFacts,
} from '@throughline/stream'
import { type Access, authenticate } from './authenticate.ts'
import { isPreflight, listedOrigin, withoutOrigin } from './cors.ts'
import { detect } from './detect.ts'
import { checkedModel, decodedModel, missingModel } from './field-checks.ts'
import { checkMethod, refuseWebPages, requireAllowedPath, unlistedOrigin } from './guards.ts'
import type { Owner, Prefix } from './path-owners.ts'
import type { ServerSettings } from './settings.ts'

/** What is known of a request before its body. A scanner of the body adds to `model`, `facts` and `sites`. */
export interface Head {
  readonly dialect: Dialect
  readonly endpoint: Endpoint
  readonly api: Api
  readonly path: string
  readonly query: string
  readonly headers: HeaderList
  readonly account: Account | undefined
  model: string | undefined
  readonly facts: RequestFacts
  readonly sites: EditSites
}

/**
 * Detects the dialect and checks access, so that nothing is held for a request that will be refused.
 * Returns a promise only if a key has to be looked up elsewhere.
 */
export function readHead(request: RequestHead, settings: ServerSettings, record: ExchangeRecord): Head | Promise<Head> {
  const { method, path } = record
  const { cors, accounts } = settings
  const query = request.target.slice(path.length)
  if ((cors || accounts) && isPreflight(method, request.headers)) throw unlistedOrigin()
  const owner = detect(method, path, query, request.headers, settings.dialect)
  record.dialect = owner.dialect.name
  record.operation = owner.location.endpoint.operation

  const headers = listedOrigin(cors, request.headers) === undefined ? request.headers : withoutOrigin(request.headers)
  if (settings.refusesWebPages) refuseWebPages(headers.get('origin'), headers.get('host'))
  const access = accounts ? authenticate(headers, query, accounts) : { headers, query }
  if (access instanceof Promise) return access.then((granted) => headOf(request, owner, granted, record))
  return headOf(request, owner, access, record)
}

function headOf(
  request: RequestHead,
  { dialect, location, prefix }: Owner,
  { account, headers, query, lacksProviderKey = false }: Partial<Access> & Pick<Access, 'headers' | 'query'>,
  record: ExchangeRecord,
): Head {
  const { endpoint, modelRange, responseId } = location
  const { path } = record
  record.principal = account?.principal
  checkMethod(request, path, query, endpoint)
  const cut = untrustedLength(prefix, path, account)

  const api = apiOf(dialect, endpoint)
  const head: Head = {
    dialect,
    endpoint,
    api,
    path: cut === 0 ? path : path.slice(cut),
    query,
    headers,
    account,
    model: undefined,
    facts: { stream: api.streamsByDefault ?? false, lacksProviderKey },
    sites: {},
  }
  if (modelRange) {
    const [start, end] = modelRange
    head.model = decodedModel(path.slice(start, end))
    head.sites.model = { in: 'path', start: start - cut, end: end - cut }
  } else if (endpoint.modelIn === 'query') {
    readModelFromQuery(head)
  }
  record.model = head.model
  if (responseId) head.facts.responseId = responseId
  readConversationId(head)

  if (request.upgrade && endpoint.kind === 'websocket' && !endpoint.modelIn) {
    throw new GatewayError(
      'upgrade_required',
      'This WebSocket names its model in each frame and cannot be routed. Use HTTP.',
    )
  }
  if (account) checkCoverage(head, account, request.upgrade)
  return head
}

/**
 * How much to cut from the start of a tenant's path. To some backends a prefix names the model, as in
 * `/upstream/MODEL/v1/…`, so it is forwarded only if `allow_paths` lists it.
 */
export function untrustedLength(prefix: Prefix | undefined, path: string, account: Account | undefined): number {
  if (!prefix || !account) return 0
  if (!prefix.removable) requireAllowedPath(account, path, 'this path')
  return account.allowsPath(path) ? 0 : prefix.length
}

function readModelFromQuery(head: Head): void {
  const models = [...new URLSearchParams(head.query)].filter(([name]) => name.toLowerCase() === 'model')
  if (models.length === 0) return
  const site = /[?&]model=([^&]*)/d.exec(head.query)?.indices?.[1]
  if (!site || models.length > 1) throw missingModel('one plain "model" parameter in the query')
  head.model = checkedModel(models[0]?.[1])
  head.sites.model = { in: 'query', start: site[0], end: site[1] }
}

function readConversationId({ dialect, headers, facts }: Head): void {
  let id = headers.get('x-conversation-id')
  for (const name of dialect.sessionHeaders) id ||= headers.get(name)
  // opencode sends these in every dialect.
  id ||= headers.get('x-session-id') || headers.get('x-session-affinity')
  if (id) facts.conversationId = id
}

function checkCoverage({ endpoint, api, path, headers, facts }: Head, account: Account, upgrade: boolean): void {
  for (const [name, store] of STATE_HEADERS) {
    if (headers.get(name)) requireAllowedPath(account, `${store}/*`, `the stored state in ${name}`)
  }
  if (upgrade || endpoint.kind === 'websocket') requireAllowedPath(account, path, 'a WebSocket')
  else if (endpoint.kind !== 'opaque') return
  else if (!facts.responseId) requireAllowedPath(account, path, 'this path')
  else {
    // The proxy binding looks up the owner of a stored response.
    const coversStore = api.fields?.some(
      (field) => field.role === 'responseId' && account.allowsPath(`${field.store}/*`),
    )
    facts.mayNameAnyResponse = coversStore || account.allowsPath(path)
  }
}
