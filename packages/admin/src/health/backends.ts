import type { AttemptRecord } from '@throughline/stream'
import { clip, type HealthRow } from '@throughline/telemetry'
import { causeOf, type Result } from './attempts.ts'

const FAILURES_IN_A_ROW = 3
/** A backend is flaky after this many failures that each followed a success, within `FLAKY_MS`. */
const RELAPSES = 3
const FLAKY_MS = 60_000
const FLAKY_SHARE = 0.1
/** The weight of each attempt in the moving share of failures. */
const WEIGHT = 0.05
/** For each client. Addresses come and go, and the one that was seen first is dropped first. */
const MAX_ADDRESSES = 2048
const NAMES_SHOWN = 3
const TIME_ORIGIN = performance.timeOrigin

/**
 * How a backend's latest attempts went, as one process saw them. An attempt counts from when it was sent, so a long stream
 * that ends well does not hide an outage that began after it. The clock is monotonic, and comparable between workers.
 */
export interface Track {
  readonly exit: string
  /** With `expand_dns`. */
  readonly address: string | undefined
  servedAt: number
  readonly failures: { readonly at: number; readonly cause: string }[]
  /** The times of the latest failures that followed a success. */
  readonly relapses: number[]
  failedShare: number
}

export interface Verdict {
  /** `degraded`: it serves some requests, and fails others. `idle`: it has not been tried. */
  readonly state: 'up' | 'idle' | 'degraded' | 'down' | 'disabled'
  /** Completes a sentence that starts with the backend's name. */
  readonly cause?: string | undefined
  /** How long until its breakers let a request through. */
  readonly open_for_ms: number
}

export class Tracks {
  /** By client, and then by address. */
  readonly #tracks = new Map<string, Map<string | undefined, Track>>()

  count(attempt: AttemptRecord, result: Result): void {
    const at = TIME_ORIGIN + attempt.startedAt
    const track = this.#tracks.get(attempt.exit)?.get(attempt.address) ?? this.#add(attempt)
    track.failedShare += WEIGHT * ((result === 'failed' ? 1 : 0) - track.failedShare)
    if (result === 'served') {
      if (at > track.servedAt) track.servedAt = at
      return
    }
    const { failures, relapses, servedAt } = track
    if (result === 'failed' && servedAt > (failures.at(-1)?.at ?? 0) && relapses.push(at) > RELAPSES) relapses.shift()
    if (failures.push({ at, cause: causeOf(attempt, result) }) > FAILURES_IN_A_ROW) failures.shift()
  }

  /** For a client that is gone, or whose name now stands for another. */
  forget(exit: string): void {
    this.#tracks.delete(exit)
  }

  read(): Track[] {
    return [...this.#tracks.values()].flatMap((ofClient) => [...ofClient.values()])
  }

  #add({ exit, address }: AttemptRecord): Track {
    const track: Track = { exit, address, servedAt: 0, failures: [], relapses: [], failedShare: 0 }
    const ofClient = this.#tracks.get(exit) ?? new Map<string | undefined, Track>()
    if (ofClient.size >= MAX_ADDRESSES) ofClient.delete(ofClient.keys().next().value)
    this.#tracks.set(exit, ofClient.set(address, track))
    return track
  }
}

/**
 * Judges one backend from every worker's track and breakers. Only a success ends `down`, so a dead backend that gets no
 * traffic stays down. A breaker counts only while it is open, so one that waits for a trial request does not.
 */
export function verdictOn(tracks: readonly Track[], breakers: readonly HealthRow[]): Verdict {
  const now = TIME_ORIGIN + performance.now()
  const servedAt = Math.max(0, ...tracks.map((track) => track.servedAt))
  const failures = tracks.flatMap((track) => track.failures).sort((a, b) => a.at - b.at)
  const open = breakers.filter(({ state }) => state === 'open')
  const cause = failures.at(-1)?.cause ?? 'fails its health checks, or on another replica'
  const verdict = (state: Verdict['state'], why?: string): Verdict => ({
    state,
    cause: why,
    open_for_ms: Math.max(0, ...open.map(({ openForMs }) => openForMs)),
  })

  const isFailing = failures.filter(({ at }) => at > servedAt).length >= FAILURES_IN_A_ROW
  if (isFailing || open.some(({ model }) => model === undefined)) return verdict('down', cause)
  if (open.length > 0) return verdict('degraded', `${cause} for ${listOf(open.flatMap(({ model }) => model ?? []))}`)
  const isFlaky = ({ relapses, failedShare }: Track): boolean =>
    failedShare >= FLAKY_SHARE && relapses.filter((at) => at > now - FLAKY_MS).length >= RELAPSES
  if (tracks.some(isFlaky)) return verdict('degraded', `often ${cause}`)
  if (servedAt > 0) return verdict('up')
  return failures.length > 0 ? verdict('degraded', cause) : verdict('idle')
}

/** Judges a client that has `expand_dns` by the verdicts on its addresses. */
export function verdictOnAddresses(addresses: readonly (Verdict & { readonly address: string })[]): Verdict {
  const verdict = (state: Verdict['state'], cause?: string): Verdict => ({ state, cause, open_for_ms: 0 })
  if (addresses.length === 0) return verdict('down', 'has no address in DNS')
  const down = addresses.filter(({ state }) => state === 'down')
  if (down.length === addresses.length) return verdict('down', down[0]?.cause)
  const failing = down.length > 0 ? down : addresses.filter(({ state }) => state === 'degraded')
  const cause = failing[0]?.cause
  if (cause === undefined) return verdict(addresses.some(({ state }) => state === 'up') ? 'up' : 'idle')
  const alike = failing.filter((each) => each.cause === cause)
  return verdict('degraded', `${cause} (at ${listOf(alike.map(({ address }) => address))})`)
}

function listOf(names: readonly string[]): string {
  const unique = [...new Set(names)]
  const rest = unique.length - NAMES_SHOWN
  return unique.slice(0, NAMES_SHOWN).map(clip).join(', ') + (rest > 0 ? ` and ${rest} more` : '')
}
