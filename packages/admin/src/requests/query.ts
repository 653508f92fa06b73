import { compileGlobs } from '@throughline/patterns'
import type { ExchangeSummary } from '@throughline/telemetry'

/** A request's line in the log. */
export interface RequestRecord extends ExchangeSummary {
  /** When it ended, in milliseconds since the epoch. */
  readonly time: number
}

/** A request must meet every condition that is given. `*` in a name is a wildcard. */
export interface RequestQuery {
  readonly id?: string | undefined
  readonly tenant?: string | undefined
  readonly project?: string | undefined
  /** Any client that was tried. */
  readonly client?: string | undefined
  /** The one that was asked for, or the one that served. */
  readonly model?: string | undefined
  readonly outcome?: string | undefined
  readonly failed?: boolean | undefined
  /** Whether any attempt failed, including the one that was relayed. With `client`, one on that client. */
  readonly failed_attempts?: boolean | undefined
  /** The latest `time`. */
  readonly until?: number | undefined
  readonly limit: number
}

type Is = (name: string | undefined) => boolean
type Test = (request: ExchangeSummary) => boolean

/** Tests every condition but `id` and `until`, so that similar requests can share one result. */
export function filterOf({ tenant, project, client, model, outcome, failed, failed_attempts }: RequestQuery): Test {
  const [isTenant, isProject, isClient, isModel] = [tenant, project, client, model].map(matcherOf) as [Is, Is, Is, Is]
  return (request) =>
    (outcome === undefined || request.outcome === outcome) &&
    (failed === undefined || (request.outcome !== 'ok') === failed) &&
    isTenant(request.tenant) &&
    isProject(request.project) &&
    (isModel(request.model) || isModel(request.served_model)) &&
    (failed_attempts === undefined || failedExits(request).length > 0 === failed_attempts) &&
    ((!failed_attempts && isClient(request.exit)) || failedExits(request).some(isClient))
}

function matcherOf(pattern: string | undefined): Is {
  if (pattern === undefined) return () => true
  const matches = compileGlobs([pattern])
  return (name) => name !== undefined && matches(name)
}

function failedExits({ exit, outcome, failed_attempts = [] }: ExchangeSummary): string[] {
  const exits = failed_attempts.map((attempt) => attempt.exit)
  return exit !== undefined && (outcome === 'upstream_error' || outcome === 'truncated') ? [...exits, exit] : exits
}

export function search(records: readonly RequestRecord[], query: RequestQuery): RequestRecord[] {
  const { id, until = Number.POSITIVE_INFINITY } = query
  const isWanted = filterOf(query)
  return records.filter((record) => (id === undefined || record.id === id) && record.time <= until && isWanted(record))
}

/** Each request once. Of those that ended together, the earlier in `records` stays first. */
export function newestOf(records: readonly RequestRecord[], limit: number): RequestRecord[] {
  const unique = new Map(records.map((record) => [record.id, record]))
  return [...unique.values()].sort((a, b) => b.time - a.time).slice(0, limit)
}
