import { isProjectName } from '@throughline/ledger'
import { GatewayError } from '@throughline/stream'
import { decodeJwt, errors, type JWTPayload, type JWTVerifyOptions, jwtVerify } from 'jose'
import type { JwtConfig } from '../config/schema/jwt.ts'
import type { SigningKeys } from './signing-keys.ts'

export { SigningKeys } from './signing-keys.ts'

/** Asymmetric only: with any other, whoever can check a token can also make one. */
const ALGORITHMS = ['RS256', 'RS384', 'RS512', 'PS256', 'PS384', 'PS512', 'ES256', 'ES384', 'ES512', 'EdDSA', 'Ed25519']
/** How far the issuer's clock may be ahead of ours. Expiry gets no such allowance. */
const NOT_BEFORE_TOLERANCE_S = 60

export interface VerifiedToken {
  readonly tenant: string
  readonly project: string
  readonly expiresAt: number
  /** The generation of the signing keys that verified it. */
  readonly generation: number
}

/** Checks JWTs. No error quotes anything from a token, since errors are logged. */
export class Tokens {
  readonly keys: SigningKeys
  readonly #config: JwtConfig
  readonly #isTenant: (name: string) => boolean
  readonly #now: () => number

  constructor(config: JwtConfig, keys: SigningKeys, isTenant: (name: string) => boolean, now: () => number) {
    this.keys = keys
    this.#config = config
    this.#isTenant = isTenant
    this.#now = now
  }

  /** Why a token does not even claim to be for this gateway, if it does not. It may then be meant for a provider. */
  whyForeign(token: string): string | undefined {
    const { issuer, audience } = this.#config
    let claims: JWTPayload
    try {
      claims = decodeJwt(token)
    } catch {
      return 'The token is not a well-formed JWT.'
    }
    if (claims.iss !== issuer) return `The token's issuer is not ${issuer}.`
    const isOurs = [claims.aud].flat().some((name) => audience.includes(name as string))
    return isOurs ? undefined : `The token's audience is not ${audience.join(' or ')}.`
  }

  async verify(token: string): Promise<VerifiedToken> {
    const verified = await this.#verifyWithKnownKeys(token)
    if (verified) return verified
    await this.keys.lookAgain()
    const retried = await this.#verifyWithKnownKeys(token)
    if (retried) return retried
    if (this.keys.failure === undefined) throw refused("The token's signature is not from any of the issuer's keys.")
    const message = "The token cannot be checked, since the issuer's signing keys cannot be fetched."
    throw new GatewayError('issuer_unavailable', message, { retryAfterMs: 5000 })
  }

  /** Gives nothing if the signature is from none of them. */
  async #verifyWithKnownKeys(token: string): Promise<VerifiedToken | undefined> {
    const { current, generation } = this.keys
    if (!current) return undefined
    const { issuer, audience } = this.#config
    const options: JWTVerifyOptions = {
      issuer,
      audience,
      algorithms: ALGORITHMS,
      requiredClaims: ['exp'],
      clockTolerance: NOT_BEFORE_TOLERANCE_S,
      currentDate: new Date(this.#now()),
    }
    let claims: JWTPayload
    try {
      claims = (await jwtVerify(token, current, options).catch((error) => tryEachKey(error, token, options))).payload
    } catch (error) {
      if (isWrongKey(error)) return undefined
      throw refused(describe(error))
    }
    const expiresAt = (claims.exp as number) * 1000
    if (expiresAt <= this.#now()) throw refused(EXPIRED)
    return { tenant: this.#tenantOf(claims), project: this.#projectOf(claims), expiresAt, generation }
  }

  #tenantOf(claims: JWTPayload): string {
    const { tenant_claim } = this.#config
    const names = [claimOf(claims, tenant_claim)].flat()
    const tenant = names.find((name): name is string => typeof name === 'string' && this.#isTenant(name))
    if (tenant !== undefined) return tenant
    throw new GatewayError('forbidden', `The token's "${tenant_claim}" claim names no tenant of this gateway.`)
  }

  #projectOf(claims: JWTPayload): string {
    const { project_claim } = this.#config
    const claim = claimOf(claims, project_claim)
    const project = Number.isSafeInteger(claim) ? String(claim) : claim
    if (typeof project !== 'string' || !isProjectName(project)) {
      throw new GatewayError('forbidden', `The token has no "${project_claim}" claim that can name a project.`)
    }
    // Some issuers let people type any address, which would give them its owner's budget and stored responses.
    if (project_claim === 'email' && String(claims.email_verified) === 'false') {
      throw new GatewayError('forbidden', "The token's email address is not verified.")
    }
    return project
  }
}

const EXPIRED = 'The token has expired. Get a new one.'

function refused(message: string): GatewayError {
  return new GatewayError('unauthenticated', message)
}

function isWrongKey(error: unknown): boolean {
  return error instanceof errors.JWKSNoMatchingKey || error instanceof errors.JWSSignatureVerificationFailed
}

/** A token with no key id fits several keys while the issuer rotates them. */
async function tryEachKey(error: unknown, token: string, options: JWTVerifyOptions): Promise<{ payload: JWTPayload }> {
  if (!(error instanceof errors.JWKSMultipleMatchingKeys)) throw error
  for await (const key of error) {
    try {
      return await jwtVerify(token, key, options)
    } catch (failure) {
      if (!isWrongKey(failure)) throw failure
    }
  }
  throw new errors.JWSSignatureVerificationFailed()
}

function describe(error: unknown): string {
  if (error instanceof errors.JWTExpired) return EXPIRED
  if (error instanceof errors.JOSEAlgNotAllowed) {
    return 'The token must have an asymmetric signature, such as RS256 or ES256.'
  }
  if (!(error instanceof errors.JWTClaimValidationFailed)) return 'The token is not a well-formed JWT.'
  if (error.claim === 'nbf' && error.reason === 'check_failed') return 'The token is not valid yet.'
  return `The token has no valid "${error.claim}" claim.`
}

/** A name that is not a claim itself is a path, as in `realm_access.roles`. */
function claimOf(claims: JWTPayload, name: string): unknown {
  const member = (value: unknown, key: string): unknown =>
    value instanceof Object && Object.hasOwn(value, key) ? (value as JWTPayload)[key] : undefined
  return member(claims, name) ?? name.split('.').reduce(member, claims)
}
