import type { RequestHead } from '@throughline/http'
import { GatewayError } from '@throughline/stream'
import { type Accounts, authenticate } from './authenticate.ts'
import { requireAllowedPath } from './guards.ts'
import { untrustedLength } from './head.ts'
import { ownersOf } from './path-owners.ts'

const CHECK_MS = 1000

/**
 * Checks a WebSocket's key every second, under the current config. A WebSocket has no time limit and no budget,
 * so it must close when its key stops working. Returns the function that stops the checks.
 */
export function watchAccess(
  { method, target, headers }: RequestHead,
  accountsInForce: () => Accounts | undefined,
  onLost: (error: GatewayError) => void,
): () => void {
  const [path = ''] = target.split('?', 1)
  let isWatching = true
  const check = async (): Promise<void> => {
    try {
      const accounts = accountsInForce()
      const access = accounts && (await authenticate(headers, target.slice(path.length), accounts))
      const cut = untrustedLength(ownersOf(method, path)[0]?.prefix, path, access?.account)
      requireAllowedPath(access?.account, path.slice(cut), 'a WebSocket')
    } catch (thrown) {
      // An outage of the store or the issuer does not mean that the key is bad.
      const isRefusal = thrown instanceof GatewayError && thrown.status < 500
      if (isRefusal && isWatching) return onLost(thrown)
    }
    if (isWatching) timer.refresh()
  }
  const timer = setTimeout(check, CHECK_MS).unref()
  return () => {
    isWatching = false
    clearTimeout(timer)
  }
}
