import { type Doubt, type FieldListener, FieldMatcher, type Members } from '@throughline/dialects'
import { cutMembers, Extractor, type Match, type MatchListener } from '@throughline/json-path'
import { GatewayError } from '@throughline/stream'
import { nameOf, repeatedField } from '../field-checks.ts'
import type { Head } from '../head.ts'
import { estimateInputTokens } from './input-estimate.ts'
import { readField, usageSplice } from './json-fields.ts'
import { PromptOutline } from './prompt-fingerprint.ts'
import {
  type ReadField,
  type ReadingPlan,
  type ReadingPlans,
  type Role,
  type Scanner,
  SMALLEST_MEDIA_BYTES,
} from './reading-plan.ts'

/** Follows a JSON body to its closing brace, also after `begin` has been sent: a second `model` may come anywhere. */
export class JsonScanner implements Scanner, MatchListener, FieldListener<ReadField> {
  readonly #head: Head
  readonly #plan: ReadingPlan
  readonly #plans: ReadingPlans
  readonly #extractor: Extractor
  readonly #matcher: FieldMatcher<ReadField>
  /** The fields that a body may have only once. */
  readonly #found: [Role, Match][] = []
  #longStrings: [start: number, end: number][] | undefined
  readonly #prompt: PromptOutline | undefined
  #bytes = 0

  constructor(head: Head, plan: ReadingPlan, plans: ReadingPlans) {
    this.#head = head
    this.#plan = plan
    this.#plans = plans
    this.#prompt = plan.readsPrompt ? new PromptOutline() : undefined
    this.#extractor = new Extractor(plan.fields.paths, this)
    this.#matcher = new FieldMatcher(plan.fields, this)
  }

  get ready(): boolean {
    if (this.#head.model === undefined) return false
    // The request's own route may need less than the plan that it began with.
    return !this.#plan.waitsForEnd || !this.#plans.for(this.#head)?.waitsForEnd
  }

  write(chunk: Buffer): void {
    this.#bytes += chunk.length
    this.#extractor.write(chunk)
    if (this.#extractor.fault) throw malformed(this.#extractor.fault)
  }

  onMatch(match: Match): void {
    this.#matcher.onMatch(match)
  }

  onField(field: ReadField, match: Match, members: Members): void {
    // A prompt that is misread costs only a cache miss, so it is never refused.
    if (field.role === 'prompt') return void this.#prompt?.addPart(match.path, match)
    if (!match.exact && !this.#head.dialect.ignoresKeyCase) this.onDoubt(match, 'letter case')
    // In a list every occurrence is read, so a repeated key hides nothing.
    if (!match.path.includes('*')) {
      if (this.#found.some(([, earlier]) => earlier.index === match.index)) this.onDoubt(match, 'repeated')
      this.#found.push([field.role, match])
    }
    readField(this.#head, field, match, members)
  }

  onDoubt(match: Match, doubt: Doubt): never {
    const name = nameOf(match)
    if (doubt === 'repeated') throw repeatedField(name)
    const how = doubt === 'too many' ? 'too many times' : 'in another letter case'
    throw new GatewayError('invalid_request', `"${name}" appears in the request body ${how}.`)
  }

  onLongString(start: number, end: number): void {
    this.#prompt?.addText(start, end)
    if (end - start < SMALLEST_MEDIA_BYTES) return
    this.#longStrings ??= []
    this.#longStrings.push([start, end])
  }

  end(held: readonly Buffer[]): void {
    if (!this.#extractor.done) throw malformed(this.#bytes === 0 ? 'it is empty' : 'it ends before its closing brace')
    const { dialect, facts } = this.#head
    if (this.#plan.estimatesInput) {
      facts.inputTokens = estimateInputTokens(this.#bytes, this.#longStrings ?? [], held, dialect.inlineMedia)
    }
    if (!this.#plan.waitsForEnd) return
    if (this.#prompt && this.#plans.for(this.#head)?.readsPrompt) {
      facts.prompt = this.#prompt.fingerprint(held, dialect.inlineMedia)
    }
    this.#markSelector(held)
    this.#markUsage()
  }

  #markSelector(held: readonly Buffer[]): void {
    const { sites } = this.#head
    const selector = this.#match('selector')
    const members = [selector, this.#match('conversationId')].filter((match) => match !== undefined)
    if (members.length === 0) return
    if (selector && !sites.model) {
      const model = this.#match('model')
      if (model) {
        sites.model = { in: 'json', start: model.start, end: model.end }
      } else {
        // The chosen model takes the selector's place, which also leaves every comma right.
        sites.model = { in: 'member', start: selector.keyStart, end: selector.end }
        members.shift()
      }
    }
    sites.selector = cutMembers(held, members)
  }

  #markUsage(): void {
    const stream = this.#match('stream')
    if (!stream || !this.#head.facts.stream || !this.#plan.asksForUsage) return
    const splice = usageSplice(stream, this.#match('streamOptions'), this.#match('includeUsage'))
    if (splice) this.#head.sites.usage = splice
  }

  #match(role: Role): Match | undefined {
    return this.#found.find(([found]) => found === role)?.[1]
  }
}

function malformed(cause: string): GatewayError {
  return new GatewayError('invalid_request', `The request body is not a JSON object: ${cause}.`)
}
