import type { Config } from './config.ts'

export interface Position {
  readonly file: string
  readonly line: number
  readonly column: number
}

/** It never holds a secret's value. */
export interface ConfigProblem {
  /** Such as `clients.openai.url`. Empty if the problem is with the whole config. */
  readonly setting: string
  readonly message: string
  readonly position?: Position | undefined
}

const MOST_SHOWN = 100

/** Everything that is wrong with a config, a problem a line. */
export class ConfigError extends Error {
  override readonly name = 'ConfigError'
  readonly problems: readonly ConfigProblem[]
  /** What was read or looked for. A change to one of these files may mend the config. */
  readonly files: readonly string[]
  /** The config's tenants, if it is certain which keys they have. A missing file or variable gives a placeholder. */
  readonly tenants: Config['tenants'] | undefined

  constructor(problems: readonly ConfigProblem[], files: readonly string[] = [], tenants?: Config['tenants']) {
    const lines = problems.slice(0, MOST_SHOWN).map(formatProblem)
    if (problems.length > MOST_SHOWN) lines.push(`and ${problems.length - MOST_SHOWN} more`)
    super(lines.join('\n'))
    this.problems = problems
    this.files = files
    this.tenants = tenants
  }
}

function formatProblem({ position, setting, message }: ConfigProblem): string {
  const place = position && `${position.file}:${position.line}:${position.column}`
  return [place, setting, message].filter(Boolean).join(': ')
}

/** Node's own message repeats the path, which may have come from a secret put in the wrong place. */
export function describeFileError(error: unknown): string {
  const { code, message } = error as NodeJS.ErrnoException
  if (code === 'ERR_ENCODING_INVALID_ENCODED_DATA') return 'it is not UTF-8 text'
  return /^E[A-Z]+: ([^,]+),/.exec(message)?.[1] ?? code ?? message
}
