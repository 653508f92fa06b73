import type { Limits, Payer } from './store.ts'

/** Without any, a request needs no reservation. */
export function hasLimits(payer: Payer): boolean {
  return limitsAny(payer.tenantLimits) || limitsAny(payer.projectLimits)
}

function limitsAny(limits: Limits): boolean {
  const { requestsPerMinute, tokensPerMinute, concurrentRequests, costPerDay, costPerMonth } = limits
  return (costPerDay ?? costPerMonth ?? requestsPerMinute ?? tokensPerMinute ?? concurrentRequests) !== undefined
}

/** The tokens that one request has put in the per-minute windows, and when. */
export class TokenClaim {
  #total: number
  readonly #parts: [at: number, tokens: number][]

  constructor(now: number, tokens: number) {
    this.#total = tokens
    this.#parts = [[now, tokens]]
  }

  get total(): number {
    return this.#total
  }

  /** Gives the changes to make in the windows. More counts from now. Less goes back to where it came from, latest first. */
  resize(total: number, now: number): [at: number, tokens: number][] {
    let excess = this.#total - total
    this.#total = total
    if (excess < 0) {
      this.#parts.push([now, -excess])
      return [[now, -excess]]
    }
    const changes: [at: number, tokens: number][] = []
    while (excess > 0) {
      const [at, tokens] = this.#parts.pop() as [number, number]
      if (tokens > excess) this.#parts.push([at, tokens - excess])
      changes.push([at, -Math.min(tokens, excess)])
      excess -= tokens
    }
    return changes
  }
}

/** The most that each tenant may keep for all to fit in `room`. What one does not need is shared among the rest. */
export function fairShare(amounts: number[], room: number): number {
  let left = room
  for (const [index, amount] of amounts.sort((a, b) => a - b).entries()) {
    const share = left / (amounts.length - index)
    if (amount > share) return share
    left -= amount
  }
  return room
}
