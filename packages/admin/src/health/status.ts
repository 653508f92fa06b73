import { type BackendRow, type HealthRow, type Series, SeriesTable } from '@throughline/telemetry'
import type { ActivityReport } from '../reports.ts'
import { type Verdict, verdictOn, verdictOnAddresses } from './backends.ts'
import { type RouteOutline, routeKeys } from './routes.ts'
import { EXIT_AT, RANGES, type Range, SLOTS, type Totals, totalsOf } from './timeline.ts'

const SHOWN = 50
/** How long an error of the gateway's own stays in the header. */
const OWN_FAULT_MS = 30_000
const SEVERITY = { down: 2, degraded: 1, up: 0, idle: 0, disabled: 0 } as const
const DISABLED: Verdict = { state: 'disabled', open_for_ms: 0 }

export interface BackendOutline {
  readonly name: string
  readonly region: string | undefined
  readonly local: boolean
  readonly enabled: boolean
  readonly expand_dns: boolean
}

/** What the listener's own process knows. */
export interface Outline {
  readonly routes: readonly RouteOutline[]
  readonly backends: readonly BackendOutline[]
  /** Why the config in force is not the one on disk, if it is not. */
  readonly staleConfig: string | undefined
  readonly draining: boolean
}

export interface Problem {
  readonly tone: 'bad' | 'warn'
  /** A few words for the header. */
  readonly title: string
  /** For a backend: completes the sentence "It …". */
  readonly cause?: string | undefined
  readonly detail?: string | undefined
  /** The filters that find the requests that it affected. */
  readonly requests?: Readonly<Record<string, string>>
}

/** For each slot, the attempts that were served and those that were not. */
export type History = readonly (readonly [served: number, failed: number])[]

/** Of a client, or of one of its addresses. */
export interface Load {
  readonly in_flight: number
  readonly limit: number | undefined
  readonly queued: number
  /** What `cache_aware` has expected, since the start. */
  readonly expected_hit_share: number | undefined
}

/** One row of the console's table: a client, or one of its addresses. */
export interface BackendState extends Verdict, Load {
  /** Of the last minute's times to the first byte. */
  readonly p95: number | undefined
}

export interface BackendStatus extends BackendOutline, BackendState {
  /** With `expand_dns`. */
  readonly addresses: readonly (BackendState & { readonly address: string })[]
  readonly address_count: number
  readonly history: History
  /** Of metered input tokens in the range. */
  readonly cache_hit_share: number | undefined
}

export interface RouteStatus extends Omit<RouteOutline, 'exits'> {
  readonly index: number
  readonly exits: readonly (RouteOutline['exits'][number] & { readonly history: History })[]
}

/** What `/status.json` serves. */
export interface Status {
  readonly now: number
  /** The worst first. */
  readonly problems: readonly Problem[]
  readonly workers: number
  readonly in_flight: number
  readonly held_bytes: number
  readonly slot_ms: number
  readonly totals: Totals
  readonly slots: readonly (Totals & { readonly at: number })[]
  readonly backend_count: number
  readonly backends: readonly BackendStatus[]
  readonly route_count: number
  readonly routes: readonly RouteStatus[]
}

export function statusOf(report: ActivityReport, outline: Outline, range: Range, now: number): Status {
  const { gauges, timeline } = report
  const first = Math.floor(now / RANGES[range]) - SLOTS + 1
  const numbers = Array.from({ length: SLOTS }, (_, index) => String(first + index))
  const slots = numbers.map((number) => timeline.totals.filter(({ labels }) => labels[0] === number))
  const attempts = new Attempts(timeline.exits, numbers)

  const judged = judgeBackends(report, outline.backends)
  const severity = new Map(judged.map(({ name, state }) => [name, SEVERITY[state]]))
  const keys = routeKeys(outline.routes)
  const routes = outline.routes.map((route, index) => ({ ...route, index }))

  return {
    now,
    problems: problemsOf(report, outline, judged, now),
    workers: gauges.workers,
    in_flight: gauges.inFlight,
    held_bytes: gauges.heldBytes,
    slot_ms: RANGES[range],
    totals: totalsOf(slots.flat()),
    slots: slots.map((slot, index) => ({ at: (first + index) * RANGES[range], ...totalsOf(slot) })),
    backend_count: judged.length,
    backends: worstOf(judged, severityOfState).map((backend) => ({
      ...backend,
      history: attempts.history(ALL_ROUTES, backend.name),
      cache_hit_share: attempts.cacheHitShare(backend.name),
    })),
    route_count: routes.length,
    routes: worstOf(routes, ({ exits }) => Math.max(...exits.map(({ name }) => severity.get(name) ?? 0))).map(
      (route) => ({
        ...route,
        exits: route.exits.map((exit) => ({ ...exit, history: attempts.history(keys[route.index] ?? '', exit.name) })),
      }),
    ),
  }
}

