import { isGlob, starsIn } from '@throughline/patterns'
import { price as priceSchema } from '../config/schema/policy.ts'
import { isMapping } from '../config/schema/values.ts'
import { type Backend, type ClientInput, compatibleBackend, makerOf, plainBackend, type Target } from './backends.ts'
import type { Clients, Exit, PriceInput } from './clients.ts'
import { CLOUDS } from './clouds.ts'
import { Section } from './litellm-file.ts'
import { PROVIDERS } from './providers.ts'
import { Unsupported } from './report.ts'
import { reportUnread } from './unread.ts'

/** An entry of `model_list` that can be served. */
export interface Deployment {
  /** Its `model_name`. */
  readonly group: string
  /** More than one where a backend has a URL for each dialect. */
  readonly exits: readonly Exit[]
  /** Its `weight`, `rpm` and `tpm`. A group shares its load by the first of these that any member has. */
  readonly shares: readonly number[]
  readonly order: number
}

export interface Entries {
  readonly served: readonly Deployment[]
  /** The `model_name` of each entry that is not served, or else nothing. */
  readonly leftOut: readonly string[]
}

export interface DeploymentOptions {
  readonly clients: Clients
  /** Also serves Claude and Gemini through their providers' imitations of OpenAI's API. */
  readonly openaiCompatible: boolean
}

const PER_MILLION = 1e6
/** Our rate, LiteLLM's, and the factor between them. */
const RATES = [
  ['input', 'input_cost_per_token', PER_MILLION],
  ['cached_input', 'cache_read_input_token_cost', PER_MILLION],
  ['cache_write', 'cache_creation_input_token_cost', PER_MILLION],
  ['output', 'output_cost_per_token', PER_MILLION],
  ['per_request', 'input_cost_per_request', 1],
] as const

/** Any other header may hold a secret. */
const PLAIN_HEADER =
  /^(?:anthropic-(?:beta|version)|(?:http-)?referer|user-agent|x-title|accept|content-type|openai-(?:beta|organization|project))$/i

/** Reads `model_list`, and reports each entry that cannot be served. */
export function readDeployments(file: Section, options: DeploymentOptions): Entries {
  const reader = new EntryReader(file, options)
  const served: Deployment[] = []
  const leftOut: string[] = []
  for (const [index, entry] of file.list('model_list').entries()) {
    try {
      served.push(reader.read(entry))
    } catch (error) {
      if (!(error instanceof Unsupported)) throw error
      const name = isMapping(entry) && typeof entry.model_name === 'string' ? entry.model_name : ''
      leftOut.push(name)
      file.context.report.add('models', error.message, `${name} (model_list[${index}])`.trim())
    }
  }
  return { served, leftOut }
}

class EntryReader {
  readonly #file: Section
  readonly #options: DeploymentOptions
  readonly #credentials = new Map<unknown, Record<string, unknown>>()
  readonly #defaults: Record<'timeout' | 'streamTimeout' | 'concurrency', number | undefined>

