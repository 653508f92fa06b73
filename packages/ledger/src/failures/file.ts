import { appendFile, open, rename, writeFile } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import { FILE_MODE, parseLine } from '../embedded/journal.ts'
import { checkFormat, FORMAT } from '../format.ts'
import { type Failure, type FailureArchive, type FairQueue, KEPT_BYTES } from './fair-queue.ts'

const ENTRIES_PER_WRITE = 100

/**
 * `failures.jsonl`: a header, then a line for each failure. It is large and can wait, so unlike a journal it is read
 * and written without blocking. It is read when it is first needed, and from then on follows the queue.
 */
export class FailureFile<Entry extends Failure> implements FailureArchive<Entry> {
  readonly #path: string
  readonly #kept: FairQueue<Entry>
  #isLoaded = false
  /** What may be appended before the file is written anew. */
  #room = 0

  constructor(folder: string, kept: FairQueue<Entry>) {
    this.#path = join(resolve(folder), 'failures.jsonl')
    this.#kept = kept
  }

  async load(): Promise<void> {
    if (this.#isLoaded) return
    const file = await open(this.#path).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== 'ENOENT') throw error
    })
    try {
      let isFirst = true
      for await (const line of file?.readLines() ?? []) {
        const value = parseLine(line) as (Entry & { format?: unknown }) | undefined
        if (isFirst) checkFormat(value?.format, this.#path)
        else if (value) this.#kept.add(value, line.length)
        isFirst = false
      }
    } finally {
      await file?.close()
    }
    this.#isLoaded = true
  }

  async write(entries: readonly Entry[]): Promise<void> {
    await this.load()
    const lines = entries.map(lineOf)
    // A write that fails may leave half a line, so the next one starts anew.
    const room = this.#room - lines.reduce((sum, line) => sum + line.length, 0)
    this.#room = 0
    if (room > 0) await appendFile(this.#path, lines.join(''), { mode: FILE_MODE })
    else await this.#rewrite([...this.#kept.read(), ...entries])
    this.#room = room > 0 ? room : KEPT_BYTES
    for (const [index, entry] of entries.entries()) this.#kept.add(entry, (lines[index] as string).length)
  }

  close(): void {}

  async #rewrite(entries: Entry[]): Promise<void> {
    function* pieces(): Generator<string> {
      yield lineOf({ format: FORMAT })
      while (entries.length > 0) yield entries.splice(0, ENTRIES_PER_WRITE).map(lineOf).join('')
    }
    await writeFile(`${this.#path}.tmp`, pieces(), { mode: FILE_MODE, flush: true })
    await rename(`${this.#path}.tmp`, this.#path)
  }
}

function lineOf(value: object): string {
  return `${JSON.stringify(value)}\n`
}
