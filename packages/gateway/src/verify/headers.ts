import type { HeaderLines } from '@throughline/spec'

type Header = readonly [name: string, value: string]

const PER_HOP = new Set(['host', 'connection', 'keep-alive', 'transfer-encoding', 'content-length'])
const CREDENTIALS = new Set(['authorization', 'api-key', 'x-api-key', 'x-goog-api-key'])

/** Gives the text to compare for two lists of headers: the one seen with no proxy, and the one seen through a proxy. */
export type HeaderRule = (expected: HeaderLines, actual: HeaderLines) => readonly [expected: string, actual: string]

/** For our own bindings: the same lines in the same order and case, and no others but those we are known to add. */
export const sameLines: HeaderRule = (expected, actual) => [
  textOf(endToEnd(expected)),
  textOf(endToEnd(actual).filter(([name]) => !/^x-(throughline-|accel-buffering$)/i.test(name))),
]

/** For any other proxy, which may add headers, bring its own key, and change the case and order of different names. */
export const nothingLost: HeaderRule = (expected, actual) => {
  const wanted = byName(expected).filter(([name]) => !CREDENTIALS.has(name))
  const seen = byName(actual).filter(([name]) => wanted.some(([other]) => other === name))
  let found = 0
  for (const [name, value] of seen) if (wanted[found]?.[0] === name && wanted[found]?.[1] === value) found++
  return [textOf(wanted), textOf(found === wanted.length ? wanted : seen)]
}

function endToEnd(lines: HeaderLines): Header[] {
  const headers = lines.flatMap((name, index): Header[] => (index % 2 === 0 ? [[name, lines[index + 1] ?? '']] : []))
  return headers.filter(([name]) => !PER_HOP.has(name.toLowerCase()))
}

/** The sort is stable, so the repeats of a name keep their order. */
function byName(lines: HeaderLines): Header[] {
  return endToEnd(lines)
    .map(([name, value]): Header => [name.toLowerCase(), value])
    .sort(([a], [b]) => a.localeCompare(b))
}

function textOf(headers: readonly Header[]): string {
  return headers.map(([name, value]) => `${name}: ${value}\n`).join('')
}
