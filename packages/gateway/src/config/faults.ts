import type { z } from 'zod'
import { unknownName } from './nearest.ts'

export type Path = readonly (string | number)[]

/** Something wrong at one place in a config. */
export interface Fault {
  readonly path: Path
  readonly message: string
  /** The fault is in the name at the end of the path, and not in its value. */
  readonly inName?: boolean
}

export function formatPath(path: Path): string {
  return path.map((step, i) => (typeof step === 'number' ? `[${step}]` : i === 0 ? step : `.${step}`)).join('')
}

const KINDS: Readonly<Record<string, string>> = {
  array: 'a list',
  boolean: 'true or false',
  int: 'a whole number',
  map: 'a mapping of names',
  number: 'a number',
  object: 'a mapping of settings',
  string: 'text',
}

/** Suggesting the nearest name, `models`, would mislead. */
const FROM_LITELLM = '"model_list" is a LiteLLM setting: write routes and clients in its place (see docs/litellm.md)'

/** Rewords zod's issues for an operator. No message quotes a value, which may be a secret. */
export function wordIssue(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return 'is required'
  if (issue.input === null) return 'has no value'
  switch (issue.code) {
    case 'invalid_type': {
      const unquoted = issue.expected === 'string' && typeof issue.input !== 'object'
      return `must be ${KINDS[issue.expected] ?? issue.expected}${unquoted ? ': put it in quotes' : ''}`
    }
    case 'invalid_value':
      return `must be one of ${issue.values.join(', ')}`
    case 'too_small':
      return issue.origin === 'number'
        ? `must be ${issue.inclusive ? 'at least' : 'above'} ${issue.minimum}`
        : 'is empty'
    case 'too_big':
      return `must be at most ${issue.maximum}`
    default:
      return undefined
  }
}

export function shapeFaults(issues: readonly z.core.$ZodIssue[]): Fault[] {
  return issues.flatMap((issue): Fault[] => {
    const path = issue.path as Path
    if (issue.code !== 'unrecognized_keys') return [{ path, message: issue.message }]
    const known = issue.message.split(' ')
    return issue.keys.map((key) => ({
      path: [...path, key],
      message: key === 'model_list' ? FROM_LITELLM : unknownName('setting', key, known),
      inName: true,
    }))
  })
}
