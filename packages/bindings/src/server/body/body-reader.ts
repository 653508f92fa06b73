import { createDecoder, type Decoder, ENCODINGS, encodingOf } from '@throughline/dialects'
import { formatBytes, GatewayError } from '@throughline/stream'
import type { RequestBody } from '../../request-body.ts'
import { missingModel } from '../field-checks.ts'
import { requireAllowedPath } from '../guards.ts'
import type { Head } from '../head.ts'
import type { ServerSettings } from '../settings.ts'
import { FormScanner } from './form-scanner.ts'
import { JsonScanner } from './json-scanner.ts'
import type { ReadingPlans, Scanner } from './reading-plan.ts'

const BOUNDARY = /;\s*boundary=(?:"([^"]{1,70})"|([^\s;]{1,70}))/i

/** Limits a body, decodes it if need be, and shows it to its scanner. Its methods throw to refuse the request. */
export class BodyReader {
  readonly #head: Head
  readonly #body: RequestBody
  readonly #scanner: Scanner | undefined
  readonly #encoding: string | undefined
  readonly #maxBytes: number

  /** `length` is missing for a chunked body. */
  constructor(head: Head, length: number | undefined, body: RequestBody, settings: ServerSettings) {
    this.#head = head
    this.#body = body
    this.#maxBytes = head.endpoint.body ? settings.maxBody : Number.POSITIVE_INFINITY
    this.#checkSize(length ?? 0, 'is larger than')
    this.#scanner = scannerFor(head, settings.plans)
    this.#encoding = this.#scanner && encodingOf(head.headers.get('content-encoding'))
    if (this.#encoding && !ENCODINGS.includes(this.#encoding)) throw unsupported(this.#encoding)
  }

  /** Enough is known to route the request. */
  get ready(): boolean {
    return this.#encoding === undefined && (this.#scanner?.ready ?? true)
  }

  /** Adds a chunk to the body and scans it there, since a match may refer to its bytes later. */
  hold(chunk: Buffer, bytesSoFar: number): void {
    this.#checkSize(bytesSoFar, 'is larger than')
    const held = this.#head.endpoint.body ? this.#body.add(chunk) : this.#body.addUncounted(chunk)
    if (held instanceof GatewayError) throw held
    if (!this.#encoding) this.#scanner?.write(held)
  }

  /** Scans a chunk that is about to be forwarded. */
  scan(chunk: Buffer, bytesSoFar: number): void {
    this.#checkSize(bytesSoFar, 'is larger than')
    this.#scanner?.write(chunk)
  }

  /** Returns a promise only for a compressed body, whose decoded copy is scanned now. */
  end(): Promise<void> | undefined {
    if (this.#encoding) return this.#decode(this.#encoding).then(() => this.#scanDecoded())
    this.#validate(this.#body.chunks ?? [])
    return undefined
  }

  async #decode(encoding: string): Promise<void> {
    const body = this.#body
    let bytes = 0
    const onDecoded = (chunk: Buffer): void => {
      if (!body.chunks) throw new GatewayError('cancelled', 'The caller left.')
      bytes += chunk.length
      this.#checkSize(bytes, 'decodes to more than')
      const refusal = body.addDecoded(chunk)
      if (refusal) throw refusal
    }
    const decoder = createDecoder(encoding, onDecoded, true) as Decoder
    const release = body.retain()
    try {
      for (const chunk of body.chunks ?? []) await decoder.write(chunk)
      await decoder.end()
    } catch (error) {
      if (error instanceof GatewayError) throw error
      throw new GatewayError('invalid_request', `The ${encoding} body cannot be decoded: ${(error as Error).message}.`)
    } finally {
      decoder.destroy()
      release()
    }
  }

  #scanDecoded(): void {
    const { decoded } = this.#body
    this.#head.sites.decoded = decoded
    for (const chunk of decoded) this.#scanner?.write(chunk)
    this.#validate(decoded)
  }

  #validate(held: readonly Buffer[]): void {
    this.#scanner?.end(held)
    const { endpoint, model, facts, account, path } = this.#head
    if (endpoint.modelIn !== 'body' || model !== undefined || facts.selector) return
    if (!endpoint.modelOptional) {
      throw missingModel(
        endpoint.body === 'form' ? 'a "model" field in the form' : '"model" at the top level of the body',
      )
    }
    if (endpoint.kind === 'inference') requireAllowedPath(account, path, 'inference with no model')
  }

  #checkSize(bytes: number, exceeds: string): void {
    if (bytes <= this.#maxBytes) return
    throw new GatewayError(
      'request_too_large',
      `The request body ${exceeds} server.max_body (${formatBytes(this.#maxBytes)}).`,
    )
  }
}

function scannerFor(head: Head, plans: ReadingPlans): Scanner | undefined {
  const { endpoint } = head
  if (!endpoint.body) return undefined
  if (endpoint.body === 'form') {
    if (endpoint.modelIn !== 'body') return undefined
    const contentType = head.headers.get('content-type') ?? ''
    const boundary = BOUNDARY.exec(contentType)
    if (boundary) return new FormScanner(head, (boundary[1] ?? boundary[2]) as string)
    // Image edits also come as JSON.
    if (!contentType.includes('json')) {
      throw new GatewayError(
        'invalid_request',
        `${head.path} takes multipart/form-data, and the content type has no boundary.`,
      )
    }
  }
  const plan = plans.for(head)
  return plan && new JsonScanner(head, plan, plans)
}

function unsupported(encoding: string): GatewayError {
  return new GatewayError(
    'unsupported_encoding',
    `The model cannot be read from a body with content-encoding "${encoding}". Use ${ENCODINGS.join(', ')} or none.`,
  )
}
