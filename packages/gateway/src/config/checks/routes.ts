import { compileGlobs, starsIn } from '@throughline/patterns'
import type { RouteConfig } from '../config.ts'
import type { Fault, Path } from '../faults.ts'
import { unknownName } from '../nearest.ts'
import type { Draft } from './draft.ts'

export function* checkRoutes(draft: Draft): Generator<Fault> {
  const { routes, clients } = draft
  if (!clients) return
  /** For each dialect, the route that takes all of its requests. */
  const catchAlls = new Map<string, number>()

  for (const [index, route] of routes.entries()) {
    if (!route) continue
    const path = ['routes', index]
    yield* checkTenantNames(route, path, draft)
    yield* checkStars(route, path)
    for (const [at, { to }] of route.exit.entries()) {
      if (!clients.has(to))
        yield { path: [...path, 'exit', at, 'to'], message: unknownName('client', to, [...clients.keys()]) }
    }

    const exits = route.exit.map(({ to }) => clients.get(to))
    if (exits.includes(undefined)) continue
    const spoken = [...new Set(exits.flatMap((client) => client?.dialect ?? []))]
    const served = route.when.map(({ dialect }) => spoken.filter((name) => dialect?.includes(name) ?? true))
    for (const [at, { dialect }] of route.when.entries()) {
      if (served[at]?.length !== 0) continue
      const message = `can never be served: no exit speaks ${dialect?.join(' or ')} (only ${spoken.join(', ')}), and dialects are not translated`
      yield { path: [...path, 'when', at, 'dialect'], message }
    }

    const shadows = served.flat().map((dialect) => catchAlls.get(dialect))
    if (shadows.length > 0 && !shadows.includes(undefined)) {
      yield { path, message: `can never match, since routes[${shadows[0]}] takes all its requests first: move it up` }
    }
    for (const [at, { model, path, tenant }] of route.when.entries()) {
      if (model || path || tenant) continue
      for (const dialect of served[at] ?? []) catchAlls.set(dialect, catchAlls.get(dialect) ?? index)
    }
  }
}

/** A `*` in a new name stands for what a `*` in `when.model` matched, so each pattern there needs as many. */
function* checkStars({ when, with: terms, exit }: RouteConfig, path: Path): Generator<Fault> {
  const patterns = when.flatMap(({ model = ['*'] }) => model)
  const names: [Path, string | undefined][] = exit.map(({ model }, at) => [['exit', at, 'model'], model])
  for (const [place, name] of [[['with', 'model'], terms.model] as const, ...names]) {
    const short = name && patterns.find((pattern) => starsIn(pattern) < starsIn(name))
    if (!short) continue
    const message = `has a * with nothing to carry over from ${JSON.stringify(short)} in when.model`
    yield { path: [...path, ...place], message }
  }
}

function* checkTenantNames(route: RouteConfig, path: Path, { tenants, has_tenants }: Draft): Generator<Fault> {
  // An empty `tenants` refuses every request, so no route matters.
  if (has_tenants && tenants.size === 0) return
  for (const [at, { tenant = [] }] of route.when.entries()) {
    for (const [item, pattern] of tenant.entries()) {
      if (tenants.has(pattern)) continue
      const names = [...tenants.keys()]
      if (names.some(compileGlobs([pattern]))) continue
      yield { path: [...path, 'when', at, 'tenant', item], message: unknownName('tenant', pattern, names) }
    }
  }
}
