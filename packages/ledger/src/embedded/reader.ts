import { randomUUID } from 'node:crypto'
import { statSync } from 'node:fs'
import { readFile, rename, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { setImmediate } from 'node:timers/promises'
import { type DayRange, datesWithin } from '../calendar.ts'
import type { Entry } from '../registry/tables.ts'
import type { SpendRow, StoreReader } from '../store.ts'
import { fileOfTable, readTable } from './file-tables.ts'
import { filesIn } from './folder.ts'
import { FILE_MODE } from './journal.ts'
import { datesOf, fileOfDay, readDay } from './spend-book.ts'

export class FolderReader implements StoreReader {
  readonly #path: string

  constructor(path: string) {
    this.#path = path
  }

  async entry(table: string, name: string): Promise<Entry | undefined> {
    return readTable(fileOfTable(this.#path, table)).get(name)
  }

  async stamps(range: DayRange): Promise<Map<string, string>> {
    const stamps = new Map<string, string>()
    for (const date of datesWithin(datesOf(filesIn(this.#path)), range)) {
      const { size, mtimeMs } = statSync(fileOfDay(this.#path, date))
      stamps.set(date, `${size} ${mtimeMs}`)
    }
    return stamps
  }

  async day(date: string): Promise<readonly SpendRow[]> {
    // The file is read without waiting, and a short question must not wait for all of a long one.
    await setImmediate()
    return readDay(this.#path, date)
  }

  loadSums(name: string): Promise<string> {
    return readFile(this.#fileOfSums(name), 'utf8')
  }

  /** Several readers may write at once, so each has a draft of its own. */
  async saveSums(name: string, text: string): Promise<void> {
    const file = this.#fileOfSums(name)
    const draft = `${file}.${randomUUID()}.tmp`
    try {
      await writeFile(draft, text, { mode: FILE_MODE })
      await rename(draft, file)
    } finally {
      await rm(draft, { force: true })
    }
  }

  close(): void {}

  #fileOfSums(name: string): string {
    return join(this.#path, `spend-${name}.json`)
  }
}
