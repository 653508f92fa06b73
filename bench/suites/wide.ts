import { CLI, throughline } from '../proxies/throughline.ts'
import { absent, atMost, figure, megabytes } from '../report/table.ts'
import { compare, type Result } from '../rig/compare.ts'
import type { Settings } from '../rig/contract.ts'
import { median, ratioOf } from '../rig/statistics.ts'
import { commands } from './commands.ts'
import type { Suite } from './suite.ts'
import { WIDE_CASES, type WideCase } from './wide-cases.ts'

const SCALE = 10
const COLUMNS = ['Feature', 'Usual size', 'CPU µs', 'At 10 ×', 'Peak RSS MB at 10 ×', 'Growth', 'Target']

async function measure(feature: WideCase, settings: Settings): Promise<string[]> {
  const { name, usual, evidence, mostMegabytes, config, workload, env } = feature
  const entries = [1, SCALE].map((scale) => ({
    contender: throughline(name, (site) => config(site, scale), evidence, CLI, env),
    workload: workload(scale),
  }))
  const { outcomes } = await compare(entries, settings)
  const [small, large] = outcomes.map(({ outcome }) => {
    if (outcome instanceof Error) throw outcome
    return outcome
  }) as [Result, Result]
  const growth = ratioOf(large.cpu, small.cpu).median
  const costs = [figure(median(small.cpu)), figure(median(large.cpu)), megabytes(large.peakRssBytes)]
  const target = mostMegabytes ? `MB ${atMost(large.peakRssBytes / 1e6, mostMegabytes)}` : atMost(growth, SCALE)
  return [name, usual, ...costs, figure(growth), target]
}

export const wide: Suite = {
  defaults: { rounds: 5, seconds: 0.2 },
  async *run(settings) {
    const rows: string[][] = []
    for (const each of WIDE_CASES.filter(({ name }) => settings.wants(name))) {
      console.error(`Timing ${each.name}`)
      rows.push(await measure(each, settings).catch((error: Error) => absent(each.name, error)))
    }
    yield { title: 'Each feature at its usual size and at ten times that', columns: COLUMNS, rows }
    yield await commands(settings)
  },
}
