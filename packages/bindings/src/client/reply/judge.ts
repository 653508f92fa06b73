import {
  type Cause,
  causeOf,
  type Dialect,
  ERROR_PATHS,
  errorIn,
  type Fields,
  joinSigns,
  MAY_HOLD_ERROR,
} from '@throughline/dialects'
import { compilePaths, Extractor, type Match } from '@throughline/json-path'
import { type Fault, GatewayError, type ProviderError, type RequestFacts, type Verdict } from '@throughline/stream'
import type { ClientSettings } from '../settings.ts'
import type { ReplyHeaders } from './head.ts'

/** What a judge knows of a reply before its body, and of its request. */
export interface ReplyContext {
  readonly client: ClientSettings
  readonly dialect: Dialect
  readonly facts: Readonly<RequestFacts>
  readonly status: number
  readonly head: ReplyHeaders
}

/** Watches a reply's decoded bytes, and gives the one verdict on it. */
export interface Judge extends Verdict {
  /** What has passed shows whether another exit should be tried. */
  readonly hasDecided: boolean
  /** Some of the answer has passed. */
  readonly hasContent: boolean
  /** The end of what has passed of a stream. */
  readonly lastLines?: string
  write(chunk: Buffer): void
  /** No more bytes will come. If the reply is not `whole`, it broke off or its caller left. */
  end(whole: boolean): void
  /** The bytes cannot be decoded, so the status alone decides. */
  giveUp(): void
}

export const MAX_ERROR_BYTES = 8 * 1024
const ERROR_FIELDS = compilePaths(ERROR_PATHS, { maxValueBytes: MAX_ERROR_BYTES })
/** An error comes within so many characters of the start of a 200 that has one. */
const OPENING_CHARACTERS = 512
const MAX_BODY_CHARACTERS = 64 * 1024
const EMPTY_ERROR: ProviderError = { type: undefined, code: undefined, message: undefined }

export function fieldsIn(matches: readonly Match[]): Fields {
  return Object.fromEntries(matches.map((match) => [match.path, match.value()]))
}

/** The error in the object that `text`, one character to a byte, starts with. Its end may be missing. */
export function errorInText(text: string, isError = false): ProviderError | undefined {
  const matches: Match[] = []
  new Extractor(ERROR_FIELDS, { onMatch: (match) => matches.push(match) }).write(Buffer.from(text, 'latin1'))
  return errorIn(fieldsIn(matches), isError)
}

/** An HTML error page is ignored, since it adds nothing to the status. */
function plainErrorIn(text: string, status: number): ProviderError | undefined {
  const isPlain = status >= 400 && text !== '' && !text.startsWith('<')
  return isPlain
    ? { ...EMPTY_ERROR, message: Buffer.from(text.slice(0, MAX_ERROR_BYTES), 'latin1').toString().trimEnd() }
    : undefined
}

/** `how` completes the sentence 'Client "name" …'. */
export function failureOf(context: ReplyContext, how: string, inBody?: ProviderError): GatewayError {
  const { client, dialect, status, head } = context
  const signs = client.platform ? joinSigns(dialect.errorSigns, client.platform.errorSigns) : dialect.errorSigns
  const type = signs.typeHeader && head.forwarded.get(signs.typeHeader)?.split(':')[0]
  const reported = type ? { ...EMPTY_ERROR, ...inBody, type } : inBody
  const cause = causeOf(signs, status >= 400 ? status : undefined, reported ?? EMPTY_ERROR)
  return new GatewayError('upstream_error', `Client "${client.name}" ${how}.`, {
    fault: faultOf(cause, context),
    retryAfterMs: status === 429 ? head.retryAfterMs : undefined,
    lacksModel: cause === 'model',
    reported,
  })
}

function faultOf(cause: Cause, { client, facts, status }: ReplyContext): Fault {
  if (cause === 'request') return 'caller'
  if (cause === 'unfit') return 'unfit'
  // A caller's own key has its own limits and models, and so has a tier or a speed that one request asks for.
  if (status === 429 && (client.key === 'caller' || facts.priceContext)) return 'unfit'
  if (client.key !== 'caller' || cause === 'backend') return 'provider'
  return cause === 'account' ? 'caller' : 'unfit'
}

/** For a reply that is not a stream: an error of any status, or a 200 that may hold one. */
export class BodyJudge implements Judge {
  error: GatewayError | undefined
  hasDecided: boolean
  readonly #context: ReplyContext
  /** The body from its first visible character. Missing once it has been judged. */
  #text: string | undefined = ''

  constructor(context: ReplyContext) {
    const { status, head } = context
    this.#context = context
    if (status >= 400) this.error = failureOf(context, `answered ${status}`)
    else if (head.contentType.startsWith('text/html')) this.error = failureOf(context, 'answered with a web page')
    if (this.error && status < 400) this.#text = undefined
    // These statuses fail over whatever the body says. The body may still change whose fault it is.
    this.hasDecided = this.#text === undefined || status === 408 || status === 429 || status >= 500
  }

  get hasContent(): boolean {
    return this.hasDecided && this.error === undefined
  }

  /** Only the end of such a reply shows that it is whole. */
  isAnswered(): boolean {
    return false
  }

  write(chunk: Buffer): void {
    if (this.#text === undefined) return
    if (!this.error && this.#text === '' && chunk.length >= OPENING_CHARACTERS) {
      // The usual case, in which only the opening is turned into text.
      const opening = chunk.toString('latin1', 0, OPENING_CHARACTERS)
      if (opening.charCodeAt(0) > 0x20 && !MAY_HOLD_ERROR.test(opening)) {
        this.giveUp()
        return
      }
    }
    // OpenRouter keeps a slow request's connection alive with white space.
    this.#text = (this.#text + chunk.toString('latin1', 0, MAX_BODY_CHARACTERS)).trimStart()
    const isAnswer = !this.error && this.#text.length >= OPENING_CHARACTERS && !MAY_HOLD_ERROR.test(this.#text)
    if (isAnswer || this.#text.length >= MAX_BODY_CHARACTERS) this.end(false)
  }

  end(whole: boolean): void {
    const text = this.#text
    if (text === undefined) return
    this.giveUp()
    const { status } = this.#context
    if (status < 400 && whole && text === '' && !this.#context.head.contentType.startsWith('text/')) {
      this.error = failureOf(this.#context, `answered ${status} with no body`)
    } else if (status >= 400 || MAY_HOLD_ERROR.test(text)) {
      // Gemini puts an error in an array where its answer would have been one.
      const json = text.replace(/^\[\s*/, '')
      const reported = json.startsWith('{') ? errorInText(json, status >= 400) : plainErrorIn(text, status)
      const how = status >= 400 ? `answered ${status}` : `answered ${status} with an error`
      if (reported) this.error = failureOf(this.#context, how, reported)
    }
  }

  giveUp(): void {
    this.#text = undefined
    this.hasDecided = true
  }
}
