import type { Caller, FaultBoundary, GatewayError, ReplyBegin, Usage } from '@throughline/stream'

export type ReplySink = Omit<Caller, 'onRequestDrain'>

/** The exchange, as seen by a stage that continues later from a timer or a promise. */
export interface ReplySource extends FaultBoundary {
  onReplyDrain(): void
}

/** A step on a reply's way to the caller. It passes on every frame that it does not override. */
export class ReplyStage implements ReplySink {
  protected readonly next: ReplySink

  constructor(next: ReplySink) {
    this.next = next
  }

  onReplyBegin(reply: ReplyBegin): void {
    this.next.onReplyBegin(reply)
  }

  onReplyData(chunk: Buffer): boolean {
    return this.next.onReplyData(chunk)
  }

  onReplyEnd(usage?: Usage): void {
    this.next.onReplyEnd(usage)
  }

  onReplyAbort(error: GatewayError, usage?: Usage): void {
    this.next.onReplyAbort(error, usage)
  }
}
