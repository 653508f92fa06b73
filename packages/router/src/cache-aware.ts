import type { PromptFingerprint, RequestFacts } from '@throughline/stream'
import type { Candidate, LiveState, LoadView, ScoredCandidate } from './types.ts'

/**
 * A request's own uncached bytes count this many times. It waits for them once, but they also delay the requests
 * behind it and push another prompt out of the cache.
 */
const MISS_WEIGHT = 12
/** The most that `MISS_WEIGHT` adds: about 250,000 tokens. A long conversation must not wait minutes for its cache. */
const LONGEST_EXTRA_WAIT_BYTES = 2 ** 20
/** What a request that is already generating takes from the others, as bytes of input. */
const BYTES_PER_STREAM = 1024
/** A backend is crowded with this many times the mean share of new conversations, and a few more. */
const CROWDED_RATIO = 1.5
const CROWDED_MARGIN = 2

/** Random, so that no tenant can work out another's scope, and then ask which prompts are known there. */
const SCOPE_SALT = (Math.random() * 2 ** 32) | 0

const NO_PROMPT: PromptFingerprint = { marks: [], offsets: [], bytes: 0, earlierBytes: 0, opening: 0 }

/**
 * Ranks by how soon a request would start: the uncached input that waits on a backend, plus its own.
 *
 * Replicas do not see each other's choices. They agree instead on a home for each conversation, by rendezvous hashing,
 * and assume that the turns which they did not see went there. A process that sees every turn needs no home, and
 * uses it only to break ties.
 */
export function byCacheAndLoad(
  candidates: readonly Candidate[],
  live: LiveState,
  facts: Readonly<RequestFacts>,
): ScoredCandidate[] {
  const { fleet, caller } = live
  const { prompt = NO_PROMPT, conversationId } = facts
  const conversation = conversationId === undefined ? prompt.opening || live.random * 2 ** 32 : hashOf(conversationId)
  const tenant = mix(SCOPE_SALT, hashOf(caller?.tenant ?? ''))
  let home: Option | undefined
  let bestKnown = 0
  let starts = 0
  const options = candidates.map((candidate): Option => {
    const load = fleet.load(candidate.backend)
    const scope = mix(tenant, candidate.modelHash)
    const known = load.cachedBytes(prompt, scope)
    const option = { candidate, load, scope, known, affinity: mix(conversation, candidate.backendHash) >>> 1 }
    if (!home || option.affinity > home.affinity) home = option
    bestKnown = Math.max(bestKnown, known)
    starts += load.recentStarts
    return option
  })

  const isNew = prompt.earlierBytes === 0
  const turn = isNew ? 'first' : bestKnown < prompt.earlierBytes ? 'unseen' : 'seen'
  const bestCached = fleet.sharesConversations && turn === 'unseen' ? prompt.earlierBytes : bestKnown
  const crowdedFrom = (CROWDED_RATIO * starts) / options.length + CROWDED_MARGIN
  const ranked = options.map((option) => {
    const { candidate, load, scope, known, affinity } = option
    const goesHome = option === home && fleet.sharesConversations
    const cachedBytes = goesHome && turn === 'unseen' ? prompt.earlierBytes : known
    // A hot prefix is worth computing once more, so that its conversations do not all start on one backend.
    let missed = prompt.bytes - (isNew && load.recentStarts > crowdedFrom ? 0 : cachedBytes)
    // Its next turn may go home anyway, so a start at home wastes only what another backend has cached.
    if (isNew && goesHome) missed = bestKnown - known
    const score =
      load.pendingBytes + BYTES_PER_STREAM * (load.inFlight + load.queued) + costOf(missed, prompt.bytes - bestCached)
    const reason = cachedBytes > known ? 'home' : known < bestKnown ? 'spill' : known > 0 ? 'cached' : 'load'
    return { candidate, score, affinity, placement: { prompt, scope, cachedBytes, turn, reason } } as const
  })
  return ranked.sort((a, b) => a.score - b.score || b.affinity - a.affinity)
}

function costOf(missed: number, unavoidable: number): number {
  return missed + Math.min((MISS_WEIGHT - 1) * (missed - unavoidable), LONGEST_EXTRA_WAIT_BYTES)
}

interface Option {
  readonly candidate: Candidate
  readonly load: LoadView
  readonly scope: number
  /** The bytes of the prompt that this process has sent there. */
  readonly known: number
  /** The highest is the conversation's home. */
  readonly affinity: number
}

/** FNV-1a. It must be the same on every replica. */
export function hashOf(text: string): number {
  let hash = 0x811c9dc5 | 0
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193)
  return mix(hash, text.length)
}

function mix(a: number, b: number): number {
  let hash = a ^ Math.imul(b, 0x9e3779b1)
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b)
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35)
  return hash ^ (hash >>> 16)
}
