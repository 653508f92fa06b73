import { conversation } from '../bodies.ts'
import { agentTurn, chat, STREAMED_CHAT } from '../calls.ts'
import { fleet, METERED, manyRoutes, plain, routeTo, SIGNED, tenanted } from '../configs.ts'
import { CLI, type Configure, throughline } from '../proxies/throughline.ts'
import { CHAT_USAGE_EVENT, chatStream, completion } from '../replies.ts'
import { absent, atMost, figure, megabytes, spread, type Table } from '../report/table.ts'
import { compare, type Outcome } from '../rig/compare.ts'
import type { Settings, Site, Workload } from '../rig/contract.ts'
import { program } from '../rig/machine.ts'
import { requests } from '../rig/requests.ts'
import type { Scope } from '../rig/scope.ts'
import { median, ratioOf } from '../rig/statistics.ts'
import { pacedStreams, wholeTurns } from '../rig/streams.ts'
import type { Suite } from './suite.ts'

interface Variant {
  readonly name: string
  readonly config: Configure
  /** The most it may cost, as a multiple of its group's baseline. */
  readonly target?: number
  readonly evidence?: RegExp
  /** In place of the caller's environment. */
  readonly env?: (site: Site) => NodeJS.ProcessEnv
  /** If not the group's. */
  readonly workload?: Workload
}

interface Group {
  readonly title: string
  readonly workload: Workload
  readonly baseline: Variant
  readonly variants: readonly Variant[]
  /** Two processes of one config can differ by a few percent. Where a target is that close, several are pooled. */
  readonly starts?: number
}

/** Gives its URL. */
export async function startBenchRedis(scope: Scope): Promise<string> {
  program('redis-server')
  // Loaded only now, since it complains where there is no Redis.
  const { startRedis } = await import('../../test/support/redis.ts')
  const redis = await startRedis()
  scope.defer(() => redis.stop())
  return redis.url
}

async function onRedis(site: Site): Promise<object> {
  return { ...tenanted(site), store: { url: await startBenchRedis(site.scope) } }
}

const SMALL = requests(chat(conversation(1024)), completion(1024))
const LARGE = requests(chat(conversation(256 * 1024)), completion(1024))
const PACED = pacedStreams(STREAMED_CHAT, 400)
const BURST = chatStream(500)
const BURST_WITHOUT_USAGE = Buffer.concat(BURST.pieces.filter((piece) => piece !== CHAT_USAGE_EVENT))

const CACHED = /"cached":2\d{5}\b/

const PLAIN: Variant = { name: 'Plain', config: plain }
const TENANT = { config: (site: Site) => tenanted(site), evidence: METERED }

const GROUPS: readonly Group[] = [
  {
    title: 'Routing and metrics, 1 KB request',
    starts: 3,
    workload: SMALL,
    baseline: PLAIN,
    variants: [
      { name: 'Plain again (the noise)', config: plain },
      { name: 'Second exit', target: 1.1, config: (site) => plain(site, { routes: [routeTo(['provider', 'decoy'])] }) },
      {
        name: 'Admin listener with metrics',
        target: 1.05,
        config: (site) => ({ ...plain(site), admin: { listen: '127.0.0.1:0' } }),
      },
      { name: '1,000 routes', config: (site) => manyRoutes(site, 1000) },
    ],
  },
  {
    title: 'Tenant, budget and metering, 1 KB request',
    workload: SMALL,
    baseline: PLAIN,
    variants: [
      { name: 'Embedded store', target: 1.5, ...TENANT },
      { name: 'Redis', target: 2, config: onRedis, evidence: METERED },
    ],
  },
  {
    title: 'A fleet, 256 KB conversation',
    workload: LARGE,
    baseline: PLAIN,
    variants: [
      { name: '`least_busy`, 8 backends', config: (site) => fleet(site, 'least_busy', 8) },
      {
        name: '`cache_aware`, 8 backends',
        target: 1.3,
        config: (site) => fleet(site, 'cache_aware', 8),
        evidence: CACHED,
      },
      { name: '`cache_aware`, 80 backends', config: (site) => fleet(site, 'cache_aware', 80), evidence: CACHED },
    ],
  },
  {
    title: 'A cloud, 256 KB conversation',
    workload: LARGE,
    baseline: PLAIN,
    variants: [{ name: 'Signed for Bedrock', target: 2, ...SIGNED }],
  },
  {
    title: 'A large config, 1 KB pinned request',
    workload: SMALL,
    baseline: { name: 'One tenant', ...TENANT },
    // "No slower", to within what two processes differ by anyway.
    variants: [
      {
        name: '10,000 projects, 500 models',
        target: 1.05,
        config: (site) => tenanted(site, 10_000, 500),
        evidence: METERED,
      },
    ],
  },
  {
    title: 'One event, 400 paced streams',
    workload: PACED,
    baseline: PLAIN,
    variants: [{ name: 'Metered stream', target: 1.2, ...TENANT }],
  },
  {
    title: 'One unpaced stream of 500 events, many to a read',
    workload: requests(STREAMED_CHAT, BURST),
    baseline: PLAIN,
    variants: [
      { name: 'Metered stream', target: 1.2, ...TENANT, workload: requests(STREAMED_CHAT, BURST, BURST_WITHOUT_USAGE) },
    ],
  },
]

