import { type AttemptBegin, type AttemptTerms, GatewayError, type RequestBegin } from '@throughline/stream'

/** A stale socket shows itself within a round trip, so for that alone there is no need to keep more. */
const KEPT_FOR_A_STALE_SOCKET = 8 * 2 ** 20

/** Decides how long the request's body is kept, so that another attempt can send exactly the same bytes. */
export class Replay {
  ended: boolean
  readonly #request: RequestBegin
  #addedBytes = 0

  constructor(request: RequestBegin) {
    this.#request = request
    this.ended = request.ended
  }

  /** Missing once the body has been released. */
  get chunks(): readonly Buffer[] | undefined {
    return this.#request.body.chunks
  }

  /** The request from its start, for one attempt. Spelled out, since a spread with an added field costs 2 µs in V8. */
  begin(attempt: AttemptTerms): AttemptBegin {
    const { method, path, query, headers, upgrade, length, body, ex, record, boundary } = this.#request
    const held = body.chunks as readonly Buffer[]
    const { ended } = this
    return { method, path, query, headers, upgrade, length, held, ended, body, ex, record, boundary, attempt }
  }

  /** Returns the chunk to pass on. A body that is not needed again is released, and never fails the request for memory. */
  add(chunk: Buffer, isNeeded: boolean): Buffer | GatewayError {
    this.#addedBytes += chunk.length
    if (!isNeeded && this.#addedBytes > KEPT_FOR_A_STALE_SOCKET) this.release()
    const held = this.#request.body.add(chunk)
    return held instanceof GatewayError && !isNeeded ? chunk : held
  }

  release(): void {
    this.#request.body.release()
  }
}
