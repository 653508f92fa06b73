import { existsSync, mkdirSync, readdirSync } from 'node:fs'
import type { StoreOptions } from '../store.ts'
import type { Journal } from './journal.ts'
import { takeLock } from './lock.ts'

// The folder's files in format 2. The folder has mode 0700, and the files 0600.
//
// Journals (journal.ts) start with the line {"format":2}, and each later line is a list of entries.
//   spend-YYYY-MM-DD.jsonl
//     [tenant, project, model, requests, input tokens, output tokens, nano-dollars, estimated, unpriced, cache reads,
//     cache writes, client, estimated nano-dollars]. Entries with the same names add up. In format 1 they end after
//     `unpriced`. A start reads only this month's files.
//   conversations-X.jsonl, responses-X.jsonl, items-X.jsonl
//     [digest of owner and id, client, model, expiry in epoch ms, tenant]. The last entry for a digest wins.
//     X is the digest's first hex digit.
// A journal is compacted on shutdown, when it has grown, and before a format 1 file is appended to.
//
// The other files:
//   keys-XX.json, projects-XX.json, alerts-XX.json, grants.json
//     One object, whose `entries` are [name, entry] pairs: keys by id, projects, sent alerts and grants.
//   spend-YYYY-MM.by-day.json, spend-YYYY-MM.by-project.json, spend-YYYY-MM.by-project.N.json
//     The sums of a month, or of a part of it (spend-sums.ts). They are made again if they are deleted.
//   failures.jsonl
//     The same header as a journal, then a line for each failed request.
//   lock.N
//     The holder's pid and host.

const RETRY_MS = 1000

export function filesIn(path: string): string[] {
  return existsSync(path) ? readdirSync(path) : []
}

/** The way to the disk. Nothing is written until it is claimed, and no write throws: one that fails is retried. */
export class Folder {
  readonly path: string
  readonly #onNotice: StoreOptions['onNotice']
  readonly #open = new Set<Journal<unknown>>()
  /** Those that lack something, each with whether more will be appended to it. */
  readonly #behind = new Map<Journal<unknown>, 'open' | 'finished'>()
  #closed = false
  #failure: string | undefined
  #unlock: (() => void) | undefined
  #retry: NodeJS.Timeout | undefined

  constructor(path: string, onNotice: StoreOptions['onNotice']) {
    this.path = path
    this.#onNotice = onNotice
  }

  get claimed(): boolean {
    return this.#unlock !== undefined
  }

  get unclaimed(): boolean {
    return !this.#unlock && !this.#closed
  }

  /** Set while some write has yet to succeed. */
  get failure(): string | undefined {
    return this.#retry && this.#failure
  }

  files(): string[] {
    return this.#closed ? [] : filesIn(this.path)
  }

  claim(): void {
    mkdirSync(this.path, { recursive: true, mode: 0o700 })
    this.#unlock = takeLock(this.path)
  }

  append<Entry>(journal: Journal<Entry>, entries: readonly Entry[]): void {
    if (!this.#unlock || this.#behind.has(journal)) return
    this.#open.add(journal)
    try {
      journal.append(entries)
    } catch (error) {
      this.#fallBehind(journal, 'open', error)
    }
  }

  isBehind(journal: Journal<unknown>): boolean {
    return this.#behind.has(journal)
  }

  /** Leaves a journal compact and closed, if it was written to. */
  finish(journal: Journal<unknown>): void {
    if (!this.#open.delete(journal)) return
    try {
      journal.compact()
      journal.close()
    } catch (error) {
      this.#fallBehind(journal, 'finished', error)
    }
  }

  doWithout(cause: unknown): void {
    this.close()
    this.#onNotice('warn', `Response ids are kept in memory only, until a restart. ${(cause as Error).message}`)
  }

  close(): void {
    this.#closed = true
    for (const journal of this.#open) this.finish(journal)
    this.#catchUp()
    clearInterval(this.#retry)
    this.#retry = undefined
    if (this.#behind.size > 0) this.#onNotice('warn', `What could not be written to ${this.path} is lost`)
    this.#behind.clear()
    this.#unlock?.()
    this.#unlock = undefined
  }

  #fallBehind(journal: Journal<unknown>, state: 'open' | 'finished', error: unknown): void {
    this.#behind.set(journal, state)
    if (this.#retry) return
    this.#retry = setInterval(() => this.#catchUp(), RETRY_MS).unref()
    this.#failure = `Cannot write to ${this.path} (${(error as Error).message})`
    this.#onNotice('warn', `${this.#failure}. Keeping it all in memory`)
  }

  #catchUp(): void {
    for (const [journal, state] of this.#behind) {
      try {
        journal.compact()
        if (state === 'finished') journal.close()
        this.#behind.delete(journal)
      } catch {
        // It stays behind, and the next round tries again.
      }
    }
    if (!this.#retry || this.#behind.size > 0) return
    clearInterval(this.#retry)
    this.#retry = undefined
    this.#onNotice('info', `Writing to ${this.path} again, with nothing lost`)
  }
}
