import { type DecisionRecord, type Endpoint, GatewayError, type Selector } from '@throughline/stream'
import type { Policy } from './policy.ts'
import type { Registry } from './registry.ts'
import type { Origin } from './routes.ts'
import type { Enforcement } from './spec.ts'
import { STRATEGIES } from './strategies.ts'
import type { RouteRequest } from './types.ts'

const LONGEST_QUOTE = 200

/** What a request asks for once the precedence of modes is settled. With a policy, it determines the candidates. */
export interface Criteria extends Origin {
  readonly mode: DecisionRecord['mode']
  /** The model that the caller or `enforce` named. */
  readonly pin: string | undefined
  readonly selector: Selector | undefined
  /** Missing where any endpoint will do. */
  readonly endpoint: Endpoint | undefined
  /** The endpoint's. */
  readonly capability: string | undefined
  readonly lacksProviderKey: boolean
  /** It asks about the server itself, as for its version, and holds nothing of the caller's. */
  readonly aboutServer: boolean
}

export function isAuto(model: string): boolean {
  return model === 'auto' || model.startsWith('auto/')
}

export function isModelless({ pin, selector }: Criteria): boolean {
  return pin === undefined && selector === undefined
}

/** Vectors from two models cannot be compared, so nothing may change an embedding request's model. */
export function embeds({ capability }: { readonly capability?: string | undefined }): boolean {
  return capability === 'embeddings'
}

/** With `auto`, the request's model is `auto` or `auto/…`, and is read as a selector. */
export function criteriaOf(
  request: RouteRequest,
  auto: boolean,
  policy: Policy,
  registry: Registry,
): Criteria | GatewayError {
  const { model, endpoint, facts } = request
  if (model === undefined && facts.selector === undefined) {
    if (endpoint.kind === 'inference' && policy.restrictsModels) return modelRequired()
    return criteriaWith(request, 'pinned', undefined, undefined)
  }
  const { enforce } = policy
  if (enforce && !embeds(endpoint)) return criteriaWith(request, 'policy', enforce.model, selectorOf(enforce))
  let { selector } = facts
  if (auto && model !== undefined) {
    const [, className = selector?.class, strategy = selector?.strategy, excess] = model.split('/', 4)
    if (className === '' || strategy === '' || excess !== undefined) {
      return malformedAuto(model, classesOf(policy, registry))
    }
    selector = { capability: selector?.capability, class: className, strategy }
  }
  const fault = selector && faultOf(selector, policy, registry)
  if (fault) return fault
  if (auto || model === undefined) return criteriaWith(request, 'selector', undefined, selector)
  return criteriaWith(request, 'pinned', model, embeds(endpoint) ? undefined : selector)
}

/** Missing if `enforce` only pins a model. */
export function selectorOf(enforce: Enforcement): Selector | undefined {
  return enforce.model !== undefined && enforce.class === undefined ? undefined : enforce
}

export function criteriaWith(
  request: RouteRequest,
  mode: Criteria['mode'],
  pin: Criteria['pin'],
  selector: Criteria['selector'],
): Criteria {
  return {
    dialect: request.dialect,
    path: request.path,
    tenant: request.account?.principal.tenant,
    mode,
    pin,
    selector,
    endpoint: request.endpoint,
    capability: request.endpoint.capability,
    lacksProviderKey: request.facts.lacksProviderKey === true,
    aboutServer: request.endpoint.kind === 'info',
  }
}

/** Path and tenant are left to `RouteTable.scopeOf`, which knows how much of them matters. */
export function areSameCriteria(a: Criteria, b: Criteria): boolean {
  return (
    a.dialect === b.dialect &&
    a.mode === b.mode &&
    a.pin === b.pin &&
    (a.endpoint === b.endpoint || areAlike(a.endpoint, b.endpoint)) &&
    a.capability === b.capability &&
    a.lacksProviderKey === b.lacksProviderKey &&
    a.aboutServer === b.aboutServer &&
    (a.selector === undefined || b.selector === undefined
      ? a.selector === b.selector
      : a.selector.capability === b.selector.capability &&
        a.selector.class === b.selector.class &&
        a.selector.strategy === b.selector.strategy)
  )
}

/** An endpoint whose model is in the path is made anew for each path. */
function areAlike(a: Endpoint | undefined, b: Endpoint | undefined): boolean {
  return a?.api === b?.api && a?.kind === b?.kind && a?.operation === b?.operation && a?.modelIn === b?.modelIn
}

function faultOf(selector: Selector, policy: Policy, registry: Registry): GatewayError | undefined {
  const { capability, class: className, strategy } = selector
  if (capability !== undefined && !registry.capabilities.has(capability)) {
    return unknownName('capability', capability, [...registry.capabilities])
  }
  if (className !== undefined && !registry.classes.has(className) && !policy.classMap.has(className)) {
    return unknownName('class', className, classesOf(policy, registry))
  }
  if (strategy !== undefined && !STRATEGIES.includes(strategy)) return unknownName('strategy', strategy, STRATEGIES)
  return undefined
}

function classesOf(policy: Policy, registry: Registry): string[] {
  return [...new Set([...registry.classes, ...policy.classMap.keys()])]
}

function unknownName(kind: string, name: string, valid: readonly string[]): GatewayError {
  return new GatewayError('invalid_request', `Unknown ${kind} ${quote(name)}. Use one of: ${valid.join(', ')}.`)
}

function malformedAuto(model: string, classes: readonly string[]): GatewayError {
  return new GatewayError(
    'invalid_request',
    `The selector ${quote(model)} is not of the form auto, auto/CLASS or auto/CLASS/STRATEGY. ` +
      `Classes: ${classes.join(', ')}. Strategies: ${STRATEGIES.join(', ')}.`,
  )
}

function modelRequired(): GatewayError {
  return new GatewayError(
    'invalid_request',
    'The request must name a model, since the routing policy has enforce, allow_models or deny_models.',
  )
}

/** For a caller's text in a message. */
export function cut(text: string): string {
  return text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}…` : text
}

export function quote(text: string): string {
  return JSON.stringify(cut(text))
}
