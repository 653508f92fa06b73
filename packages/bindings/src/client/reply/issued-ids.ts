import {
  type Api,
  compileFields,
  EventReader,
  type FieldListener,
  FieldMatcher,
  type Framing,
  type IssuedField,
  type IssuedIds,
} from '@throughline/dialects'
import { keep } from '@throughline/http'
import type { Match } from '@throughline/json-path'
import type { GatewayError, IdKeeper, LlmBeginEx, Usage } from '@throughline/stream'
import { type ReplySink, type ReplySource, ReplyStage } from './stage.ts'
import { compiledOnce, readWhile, type Watcher } from './watchers.ts'

const MAX_IDS = 1024
const MAX_HELD_BYTES = 64 * 1024

const compiled = compiledOnce(({ fields, markers }: IssuedIds) => ({
  fields: compileFields(fields, { maxValueBytes: 8 * 1024 }),
  markers: markers.map((marker) => Buffer.from(marker)),
}))

/** Missing if the reply to this request has no id that is worth keeping. */
export function issuedIdGate(
  next: ReplySink,
  framing: Framing,
  { issues }: Api,
  ex: LlmBeginEx,
  keepId: IdKeeper,
  source: ReplySource,
): IssuedIdGate | undefined {
  const wanted = issues && wantedIds(issues, ex)
  return issues && wanted?.length ? new IssuedIdGate(next, framing, issues, wanted, keepId, source) : undefined
}

function wantedIds({ fields }: IssuedIds, { principal, facts, endpoint }: LlmBeginEx): IssuedField[] {
  return fields.filter(({ kind, when }) => {
    // A response's id says which client holds it. The others only say whose they are.
    if (kind === 'response' ? endpoint.kind !== 'inference' : !principal) return false
    if (when === 'asked') return facts.issues?.includes(kind)
    return when === undefined || when === (facts.unstored ? 'unstored' : 'stored')
  })
}

/** Reports a match at once. The end of its event may be in a later chunk, and by then the caller has seen the id. */
class EagerReader extends EventReader {
  readonly #matcher: FieldMatcher<IssuedField>

  constructor(framing: Framing, ids: IssuedIds, listener: FieldListener<IssuedField>) {
    const { fields } = compiled(ids)
    super(framing, fields.paths, { onEvent: () => {} })
    this.#matcher = new FieldMatcher(fields, listener)
  }

  override onMatch(match: Match): void {
    this.#matcher.onMatch(match)
  }
}

/**
 * Records the caller as the owner of a reply's ids. As a watcher it finds them, and as a stage it holds the reply
 * back until every replica would know them, so that a caller can use an id as soon as it has it.
 */
class IssuedIdGate extends ReplyStage implements Watcher, FieldListener<IssuedField> {
  readonly #reader: EventReader
  readonly #markers: readonly Buffer[]
  readonly #wanted: readonly IssuedField[]
  readonly #wantsOnlyResponse: boolean
  readonly #keepId: IdKeeper
  readonly #source: ReplySource
  readonly #seen = new Set<string>()
  #unwritten = 0
  readonly #held: Buffer[] = []
  #heldBytes = 0
  #lastFrame: (() => void) | undefined

  constructor(
    next: ReplySink,
    framing: Framing,
    ids: IssuedIds,
    wanted: readonly IssuedField[],
    keepId: IdKeeper,
    source: ReplySource,
  ) {
    super(next)
    this.#reader = new EagerReader(framing, ids, this)
    this.#markers = compiled(ids).markers
    this.#wanted = wanted
    this.#wantsOnlyResponse = wanted.every(({ kind }) => kind === 'response')
    this.#keepId = keepId
    this.#source = source
  }

  write(chunk: Buffer): void {
    if (this.#wantsOnlyResponse) readWhile(this.#reader, chunk, () => this.#seen.size === 0)
    else this.#reader.skim(chunk, this.#markers)
  }

  onField(field: IssuedField, match: Match): void {
    const id = this.#wanted.includes(field) ? match.value() : undefined
    if (typeof id !== 'string' || this.#seen.has(id) || this.#seen.size === MAX_IDS) return
    this.#seen.add(id)
    const writing = this.#keepId(field.kind, id)
    if (!writing) return
    this.#unwritten++
    writing.then(() => --this.#unwritten === 0 && this.#release()).catch((thrown) => this.#source.fail(thrown))
  }

  onDoubt(): void {
    // An id whose meaning is unclear is not kept.
  }

  override onReplyData(chunk: Buffer): boolean {
    if (this.#unwritten === 0) return this.next.onReplyData(chunk)
    this.#held.push(keep(chunk))
    this.#heldBytes += chunk.length
    return this.#heldBytes < MAX_HELD_BYTES
  }

  override onReplyEnd(usage?: Usage): void {
    this.#last(() => this.next.onReplyEnd(usage))
  }

  override onReplyAbort(error: GatewayError, usage?: Usage): void {
    this.#last(() => this.next.onReplyAbort(error, usage))
  }

  #last(frame: () => void): void {
    if (this.#unwritten === 0) frame()
    else this.#lastFrame = frame
  }

  #release(): void {
    const paused = this.#heldBytes >= MAX_HELD_BYTES
    this.#heldBytes = 0
    let accepted = true
    for (const chunk of this.#held.splice(0)) accepted = this.next.onReplyData(chunk)
    if (this.#lastFrame) this.#lastFrame()
    else if (paused && accepted) this.#source.onReplyDrain()
  }
}
