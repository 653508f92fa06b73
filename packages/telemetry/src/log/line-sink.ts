import { fstatSync, writeSync } from 'node:fs'
import { formatEscape } from '@throughline/stream'

const CAPACITY = 4 * 2 ** 20
const BATCH_BYTES = 64 * 2 ** 10
const BATCH_MS = 50
const EXIT_PATIENCE_MS = 1000
/** A write of at most this size goes into a pipe whole or not at all, so the lines of several workers do not mix. */
const PIPE_BUF = process.platform === 'linux' ? 4096 : 512
const NEWLINE = 0x0a
/** What JSON leaves unescaped although a terminal would act on it: C1 controls, separators and direction overrides. */
const TERMINAL_CONTROLS = /[\u0080-\u009f\u2028-\u202e\u2066-\u2069]/g

export interface SinkOptions {
  readonly fd: number
  /** Puts `fd` in non-blocking mode. It is called before each batch, since any process that shares `fd` can undo it. */
  unblock(): void
  onDropped(lines: number): void
}

/** Writes whole lines in batches. What a slow reader leaves waits in a fixed buffer, and past that lines are dropped. */
export class LineSink {
  readonly #options: SinkOptions
  readonly #maxWrite: number
  readonly #buffer = Buffer.allocUnsafeSlow(CAPACITY)
  #length = 0
  #stalled = false
  #dropped = 0
  #timer: NodeJS.Timeout | undefined

  constructor(options: SinkOptions) {
    this.#options = options
    // After a plain stat of a pipe, Node follows no symlink in the path of the next lazy import.
    this.#maxWrite = fstatSync(options.fd, { bigint: true }).isFile() ? CAPACITY : PIPE_BUF
  }

  write(line: string): void {
    // An escape takes six bytes, and no character takes more.
    if (this.#length + 6 * line.length > CAPACITY) this.#dropped++
    else {
      let bytes = this.#buffer.write(line, this.#length)
      if (bytes !== line.length) bytes = this.#buffer.write(line.replace(TERMINAL_CONTROLS, formatEscape), this.#length)
      this.#length += bytes
    }
    if (this.#length >= BATCH_BYTES && !this.#stalled) this.flush()
    else this.#flushSoon()
  }

  /** Writes as much as the reader takes at once. */
  flush(done?: () => void): void {
    const written = this.#writeOut()
    this.#buffer.copyWithin(0, written, this.#length)
    this.#length -= written
    this.#stalled = this.#length > 0
    if (this.#stalled) this.#flushSoon()
    else if (this.#dropped > 0) {
      const lines = this.#dropped
      this.#dropped = 0
      this.#options.onDropped(lines)
    }
    done?.()
  }

  /** For the process's last moment, when no timer will fire again. */
  flushBeforeExit(): void {
    const giveUpAt = performance.now() + EXIT_PATIENCE_MS
    const pause = new Int32Array(new SharedArrayBuffer(4))
    for (this.flush(); this.#length > 0 && performance.now() < giveUpAt; this.flush()) Atomics.wait(pause, 0, 0, 1)
  }

  #flushSoon(): void {
    // A pipe holds 64 KiB, so a reader that is merely slow has to be offered more than once per batch interval.
    this.#timer ??= setTimeout(this.#onTimer, this.#stalled ? 2 : BATCH_MS).unref()
  }

  readonly #onTimer = (): void => {
    this.#timer = undefined
    this.flush()
  }

  #writeOut(): number {
    let at = 0
    try {
      this.#options.unblock()
      while (at < this.#length) at += writeSync(this.#options.fd, this.#buffer, at, this.#endOfWrite(at) - at)
      return at
    } catch (error) {
      // Any other error means a closed pipe or a full disk, where keeping the lines helps nobody.
      return (error as NodeJS.ErrnoException).code === 'EAGAIN' ? at : this.#length
    }
  }

  #endOfWrite(start: number): number {
    if (this.#length - start <= this.#maxWrite) return this.#length
    const end = this.#buffer.lastIndexOf(NEWLINE, start + this.#maxWrite - 1) + 1
    return end > start ? end : this.#buffer.indexOf(NEWLINE, start) + 1
  }
}
