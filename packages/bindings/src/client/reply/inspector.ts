import type { EnvelopeReader, EventReader } from '@throughline/dialects'
import type { GatewayError, Usage } from '@throughline/stream'
import type { Judge } from './judge.ts'
import { type ReplySink, ReplyStage } from './stage.ts'
import type { UsageMeter } from './usage-meter.ts'
import type { Watcher } from './watchers.ts'

export interface Watchers {
  readonly judge: Judge | undefined
  readonly meter: UsageMeter | undefined
  readonly ids: Watcher | undefined
  /** For a reply that ends when its connection closes. `reader` shows whether that was in the middle of an event. */
  readonly cutCheck: { readonly reader: EventReader; readonly error: () => GatewayError } | undefined
}

/** Shows each chunk to the watchers before it goes on, and ends the reply with what they found. */
export class Inspector extends ReplyStage {
  readonly #watchers: Watchers
  #reading = true

  constructor(next: ReplySink, watchers: Watchers) {
    super(next)
    this.#watchers = watchers
  }

  override onReplyData(chunk: Buffer): boolean {
    this.read(chunk)
    return this.next.onReplyData(chunk)
  }

  override onReplyEnd(): void {
    const { cutCheck, judge } = this.#watchers
    if (this.#reading && cutCheck?.reader.midEvent) {
      this.#abort(cutCheck.error())
    } else {
      judge?.end(true)
      this.next.onReplyEnd(this.#usage(this.#reading, false))
    }
  }

  override onReplyAbort(error: GatewayError): void {
    this.#abort(error)
  }

  #abort(error: GatewayError): void {
    this.#watchers.judge?.end(false)
    this.next.onReplyAbort(error, this.#usage(false, error.code === 'cancelled'))
  }

  protected read(decoded: Buffer): void {
    if (!this.#reading) return
    const { judge, meter, ids, cutCheck } = this.#watchers
    try {
      meter?.write(decoded)
      judge?.write(decoded)
      ids?.write(decoded)
      cutCheck?.reader.write(decoded)
    } catch {
      this.stopReading()
    }
  }

  /** If reading fails, the reply is still delivered, and its usage is estimated. */
  protected stopReading(): void {
    this.#reading = false
    this.#watchers.judge?.giveUp()
  }

  #usage(whole: boolean, cancelled: boolean): Usage | undefined {
    const { meter, judge } = this.#watchers
    const usage = meter?.usage(whole, cancelled)
    // An error in place of an answer is billed only for the counts that it states.
    return usage?.unseen && judge?.error && !judge.hasContent ? undefined : usage
  }
}

/** Inspects a stream that is wrapped in its dialect's own frames. The watchers see the events, and the caller the frames. */
export class EnvelopeInspector extends Inspector {
  readonly #envelope: EnvelopeReader

  constructor(next: ReplySink, watchers: Watchers, envelope: EnvelopeReader) {
    super(next, watchers)
    this.#envelope = envelope
  }

  protected override read(chunk: Buffer): void {
    const events = this.#envelope.read(chunk)
    if (events) super.read(events)
    else this.stopReading()
  }
}
