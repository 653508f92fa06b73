import { useEffect, useState } from 'preact/hooks'

const TIMEOUT_MS = 60_000
/** A hidden tab still refreshes, since its title names any problem. */
const HIDDEN_REFRESH_MS = 30_000

export interface CallOptions {
  readonly method?: string
  readonly body?: object
  /** `admin.manage_token`. Without it the browser sends the password that it asked for. */
  readonly token?: string | undefined
  readonly signal?: AbortSignal
}

/** Relative to the page, which a proxy may serve under a prefix. It leaves out any password in the page's URL, which `fetch` refuses. */
export function urlOf(path: string): string {
  return new URL(path, location.origin + location.pathname).href
}

/** Rejects with a message that can be shown, and any status as the `cause`. */
export async function call(path: string, { method, body, token, signal }: CallOptions = {}): Promise<Response> {
  const headers = new Headers()
  if (token) headers.set('authorization', `Bearer ${token}`)
  if (body) headers.set('content-type', 'application/json')
  const response = await fetch(urlOf(path), { method, headers, body: body && JSON.stringify(body), signal }).catch(
    () => {
      throw new Error('Cannot reach the gateway')
    },
  )
  if (response.ok) return response
  const refusal = await response.json().catch(() => undefined)
  throw new Error(refusal?.error?.message ?? `The gateway answered ${response.status}`, { cause: response.status })
}

export interface Loaded<Data> {
  /** While a new path is loading, and after an error, this is the last that was loaded. */
  readonly data: Data | undefined
  /** The path that `data` came from. */
  readonly path: string | undefined
  readonly headers: Headers | undefined
  readonly error: string | undefined
  readonly isLoading: boolean
  reload(): void
}

/** Loads JSON. With `everyMs`, it keeps loading it again. */
export function useJson<Data>(path: string, everyMs?: number, timeoutMs = TIMEOUT_MS): Loaded<Data> {
  const [loaded, setLoaded] = useState<{ data: Data; path: string; headers: Headers }>()
  const [outcome, setOutcome] = useState<{ path: string; error?: string }>()
  const [reloads, setReloads] = useState(0)
  const reload = (): void => setReloads((count) => count + 1)
  useEffect(() => {
    const left = new AbortController()
    let timer: ReturnType<typeof setTimeout> | undefined
    async function load(): Promise<void> {
      try {
        const response = await call(path, { signal: AbortSignal.any([left.signal, AbortSignal.timeout(timeoutMs)]) })
        setLoaded({ data: await response.json(), path, headers: response.headers })
        setOutcome({ path })
      } catch (error) {
        if (!left.signal.aborted) setOutcome({ path, error: (error as Error).message })
      }
      if (everyMs && !left.signal.aborted) timer = setTimeout(load, document.hidden ? HIDDEN_REFRESH_MS : everyMs)
    }
    if (everyMs) document.addEventListener('visibilitychange', reload, { signal: left.signal })
    void load()
    return () => {
      left.abort()
      clearTimeout(timer)
    }
  }, [path, everyMs, timeoutMs, reloads])
  return {
    data: loaded?.data,
    path: loaded?.path,
    headers: loaded?.headers,
    error: outcome?.path === path ? outcome.error : undefined,
    isLoading: outcome?.path !== path,
    reload,
  }
}
