import type { Match } from '@throughline/json-path'
import { GatewayError } from '@throughline/stream'

// Checks of the values that are read from a request, and the errors that refuse it.

export const MAX_MODEL_LENGTH = 1024

export function checkedModel(value: unknown): string {
  if (typeof value === 'string' && value !== '' && value.length <= MAX_MODEL_LENGTH) return value
  throw new GatewayError('invalid_request', `"model" must be a string of 1 to ${MAX_MODEL_LENGTH} characters.`)
}

export function decodedModel(inPath: string): string {
  try {
    return checkedModel(decodeURIComponent(inPath))
  } catch (error) {
    if (!(error instanceof URIError)) throw error
    throw new GatewayError('invalid_request', 'The model in the path has a malformed percent-escape.')
  }
}

export function missingModel(expected: string): GatewayError {
  return new GatewayError('invalid_request', `The request names no model to route on: expected ${expected}.`)
}

/** The provider might act on the copy that no rule saw. */
export function repeatedField(name: string): GatewayError {
  return new GatewayError('invalid_request', `"${name}" appears more than once in the request body.`)
}

export function nameOf({ path }: Match): string {
  return path.slice('$.'.length)
}

export function invalid(match: Match, expected: string): GatewayError {
  return new GatewayError('invalid_request', `"${nameOf(match)}" must be ${expected}.`)
}

/** Refuses a value that is too long to keep or is not valid JSON, since the provider might still act on it. */
export function checkedValue(match: Match): unknown {
  const value = match.value()
  if (value === undefined) throw invalid(match, 'a short JSON value')
  return value
}

export function checkedString(match: Match): string {
  const value = match.value()
  if (typeof value !== 'string') throw invalid(match, 'a short string')
  return value
}

/** Missing unless the value is above zero. Lenient servers read "500" as 500. */
export function countIn(value: unknown): number | undefined {
  const isCount = (typeof value === 'number' || typeof value === 'string') && Number(value) > 0
  return isCount ? Math.min(Math.ceil(Number(value)), 2 ** 31) : undefined
}
