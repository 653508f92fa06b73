import { applySplices, Extractor } from '@throughline/json-path'
import { type ReplySink, ReplyStage } from './stage.ts'
import { NO_PATHS } from './watchers.ts'

/** Adds the decision to a JSON object, before its closing brace, without holding the reply. */
export class RoutingMember extends ReplyStage {
  readonly #extractor = new Extractor(NO_PATHS, { onMatch: () => {} })
  readonly #json: string
  #offset = 0

  constructor(next: ReplySink, json: string) {
    super(next)
    this.#json = json
  }

  override onReplyData(chunk: Buffer): boolean {
    const extractor = this.#extractor
    if (extractor.done) return this.next.onReplyData(chunk)
    extractor.write(chunk)
    const at = extractor.closeOffset - this.#offset
    this.#offset += chunk.length
    if (!extractor.done) return this.next.onReplyData(chunk)
    const text = `${extractor.empty ? '' : ','}"routing":${this.#json}`
    return this.next.onReplyData(Buffer.concat(applySplices([chunk], [{ start: at, end: at, text }])))
  }
}
