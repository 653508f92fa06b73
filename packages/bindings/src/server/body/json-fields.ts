import { fieldsOf, type Members, type PlainField, withContext } from '@throughline/dialects'
import type { Match } from '@throughline/json-path'
import { GatewayError, type Selector, type Splice } from '@throughline/stream'
import { checkedModel, checkedString, checkedValue, countIn, invalid, nameOf } from '../field-checks.ts'
import { requireAllowedPath } from '../guards.ts'
import type { Head } from '../head.ts'
import { readIssue, readOtherModel, readResponseId, readState } from './named-things.ts'
import type { OwnField, ReadField } from './reading-plan.ts'

/** Notes one field in the request's head, or throws to refuse the request. A null counts as absent. */
export function readField(head: Head, field: ReadField, match: Match, members: Members): void {
  if (match.kind === 'scalar' && match.value() === null) return
  switch (field.role) {
    case 'toolModel':
    case 'fallbackModel':
    case 'providerChoice':
      readOtherModel(head, field, match, members)
      break
    case 'responseId':
      readResponseId(head, field, match)
      break
    case 'state':
      readState(head, field, match)
      break
    case 'prompt':
      // Only its place is wanted, which the scanner has noted.
      break
    case 'issues':
      readIssue(head, field)
      break
    default:
      READERS[field.role](head, match)
  }
}

type Reader = (head: Head, match: Match) => void

const READERS: Readonly<Record<Exclude<(PlainField | OwnField)['role'], 'prompt'>, Reader>> = {
  model(head, match) {
    const value = match.value()
    if (value === '' && head.api.fields?.some(({ role }) => role === 'olderModel')) return
    head.model = checkedModel(value)
    head.sites.model = { in: 'json', start: match.start, end: match.end }
  },
  olderModel(head, match) {
    // A `model` that comes later replaces this, as it does for the provider.
    if (head.model === undefined) READERS.model(head, match)
  },
  selector({ facts }, match) {
    facts.selector = checkedSelector(match.value())
  },
  conversationId({ facts }, match) {
    const value = match.value()
    facts.conversationId = typeof value === 'number' ? String(value) : checkedString(match)
  },
  cacheKey({ facts }, match) {
    const value = match.value()
    if (typeof value === 'string' && value !== '') facts.conversationId ??= value
  },
  stream({ facts }, match) {
    facts.stream = Boolean(checkedValue(match))
  },
  streamOptions(_head, match) {
    if (match.value() === undefined) throw invalid(match, 'a small object')
  },
  includeUsage() {
    // Only its place is wanted, for `usageSplice`.
  },
  outputCap({ facts }, match) {
    const value = checkedValue(match)
    // To llama.cpp and Ollama a negative cap means no cap, and in llama.cpp it overrides the other fields.
    const cap = typeof value === 'number' && value < 0 ? Number.POSITIVE_INFINITY : countIn(value)
    if (cap) facts.outputCap = Math.max(facts.outputCap ?? 0, cap)
  },
  choices({ facts }, match) {
    const count = countIn(checkedValue(match))
    if (count) facts.choices = Math.max(facts.choices ?? 0, count)
  },
  priceContext({ facts }, match) {
    facts.priceContext = withContext(facts.priceContext, nameOf(match), checkedValue(match))
  },
  speech({ facts }, match) {
    const value = match.value()
    facts.characters = typeof value === 'string' ? value.length : match.end - match.start
  },
  store({ facts }, match) {
    facts.unstored = match.value() === false
  },
  region({ facts }, match) {
    const region = checkedString(match)
    if (region !== '') facts.region = region
  },
  unmetered({ account, path }, match) {
    if (match.value() !== false) requireAllowedPath(account, path, `the job that "${nameOf(match)}" starts`)
  },
  nestedList(_head, match) {
    throw new GatewayError('invalid_request', `"${nameOf(match).slice(0, -'[*]'.length)}" must not be a list.`)
  },
}

const SELECTOR_MEMBERS = ['capability', 'class', 'strategy']

function checkedSelector(value: unknown): Selector {
  const refuse = (cause: string): GatewayError =>
    new GatewayError('invalid_request', `${cause}: model_selector takes the strings ${SELECTOR_MEMBERS.join(', ')}.`)
  if (typeof value !== 'object' || Array.isArray(value)) throw refuse('"model_selector" is not a small object')
  const members = Object.entries(fieldsOf(value)).filter(([, member]) => member !== null)
  for (const [name, member] of members) {
    if (!SELECTOR_MEMBERS.includes(name)) throw refuse(`"model_selector.${name}" is unknown`)
    if (typeof member !== 'string') throw refuse(`"model_selector.${name}" is not a string`)
  }
  return Object.fromEntries(members)
}

const ASK = '"include_usage":true'

/** The smallest edit that makes a chat stream report its usage. Missing if it already does, or is invalid. */
export function usageSplice(stream: Match, options?: Match, includeUsage?: Match): Splice | undefined {
  const replacing = ({ start, end }: Match, text: string): Splice => ({ start, end, text })
  const inserting = (at: number, text: string): Splice => ({ start: at, end: at, text })
  if (includeUsage) return includeUsage.value() === true ? undefined : replacing(includeUsage, 'true')
  if (!options) return inserting(stream.end, `,"stream_options":{${ASK}}`)
  const members = options.value()
  if (members === null) return replacing(options, `{${ASK}}`)
  if (typeof members !== 'object' || Array.isArray(members)) return undefined
  return inserting(options.end - 1, Object.keys(members).length > 0 ? `,${ASK}` : ASK)
}
