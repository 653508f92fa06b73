import { stat } from 'node:fs/promises'

type Stamps = ReadonlyMap<string, string>

/**
 * Notices changes by polling `stat`, which follows links. That sees a write in place, a rename and the symlink swap of
 * a Kubernetes volume alike, and works on the network and container mounts where `fs.watch` gets no events.
 */
export class FileWatch {
  #accepted: Stamps = new Map()
  #latest: Stamps = new Map()

  get size(): number {
    return this.#accepted.size
  }

  /** Takes the files as they are now to be unchanged. Call it before reading them, so that no write is missed. */
  async accept(): Promise<void> {
    this.#accepted = await stampsOf(this.#accepted.keys())
  }

  /** Watches these files from now on, and no others. */
  async follow(files: readonly string[]): Promise<void> {
    this.#accepted = await stampsOf(files, this.#accepted)
  }

  /** A change is `settling` until two polls in a row see the same, so that a half-written file is not read. */
  async poll(): Promise<'unchanged' | 'settling' | 'changed'> {
    const previous = this.#latest
    this.#latest = await stampsOf(this.#accepted.keys())
    if (same(this.#latest, this.#accepted)) return 'unchanged'
    return same(this.#latest, previous) ? 'changed' : 'settling'
  }
}

async function stampsOf(files: Iterable<string>, known?: Stamps): Promise<Stamps> {
  const stamps = new Map<string, string>()
  for (const file of files) stamps.set(file, known?.get(file) ?? (await stampOf(file)))
  return stamps
}

function stampOf(file: string): Promise<string> {
  return stat(file).then(
    // A pipe, as in `-c <(…)`, can be read only once.
    (stats) => (stats.isFile() ? `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}` : 'not a file'),
    () => 'missing',
  )
}

function same(a: Stamps, b: Stamps): boolean {
  return [...a].every(([file, stamp]) => b.get(file) === stamp)
}
