import { keep } from '@throughline/http'
import {
  type AttemptBegin,
  type Binding,
  type Caller,
  type Exit,
  type GatewayError,
  HeaderNames,
  type ReplyBegin,
  type Usage,
} from '@throughline/stream'
import { BETA_HEADER, Betas, refusedBetas } from './betas.ts'
import { ReplyStage } from './reply/stage.ts'
import type { ClientSettings } from './settings.ts'

const BETA = new HeaderNames([BETA_HEADER])
/** A longer 400 is not a refusal of a beta, and is not held. */
const MAX_REFUSAL_BYTES = 16 * 1024

/** Removes the values of `anthropic-beta` that a client must not be sent. */
export class BetaBinding implements Binding<AttemptBegin> {
  readonly #next: Binding<AttemptBegin>
  readonly #settings: ClientSettings
  readonly #betas: Betas
  readonly #warn: (message: string) => void

  constructor(
    next: Binding<AttemptBegin>,
    settings: ClientSettings,
    { now, warn }: { readonly now: () => number; readonly warn: (message: string) => void },
  ) {
    this.#next = next
    this.#settings = settings
    this.#betas = new Betas(settings.dropBetas, now)
    this.#warn = warn
  }

  begin(request: AttemptBegin, caller: Caller): Exit {
    const asked = request.headers.get(BETA_HEADER)
    if (asked === undefined) return this.#next.begin(request, caller)
    const { model } = request.attempt
    const scope = `${request.ex.endpoint.operation} with ${JSON.stringify(model)}`
    const send = (to: Caller, refused?: readonly string[]): Exit => {
      const list = this.#betas.filter(asked, scope, refused)
      if (list === asked) return this.#next.begin(request, to)
      const headers = request.headers.without(BETA)
      return this.#next.begin({ ...request, headers: list ? headers.add(BETA_HEADER, list) : headers }, to)
    }
    const { name, platform, identity, key } = this.#settings
    if (!(platform || identity) || !request.ended || !request.ex.endpoint.body) return send(caller)
    return new Resender(caller, asked, send, (refused) => {
      // Another caller's account may have the beta.
      const fresh = key === 'caller' ? [] : this.#betas.remember(refused, scope)
      if (fresh.length === 0) return
      this.#warn(`Client "${name}" refuses the betas ${JSON.stringify(fresh)} for ${scope}, so they are left out.`)
    })
  }
}

/** Holds a 400 until it has been read. If it names betas, the request, which is whole, goes once more without them. */
class Resender extends ReplyStage implements Exit, Caller {
  readonly #asked: string
  readonly #send: (to: Caller, refused?: readonly string[]) => Exit
  readonly #onAccepted: (refused: readonly string[]) => void
  #exit: Exit
  #held: { readonly reply: ReplyBegin; readonly chunks: Buffer[]; bytes: number } | undefined
  /** Set once the request has been sent again. */
  #refused: readonly string[] | undefined
  /** Nobody waits for the reply, and the body may have been released. */
  #cancelled = false

  constructor(
    caller: Caller,
    asked: string,
    send: (to: Caller, refused?: readonly string[]) => Exit,
    onAccepted: (refused: readonly string[]) => void,
  ) {
    super(caller)
    this.#asked = asked
    this.#send = send
    this.#onAccepted = onAccepted
    this.#exit = send(this)
  }

  override onReplyBegin(reply: ReplyBegin): void {
    if (reply.status === 400 && !this.#refused) {
      this.#held = { reply, chunks: [], bytes: 0 }
      return
    }
    // Only a success shows that the betas were the cause, and not some text of the caller's that the error quoted.
    if (this.#refused && reply.status < 300) this.#onAccepted(this.#refused)
    this.next.onReplyBegin(reply)
  }

  override onReplyData(chunk: Buffer): boolean {
    if (!this.#held) return this.next.onReplyData(chunk)
    this.#held.chunks.push(keep(chunk))
    this.#held.bytes += chunk.length
    return this.#held.bytes <= MAX_REFUSAL_BYTES || this.#release()
  }

  override onReplyEnd(usage?: Usage): void {
    const refused = this.#held && !this.#cancelled ? refusedBetas(this.#held.reply.verdict?.error, this.#asked) : []
    if (refused.length > 0) {
      this.#held = undefined
      this.#refused = refused
      this.#exit = this.#send(this, refused)
    } else {
      this.#release()
      this.next.onReplyEnd(usage)
    }
  }

  #release(): boolean {
    const held = this.#held
    if (!held) return true
    this.#held = undefined
    this.next.onReplyBegin(held.reply)
    return held.bytes === 0 || this.next.onReplyData(Buffer.concat(held.chunks))
  }

  onReplyDrain(): void {
    this.#exit.onReplyDrain()
  }

  onReplyReset(error: GatewayError): void {
    this.#cancelled = true
    this.#exit.onReplyReset(error)
  }

  onRequestAbort(error: GatewayError): void {
    this.#cancelled = true
    this.#exit.onRequestAbort(error)
  }

  // The request was whole in `begin`, so no more of it flows.
  onRequestData(): boolean {
    return true
  }

  onRequestEnd(): void {}

  onRequestDrain(): void {}
}
