import { dialects } from '@throughline/dialects'
import { createGateway } from '../gateway.ts'
import { Stage } from '../verify/stage.ts'
import { type Result, runSuite } from '../verify/suite.ts'
import { inColumns } from './format.ts'

/** Another gateway is set up before the suite runs, so it has to know where the mock provider will be. */
const DEFAULT_PROVIDER_PORT = 4010

export interface VerifyOptions {
  through?: string
  json?: boolean
  providerPort?: number
}

/** Runs the round-trip identity suite. A difference sets the exit code to 1; a suite that cannot run throws. */
export async function verify({ through, json, providerPort }: VerifyOptions): Promise<void> {
  const entry = through === undefined ? undefined : entryOf(through)
  const stage = await Stage.open(providerPort ?? (entry ? DEFAULT_PROVIDER_PORT : 0))
  const results = await (entry ? runSuite(stage, entry, 'fair') : runOnOwnBindings(stage)).finally(() => stage.close())
  const identical = results.every(({ difference }) => !difference)
  const subject = entry?.origin ?? "Throughline's bindings"
  console.log(json ? JSON.stringify({ identical, results }, null, 2) : tableOf(results, subject))
  if (!identical) process.exitCode = 1
}

async function runOnOwnBindings(stage: Stage): Promise<Result[]> {
  const gateway = await createGateway({
    server: { listen: '127.0.0.1:0' },
    routes: [{ exit: 'mock' }],
    clients: { mock: { dialect: [...dialects.keys()], url: stage.providerUrl.origin, key: 'caller' } },
  })
  return runSuite(stage, new URL(gateway.url), 'strict').finally(() => gateway.close())
}

function entryOf(through: string): URL {
  if (/^https?:\/\//.test(through) && URL.canParse(through)) return new URL(through)
  throw new Error(`--through takes a URL such as http://127.0.0.1:8080, not ${JSON.stringify(through)}`)
}

/** A row for each scenario, with what differed under it, and a last line that sums up. */
function tableOf(results: readonly Result[], subject: string): string {
  const cells = results.map((result) => [result.dialect, result.scenario, `${result.splits}`, verdictOf(result)])
  const [head, ...rows] = inColumns([['DIALECT', 'SCENARIO', 'SPLITS', 'RESULT'], ...cells], (column) => column === 2)
  const lines = results.flatMap(({ difference }, index) => [
    rows[index],
    ...(difference ? [`    expected  ${difference.expected}`, `    actual    ${difference.actual}`] : []),
  ])
  const differing = results.filter(({ difference }) => difference).length
  const summary =
    differing === 0
      ? `All ${results.length} scenarios are identical through ${subject}.`
      : `${differing} of ${results.length} scenarios differ through ${subject}.`
  return [head, ...lines, '', summary].join('\n')
}

function verdictOf({ difference }: Result): string {
  if (!difference) return 'identical'
  const { part, byte, split } = difference
  return `DIFFERS: ${part}${byte === undefined ? '' : ` at byte ${byte}`} (${split})`
}
