import { statSync } from 'node:fs'
import { join } from 'node:path'
import { digestOfKey } from '../format.ts'
import { fairShare } from '../limits.ts'
import type { Affinity, AffinityKey } from '../store.ts'
import type { Folder } from './folder.ts'
import { Journal, readJournal } from './journal.ts'

const MAX_PER_SHARD = 16_384
/** Finding a Map's oldest key gets slower with each deletion before it, so they go in bulk. */
const EVICTED_AT_ONCE = 256

type Entry = [digest: string, exit: string, model: string, expiresAt: number, tenant?: string]

/** A sixteenth of one kind, so that compacting it holds up requests for milliseconds only. */
class Shard {
  readonly journal: Journal<Entry>
  /** Oldest write first. */
  readonly entries = new Map<string, Entry>()
  readonly #now: () => number
  /** Added to `performance.now()`, it gives a time that has surely passed. */
  readonly #origin: number

  /** `writtenAt` is when its file last changed. */
  constructor(path: string, now: () => number, writtenAt = Infinity) {
    this.journal = new Journal(path, () => this.sweep())
    this.#now = now
    this.#origin = Math.min(now(), writtenAt) - performance.now()
  }

  put(entry: Entry): void {
    this.entries.delete(entry[0])
    this.entries.set(entry[0], entry)
    if (this.entries.size > MAX_PER_SHARD) this.#evict()
  }

  /** Drops the oldest entries of the tenants that have the most, so that a busy one cannot push out another's. */
  #evict(): void {
    const counts = new Map<string | undefined, number>()
    for (const entry of this.entries.values()) counts.set(entry[4], (counts.get(entry[4]) ?? 0) + 1)
    const kept = MAX_PER_SHARD - EVICTED_AT_ONCE
    const share = fairShare([...counts.values()], kept)
    for (const [digest, , , , tenant] of this.entries.values()) {
      const count = counts.get(tenant) as number
      if (count <= share) continue
      counts.set(tenant, count - 1)
      this.entries.delete(digest)
      if (this.entries.size <= kept) break
    }
  }

  /** A clock that has jumped ahead may be corrected, so it alone deletes nothing. */
  sweep(): Entry[] {
    const now = Math.min(this.#now(), this.#origin + performance.now())
    for (const [digest, , , expiresAt] of this.entries.values()) if (expiresAt <= now) this.entries.delete(digest)
    return [...this.entries.values()]
  }
}

/** Conversations, response ids and items. Each kind has its own bound, so none crowds out another. */
export class EmbeddedAffinities {
  readonly #folder: Folder
  readonly #now: () => number
  readonly #shards = new Map<string, Shard>()

  constructor(folder: Folder, now: () => number) {
    this.#folder = folder
    this.#now = now
    for (const file of folder.files()) {
      if (!/^(conversation|response|item)s-[0-9a-f]\.jsonl$/.test(file)) continue
      const path = join(folder.path, file)
      const shard = new Shard(path, now, statSync(path).mtimeMs)
      for (const entry of readJournal<Entry>(path).entries) shard.put(entry)
      shard.sweep()
      this.#shards.set(file, shard)
    }
  }

  recall(key: AffinityKey): Affinity | undefined {
    const digest = digestOfKey(key)
    const entry = this.#shardOf(key.kind, digest).entries.get(digest)
    return entry && entry[3] > this.#now() ? { exit: entry[1], model: entry[2] } : undefined
  }

  remember(key: AffinityKey, { exit, model }: Affinity, ttlMs: number): void {
    const entry: Entry = [digestOfKey(key), exit, model, this.#now() + ttlMs, key.tenant ?? '']
    const shard = this.#shardOf(key.kind, entry[0])
    shard.put(entry)
    this.#folder.append(shard.journal, [entry])
  }

  #shardOf(kind: AffinityKey['kind'], digest: string): Shard {
    const name = `${kind}s-${digest[0]}.jsonl`
    let shard = this.#shards.get(name)
    if (!shard) {
      shard = new Shard(join(this.#folder.path, name), this.#now)
      this.#shards.set(name, shard)
    }
    return shard
  }
}
