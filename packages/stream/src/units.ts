type Scale = readonly (readonly [unit: string, size: number])[]

const BYTES: Scale = [
  ['GiB', 2 ** 30],
  ['MiB', 2 ** 20],
  ['KiB', 2 ** 10],
]
const MILLISECONDS: Scale = [
  ['h', 3_600_000],
  ['m', 60_000],
  ['s', 1000],
]

function inLargestWholeUnit(amount: number, scale: Scale): string | undefined {
  const fit = scale.find(([, size]) => amount >= size && amount % size === 0)
  return fit && `${amount / fit[1]}${fit[0]}`
}

/** As a config spells it, so that an error can quote the setting. */
export function formatBytes(bytes: number): string {
  return inLargestWholeUnit(bytes, BYTES) ?? `${bytes} bytes`
}

export function formatDuration(ms: number): string {
  return inLargestWholeUnit(ms, MILLISECONDS) ?? `${ms}ms`
}

/** One UTF-16 unit, as JSON escapes it. */
export function formatEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`
}
