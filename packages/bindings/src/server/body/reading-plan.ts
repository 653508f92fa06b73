import {
  type Api,
  type CompiledFields,
  compileFields,
  type Dialect,
  type Field,
  type RequestField,
} from '@throughline/dialects'
import type { Account, Endpoint } from '@throughline/stream'
import { PROMPT_PATHS, TEXT_BYTES } from './prompt-fingerprint.ts'

/** The features that read more of a request than its model. */
export interface Needs extends RouteNeeds {
  /** On any route. It affects them all, since a stored response is continued on the client that holds it. */
  readonly severalExits: boolean
  readonly router: boolean
  readonly metering: boolean
  readonly tenants: boolean
}

/** The needs that one route can have at no cost to the others. */
export interface RouteNeeds {
  readonly weights: boolean
  /** `cache_aware`. */
  readonly prompt: boolean
}

const NO_ROUTE_NEEDS: RouteNeeds = { weights: false, prompt: false }

/** The gateway's own fields, which are the same in every dialect. */
export interface OwnField extends Field {
  readonly role: 'model' | 'selector' | 'conversationId' | 'prompt'
}

export type ReadField = RequestField | OwnField
export type Role = ReadField['role']

const OWN_FIELDS: readonly OwnField[] = [
  { role: 'model', paths: ['$.model'] },
  { role: 'selector', paths: ['$.model_selector'] },
  { role: 'conversationId', paths: ['$.conversation_id'] },
  { role: 'prompt', paths: PROMPT_PATHS },
]

export interface ReadingPlan {
  readonly fields: CompiledFields<ReadField>
  /** A stream that does not ask for its usage can be made to. */
  readonly asksForUsage: boolean
  /** The decision depends on fields that may come last, so `begin` waits for the body's end. */
  readonly waitsForEnd: boolean
  readonly estimatesInput: boolean
  readonly readsPrompt: boolean
}

/** Reads a body as it passes and notes what it finds in the request's `Head`. Throws if the body must be refused. */
export interface Scanner {
  write(chunk: Buffer): void
  /** Enough is known to send `begin`. */
  readonly ready: boolean
  /** `held` is the body from its start: all of it, unless `ready` came first. */
  end(held: readonly Buffer[]): void
}

/** These matter only after the body has ended, or to the router, which waits for its selector anyway. */
const NOT_WAITED_FOR: readonly Role[] = [
  'model',
  'stream',
  'store',
  'outputCap',
  'choices',
  'priceContext',
  'speech',
  'issues',
]
const MAX_VALUE_BYTES = 8 * 1024
export const SMALLEST_MEDIA_BYTES = 8 * 1024

/** What decides a request's plan. */
interface Subject {
  readonly dialect: Dialect
  readonly endpoint: Endpoint
  readonly api: Api
  readonly path: string
  readonly account: Account | undefined
  readonly model: string | undefined
}

/** Which JSON fields to pull out, worked out once for each API and each set of needs. */
export class ReadingPlans {
  readonly #anyRoute: PlansByApi
  readonly #byRoute: readonly PlansByApi[]
  readonly #routeOf: (request: Subject) => number | undefined

  /** `routeOf` gives the index in `routes` of the one that a request matches. */
  constructor(
    shared: Omit<Needs, keyof RouteNeeds>,
    routes: readonly RouteNeeds[],
    routeOf: (request: Subject) => number | undefined,
  ) {
    const distinct = new Map<string, PlansByApi>()
    const plansFor = (own: RouteNeeds): PlansByApi => {
      const key = JSON.stringify(own)
      if (!distinct.has(key)) distinct.set(key, new PlansByApi({ ...shared, ...own }))
      return distinct.get(key) as PlansByApi
    }
    this.#anyRoute = plansFor({
      weights: routes.some(({ weights }) => weights),
      prompt: routes.some(({ prompt }) => prompt),
    })
    this.#byRoute = routes.map(plansFor)
    this.#routeOf = distinct.size > 1 ? routeOf : () => undefined
  }

  /**
   * Missing if the body holds nothing of use. Until the model is known, it is a plan that serves every route, and
   * from then on the plan of the request's own.
   */
  for(request: Subject): ReadingPlan | undefined {
    const route = request.model === undefined ? undefined : this.#routeOf(request)
    return ((route !== undefined && this.#byRoute[route]) || this.#anyRoute).for(request)
  }
}

class PlansByApi {
  readonly #needs: Needs
  readonly #withModel = new Map<Api, ReadingPlan | undefined>()
  readonly #withoutModel = new Map<Api, ReadingPlan | undefined>()

  constructor(needs: Needs) {
    this.#needs = needs
  }

  for({ endpoint, api }: Subject): ReadingPlan | undefined {
    const readsModel = endpoint.modelIn === 'body'
    const plans = readsModel ? this.#withModel : this.#withoutModel
    const plan = plans.get(api)
    if (plan || plans.has(api)) return plan
    return plans.set(api, compile(api, readsModel, this.#needs)).get(api)
  }
}

function compile(api: Api, readsModel: boolean, needs: Needs): ReadingPlan | undefined {
  const fields = fieldsFor(api, readsModel, needs)
  const estimatesInput = needs.router || needs.metering
  if (fields.length === 0 && !estimatesInput) return undefined
  return {
    fields: compileFields(fields, {
      foldCase: true,
      maxValueBytes: MAX_VALUE_BYTES,
      longStringBytes: needs.prompt ? TEXT_BYTES : estimatesInput ? SMALLEST_MEDIA_BYTES : Number.POSITIVE_INFINITY,
      // Whatever its route, such a body is held whole until it has been read.
      stableChunks: fieldsFor(api, readsModel, { ...needs, ...NO_ROUTE_NEEDS }).some(isWaitedFor),
      strictQuotes: needs.tenants,
    }),
    asksForUsage: fields.some(({ role }) => role === 'streamOptions'),
    waitsForEnd: fields.some(isWaitedFor),
    estimatesInput,
    readsPrompt: needs.prompt,
  }
}

function isWaitedFor({ role }: ReadField): boolean {
  return !NOT_WAITED_FOR.includes(role)
}

function fieldsFor(api: Api, readsModel: boolean, needs: Needs): ReadField[] {
  const { severalExits, weights, prompt, router, metering, tenants } = needs
  const wanted: Record<Role, boolean> = {
    model: readsModel,
    olderModel: readsModel,
    selector: router,
    conversationId: router,
    prompt,
    cacheKey: router || weights,
    outputCap: router || metering,
    choices: router || metering,
    priceContext: severalExits || router || metering,
    speech: router || metering,
    stream: severalExits || router || metering,
    streamOptions: metering,
    includeUsage: metering,
    responseId: severalExits || tenants,
    store: severalExits || tenants,
    issues: severalExits || tenants,
    toolModel: router,
    fallbackModel: router,
    providerChoice: router,
    region: router,
    nestedList: router,
    unmetered: tenants,
    state: tenants,
  }
  // With no tenants, ids are kept only to find the client that holds a response.
  return [...OWN_FIELDS, ...(api.fields ?? [])].filter(
    (field) => wanted[field.role] && (tenants || field.role !== 'issues' || field.kinds.includes('response')),
  )
}