function judgeBackends(
  { tracks, gauges }: ActivityReport,
  outlines: readonly BackendOutline[],
): Omit<BackendStatus, 'history' | 'cache_hit_share'>[] {
  const tracksOf = grouped(tracks)
  const breakersOf = grouped(gauges.health)
  const loadsOf = grouped(gauges.backends)
  const stateOf = (exit: string, address?: string): BackendState => ({
    ...verdictOn(tracksOf(exit, address), breakersOf(exit, address)),
    ...loadOf(loadsOf(exit, address)),
    p95: p95Of(breakersOf(exit, address)),
  })
  return outlines.map((outline) => {
    const { name, enabled, expand_dns } = outline
    const addresses = loadsOf(name).flatMap(({ address }) => (address ? { ...stateOf(name, address), address } : []))
    return {
      ...outline,
      ...stateOf(name),
      // If no worker has answered, its addresses are unknown.
      ...(expand_dns && gauges.workers > 0 && verdictOnAddresses(addresses)),
      ...(!enabled && DISABLED),
      addresses: worstOf(addresses, severityOfState),
      address_count: addresses.length,
    }
  })
}

function problemsOf(
  { storeFault, silent, ownFaults }: ActivityReport,
  { draining, staleConfig }: Outline,
  backends: readonly (BackendOutline & Verdict)[],
  now: number,
): Problem[] {
  const problems: Problem[] = []
  if (draining) {
    problems.push({
      tone: 'warn',
      title: 'Draining',
      detail: 'The gateway takes no new requests, and stops when those in flight have ended.',
    })
  }
  if (storeFault) problems.push({ tone: 'bad', title: 'The store is down', detail: storeFault })
  if (silent > 0) {
    const title = silent === 1 ? 'A worker does not answer' : `${silent} workers do not answer`
    problems.push({ tone: 'bad', title, detail: 'The figures below are incomplete.' })
  }
  for (const { name, state, cause } of backends) {
    if (state !== 'down' && state !== 'degraded') continue
    const tone = state === 'down' ? 'bad' : 'warn'
    problems.push({
      tone,
      title: `${name} is ${state}`,
      cause,
      requests: { client: name, outcome: 'failed_attempts' },
    })
  }
  const recentFaults = ownFaults.filter(({ time }) => time > now - OWN_FAULT_MS)
  for (const [code, { error_message }] of new Map(recentFaults.map((fault) => [fault.error, fault]))) {
    problems.push({
      tone: 'warn',
      title: `Callers get ${code}`,
      detail: error_message,
      requests: { outcome: 'refused' },
    })
  }
  if (staleConfig) problems.push({ tone: 'warn', title: 'The config is not the one on disk', detail: staleConfig })
  return problems.sort((a, b) => Number(b.tone === 'bad') - Number(a.tone === 'bad'))
}

/** Stands for the sum over all routes. It is never a route's key. */
const ALL_ROUTES = '*'

/** The attempts within a range, by route and by backend. */
class Attempts {
  readonly #numbers: readonly string[]
  readonly #table = new SeriesTable(Object.keys(EXIT_AT).length)

  constructor(exits: readonly Series[], numbers: readonly string[]) {
    this.#numbers = numbers
    this.#table.add(exits)
    this.#table.add(exits.map(({ labels, values }) => ({ labels: labels.with(1, ALL_ROUTES), values })))
  }

  history(route: string, exit: string): History {
    return this.#slots(route, exit).map((values) => [values[EXIT_AT.served] ?? 0, values[EXIT_AT.failed] ?? 0])
  }

  cacheHitShare(exit: string): number | undefined {
    const slots = this.#slots(ALL_ROUTES, exit)
    const sum = (at: number): number => slots.reduce((total, values) => total + (values[at] ?? 0), 0)
    return sum(EXIT_AT.input) > 0 ? sum(EXIT_AT.cachedInput) / sum(EXIT_AT.input) : undefined
  }

  #slots(route: string, exit: string): number[][] {
    return this.#numbers.map((number) => this.#table.at([number, route, exit]))
  }
}

function severityOfState({ state }: Verdict): number {
  return SEVERITY[state]
}

/** The worst `SHOWN` items, in their original order. */
function worstOf<Item>(items: readonly Item[], severityOf: (item: Item) => number): Item[] {
  const shown = new Set(items.toSorted((a, b) => severityOf(b) - severityOf(a)).slice(0, SHOWN))
  return items.filter((item) => shown.has(item))
}

function loadOf(rows: readonly BackendRow[]): Load {
  const sum = (amountOf: (row: BackendRow) => number | undefined): number =>
    rows.reduce((total, row) => total + (amountOf(row) ?? 0), 0)
  const promptBytes = sum((row) => row.promptBytes)
  return {
    in_flight: sum((row) => row.inFlight),
    limit: sum((row) => row.limit) || undefined,
    queued: sum((row) => row.queued),
    expected_hit_share: promptBytes > 0 ? sum((row) => row.cachedBytes) / promptBytes : undefined,
  }
}

function p95Of(breakers: readonly HealthRow[]): number | undefined {
  const times = breakers.flatMap(({ model, p95 }) => (model === undefined ? (p95 ?? []) : []))
  return times.length > 0 ? Math.max(...times) : undefined
}

/** Gives a function that finds the rows of a client, or of one of its addresses. */
function grouped<Row extends Pick<HealthRow, 'exit' | 'address'>>(
  rows: readonly Row[],
): (exit: string, address?: string) => Row[] {
  const groups = new Map<string, Row[]>()
  for (const row of rows) {
    for (const key of new Set([row.exit, keyOf(row.exit, row.address)])) {
      if (!groups.has(key)) groups.set(key, [])
      groups.get(key)?.push(row)
    }
  }
  return (exit, address) => groups.get(keyOf(exit, address)) ?? []
}

function keyOf(exit: string, address: string | undefined): string {
  return address === undefined ? exit : `${exit}\n${address}`
}
