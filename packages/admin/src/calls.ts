import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http'
import { z } from 'zod'

const MAX_BODY = 64 * 1024

export type Method = 'GET' | 'POST' | 'PUT' | 'DELETE'

/** One row of the listener's table. The schemas check each request before `answer` sees it. */
export interface Call<Params = unknown, Query = unknown, Body = unknown> {
  readonly method: Method
  /** As in OpenAPI: `/api/keys/{id}`. A parameter is one segment, percent-decoded. */
  readonly path: string
  /** One line for the API's document. A call that has none is not part of the API. */
  readonly summary?: string
  readonly params?: z.ZodType<Params>
  readonly query?: z.ZodType<Query>
  readonly body?: z.ZodType<Body>
  /** Without this, an empty body is read as `{}`. */
  readonly needsBody?: boolean
  /** Describes the JSON of a success. It is not checked. */
  readonly reply?: z.ZodType
  /** The status of a success. 200 by default. */
  readonly status?: number
  /** Gives a `Content`, or a value to send as JSON, or nothing for a 204. Throws an `AdminError` to refuse. */
  answer(input: { readonly params: Params; readonly query: Query; readonly body: Body } & Caller): unknown
}

/** What a call knows of who made it. */
export interface Caller {
  /** Whether it sent `manage_token`, or `off` if the config has none. */
  readonly manage: 'off' | 'denied' | 'granted'
  /** Logs a change that was made. `fields` must hold no secret. */
  audit(action: string, fields: object): void
}

/** Such a request needs `manage_token`. */
export function changesSomething(method: string): boolean {
  return method !== 'GET' && method !== 'HEAD'
}

/** Infers the types of `answer`'s input from the schemas. */
export function call<Params, Query, Body>(definition: Call<Params, Query, Body>): Call {
  return definition
}

/** An answer that is not JSON, or that has headers. */
export class Content {
  readonly type: string
  readonly body: Buffer | string
  readonly headers: OutgoingHttpHeaders | undefined

  static json(value: unknown, headers?: OutgoingHttpHeaders): Content {
    return new Content('application/json', JSON.stringify(value), headers)
  }

  constructor(type: string, body: Buffer | string, headers?: OutgoingHttpHeaders) {
    this.type = type
    this.body = body
    this.headers = headers
  }
}

/** Sent as `{ "error": { "code", "message" } }`. */
export class AdminError extends Error {
  readonly status: number
  readonly code: string
  readonly headers: OutgoingHttpHeaders | undefined

  constructor(status: number, code: string, message: string, headers?: OutgoingHttpHeaders) {
    super(message)
    this.status = status
    this.code = code
    this.headers = headers
  }
}

export interface Match {
  readonly call: Call
  /** Still percent-encoded. */
  readonly params: Readonly<Record<string, string>>
}

export function findCall(calls: readonly Call[], method: string, path: string): Match {
  const segments = path.split('/')
  const matches = calls.flatMap((call) => {
    const params = paramsOf(call.path.split('/'), segments)
    return params ? { call, params } : []
  })
  if (matches.length === 0) {
    throw new AdminError(404, 'not_found', 'This is the admin listener. It has /, /metrics and the calls under /api/.')
  }
  const match = matches.find(({ call }) => call.method === (method === 'HEAD' ? 'GET' : method))
  if (match) return match
  const allow = matches.flatMap(({ call }) => (call.method === 'GET' ? ['GET', 'HEAD'] : call.method)).join(', ')
  throw new AdminError(405, 'method_not_allowed', `This path takes ${allow}.`, { allow })
}

function paramsOf(pattern: readonly string[], segments: readonly string[]): Record<string, string> | undefined {
  if (pattern.length !== segments.length) return undefined
  const params: Record<string, string> = {}
  for (const [index, part] of pattern.entries()) {
    const segment = segments[index] as string
    if (part.startsWith('{') && segment !== '') params[part.slice(1, -1)] = segment
    else if (part !== segment) return undefined
  }
  return params
}

/** Checks a request against its call's schemas, and has the call answer it. */
export async function runCall(
  { call, params }: Match,
  search: string,
  request: IncomingMessage,
  caller: Caller,
): Promise<unknown> {
  const decoded = Object.entries(params).map(([name, value]) => [name, decodeSegment(value)])
  // A form, or a URL copied from the docs, sends the fields that were left empty.
  const query = [...new URLSearchParams(search)].filter(([, value]) => value !== '')
  return call.answer({
    ...caller,
    params: checked(call.params, Object.fromEntries(decoded), 'the path'),
    query: checked(call.query, Object.fromEntries(query), 'the query'),
    body: call.body && checked(call.body, await readJson(request, call.needsBody), 'the body'),
  })
}

function checked(schema: z.ZodType | undefined, value: unknown, where: string): unknown {
  const result = (schema ?? z.unknown()).safeParse(value)
  if (result.success) return result.data
  const faults = result.error.issues.map(({ path, message }) =>
    path.length > 0 ? `${z.core.toDotPath(path)}: ${message}` : message,
  )
  throw new AdminError(400, 'invalid_request', `In ${where}: ${faults.join('; ')}`)
}

function decodeSegment(segment: string): string {
  try {
    return decodeURIComponent(segment)
  } catch {
    throw new AdminError(400, 'invalid_request', 'The path has a % that starts no UTF-8 escape.')
  }
}

async function readJson(request: IncomingMessage, needsBody = false): Promise<unknown> {
  const chunks: Buffer[] = []
  let size = 0
  for await (const chunk of request.iterator({ destroyOnReturn: false })) {
    size += chunk.length
    if (size > MAX_BODY) {
      throw new AdminError(413, 'body_too_large', `A body may have ${MAX_BODY} bytes.`, { connection: 'close' })
    }
    chunks.push(chunk)
  }
  try {
    // The decoder drops a byte order mark.
    const text = new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(chunks)).trim()
    return JSON.parse(text || (needsBody ? '' : '{}'))
  } catch (error) {
    throw new AdminError(400, 'invalid_request', `The body is not JSON: ${(error as Error).message}`)
  }
}
