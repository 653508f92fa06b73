import { useEffect, useState } from 'preact/hooks'

export type Params = Readonly<Record<string, string | undefined>>

/** The view and its filters. They live in the URL, so a reload keeps them and a link shares them. */
export interface Place {
  readonly view: string
  readonly params: Params
}

export function queryOf(params: Params): string {
  const given = Object.entries(params).filter((entry): entry is [string, string] => Boolean(entry[1]))
  return given.length > 0 ? `?${new URLSearchParams(given)}` : ''
}

export function linkTo(view: string, params: Params = {}): string {
  return `#/${view}${queryOf(params)}`
}

/** The value from the URL, if it is a key of `choices`. */
export function choiceOf<Key extends string>(choices: Record<Key, string>, value = ''): Key | undefined {
  return Object.hasOwn(choices, value) ? (value as Key) : undefined
}

function currentPlace(): Place {
  const [, view = '', query] = /^#\/([^?]*)(.*)/.exec(location.hash) ?? []
  return { view, params: Object.fromEntries(new URLSearchParams(query)) }
}

/** Changes some filters of the present view, and adds no step to the browser's history. */
export function setParams(changes: Params): void {
  const { view, params } = currentPlace()
  location.replace(linkTo(view, { ...params, ...changes }))
}

export function usePlace(): Place {
  const [place, setPlace] = useState(currentPlace)
  useEffect(() => {
    const follow = (): void => setPlace(currentPlace())
    addEventListener('hashchange', follow)
    follow()
    return () => removeEventListener('hashchange', follow)
  }, [])
  return place
}
