const NO_WORDS = new DataView(new ArrayBuffer(0))

/** Reads a list of chunks as one run of bytes. It remembers its chunk, so reads in order take one pass. */
export class ChunkCursor {
  readonly #chunks: readonly Buffer[]
  #index = 0
  /** The offset of the chunk at `#index`. */
  #base = 0
  /** A view of the chunk that `wordAt` last read, its offset, and the last index at which a word fits. */
  #words: DataView = NO_WORDS
  #wordsBase = 0
  #lastWord = -1

  constructor(chunks: readonly Buffer[]) {
    this.#chunks = chunks
  }

  byteAt(offset: number): number | undefined {
    return this.#seek(offset)?.[offset - this.#base]
  }

  /** Four bytes, little-endian. They must exist. */
  wordAt(offset: number): number {
    const index = offset - this.#wordsBase
    return index >= 0 && index <= this.#lastWord ? this.#words.getInt32(index, true) : this.#wordElsewhere(offset)
  }

  #wordElsewhere(offset: number): number {
    const chunk = this.#seek(offset) as Buffer
    this.#words = new DataView(chunk.buffer, chunk.byteOffset, chunk.length)
    this.#wordsBase = this.#base
    this.#lastWord = chunk.length - 4
    if (offset - this.#base <= this.#lastWord) return this.#words.getInt32(offset - this.#base, true)
    return Buffer.from(this.text(offset, offset + 4), 'latin1').readInt32LE()
  }

  /** One character for each byte. It is shorter if the chunks end first. */
  text(start: number, end: number): string {
    let text = ''
    for (let at = start; at < end; at = start + text.length) {
      const chunk = this.#seek(at)
      if (chunk === undefined) break
      text += chunk.toString('latin1', at - this.#base, end - this.#base)
    }
    return text
  }

  /** Adds the bytes from `start` up to `end` to `pieces`, by reference. */
  collect(start: number, end: number, pieces: Buffer[]): void {
    let at = start
    while (at < end) {
      const chunk = this.#seek(at)
      if (chunk === undefined) return
      const from = at - this.#base
      const to = Math.min(end - this.#base, chunk.length)
      pieces.push(to - from === chunk.length ? chunk : chunk.subarray(from, to))
      at = this.#base + to
    }
  }

  #seek(offset: number): Buffer | undefined {
    while (offset < this.#base) this.#base -= (this.#chunks[--this.#index] as Buffer).length
    let chunk = this.#chunks[this.#index]
    while (chunk !== undefined && offset >= this.#base + chunk.length) {
      this.#base += chunk.length
      chunk = this.#chunks[++this.#index]
    }
    return chunk
  }
}
