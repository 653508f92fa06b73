import { GatewayError } from '@throughline/stream'
import type { Identity, SignedParts, Signer } from './identity.ts'
import { type Token, TokenCache } from './token-cache.ts'

const MAX_CAUSE_LENGTH = 400
/** Node's errors quote a command line, and the text around a fault in JSON. Either may hold a secret. */
const QUOTED = /(?<=Command failed:)[^\n]*|(?<=Unexpected token ).*(?= is not valid JSON)/gs

export interface CredentialOptions {
  readonly now: () => number
  readonly warn: (message: string) => void
  /** How long a request waits for a token. */
  readonly waitMs: number
}

/** The credential of one request. */
export interface Authorization {
  /** Names and values in turn. */
  readonly headers: readonly string[]
  /** To be told the status of the reply. */
  onReply(status: number): void
}

/** A cloud identity. Nothing is loaded or fetched until a request needs it. */
export class Credential {
  readonly #cloud: Identity['from']
  readonly #cache: TokenCache<Signer>

  constructor(identity: Identity, { now, warn, waitMs }: CredentialOptions) {
    const onFailure = ({ message }: Error): void => {
      const cause = message.replace(QUOTED, '…').replace(/\s+/g, ' ').slice(0, MAX_CAUSE_LENGTH)
      warn(`Cannot get a credential from ${identity.from}: ${cause}`)
    }
    this.#cloud = identity.from
    this.#cache = new TokenCache(() => fetchToken(identity), { now, waitMs, onFailure })
  }

  /** A promise while a token is fetched, and for a signature. It rejects with a `GatewayError` that any caller may see. */
  authorize(client: string, request: SignedParts): Authorization | Promise<Authorization> {
    const signer = this.#cache.get()
    if (!(signer instanceof Promise)) return this.#authorization(signer, request)
    return signer.then(
      (fetched) => this.#authorization(fetched, request),
      (error: NodeJS.ErrnoException) => {
        // The library's own words may hold paths, addresses and account names.
        const kind = typeof error.code === 'string' ? error.code : error.name
        const message = `Client "${client}" got no credential from ${this.#cloud} (${kind}). The gateway's log says why.`
        throw new GatewayError('upstream_unreachable', message, { unsent: true })
      },
    )
  }

  #authorization(signer: Signer, request: SignedParts): Authorization | Promise<Authorization> {
    const onReply = (status: number): void => {
      if (status === 401) this.#cache.drop(signer)
      // AWS says 403 of revoked keys, but also of a model that they may not use. So they serve until others come.
      else if (status === 403 && this.#cloud === 'aws') this.#cache.renew()
    }
    const headers = signer(request)
    return headers instanceof Promise ? headers.then((signed) => ({ headers: signed, onReply })) : { headers, onReply }
  }
}

/** Each fetch makes a new object of its cloud's library, whose own cache would hand back a refused token. */
async function fetchToken(identity: Identity): Promise<Token<Signer>> {
  switch (identity.from) {
    case 'aws':
      return (await import('./aws.ts')).awsToken(identity)
    case 'google':
      return (await import('./google.ts')).googleToken()
    case 'azure':
      return (await import('./azure.ts')).azureToken()
  }
}