const BUILD_WORKLOADS = {
  '1 KB request': SMALL,
  '256 KB conversation': LARGE,
  'one event': PACED,
  'a whole turn': wholeTurns(agentTurn(), 100),
}

/** What `--against` runs on both builds. */
const BUILD_ROWS = Object.entries(BUILD_WORKLOADS).flatMap(([size, workload]): (Variant & { workload: Workload })[] => [
  { name: `Plain, ${size}`, config: plain, workload },
  { name: `Tenant and budget, ${size}`, ...TENANT, workload },
])

async function compareBuilds(otherCli: string, settings: Settings): Promise<Table> {
  const rows: string[][] = []
  for (const { name, config, evidence, workload } of BUILD_ROWS.filter((row) => settings.wants(row.name))) {
    const entries = [CLI, otherCli].map((cli) => ({ contender: throughline(name, config, evidence, cli), workload }))
    const [ours, other] = (await compare(entries, settings)).outcomes.map(({ outcome }) => outcome) as [
      Outcome,
      Outcome,
    ]
    if (ours instanceof Error) rows.push(absent(`${name}, this build`, ours))
    else if (other instanceof Error) rows.push(absent(`${name}, the other build`, other))
    else rows.push([name, figure(median(ours.cpu)), figure(median(other.cpu)), spread(ratioOf(ours.cpu, other.cpu))])
  }
  const columns = ['Config and workload', 'CPU µs', 'Other build', 'This ÷ other']
  return { title: `This build against ${otherCli}`, columns, rows }
}

function pooled(first: Outcome, second: Outcome): Outcome {
  if (first instanceof Error) return first
  return second instanceof Error ? second : { ...first, cpu: [...first.cpu, ...second.cpu] }
}

export const features: Suite = {
  defaults: { rounds: 31, seconds: 0.2 },
  async *run(settings) {
    if (settings.against) return yield await compareBuilds(settings.against, settings)
    for (const { title, workload, baseline, variants, starts = 1 } of GROUPS) {
      const wanted = variants.filter(({ name }) => settings.wants(`${title}: ${name}`))
      if (wanted.length === 0) continue
      const entries = [baseline, ...wanted].map((variant) => ({
        workload,
        ...variant,
        contender: throughline(variant.name, variant.config, variant.evidence, CLI, variant.env),
      }))
      const { outcomes } = await compare(entries, settings)
      for (let start = 1; start < starts; start++) {
        const more = (await compare(entries, settings)).outcomes
        for (const [at, entry] of outcomes.entries())
          entry.outcome = pooled(entry.outcome, more[at]?.outcome as Outcome)
      }
      const base = outcomes[0]?.outcome
      const rows = outcomes.map(({ name, target, outcome }) => {
        if (outcome instanceof Error) return absent(name, outcome)
        const cells = [name, figure(median(outcome.cpu)), megabytes(outcome.peakRssBytes)]
        if (!base || base instanceof Error || base === outcome) return cells
        const ratio = ratioOf(outcome.cpu, base.cpu)
        return [...cells, spread(ratio), atMost(ratio.median, target)]
      })
      yield { title, columns: ['Config', 'CPU µs', 'Peak RSS MB', `÷ ${baseline.name.toLowerCase()}`, 'Target'], rows }
    }
  },
}
