import { type ExclusionReason, GatewayError, NANOS_PER_USD, type OtherModel } from '@throughline/stream'
import type { Shortfall } from './costs.ts'
import { type Criteria, cut, quote } from './criteria.ts'
import type { Candidate, Exclusion } from './types.ts'

const SETTINGS: Partial<Record<ExclusionReason, string>> = {
  provider: 'allow_providers, deny_providers',
  model: 'allow_models, deny_models',
  residency: 'region, data_residency',
  local_only: 'local_only',
}

/** Blames the furthest step that anything reached, since that is the one to mend. */
export function noCandidate(criteria: Criteria, excluded: readonly Exclusion[]): GatewayError {
  const reasons = new Set(excluded.map(({ reason }) => reason))
  const unavailable = excluded.find(({ reason }) => reason === 'disabled' || reason === 'no_address')
  if (unavailable) {
    const why = unavailable.reason === 'disabled' ? 'has enabled: false' : 'has no address in DNS'
    return new GatewayError(
      'provider_unavailable',
      `Nothing serves ${subject(criteria)} now: ${unavailable.exit} ${why}.`,
    )
  }
  if (reasons.has('credential')) {
    return new GatewayError(
      'unauthenticated',
      `Serving ${subject(criteria)} takes your own provider key. ` +
        'Put the tenant key in x-throughline-key, and the provider key in its usual place.',
    )
  }
  const objections = [...reasons].flatMap((reason) => (SETTINGS[reason] ? `${reason} (${SETTINGS[reason]})` : []))
  if (objections.length > 0) {
    const message = `The routing policy leaves no candidate for ${subject(criteria)}. Excluded by: ${objections.join('; ')}.`
    return new GatewayError('forbidden', message)
  }
  if (reasons.has('endpoint')) {
    const exits = new Set(excluded.filter(({ reason }) => reason === 'endpoint').map(({ exit }) => exit))
    return new GatewayError('model_not_found', `The platform of ${[...exits].join(', ')} does not have this endpoint.`)
  }
  if (criteria.selector !== undefined) {
    const why = reasons.size > 0 ? `Excluded by: ${[...reasons].join(', ')}` : 'No models are configured'
    const message = `No model matches ${subject(criteria)} in the ${criteria.dialect} dialect. ${why}.`
    return new GatewayError('model_not_found', `${message} See models, routing.class_map and routes.`)
  }
  if (reasons.has('kept_local')) {
    return new GatewayError(
      'model_not_found',
      `A route keeps ${subject(criteria)} on local clients, and has none for the ${criteria.dialect} dialect. ` +
        'A later route matches, but it leads to a client that is not local. Requests are not translated between dialects.',
    )
  }
  const unable = excluded.find(({ reason }) => reason === 'capability')?.model
  if (unable !== undefined) {
    const message = `This endpoint needs the capability ${criteria.capability}, which models.${unable}.capabilities lacks.`
    return new GatewayError('invalid_request', message)
  }
  return new GatewayError(
    'model_not_found',
    `No route matches ${subject(criteria)} in the ${criteria.dialect} dialect. Requests are not translated between dialects. See routes.`,
  )
}

export function otherModelDenied({ name, field }: OtherModel): GatewayError {
  const what = name === undefined ? 'leaves the choice of a model to the provider' : `names the model ${quote(name)}`
  return new GatewayError(
    'forbidden',
    `"${field}" ${what}, which the routing policy does not allow. See enforce, allow_models and deny_models.`,
  )
}

export function regionDenied(region: string): GatewayError {
  const message = `The request asks for inference in ${quote(region)}, which the routing policy does not allow.`
  return new GatewayError('forbidden', `${message} See ${SETTINGS.residency}.`)
}

export function allOpen(criteria: Criteria, retryAfterMs: number): GatewayError {
  const message = `Every candidate for ${subject(criteria)} has been failing or is rate limited, and its breaker is open.`
  return new GatewayError('provider_unavailable', message, { retryAfterMs })
}

export function notListed(criteria: Criteria): GatewayError {
  return new GatewayError(
    'model_not_found',
    `No backend has ${subject(criteria)} in its list. See discover and rename.`,
  )
}

export function unpriced(model: string | undefined, exit: string): GatewayError {
  return new GatewayError(
    'budget_exceeded',
    model === undefined
      ? 'The request names no model, so it has no price and cannot be held to a money limit.'
      : `The model ${quote(model)} on ${exit} has no price, so it cannot be held to a money limit. ` +
          `Set models.${cut(model)}.price.`,
  )
}

export function overBudget(candidate: Candidate, { limit, cost, most }: Shortfall): GatewayError {
  const usd = usdShowing(Math.min(cost - most, most || cost))
  const model = quote(candidate.model ?? '')
  return new GatewayError(
    'budget_exceeded',
    limit === 'perRequest'
      ? `The request may cost up to ${usd(cost)} on ${model}, and usd_per_request is ${usd(most)}.`
      : `The request is estimated at ${usd(cost)} on ${model}, and ${usd(most)} of the budget is left.`,
  )
}

export function issuerGone(client: string, dialect: string): GatewayError {
  const message = `The response that this request names is held by a backend of ${quote(client)}`
  return new GatewayError('model_not_found', `${message} that no longer serves the ${dialect} dialect.`)
}

export function issuerUnfit(criteria: Criteria, exit: string): GatewayError {
  const message = `The response that this request names is held by ${quote(exit)}, which does not serve ${subject(criteria)}.`
  return new GatewayError('forbidden', message)
}

function subject({ mode, pin, selector, capability, path }: Criteria): string {
  const parts = pin === undefined ? [] : [`the model ${quote(pin)}`]
  if (selector !== undefined) {
    const inClass = selector.class === undefined ? '' : `, class ${selector.class}`
    parts.push(`the selector (capability ${selector.capability ?? capability ?? 'chat'}${inClass})`)
  }
  if (parts.length === 0) return `a request with no model to ${quote(path ?? '')}`
  return parts.join(' or ') + (mode === 'policy' ? ' of routing.enforce' : '')
}

/** Writes nano-dollars to three digits of the `smallest` amount or gap that matters, and at least to the cent. */
function usdShowing(smallest: number): (nanos: number) => string {
  const decimals = Math.min(9, Math.max(2, 2 - Math.floor(Math.log10(smallest / NANOS_PER_USD))))
  return (nanos) => `$${(nanos / NANOS_PER_USD).toFixed(decimals).replace(/(?<=\.\d{2,})0+$/, '')}`
}
