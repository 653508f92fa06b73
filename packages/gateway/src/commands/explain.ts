import { Fleet } from '@throughline/backends'
import { editRequest, ownersOf, Target } from '@throughline/bindings'
import { type Dialect, dialectNamed, OPAQUE } from '@throughline/dialects'
import { readProject } from '@throughline/ledger'
import { renamed } from '@throughline/patterns'
import type { Candidate, RouteMatch, RouteRequest } from '@throughline/router'
import type { Account, DecisionRecord, EditSites, Endpoint, Payer, Principal } from '@throughline/stream'
import { Accounts } from '../accounts/accounts.ts'
import type { ClientConfig, Config } from '../config/index.ts'
import { unknownName } from '../config/nearest.ts'
import { clientSettings } from '../wiring/clients.ts'
import { buildPrices } from '../wiring/prices.ts'
import { buildRouter } from '../wiring/router.ts'
import { describePrice, type ExplainedPrice, explainPrice } from './explain-price.ts'
import { formatFields } from './format.ts'

const ASSUMED_INPUT_TOKENS = 1000

export interface ExplainOptions {
  readonly dialect: string
  readonly model: string
  readonly tenant?: string
  readonly project?: string
  readonly path?: string
  readonly json?: boolean
}

interface Explanation {
  readonly request: { dialect: string; model: string | undefined; path: string } & Partial<Principal>
  readonly routes: readonly RouteMatch[]
  readonly decision: DecisionRecord
  /** In the order that they would be tried. `model` is as the client is sent it. */
  readonly attempts: readonly { route: number; exit: string; model: string | undefined; url: string }[]
  /** Of each attempt, if the config meters or has a router. A model with no price has none. */
  readonly prices: readonly { exit: string; model: string | undefined; price: ExplainedPrice | undefined }[]
  readonly refusal: { status: number; code: string; message: string } | undefined
}

/** Prints what a gateway that has just started would do with a request. */
export async function explain(config: Config, options: ExplainOptions): Promise<void> {
  const explanation = await examine(config, options)
  console.log(options.json ? JSON.stringify(explanation, undefined, 2) : describe(explanation))
  if (explanation.refusal) process.exitCode = 1
}

async function examine(config: Config, options: ExplainOptions): Promise<Explanation> {
  const dialect = dialectNamed(options.dialect)
  const account = await accountOf(config, options)
  const { path, endpoint, sites } = locate(dialect, options)
  const model = endpoint.modelIn && options.model
  const at = Date.now()
  const facts = { inputTokens: ASSUMED_INPUT_TOKENS }
  const request: RouteRequest = { dialect: dialect.name, model, path, endpoint, account, facts, bodyBytes: 0, at }

  const router = buildRouter(config, await buildPrices(config))
  const decision = router.prepare(request).decide({
    fleet: new Fleet(),
    remaining: account && budgetOf(account.payer),
    affinity: undefined,
    issuer: undefined,
    random: 0,
    turn: 0,
  })
  const { refusal } = decision
  const candidates = decision.candidates.slice(0, decision.maxAttempts)
  const attempt = ({ route, client: { name }, model: chosen }: Candidate): Explanation['attempts'][number] => {
    const client = clientSettings(name, config.clients.get(name) as ClientConfig)
    const bodiless = { path, query: '', held: [], length: undefined, ex: { model, sites } }
    const edited = editRequest({ ...bodiless, attempt: { model: chosen, readsUsage: false } }, client)
    // A parameter's value may be a key.
    const target = new Target({ ...client, query: client.query.map(([parameter]) => [parameter, '***']) })
    const sent = chosen && renamed(client.rename, chosen)
    const call = { dialect, endpoint, path: edited.path, model: sent, stream: false }
    const url = target.origin + target.pathOf(call) + target.query('')
    return { route, exit: name, model: sent, url }
  }
  return {
    request: { dialect: dialect.name, model, path, ...account?.principal },
    routes: router.traceRoutes(request, candidates[0]),
    decision: decision.record(candidates[0], 0),
    attempts: candidates.map(attempt),
    prices: (config.metering || config.has_router ? candidates : []).map(({ client, model, price }) => ({
      exit: client.name,
      model,
      price: price && explainPrice(price, at),
    })),
    refusal: refusal && { status: refusal.status, code: refusal.code, message: refusal.message },
  }
}