  constructor(file: Section, options: DeploymentOptions) {
    this.#file = file
    this.#options = options
    for (const { credential_name: name, credential_values: values } of file.list('credential_list').filter(isMapping)) {
      if (isMapping(values)) this.#credentials.set(name, values)
    }
    const router = file.section('router_settings')
    const timeouts = [file.section('litellm_settings').number('request_timeout'), router.number('timeout')]
    this.#defaults = {
      timeout: timeouts.find(Boolean),
      streamTimeout: router.number('stream_timeout'),
      concurrency: router.number('default_max_parallel_requests'),
    }
  }

  read(value: unknown): Deployment {
    if (!isMapping(value)) throw new Unsupported('An entry must be a mapping.')
    const entry = new Section('', value, this.#file.context)
    const group = entry.known('model_name')
    if (!group) throw new Unsupported('It has no model_name.')
    const params = entry.section('litellm_params')
    const info = entry.section('model_info')
    if (params.has('mock_response')) throw new Unsupported('It has a mock_response, and here it would be called.')
    if (info.take('blocked') === true) throw new Unsupported('It is blocked, and here it would be called.')
    this.#addCredential(params)

    const backends = this.#backendsOf(group, params, info).flatMap((backend) => this.#withCompatible(group, backend))
    const headers = headersOf(group, params)
    const timeouts = this.#timeoutsOf(group, params)
    const concurrency = params.number('max_parallel_requests') || this.#defaults.concurrency
    const limits = concurrency ? { concurrent_requests: concurrency } : undefined
    const price = priceOf(group, params, info)
    const shares = ['weight', 'rpm', 'tpm'].map((name) => params.number(name) ?? 0)
    const order = params.number('order') ?? info.number('order') ?? Infinity
    const exits = backends.map((backend) => {
      const terms = { model: routedName(backend, group, info), price }
      const client = { ...backend.client, headers: { ...backend.client.headers, ...headers }, ...timeouts, limits }
      return this.#options.clients.add({ ...backend, client }, terms)
    })
    if (params.has('rpm') || params.has('tpm')) {
      entry.context.report.add('changes', "rpm and tpm only weigh exits. A backend's own 429 fails over.", group)
    }
    reportUnread(entry, group)
    return { group, exits, shares, order }
  }

  #addCredential(params: Section): void {
    const name = params.take('litellm_credential_name')
    if (name === undefined) return
    const values = this.#credentials.get(name)
    if (!values) throw new Unsupported("Its credential is not in credential_list. It may be in LiteLLM's database.")
    params.override(values)
  }

  #backendsOf(group: string, params: Section, info: Section): Backend[] {
    const { prefix, model } = splitModel(params)
    if (isGlob(model) && starsIn(model) !== starsIn(group)) {
      throw new Unsupported('Its model must have as many * as its model_name.')
    }
    const target: Target = { group, model, params, settings: this.#file.section('litellm_settings') }
    const cloud = CLOUDS.get(prefix)
    if (cloud) return cloud(target)
    const provider = PROVIDERS.get(prefix)
    if (!provider) {
      throw new Unsupported(
        `The provider ${prefix} is not known. If it has OpenAI's API, write openai/ and an api_base.`,
      )
    }
    if (provider.name === 'cohere' && (info.peek('mode') === 'rerank' || model.startsWith('rerank'))) {
      throw new Unsupported("Cohere's imitation of OpenAI's API does not rerank.")
    }
    return [plainBackend(provider, target)]
  }

  #withCompatible(group: string, backend: Backend): Backend[] {
    const compatible = compatibleBackend(backend)
    if (!compatible) return [backend]
    const remark = this.#options.openaiCompatible
      ? "OpenAI's SDK reaches these through the provider's imitation of Chat Completions, which ignores some fields."
      : "The provider also imitates Chat Completions, with fewer features. To keep OpenAI's SDK, add --openai-compatible."
    this.#file.context.report.add('callers', remark, group)
    return this.#options.openaiCompatible ? [backend, compatible] : [backend]
  }

  /** LiteLLM's `timeout` limits each wait for the provider, and so do these two. */
  #timeoutsOf(group: string, params: Section): Pick<ClientInput, 'timeouts'> {
    const timeout = [params.number('timeout'), params.number('request_timeout'), this.#defaults.timeout].find(Boolean)
    const streamTimeout = params.number('stream_timeout') || this.#defaults.streamTimeout
    if (streamTimeout) {
      const remark = 'stream_timeout limits only the silence within a reply. The wait for its start is first_byte.'
      params.context.report.add('changes', remark, group)
    }
    const idle = streamTimeout || timeout
    return idle ? { timeouts: { first_byte: timeout && `${timeout}s`, idle: `${idle}s` } } : {}
  }
}

function splitModel(params: Section): { prefix: string; model: string } {
  const written = params.known('model')
  if (!written) throw new Unsupported('It has no litellm_params.model.')
  const [, first, rest = ''] = /^([^/]+)\/(.*)$/.exec(written) ?? []
  const prefix = params.known('custom_llm_provider') ?? first ?? makerOf(written)
  if (prefix === undefined) throw new Unsupported('Its model names no provider. Write one before it, as in openai/.')
  const model = prefix === first ? rest : written
  if (model === '') throw new Unsupported('Its model has nothing after the provider.')
  return { prefix, model }
}

/** Prices, policies and the failover of embeddings go by this name, so a deployment gets that of its model. */
function routedName({ model, isDeployment, baseModel }: Backend, group: string, info: Section): string {
  if (!isDeployment || isGlob(model)) return model
  const stated = info.known('base_model')?.replace(/^.*\//, '') || baseModel
  return stated ?? (isGlob(group) || makerOf(model) === 'openai' ? model : group)
}

function headersOf(group: string, params: Section): Record<string, string> {
  const headers = new Map<string, string>()
  const organization = params.text('organization')
  if (organization) headers.set('openai-organization', organization)
  for (const given of [params.section('headers'), params.section('extra_headers')]) {
    for (const name of given.names) {
      const value = given.text(name) as string
      const isPlain = PLAIN_HEADER.test(name)
      headers.set(
        name,
        isPlain ? value : params.context.variables.secret(value, name, `the ${name} header of ${group}`),
      )
    }
  }
  return Object.fromEntries(headers)
}

function priceOf(group: string, params: Section, info: Section): PriceInput | undefined {
  const rates = RATES.flatMap(([ours, theirs, factor]) => {
    const [rate] = [params.number(theirs), info.number(theirs)].filter((given) => given !== undefined)
    // Without the rounding, 0.0000011 a token is 1.0999999999999999 a million.
    return rate === undefined ? [] : [[ours, Number((rate * factor).toPrecision(12))] as const]
  })
  if (rates.length === 0) return undefined
  const price: PriceInput = Object.fromEntries(rates)
  const [issue] = priceSchema.safeParse(price).error?.issues ?? []
  if (!issue) return price
  params.context.report.add('settings', `The price: ${issue.message}.`, group)
  return undefined
}
