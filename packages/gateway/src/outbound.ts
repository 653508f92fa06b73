import { dispatcherFor } from '@throughline/backends'
import { proxyFromEnv } from '@throughline/bindings'
import type { Dispatcher } from 'undici'

const TIMEOUT_MS = 5000

export interface OutboundReply {
  readonly status: number
  readonly headers: Dispatcher.ResponseData['headers']
  readonly text: string
}

/**
 * One call to the issuer of tokens or to the alerts' webhook: a POST of `json`, or else a GET. It follows no redirect.
 * An error holds nothing of the URL, which may be a secret.
 */
export async function callOut(url: string, stop: AbortSignal, json?: object): Promise<OutboundReply> {
  stop.throwIfAborted()
  const dispatcher = dispatcherFor({ ca: undefined, proxy: proxyFromEnv(url, process.env) })
  const end = (): void => void dispatcher.destroy().catch(() => {})
  const signal = AbortSignal.timeout(TIMEOUT_MS)
  const message = json
    ? { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(json) }
    : { method: 'GET', headers: { accept: 'application/json' } }
  // undici ignores a request's own signal until it is connected.
  for (const either of [stop, signal]) either.addEventListener('abort', end)
  try {
    const { origin, pathname, search } = new URL(url)
    const { statusCode, headers, body } = await dispatcher.request({ ...message, origin, path: pathname + search })
    return { status: statusCode, headers, text: await body.text() }
  } catch (error) {
    const { code = 'no code' } = error as NodeJS.ErrnoException
    throw new Error(signal.aborted ? 'it did not answer in time' : `the connection failed (${code})`)
  } finally {
    for (const either of [stop, signal]) either.removeEventListener('abort', end)
    end()
  }
}