async function accountOf(config: Config, { tenant, project }: ExplainOptions): Promise<Account | undefined> {
  const { tenants, jwt, store } = config
  if (tenant === undefined) {
    if (tenants.size > 0) throw new Error('the config has tenants, so every request has one: name it with --tenant')
    if (project !== undefined) throw new Error('--project needs --tenant')
    return undefined
  }
  const projects = tenants.get(tenant)?.projects
  if (projects === undefined) throw new Error(unknownName('tenant', tenant, [...tenants.keys()]))
  const accounts = new Accounts(config)
  if (project === undefined || projects.has(project)) return accounts.of(tenant, project)
  const stored = await readProject(store, tenant, project)
  if (stored) return accounts.ofStored(stored)
  // With `jwt`, any name may be a person's.
  if (!jwt) throw new Error(unknownName('project', project, [...projects.keys()]))
  return accounts.of(tenant, project)
}

/** The tightest budget, with nothing spent. */
function budgetOf({ tenantLimits, projectLimits }: Payer): number | undefined {
  const levels = [tenantLimits, projectLimits]
  const budgets = levels.flatMap(({ costPerDay, costPerMonth }) => [costPerDay ?? [], costPerMonth ?? []].flat())
  return budgets.length > 0 ? Math.min(...budgets) : undefined
}

/** The path that a caller would send. Where it holds a model, that is the one asked about. */
function locate(dialect: Dialect, options: ExplainOptions): { path: string; endpoint: Endpoint; sites: EditSites } {
  const model = encodeURI(options.model)
  const path = options.path?.split('?')[0] ?? dialect.examplePath(model)
  if (!path.startsWith('/')) throw new Error('--path must start with /')
  const found = ['POST', 'GET'].map((method) => ownersOf(method, path).find((it) => it.dialect === dialect)?.location)
  const { endpoint, modelRange } = found.find((it) => it?.endpoint.modelIn) ?? found[0] ?? found[1] ?? OPAQUE
  if (!modelRange) return { path, endpoint, sites: {} }
  const [start, end] = modelRange
  const sites: EditSites = { model: { in: 'path', start, end: start + model.length } }
  return { path: path.slice(0, start) + model + path.slice(end), endpoint, sites }
}

function describe({ request, routes, decision, attempts, prices, refusal }: Explanation): string {
  const { mode, strategy, weights, downgraded } = decision
  const candidates = decision.candidates.map(({ model, exit, score }, index) => {
    const attempt = attempts[index]
    const notes = formatFields({ score, 'sent as': attempt?.model === model ? undefined : attempt?.model })
    const where = attempt ? `routes[${attempt.route}], ${attempt.url}` : 'past max_failovers'
    return `${index + 1}. ${label(model, exit)}${notes && ` (${notes})`}: ${where}`
  })
  const sections: [title: string, lines: string[]][] = [
    ['Request', [formatFields(request)]],
    ['Routes', routes.map(({ route, mismatch }) => `routes[${route}]: ${mismatch ?? 'matches'}`)],
    ['Decision', [formatFields({ mode, strategy, weights: weights && `(${formatFields(weights)})`, downgraded })]],
    ['Candidates', candidates],
    ['Prices', prices.flatMap(({ model, exit, price }) => describePrice(label(model, exit), price))],
    ['Excluded', decision.excluded.map(({ model, exit, reason }) => `${label(model, exit)}: ${reason}`)],
    ['Refused', refusal ? [`${refusal.status} ${refusal.code}: ${refusal.message}`] : []],
  ]
  return sections.flatMap(([title, lines]) => (lines.length > 0 ? [title, ...lines].join('\n  ') : [])).join('\n')
}

function label(model: string | undefined, exit: string | undefined): string {
  return [model, exit].filter(Boolean).join(' on ') || 'no model'
}
