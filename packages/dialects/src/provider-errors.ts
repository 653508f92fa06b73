import type { ProviderError } from '@throughline/stream'
import { type Fields, fieldsOf, listOf, textOf } from './reply-values.ts'

/**
 * - `request`: any backend would refuse it.
 * - `unfit`: this backend cannot serve this request, and another may.
 * - `model`: the backend has no such model.
 * - `account`: the key, or the account behind it.
 * - `backend`: it is failing or busy.
 */
export type Cause = 'request' | 'unfit' | 'model' | 'account' | 'backend'

/** `codes` match an error's whole type or code, and `messages` its message. */
interface Sign {
  readonly codes?: Pick<RegExp, 'test'>
  readonly messages?: Pick<RegExp, 'test'>
}

/** How to recognize each cause. */
export interface ErrorSigns extends Readonly<Partial<Record<Cause, Sign>>> {
  /** Has the error's type, up to any colon. */
  readonly typeHeader?: string | undefined
}

/** The causes that a sign decides, whatever the status says. */
const DECISIVE = ['account', 'unfit', 'model', 'backend'] as const

/** For a backend whose errors come from two sources, such as a cloud and the maker of a model. */
export function joinSigns(...all: readonly ErrorSigns[]): ErrorSigns {
  const either = (cause: Cause, part: keyof Sign): Sign['codes'] => ({
    test: (text) => all.some((signs) => signs[cause]?.[part]?.test(text)),
  })
  const joined = [...DECISIVE, 'request' as const].map((cause) => [
    cause,
    { codes: either(cause, 'codes'), messages: either(cause, 'messages') },
  ])
  return { ...Object.fromEntries(joined), typeHeader: all.find(({ typeHeader }) => typeHeader)?.typeHeader }
}

const ERROR_OBJECTS = ['$.error', '$.response.error', '$.choices[*].error']
/** OpenRouter and Mistral end a choice with the reason `error` if the model fails part of the way. */
const FINISH_REASON = '$.choices[*].finish_reason'
const MEMBERS = ['message', 'type', 'code', 'status', 'details']

/**
 * Where errors are, in any dialect: a compatible server often answers in a shape of its own. An error's members are
 * listed one by one, so that they are found in an event whose end is missing.
 */
export const ERROR_PATHS: readonly string[] = [
  ...ERROR_OBJECTS.flatMap((path) => [path, ...MEMBERS.map((member) => `${path}.${member}`)]),
  FINISH_REASON,
  '$.type',
  '$.object',
  '$.code',
  '$.message',
  '$.detail',
]

/** Matches the text of any JSON that `errorIn` finds an error in, and of few others. */
export const MAY_HOLD_ERROR = /"error"(?!\s*:\s*null)|"response\.failed"/

/** `body` has a member for each of `ERROR_PATHS` that was found. `isError` is set if the status is an error's. */
export function errorIn(body: Fields, isError = false): ProviderError | undefined {
  const member = (name: string): unknown => ERROR_OBJECTS.map((path) => body[`${path}.${name}`]).find(Boolean)
  const details = member('details')
  const reason = fieldsOf(details).error_code ?? listOf(details).find((detail) => detail.reason)?.reason
  const message = textOf(member('message') ?? body['$.error'])
  const type = textOf(member('type') ?? member('status'))
  const code = textOf(reason ?? member('code'))
  if (message ?? type ?? code) return { type, code, message }
  if (body[FINISH_REASON] === 'error') return { type: 'error', code, message }
  const kind = body['$.type']
  if (!isError && kind !== 'error' && kind !== 'response.failed' && body['$.object'] !== 'error') return undefined
  return { type: textOf(kind), code: textOf(body['$.code']), message: textOf(body['$.message'] ?? body['$.detail']) }
}

/** Those of servers and routers that speak several dialects: vLLM, SGLang, llama.cpp, Ollama, OpenRouter, LiteLLM. */
const COMMON_SIGNS: ErrorSigns = {
  model: {
    messages:
      /^(?:the )?model\b.{0,300}\b(?:not found|does not exist|is not supported$)|^(?:invalid|unknown) model\b|^\S+: invalid model name passed in|is not a valid model id|^no endpoints found for/i,
  },
  unfit: {
    codes: /^not_supported_error$/,
    messages:
      /^(?:image|audio) input is not supported|does not support (?:tools|thinking|vision|images)\b|^no endpoints found that|requires moderation.{0,99}input was flagged/i,
  },
  request: {
    codes: /^(?:BadRequestError|exceed_context_size_error)$/,
    messages: /maximum context length|exceeds the available context size/i,
  },
}

/** What a web server says of a path that it does not have. */
const NO_SUCH_PATH =
  /^(?:404 )?(?:page |resource |file )?not found\.?$|^method not allowed$|^(?:invalid|unknown request) url/i

/** What caused an error. `status` is missing for one that came with a 200. */
export function causeOf(signs: ErrorSigns, status: number | undefined, { type, code, message }: ProviderError): Cause {
  const shows = (cause: Cause): boolean =>
    [signs[cause], COMMON_SIGNS[cause]].some(
      (sign) => sign?.codes?.test(type ?? '') || sign?.codes?.test(code ?? '') || sign?.messages?.test(message ?? ''),
    )
  const decided = DECISIVE.find(shows)
  if (decided) return decided
  const effective = status ?? (/^[45]\d\d$/.test(code ?? '') ? Number(code) : undefined)
  if (effective === undefined) return shows('request') ? 'request' : 'backend'
  if (effective >= 401 && effective <= 403) return 'account'
  if (effective === 408 || effective === 429) return 'backend'
  // The status asks for another try, and the body blames the request and not the backend.
  if (effective >= 500) return shows('request') ? 'unfit' : 'backend'
  const lacksPath = (effective === 404 || effective === 405) && (message === undefined || NO_SUCH_PATH.test(message))
  return lacksPath ? 'unfit' : 'request'
}
