import type { IssueField, Members, ModelField, StateField } from '@throughline/dialects'
import type { Match } from '@throughline/json-path'
import { GatewayError } from '@throughline/stream'
import {
  checkedString,
  checkedValue,
  countIn,
  invalid,
  MAX_MODEL_LENGTH,
  nameOf,
  repeatedField,
} from '../field-checks.ts'
import { requireAllowedPath } from '../guards.ts'
import type { Head } from '../head.ts'

const MAX_OTHER_MODELS = 64
/** Each is looked up in the store. A long session of the Vercel AI SDK names two or three for each step. */
const MAX_NAMED_IDS = 10_000
const INVISIBLE = /[^!-~]/g

export function readOtherModel({ facts }: Head, { role }: ModelField, match: Match, [ownCap]: Members): void {
  if (match.kind !== 'string') return
  const text = match.value()
  if (typeof text !== 'string' || text.length > MAX_MODEL_LENGTH) throw invalid(match, 'a short string')
  if (text === '') return
  const name = role === 'providerChoice' ? undefined : text
  const isFallback = role !== 'toolModel'
  const outputCap = ownCap && countIn(checkedValue(ownCap))
  facts.otherModels ??= []
  const models = facts.otherModels
  // A batch of embeddings names its model in each part.
  if (isFallback && models.some((it) => it.isFallback && it.name === name && it.outputCap === outputCap)) return
  if (models.length === MAX_OTHER_MODELS) throw tooMany(MAX_OTHER_MODELS, 'other models')
  models.push({ name, field: nameOf(match), isFallback, outputCap })
}

export function readResponseId({ facts, account }: Head, { store }: StateField, match: Match): void {
  const id = checkedString(match)
  if (id === '') return
  // Gemini has two spellings of the field.
  if (facts.responseId !== undefined) throw repeatedField(nameOf(match))
  facts.responseId = id
  facts.mayNameAnyResponse = account?.allowsPath(`${store}/*`) ?? true
}

/** Refuses an id that cannot be the caller's own. The proxy binding looks up the owner of any other. */
export function readState({ facts, account }: Head, field: StateField, match: Match): void {
  if (match.kind === 'object') return
  const { store, kind, scheme } = field
  if (scheme && !mayHaveScheme(match, scheme)) return
  const id = match.value()
  if (typeof id === 'string' && (id === '' || field.isPublic?.(id))) return
  if (kind === undefined || typeof id !== 'string') {
    requireAllowedPath(account, `${store}/*`, `the stored state in "${nameOf(match)}"`)
    return
  }
  const isTrusted = account?.allowsPath(`${store}/*`) ?? true
  facts.namedIds ??= []
  if (facts.namedIds.length < MAX_NAMED_IDS) facts.namedIds.push({ kind, id, store: isTrusted ? undefined : store })
  else if (!isTrusted) throw tooMany(MAX_NAMED_IDS, 'stored items')
}

/** False only if the string's opening shows another scheme, or none. URL parsers skip spaces and control characters. */
function mayHaveScheme(match: Match, scheme: string): boolean {
  if (match.kind !== 'string') return false
  const visible = match.opening().replace(INVISIBLE, '')
  return scheme.startsWith(visible.slice(0, scheme.length).toLowerCase())
}

export function readIssue({ facts }: Head, { kinds }: IssueField): void {
  facts.issues = [...new Set([...(facts.issues ?? []), ...kinds])]
}

function tooMany(most: number, things: string): GatewayError {
  return new GatewayError('invalid_request', `The request names more than ${most} ${things}.`)
}
