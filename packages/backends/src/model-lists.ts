import { hash } from 'node:crypto'
import {
  ACCOUNT_HEADERS,
  type Dialect,
  type Fields,
  fieldsOf,
  KEY_HEADERS,
  takeKeysFromQuery,
} from '@throughline/dialects'
import { GatewayError, type Principal } from '@throughline/stream'
import { LRUCache } from 'lru-cache'
import { CachedList, type ModelLookup, type OwnModels } from './cached-list.ts'
import { type CallerHead, type OwnCallSettings, OwnCalls } from './own-calls.ts'

const MAX_PAGES = 10
const MAX_MODELS = 5000
const MAX_NAME_LENGTH = 1024
const MAX_LISTS = 1000
/** Of all the lists of one backend, as JSON. */
const MAX_CACHED_BYTES = 32 * 2 ** 20
const MAX_FETCHES = 64

const NOBODY: CallerHead = { query: '', headers: [] }
const ACCOUNT = new Set([...KEY_HEADERS, ...ACCOUNT_HEADERS])
/** A proxy before the backend may have a key of its own, and Anthropic takes a login's token only with a beta. */
const BEARS_ON_ACCOUNT = /auth|key|token|secret|^anthropic-beta$/

export interface ModelListOptions {
  /** Milliseconds since the epoch. */
  readonly now: () => number
  readonly warn: (message: string) => void
}

/** Fetches and caches one backend's own lists of models. */
export class ModelLists {
  readonly #settings: OwnCallSettings
  readonly #options: ModelListOptions
  readonly #calls: OwnCalls
  /** By dialect, and for a `key: caller` client, by caller too. Made at the first use, since it allocates all its entries at once. */
  #lists: LRUCache<string, { readonly list: CachedList }> | undefined
  #fetches = 0
  #lastWarning: string | undefined

  constructor(settings: OwnCallSettings, options: ModelListOptions) {
    this.#settings = settings
    this.#options = options
    this.#calls = new OwnCalls(settings)
  }

  /** Unless `patient`, it answers within two seconds with what it has. Never rejects. */
  get(dialect: Dialect, caller: CallerHead, principal: Principal | undefined, patient: boolean): Promise<ModelLookup> {
    const { passesCallerKey } = this.#settings
    // All that is sent of a caller's request is in the cache's key, so nobody gets a list that another's key opened.
    const sent = passesCallerKey ? credentialsOf(caller) : NOBODY
    const key = passesCallerKey ? hash('sha256', JSON.stringify([dialect.name, principal, sent])) : dialect.name
    this.#lists ??= new LRUCache({ max: MAX_LISTS, maxSize: MAX_CACHED_BYTES })
    const lists = this.#lists
    const known = lists.get(key)
    if (known) return known.list.get(patient)

    const list = new CachedList(async (signal) => {
      const models = await this.#fetchModels(dialect, sent, signal)
      lists.set(key, { list }, { size: Math.min(JSON.stringify([...models]).length, MAX_CACHED_BYTES) })
      return models
    }, this.#options.now)
    lists.set(key, { list }, { size: 1 })
    return list.get(patient)
  }

  /** The list as it is now, for the gateway's own key. */
  fetch(dialect: Dialect, signal: AbortSignal): Promise<OwnModels> {
    return this.#fetchModels(dialect, NOBODY, signal)
  }

  close(): void {
    this.#calls.close()
  }

  async #fetchModels(dialect: Dialect, sent: CallerHead, signal: AbortSignal): Promise<OwnModels> {
    try {
      if (++this.#fetches > MAX_FETCHES) throw new GatewayError('overloaded', 'too many are being fetched')
      return await this.#readPages(dialect, sent, signal)
    } catch (thrown) {
      const { code, message, fault } = GatewayError.from(thrown)
      const error = new GatewayError(code, `Cannot list the models of ${this.#settings.name}: ${message}.`, { fault })
      if (code !== 'unauthenticated' && error.message !== this.#lastWarning) {
        this.#lastWarning = error.message
        this.#options.warn(error.message)
      }
      throw error
    } finally {
      this.#fetches--
    }
  }

  async #readPages(dialect: Dialect, sent: CallerHead, signal: AbortSignal): Promise<OwnModels> {
    const format = dialect.models
    const headers = [...sent.headers, ...(format.headers ?? [])]
    const models = new Map<string, Fields>()
    let parameters: Record<string, string> | undefined = format.query ?? {}
    for (let page = 0; parameters && page < MAX_PAGES && models.size < MAX_MODELS; page++) {
      const pairs: string[] = [sent.query.slice(1), `${new URLSearchParams(parameters)}`].filter(Boolean)
      const query: string = pairs.length > 0 ? `?${pairs.join('&')}` : ''
      const reply: unknown = await this.#calls.getJson(dialect, format.path, { query, headers }, signal)
      const entries = format.entriesIn(reply)
      if (!Array.isArray(entries))
        throw new GatewayError('upstream_unreachable', 'its reply is not a list of models', { fault: 'unfit' })
      for (const entry of entries.slice(0, MAX_MODELS - models.size).map(fieldsOf)) {
        const name = format.nameOf(entry)
        if (typeof name === 'string' && name !== '' && name.length <= MAX_NAME_LENGTH) models.set(name, entry)
      }
      const next: Record<string, string> | undefined = format.nextPage?.(fieldsOf(reply))
      parameters = next && { ...format.query, ...next }
    }
    return models
  }
}

function credentialsOf({ query, headers }: CallerHead): CallerHead {
  const others = new Set(takeKeysFromQuery(query, () => true).split(/[?&]/))
  const keys = query.split(/[?&]/).filter((pair) => !others.has(pair))
  return {
    query: keys.length > 0 ? `?${keys.join('&')}` : '',
    headers: headers.filter((_, i) => {
      const name = (headers[i - (i % 2)] as string).toLowerCase()
      return ACCOUNT.has(name) || BEARS_ON_ACCOUNT.test(name)
    }),
  }
}
