import { type Scenario, scenarios } from '@throughline/spec'
import { compare, type Difference, describe, type Standard } from './compare.ts'
import { AS_WRITTEN, SPLITS } from './splits.ts'
import type { Stage } from './stage.ts'

export interface Result {
  readonly dialect: string
  readonly scenario: string
  /** How many splits were played. The first that differs is the last. */
  readonly splits: number
  readonly difference?: Difference & { readonly split: string }
}

/** Plays every scenario through the proxy at `entry`, which must lead to the stage's provider. */
export async function runSuite(stage: Stage, entry: URL, standard: Standard): Promise<Result[]> {
  await checkReachesProvider(stage, entry)
  const results: Result[] = []
  for (const scenario of scenarios) results.push(await runScenario(stage, scenario, entry, standard))
  return results
}

async function runScenario(stage: Stage, scenario: Scenario, entry: URL, standard: Standard): Promise<Result> {
  const title = { dialect: scenario.dialect, scenario: scenario.name }
  const direct = await stage.play(scenario, AS_WRITTEN, stage.providerUrl)
  for (const [index, split] of SPLITS.entries()) {
    const difference = compare(direct, await stage.play(scenario, split, entry), standard)
    if (difference) return { ...title, splits: index + 1, difference: { ...difference, split: split.name } }
  }
  return { ...title, splits: SPLITS.length }
}

/** A proxy that leads somewhere else is a mistake in the set-up, and gets one message in place of a table of failures. */
async function checkReachesProvider(stage: Stage, entry: URL): Promise<void> {
  const plainest = scenarios.filter(({ dialect }, index) => dialect !== scenarios[index - 1]?.dialect)
  let firstAnswer: string | undefined
  for (const scenario of plainest) {
    const { request, reply } = await stage.play(scenario, AS_WRITTEN, entry)
    if (request) return
    firstAnswer ??= describe(reply)
  }
  throw new Error(
    `Nothing sent to ${entry.origin} reached the mock provider. The first request got: ${firstAnswer}\n` +
      `Start that gateway with ${stage.providerUrl.origin} as its upstream, or name the port it uses with --provider-port.`,
  )
}
