import leven from 'leven'

const MOST_LISTED = 12

/** The known name that `given` is most likely a misspelling of. */
export function nearest(given: string, known: Iterable<string>): string | undefined {
  const typed = simplified(given)
  let best: string | undefined
  // Two letters that changed places are two edits.
  let least = Math.max(typed.length > 3 ? 2 : 1, Math.floor(typed.length / 3)) + 1
  for (const name of known) {
    const target = simplified(name)
    const overlaps = Math.min(typed.length, target.length) >= 3 && (typed.includes(target) || target.includes(typed))
    const edits = leven(typed, target, { maxDistance: least })
    if (edits < least) [best, least] = [name, edits]
    else if (overlaps) best ??= name
  }
  return best
}

export function unknownName(kind: string, given: string, known: readonly string[]): string {
  // A missing space, as in `{ key:sk-… }`, turns a secret into a name. So only what reads like a name is repeated.
  const quoted = /^[^:=]{1,28}$/.test(given) ? ` ${JSON.stringify(given)}` : ''
  const suggestion = nearest(given, known)
  if (suggestion !== undefined) return `unknown ${kind}${quoted}: did you mean "${suggestion}"?`
  if (known.length === 0) return `unknown ${kind}${quoted}: there are none`
  const more = known.length > MOST_LISTED ? ', …' : ''
  return `unknown ${kind}${quoted}: expected ${known.slice(0, MOST_LISTED).join(', ')}${more}`
}

function simplified(name: string): string {
  return name.toLowerCase().replaceAll(/[_-]/g, '')
}
