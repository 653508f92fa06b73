/** Wall-clock times of whole commands, each in a fresh process on the proxy's core. */
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import type { Readable } from 'node:stream'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { stringify } from 'yaml'
import { type Backends, metered, plain, tenanted } from '../configs.ts'
import { CLI, ENV, writeConfig } from '../proxies/throughline.ts'
import { absent, figure, type Table, whole } from '../report/table.ts'
import type { Settings } from '../rig/contract.ts'
import { program, reserveProxyCore } from '../rig/machine.ts'
import { Scope } from '../rig/scope.ts'
import { median, ratioOf } from '../rig/statistics.ts'
import { recordYear } from '../spend-year.ts'

const ROOT = fileURLToPath(new URL('../..', import.meta.url))
const MOST_ROUNDS = 3

/** Node's arguments, and what it prints once it has done its job. */
export interface Run {
  readonly args: readonly string[]
  readonly prints: RegExp
  /** The clock stops at that line, and not at the exit. */
  readonly staysUp?: boolean
}

interface Timing {
  readonly name: string
  readonly against: string
  prepare(backends: Backends): Promise<[subject: Run, baseline: Run]>
}

/** No command here sends a request, so nothing has to be behind the ports. */
export const NO_BACKENDS = { port: 0, provider: 1, decoy: 2, flaky: 3, tls: undefined, caFile: undefined }

const EMPTY_NODE: Run = { args: ['-p', '"up"'], prints: /up/ }
export const serve = (file: string): Run => ({
  args: [CLI, 'serve', '-c', file],
  prints: /"msg":"listening"/,
  staysUp: true,
})
const check = (file: string): Run => ({ args: [CLI, 'check', '-c', file], prints: /127\.0\.0\.1/ })

function onLargeConfig(name: string, command: (file: string) => Run): Timing {
  const parse = 'Object.keys(require("yaml").parse(fs.readFileSync(process.argv[1], "utf8")))'
  return {
    name: `${name}, 10,000 projects and 500 models`,
    against: 'parsing its YAML',
    async prepare(backends) {
      const file = writeConfig(backends.scope, tenanted(backends, 10_000, 500))
      return [command(file), { args: ['-p', parse, file], prints: /tenants/ }]
    },
  }
}

async function spend(backends: Backends, projects: number): Promise<Run> {
  const path = backends.scope.path('store')
  await recordYear(path, projects)
  const file = writeConfig(backends.scope, { ...metered(backends), store: { path } })
  return { args: [CLI, 'spend', '-c', file, '--by', 'project'], prints: new RegExp(`project-${projects - 1}`) }
}

function importOf({ scope }: Backends, count: number): Run {
  const deployments = Array.from({ length: count }, (_, at) => ({
    model_name: `model-${at >> 1}`,
    litellm_params: {
      model: `azure/model-${at}`,
      api_base: `https://region-${at % 20}.example.com`,
      api_key: 'os.environ/KEY',
    },
  }))
  const file = scope.file('litellm.yaml', stringify({ model_list: deployments }))
  return { args: [CLI, 'import', 'litellm', file], prints: new RegExp(`model-${count - 1}`) }
}

const TIMINGS: readonly Timing[] = [
  {
    name: 'Start-up to listening',
    against: 'an empty Node',
    prepare: async (backends) => [serve(writeConfig(backends.scope, plain(backends))), EMPTY_NODE],
  },
  onLargeConfig('Start-up', serve),
  onLargeConfig('check', check),
  {
    name: 'spend, a year of 200 projects on 3 models',
    against: 'a tenth of the projects',
    prepare: async (backends) => [await spend(backends, 200), await spend(backends, 20)],
  },
  {
    name: 'import litellm, 2,000 deployments',
    against: 'a tenth of them',
    prepare: async (backends) => [importOf(backends, 2000), importOf(backends, 200)],
  },
]

export function millisOf({ args, prints, staysUp }: Run): Promise<number> {
  const pinned = ['-c', reserveProxyCore(), process.execPath, ...args]
  return Scope.run(async (scope) => {
    const start = performance.now()
    const child = scope.spawn(program('taskset'), pinned, { cwd: ROOT, env: ENV, stdio: ['ignore', 'pipe', 'pipe'] })
    const complaints = text(child.stderr as Readable)
    const exited = once(child, 'exit')
    let printed = false
    for await (const line of createInterface(child.stdout as Readable)) {
      printed ||= prints.test(line)
      if (printed && staysUp) return performance.now() - start
    }
    const [code] = await exited
    if (code !== 0 || !printed)
      throw new Error(`expected ${prints} and exit code 0, and it exited with ${code}: ${await complaints}`)
    return performance.now() - start
  })
}

function measure({ name, against, prepare }: Timing, rounds: number): Promise<string[]> {
  return Scope.run(async (scope) => {
    const [subject, baseline] = await prepare({ ...NO_BACKENDS, scope })
    const ours: number[] = []
    const theirs: number[] = []
    for (let round = 0; round < rounds; round++) {
      ours.push(await millisOf(subject))
      theirs.push(await millisOf(baseline))
    }
    return [name, whole(median(ours)), against, whole(median(theirs)), figure(ratioOf(ours, theirs).median)]
  })
}

export async function commands(settings: Settings): Promise<Table> {
  const rounds = Math.min(settings.rounds, MOST_ROUNDS)
  const rows: string[][] = []
  for (const timing of TIMINGS.filter(({ name }) => settings.wants(`Commands: ${name}`))) {
    rows.push(await measure(timing, rounds).catch((error: Error) => absent(timing.name, error)))
  }
  return { title: 'Commands', columns: ['Command', 'ms', 'Against', 'Its ms', 'Ratio'], rows }
}
