import { compileGlobs, isGlob } from '@throughline/patterns'
import { CLASSES } from '@throughline/router'
import type { RoutingConfig } from '../config.ts'
import type { Fault, Path } from '../faults.ts'
import { unknownName } from '../nearest.ts'
import type { Draft } from './draft.ts'

interface Policy {
  readonly path: Path
  readonly own: RoutingConfig
  /** The policies that it takes defaults from, nearest first. */
  readonly above: readonly (RoutingConfig | undefined)[]
  /** For a project: its tenant's policy with the defaults applied, which it may only narrow. */
  readonly tenant?: RoutingConfig
}

export function* checkPolicies(draft: Draft): Generator<Fault> {
  const classes = new Set<string>(CLASSES)
  for (const policy of policiesOf(draft)) {
    for (const name of policy.own.class_map?.keys() ?? []) classes.add(name)
    yield* checkPolicy(policy)
    if (policy.tenant) yield* checkNarrowing(policy, policy.tenant)
  }
  for (const [name, model] of draft.models) {
    if (model?.class === undefined || classes.has(model.class)) continue
    yield { path: ['models', name, 'class'], message: unknownName('class', model.class, [...classes]) }
  }
}

/** For a project that is to be stored. */
export function* checkProjectRouting(
  { routing, tenants }: Draft,
  name: string,
  own: RoutingConfig = {},
): Generator<Fault> {
  const entry = tenants.get(name)
  const policy = { path: ['routing'], own, above: [entry?.project_defaults?.routing, entry?.routing, routing] }
  yield* checkPolicy(policy)
  yield* checkNarrowing(policy, { ...routing, ...entry?.routing })
}

function* policiesOf({ routing, tenants }: Draft): Generator<Policy> {
  // With tenants, the top level only gives defaults. Each tenant is checked with those applied.
  if (routing) yield { path: ['routing'], own: routing, above: [...tenants.values()].map((tenant) => tenant?.routing) }
  for (const [name, entry] of tenants) {
    if (!entry) continue
    const path = ['tenants', name]
    const tenant = { ...routing, ...entry.routing }
    const above = [entry.routing, routing]
    const defaults = entry.project_defaults?.routing
    yield {
      path: [...path, 'routing'],
      own: { data_residency: tenant.data_residency, ...entry.routing },
      above: [routing],
    }
    if (defaults) yield { path: [...path, 'project_defaults', 'routing'], own: defaults, above, tenant }
    for (const [project, { routing: own }] of entry.projects) {
      if (own) yield { path: [...path, 'projects', project, 'routing'], own, above: [defaults, ...above], tenant }
    }
  }
}

function* checkPolicy({ path, own, above }: Policy): Generator<Fault> {
  const levels = [own, ...above]
  if (own.data_residency !== undefined && !levels.some((level) => level?.region !== undefined)) {
    yield { path: [...path, 'data_residency'], message: `is \`${own.data_residency}\`, which needs a \`region\`` }
  }
  const enforced = own.enforce?.class
  if (enforced === undefined) return
  const classes: string[] = [...CLASSES, ...levels.flatMap((level) => [...(level?.class_map?.keys() ?? [])])]
  if (!classes.includes(enforced)) {
    yield { path: [...path, 'enforce', 'class'], message: unknownName('class', enforced, classes) }
  }
}

function* checkNarrowing({ path, own }: Policy, tenant: RoutingConfig): Generator<Fault> {
  const differs = (mine: unknown, theirs: unknown): boolean =>
    mine !== undefined && theirs !== undefined && JSON.stringify(mine) !== JSON.stringify(theirs)
  const contradictions = {
    region: differs(own.region, tenant.region),
    enforce: differs(own.enforce, tenant.enforce),
    data_residency:
      own.data_residency === 'preferred' && tenant.region !== undefined && tenant.data_residency !== 'preferred',
    allow_providers: areDisjoint(own.allow_providers, tenant.allow_providers),
    allow_models: areDisjoint(own.allow_models, tenant.allow_models),
    reserve: own.reserve === 'likely' && tenant.reserve === 'cap',
    local_only: own.local_only === false && tenant.local_only === true,
  }
  for (const [setting, contradicts] of Object.entries(contradictions)) {
    if (contradicts)
      yield { path: [...path, setting], message: "contradicts the tenant's, which a project can only narrow" }
  }
}

/** The project names only things that its tenant does not allow, which would leave it nothing. */
function areDisjoint(project: readonly string[] = [], tenant: readonly string[] = ['*']): boolean {
  return project.length > 0 && !project.some(isGlob) && !project.some(compileGlobs(tenant))
}
