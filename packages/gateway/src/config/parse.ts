import { checkAccess } from './checks/access.ts'
import { checkClients } from './checks/clients.ts'
import { type Draft, draftOf, salvage } from './checks/draft.ts'
import { checkPolicies } from './checks/policies.ts'
import { checkRoutes } from './checks/routes.ts'
import { type Config, completeConfig } from './config.ts'
import { ConfigError, type ConfigProblem, type Position } from './error.ts'
import { type Fault, formatPath, type Path, shapeFaults, wordIssue } from './faults.ts'
import { type ReferenceOptions, References } from './references.ts'
import { configFile } from './schema/file.ts'

export interface LoadedConfig {
  readonly config: Config
  /** The absolute paths of the config and of every secret, certificate or CA file that was read. */
  readonly files: string[]
}

/** What error messages need to know of a config's text. */
export interface Source {
  readonly problems: readonly ConfigProblem[]
  readonly files: readonly string[]
  locate(path: Path, inName: boolean): Position | undefined
}

/** Checks a config given as a plain object, and throws a `ConfigError` with all that is wrong with it. */
export function parseConfig(input: unknown, options: ReferenceOptions = {}): Config {
  return parseSource(input, options, { problems: [], files: [], locate: () => undefined }).config
}

export function parseSource(input: unknown, options: ReferenceOptions, source: Source): LoadedConfig {
  const references = new References(options)
  const resolved = references.resolve(input)
  const { data, error } = configFile.safeParse(resolved, { error: wordIssue })
  const faults = [
    ...references.faults,
    ...shapeFaults(error?.issues ?? []),
    ...crossCheck(data ? draftOf(data) : salvage(resolved)),
  ]
  const files = [...source.files, ...references.files]
  if (data && faults.length + source.problems.length === 0) {
    return { config: completeConfig(data, options.baseDir ?? '.'), files }
  }

  // A reference that failed leaves an empty value or a placeholder. One complaint about it is enough.
  const unresolved = new Set(references.faults.map(({ path }) => formatPath(path)))
  const problems = faults.flatMap((fault, index): ConfigProblem[] => {
    const path = asWritten(fault.path, input)
    if (index >= references.faults.length && unresolved.has(formatPath(path))) return []
    return [toProblem({ ...fault, path, message: references.conceal(fault.message) }, source)]
  })
  // A name that is set twice hides what it was first set to, which may be a tenant or its keys.
  const tenants = source.problems.length > 0 || references.hasUnreadableKey ? undefined : data?.tenants
  throw new ConfigError([...source.problems, ...problems].sort(byPosition), files, tenants)
}

/** Finds settings that are each well formed and do not fit together. */
function crossCheck(draft: Draft): Fault[] {
  return [...checkRoutes(draft), ...checkClients(draft), ...checkAccess(draft), ...checkPolicies(draft)]
}

function toProblem({ path, message, inName = false }: Fault, source: Source): ConfigProblem {
  const setting = formatPath(inName ? path.slice(0, -1) : path)
  return {
    setting,
    message: path.length === 0 ? `the config ${message}` : message,
    position: source.locate(path, inName),
  }
}

/** Drops the steps that normalising added: the index of a list written as its only item, and a bare exit's `to`. */
function asWritten(path: Path, input: unknown): Path {
  let value = input
  return path.filter((step) => {
    if (typeof step === 'number' ? !Array.isArray(value) : typeof value === 'string') return false
    value = (value as Record<string | number, unknown> | undefined)?.[step]
    return true
  })
}

function byPosition({ position: a }: ConfigProblem, { position: b }: ConfigProblem): number {
  return (a?.line ?? 0) - (b?.line ?? 0) || (a?.column ?? 0) - (b?.column ?? 0)
}
