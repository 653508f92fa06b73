import { dialects, OPAQUE } from '@throughline/dialects'
import { isGlob, renamed } from '@throughline/patterns'
import { platforms } from '@throughline/platforms'
import { describeGuess } from '@throughline/prices'
import { type Address, type ClientConfig, type Config, formatAddress, type RouteConfig } from '../config/index.ts'
import { type ConfigFlags, chooseConfig } from '../config/origin.ts'
import { buildPrices, describeUnpriced, doubtfulPrices } from '../wiring/prices.ts'
import { inColumns } from './format.ts'

export async function check(flags: ConfigFlags): Promise<void> {
  const { file, load } = chooseConfig(flags)
  const { config } = load()
  const verdict = file === undefined ? 'No config file: this is the built-in config.' : `${file} is valid.`
  const routes = config.routes.map((route, index) => describeRoute(route, index, config))
  const doubts = config.metering ? doubtfulPrices(config, await buildPrices(config)) : []
  const warnings = doubts.map(
    ({ client, model, price }) =>
      `warning: ${price ? describeGuess(client, model, price) : describeUnpriced(client, model)}`,
  )
  const sections = [verdict, inColumns(overview(config)).join('\n'), ...routes, warnings.join('\n')]
  console.log(sections.filter(Boolean).join('\n\n'))
}

function overview({ server, admin, jwt, alerts, tenants, has_tenants, models, metering, store }: Config): string[][] {
  const rows = server.map(({ listen, tls, dialect }) => ['server', urlOf(listen, tls !== undefined), dialect ?? ''])
  const projects = [...tenants.values()].reduce((sum, tenant) => sum + tenant.projects.size, 0)
  if (admin) rows.push(['admin', urlOf(admin.listen, false)])
  if (has_tenants) rows.push(['tenants', `${tenants.size}`], ['projects', `${projects}`])
  if (jwt) rows.push(['login', jwt.issuer])
  if (alerts)
    rows.push(['alerts', alerts.at.length > 0 ? `failures, and budgets at ${alerts.at.join(' and ')}` : 'failures'])
  if (models.size > 0) rows.push(['models', `${models.size}`])
  if (metering || !('path' in store)) rows.push(['store', 'path' in store ? store.path : 'Redis'])
  return rows
}

function urlOf(address: Address, secure: boolean): string {
  return `${secure ? 'https' : 'http'}://${formatAddress(address)}`
}

function describeRoute(route: RouteConfig, index: number, { clients }: Config): string {
  const conditions = route.when.map((condition) => {
    const fields = Object.entries(condition).flatMap(([field, values]) =>
      values ? `${field} ${values.join(' | ')}` : [],
    )
    return fields.join(' and ') || 'any request'
  })
  const ranking = route.with.strategy ? `; ranked by ${route.with.strategy}` : ''
  const rows = route.exit.flatMap((exit) => exitRows(route, exit, clients.get(exit.to) as ClientConfig))
  const heading = `routes[${index}]: ${conditions.join(', or ')}${ranking}`
  return [heading, ...inColumns(rows)].join('\n  ')
}

function describeKey({ key }: ClientConfig): string {
  if (typeof key === 'string') return key
  return 'from' in key ? `from ${key.from}` : 'secret'
}

/** A row for each dialect that can reach this exit, with the URL that a chat request would go to. */
function exitRows(route: RouteConfig, exit: RouteConfig['exit'][number], client: ClientConfig): string[][] {
  const named = route.when.flatMap(({ model = [] }) => model).find((pattern) => !isGlob(pattern))
  const alias = exit.model ?? route.with.model
  const model = alias ?? named ?? 'MODEL'
  const sent = renamed(client.rename, model)
  const notes = [
    `key: ${describeKey(client)}`,
    alias !== undefined && `model: ${sent}`,
    alias === undefined && sent !== model && `${model} as ${sent}`,
    exit.weight !== undefined && `weight: ${exit.weight}`,
    !client.enabled && 'disabled',
  ]
  const spoken = [...dialects.values()].filter(({ name }) => client.dialect.includes(name))
  const reaching = spoken.filter(({ name }) => route.when.some(({ dialect }) => dialect?.includes(name) ?? true))
  if (reaching.length === 0) return [[exit.to, '-', "never used: it does not speak the route's dialect"]]

  const { origin, pathname } = new URL(client.url)
  // A parameter's value may be a key.
  const query = [...client.query.keys()].map((name, index) => `${index === 0 ? '?' : '&'}${name}=***`).join('')
  return reaching.map((dialect) => {
    const example = dialect.examplePath(sent)
    const { endpoint } = dialect.locate('POST', example) ?? OPAQUE
    const place = { location: client.location as string, project: client.project }
    const path = client.platform
      ? platforms[client.platform].path({ dialect, endpoint, path: example, model: sent, stream: false }, place)
      : dialect.upstreamPath(pathname.replace(/\/+$/, ''), example)
    return [exit.to, dialect.name, origin + path + query, notes.filter(Boolean).join(', ')]
  })
}
