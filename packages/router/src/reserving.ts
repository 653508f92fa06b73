import { BudgetError, type Refusal, type Store } from '@throughline/ledger'
import { GatewayError, type Limits, NANOS_PER_USD, type Payer } from '@throughline/stream'
import type { Decision } from './decision.ts'
import type { PreparedRequest } from './prepared-request.ts'
import type { Candidate, LiveState } from './types.ts'

/** Reservations come and go, so a request that is refused only because of them waits and tries again. */
const WAITS_FOR_ROOM_MS = [50, 100, 200, 400]
/** Each cheaper candidate that is tried after the wait takes a round trip. */
const MAX_STEPS_DOWN = 3

/** Missing if the store is down and the config lets requests through. */
export type StoreAnswer = Awaited<ReturnType<Store['reserve']>> | undefined

export type ReservingStep = { readonly reserve: Candidate } | { readonly waitMs: number }

/**
 * Decides for a request that has limits. It does no I/O: it yields each step, and is given the store's answer.
 * The first decision assumes that the budget has room. The answer says what is really left, and if that or anything
 * else has changed, it decides again.
 */
export function* decideAndReserve(
  request: PreparedRequest,
  live: LiveState,
  payer: Payer,
  now: () => number,
): Generator<ReservingStep, Decision, StoreAnswer> {
  let spentBudget: Refusal | undefined
  let crowdedOut: GatewayError | undefined
  let ceiling = Number.POSITIVE_INFINITY
  let crowdings = 0
  for (;;) {
    const decision = request.decide(live)
    const [primary] = decision.candidates
    // A downgrade is for a budget that is spent, and this one may not be.
    if (crowdedOut && (!primary || decision.downgraded)) return decision.refusedWith(crowdedOut)
    if (!primary) return spentBudget ? decision.refusedWith(namingBudget(decision, spentBudget, payer)) : decision

    const answer = yield { reserve: primary }
    const hadLeft = live.remaining
    if (hadLeft !== undefined) live.remaining = Math.min(answer?.remaining ?? hadLeft, ceiling)
    if (!answer || answer.granted) return stillHolds(request, decision, live) ? decision : request.decide(live)

    const waitMs = answer.cause === 'reserved' ? WAITS_FOR_ROOM_MS[crowdings++] : undefined
    if (answer.cause === 'budget' && answer.remaining < (hadLeft ?? 0)) spentBudget = answer
    else if (waitMs) yield { waitMs }
    else {
      crowdedOut = overLimit(answer, payer, now())
      // A caller that left the choice to the router, and is not tied to one, is better served by a cheaper model.
      const takesCheaper = answer.cause === 'reserved' && decision.mode !== 'pinned' && !live.affinity
      if (!takesCheaper || crowdings > WAITS_FOR_ROOM_MS.length + MAX_STEPS_DOWN)
        return decision.refusedWith(crowdedOut)
      ceiling = (request.estimate(primary).cost as number) - 1
      live.remaining = Math.min(answer.remaining, ceiling)
    }
  }
}

function stillHolds(
  request: PreparedRequest,
  { candidates, maxAttempts, weighsLoad }: Decision,
  live: LiveState,
): boolean {
  const { affinity, remaining = Number.POSITIVE_INFINITY, fleet, caller } = live
  if (affinity || weighsLoad) return false
  // With one candidate, the store's grant has said all that there is to say.
  if (candidates.length === 1) return true
  const unchanged = (candidate: Candidate): boolean =>
    (request.estimate(candidate).cost ?? 0) <= remaining &&
    fleet.state(candidate.backend, candidate.model, caller) === 'closed'
  return candidates.slice(0, maxAttempts).every(unchanged)
}

const SETTINGS: Readonly<Record<keyof Limits, string>> = {
  requestsPerMinute: 'requests_per_minute',
  tokensPerMinute: 'tokens_per_minute',
  concurrentRequests: 'concurrent_requests',
  costPerDay: 'usd_per_day',
  costPerMonth: 'usd_per_month',
}

function describe({ scope, limit }: Refusal, payer: Payer): string {
  const amount = (scope === 'tenant' ? payer.tenantLimits : payer.projectLimits)[limit] ?? 0
  const owner = `${scope === 'project' ? `project "${payer.project}" of ` : ''}tenant "${payer.tenant}"`
  return `limits.${SETTINGS[limit]} (${limit.startsWith('cost') ? `$${amount / NANOS_PER_USD}` : amount}) of ${owner}`
}

function resets({ resetsAt }: Refusal): string {
  return resetsAt === undefined ? '' : ` It resets at ${new Date(resetsAt).toISOString()}.`
}

/** The router knows what the request would cost, and the store which limit is in the way. */
function namingBudget(decision: Decision, refusal: Refusal, payer: Payer): GatewayError {
  const error = decision.refusal as GatewayError
  if (error.code !== 'budget_exceeded') return error
  return new BudgetError(`${error.message} The budget is ${describe(refusal, payer)}.${resets(refusal)}`, refusal)
}

function overLimit(refusal: Refusal, payer: Payer, now: number): GatewayError {
  const limit = describe(refusal, payer)
  if (refusal.cause === 'reserved') {
    return new GatewayError(
      'quota_exceeded',
      `What is left of ${limit} is reserved for requests in flight. Try again shortly.`,
    )
  }
  const retryAfterMs = refusal.resetsAt === undefined ? undefined : refusal.resetsAt - now
  const message = `This request would pass ${limit}.${resets(refusal)}`
  if (refusal.cause === 'budget') return new BudgetError(message, refusal, { retryAfterMs })
  return new GatewayError('quota_exceeded', message, { retryAfterMs })
}
