import { type Budget, ownersOf, readBudgets } from '@throughline/ledger'
import { type Account, GatewayError } from '@throughline/stream'
import { LRUCache } from 'lru-cache'
import { digestOf, KEY_PREFIX } from '../config/key-digest.ts'
import type { Directory } from './directory.ts'
import type { Tokens, VerifiedToken } from './tokens.ts'

/** Past these, the least recently used is looked up or verified again. Tokens expire soon, so fewer are kept. */
const CACHED_KEYS = 200_000
const CACHED_TOKENS = 20_000
/** A JWT's header is a JSON object, and this is how one starts in base64url. */
const TOKEN_START = /^e[wy]/

interface Cached {
  readonly account: Account
  readonly expiresAt: number
  /** The registry's revision, taken before the account was read. */
  readonly revision: number
}

interface CachedToken extends Cached {
  readonly token: VerifiedToken
}

/** Finds the account of a key in the config, a stored key or a JWT. It lasts as long as its config. */
export class Credentials {
  readonly #directory: Directory
  readonly #tokens: Tokens | undefined
  readonly #now: () => number
  /** All three are by digest, so no secret is kept and the time of a lookup says nothing of one. */
  readonly #configured: ReadonlyMap<string, Account>
  readonly #stored = growingCache<Cached>(CACHED_KEYS)
  readonly #verified = growingCache<CachedToken>(CACHED_TOKENS)
  readonly #readings = new Map<string, Promise<Budget[]>>()

  constructor(directory: Directory, tokens: Tokens | undefined, now: () => number) {
    this.#directory = directory
    this.#tokens = tokens
    this.#now = now
    this.#configured = directory.accounts.byKey()
  }

  /**
   * Gives nothing for a secret that is not this gateway's, which may be a provider's key.
   * One that is ours and no longer valid is an error, so that it cannot be taken for a provider's and sent on.
   */
  find(secret: string): Account | undefined | Promise<Account | undefined> {
    const digest = digestOf(secret)
    const configured = this.#configured.get(digest)
    if (configured) return configured
    if (secret.startsWith(KEY_PREFIX)) {
      const cached = this.#stored.get(digest)
      return cached && this.#holds(cached) ? cached.account : this.#findStored(digest)
    }
    const tokens = this.#tokens
    if (!tokens || !TOKEN_START.test(secret)) return undefined
    const cached = this.#verified.get(digest)
    if (cached?.token.generation === tokens.keys.generation && cached.expiresAt > this.#now()) {
      return this.#isCurrent(cached) ? cached.account : this.#signIn(digest, cached.token)
    }
    if (tokens.whyForeign(secret)) return undefined
    return tokens.verify(secret).then((token) => this.#signIn(digest, token))
  }

  /** Why `find` gave nothing, if there is more to say than that the key is unknown. */
  explain(secret: string): string | undefined {
    return TOKEN_START.test(secret) ? this.#tokens?.whyForeign(secret) : undefined
  }

  /** No limit counts these calls, so each account has one at the store at a time. */
  budgetsOf({ principal, payer }: Account): Promise<Budget[]> {
    const name = JSON.stringify(principal)
    const reading =
      this.#readings.get(name) ??
      readBudgets(this.#directory.store, ownersOf(payer), this.#now()).finally(() => this.#readings.delete(name))
    this.#readings.set(name, reading)
    return reading
  }

  #holds(cached: Cached): boolean {
    return this.#isCurrent(cached) && (cached.expiresAt === Infinity || cached.expiresAt > this.#now())
  }

  #isCurrent({ revision }: Cached): boolean {
    return revision === this.#directory.store.registry.revision
  }

  async #findStored(digest: string): Promise<Account | undefined> {
    const { registry } = this.#directory.store
    const { revision } = registry
    const key = await registry.findKey(digest)
    if (!key) return undefined
    const { tenant, project, revokedAt, expiresAt = Infinity } = key
    if (revokedAt !== undefined) throw new GatewayError('unauthenticated', 'The key has been revoked.')
    if (expiresAt <= this.#now()) {
      throw new GatewayError('unauthenticated', `The key expired at ${new Date(expiresAt).toISOString()}.`)
    }
    const listing = this.#directory.hasTenant(tenant) ? await this.#directory.find(tenant, project) : undefined
    // Taking a project out of the config must end its access, and not leave it with the defaults.
    if (!listing || listing.source === 'defaults') {
      throw new GatewayError('unauthenticated', "The key's tenant or project no longer exists.")
    }
    this.#stored.set(digest, { account: listing.account, expiresAt, revision })
    return listing.account
  }

  async #signIn(digest: string, token: VerifiedToken): Promise<Account> {
    const { revision } = this.#directory.store.registry
    const { account } = await this.#directory.find(token.tenant, token.project, false)
    this.#verified.set(digest, { account, expiresAt: token.expiresAt, revision, token })
    return account
  }
}

/** With `max`, an LRUCache would allocate all its slots at once. */
function growingCache<Value extends object>(entries: number): LRUCache<string, Value> {
  return new LRUCache({ maxSize: entries, sizeCalculation: () => 1 })
}
