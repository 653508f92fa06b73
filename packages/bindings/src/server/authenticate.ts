import {
  KEY_HEADERS,
  keyInHeader,
  SUBPROTOCOL_HEADER,
  takeKeysFromQuery,
  takeKeysFromSubprotocols,
} from '@throughline/dialects'
import type { Budget } from '@throughline/ledger'
import { type Account, GatewayError, type HeaderList, HeaderNames } from '@throughline/stream'

const OWN_KEY_HEADER = 'x-throughline-key'
const PLACES = new HeaderNames([OWN_KEY_HEADER, SUBPROTOCOL_HEADER, ...KEY_HEADERS])
const COOKIE = new HeaderNames(['cookie'])
/** Each is hashed and may be looked up in the store. */
const MAX_KEYS = 16

type Found = Account | undefined

export interface Accounts {
  /** Undefined for a key that is no tenant's. It returns a promise only if it must, and rejects that with a `GatewayError`. */
  find(key: string): Found | Promise<Found>
  /** Why `find` gave nothing, if there is more to say than that the key is unknown. */
  explain(key: string): string | undefined
  budgetsOf(account: Account): Promise<readonly Budget[]>
}

export interface Access {
  readonly account: Account
  /** With every tenant key removed, so that none goes upstream. */
  readonly headers: HeaderList
  readonly query: string
  readonly lacksProviderKey: boolean
}

/** Looks up the key in every place where any dialect puts one. */
export function authenticate(headers: HeaderList, query: string, accounts: Accounts): Access | Promise<Access> {
  // Lists, since a Map would hash each key, and a token is a kilobyte.
  const keys: string[] = []
  const lookups: (Found | Promise<Found>)[] = []
  let waits = false
  const taken = takeTenantKeys(headers, query, (key) => {
    if (keys.length === MAX_KEYS) return undefined
    let index = keys.indexOf(key)
    if (index === -1) {
      index = keys.push(key) - 1
      lookups.push(accounts.find(key))
    }
    const found = lookups[index]
    if (!(found instanceof Promise)) return found
    waits = true
    return undefined
  })
  const conclude = (access: Access | GatewayError): Access => {
    if (keys.length === MAX_KEYS) throw new GatewayError('invalid_request', 'The request carries too many keys.')
    if (!(access instanceof GatewayError)) return access
    // If our own header is present, any other key is the provider's.
    const ownKey = headers.get(OWN_KEY_HEADER)
    const reason = (ownKey ? [keyInHeader(ownKey)] : keys).map((key) => accounts.explain(key)).find(Boolean)
    throw reason ? new GatewayError('unauthenticated', reason) : access
  }
  if (!waits) return conclude(taken)
  return Promise.all(lookups).then((found) =>
    conclude(takeTenantKeys(headers, query, (key) => found[keys.indexOf(key)])),
  )
}

function takeTenantKeys(sent: HeaderList, sentQuery: string, find: (key: string) => Found): Access | GatewayError {
  let account: Found
  let tenantKey = ''
  let otherKeys = 0
  let ownKeyIsWrong = false
  const takes = (key: string, overrides = false): boolean => {
    const holder = find(key)
    if (!holder) otherKeys++
    else if (overrides || !account) [account, tenantKey] = [holder, key]
    return holder !== undefined
  }
  let headers = sent.rewrite(PLACES, (name, value) => {
    if (name === SUBPROTOCOL_HEADER) return takeKeysFromSubprotocols(value, takes)
    if (takes(keyInHeader(value), name === OWN_KEY_HEADER)) return undefined
    ownKeyIsWrong ||= name === OWN_KEY_HEADER
    return value
  })
  const query = takeKeysFromQuery(sentQuery, takes)

  if (ownKeyIsWrong) return new GatewayError('unauthenticated', `The key in ${OWN_KEY_HEADER} is not valid.`)
  if (!account) {
    const cause = otherKeys > 0 ? 'The API key is not a tenant key of this gateway' : 'This gateway needs a tenant key'
    return new GatewayError('unauthenticated', `${cause}. Send one as the SDK's API key or in ${OWN_KEY_HEADER}.`)
  }
  if (headers.get('cookie')?.includes(tenantKey)) {
    headers = headers.rewrite(COOKIE, (_, value) => (value.includes(tenantKey) ? undefined : value))
  }
  return { account, headers, query, lacksProviderKey: otherKeys === 0 }
}
