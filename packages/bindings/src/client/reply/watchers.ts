import type { EventReader } from '@throughline/dialects'
import { compilePaths } from '@throughline/json-path'

/** Looks at a reply's decoded bytes and changes nothing. */
export interface Watcher {
  write(chunk: Buffer): void
}

/** Dialects describe their formats as plain data. This compiles each one once. */
export function compiledOnce<Format extends object, Compiled>(
  compile: (format: Format) => Compiled,
): (format: Format) => Compiled {
  const compiled = new WeakMap<Format, Compiled>()
  return (format) => {
    if (!compiled.has(format)) compiled.set(format, compile(format))
    return compiled.get(format) as Compiled
  }
}

const STEP_BYTES = 1024

/** Reads in growing steps, since a chunk may hold hundreds of events after the one that is wanted. */
export function readWhile(reader: EventReader, chunk: Buffer, isWanted: () => boolean): void {
  for (let at = 0, step = STEP_BYTES; at < chunk.length && isWanted(); at += step, step *= 2) {
    reader.write(chunk, at, Math.min(at + step, chunk.length))
  }
}

/** For a reader that only follows a reply's structure. */
export const NO_PATHS = compilePaths([])
