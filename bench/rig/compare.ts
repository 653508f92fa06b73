/** The one measurement that every suite makes: several long-lived proxies take turns under load. */
import { readFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { cpuMicros, peakRssBytes, untilIdle } from './accounting.ts'
import type { Contender, Settings, Timings, Traffic, Workload } from './contract.ts'
import { launch, type Running } from './launch.ts'
import { Scope } from './scope.ts'
import { backendAt, openSite } from './site.ts'

const WARM_UP_ROUNDS = 12
const STALL_SECONDS = 60
const LOG_FLUSH_MS = 1500

export interface Entry {
  readonly contender: Contender
  readonly workload: Workload
}

export interface Result {
  /** Microseconds for each request or event, by round. */
  readonly cpu: number[]
  readonly perSecond: number[]
  readonly timings: Timings
  peakRssBytes: number
}

/** An entry that fails drops out with its error, and the others carry on. */
export type Outcome = Result | Error

export interface Comparison<E extends Entry> {
  readonly outcomes: readonly (E & { outcome: Outcome })[]
  /** Of the same traffic with no proxy. Empty unless latency was asked for. */
  readonly direct: Timings
}

interface Lane {
  readonly contender: Contender
  readonly proxy: Running
  readonly traffic: Traffic
  readonly result: Result
  /** CPU time up to the end of its last turn. Work that it puts off until later counts in its next. */
  charged: number
}

const warmUpRoundsOf = ({ contender }: Pick<Entry, 'contender'>): number => contender.warmUpRounds ?? WARM_UP_ROUNDS

async function startLane(scope: Scope, { contender, workload }: Entry, settings: Settings): Promise<Lane> {
  const traffic = workload.open(scope)
  const site = await openSite(scope, workload, (socket) => traffic.answer(socket), settings.nodeArgs)
  const result = { cpu: [], perSecond: [], timings: { latency: [], firstEvent: [] }, peakRssBytes: 0 }
  return { contender, traffic, result, proxy: await launch(contender, site), charged: 0 }
}

async function takeTurn(lane: Lane, seconds: number, counts: boolean): Promise<void> {
  if (!counts) await lane.traffic.warm?.(lane.proxy.target, seconds)
  const start = performance.now()
  const done = await lane.traffic.run(lane.proxy.target, seconds)
  const elapsed = ((await untilIdle(lane.proxy.pid)) - start) / 1000
  const before = lane.charged
  lane.charged = cpuMicros(lane.proxy.pid)
  if (!counts) return
  lane.result.cpu.push((lane.charged - before) / done)
  lane.result.perSecond.push(done / elapsed)
}

async function finishLane({ contender: { evidence }, proxy, traffic, result }: Lane): Promise<void> {
  result.peakRssBytes = peakRssBytes(proxy.pid)
  await traffic.finish()
  for (const deadline = Date.now() + LOG_FLUSH_MS; evidence && !evidence.test(await proxy.output()); await sleep(20)) {
    if (Date.now() > deadline)
      throw new Error(`its log does not match ${evidence}: ${(await proxy.output()).slice(-700)}`)
  }
}

function append(all: Timings, more: Timings): void {
  for (const sample of more.latency) all.latency.push(sample)
  for (const sample of more.firstEvent) all.firstEvent.push(sample)
}

async function attempt<T>(work: Promise<T>, seconds: number): Promise<T | Error> {
  const stalled = sleep((seconds + STALL_SECONDS) * 1000, new Error('stalled'), { ref: false })
  return Promise.race([work.catch((error: Error) => error), stalled])
}

/** With `timed`, the latency of that workload is sampled too, through each proxy and through none. */
export function compare<E extends Entry>(
  entries: readonly E[],
  settings: Settings,
  timed?: Workload,
): Promise<Comparison<E>> {
  const { rounds, seconds } = settings
  return Scope.run(async (scope) => {
    const seats: { entry: E; lane: Lane | Error }[] = []
    for (const entry of entries) seats.push({ entry, lane: await attempt(startLane(scope, entry, settings), seconds) })

    let turns = seats
    async function eachLane(work: (lane: Lane) => Promise<void>): Promise<void> {
      for (const seat of turns) {
        if (!(seat.lane instanceof Error)) seat.lane = (await attempt(work(seat.lane), seconds)) ?? seat.lane
      }
      // Nobody always runs first.
      turns = [...turns.slice(1), ...turns.slice(0, 1)]
    }

    for (let left = Math.max(...entries.map(warmUpRoundsOf)); left > 0; left--) {
      await eachLane(async (lane) => (left > warmUpRoundsOf(lane) ? undefined : takeTurn(lane, seconds, false)))
    }
    for (let round = 0; round < rounds; round++) await eachLane((lane) => takeTurn(lane, seconds, true))

    const direct: Timings = { latency: [], firstEvent: [] }
    if (timed) {
      const traffic = timed.open(scope)
      const site = await openSite(scope, timed, (socket) => traffic.answer(socket), [])
      const target = {
        origin: backendAt(site, site.provider),
        ca: site.caFile && readFileSync(site.caFile, 'utf8'),
        headers: {},
      }
      // The first pass warms the caller.
      await traffic.time(target, seconds)
      for (let round = 0; round < rounds / 3; round++) {
        append(direct, await traffic.time(target, seconds))
        await eachLane(async (lane) => append(lane.result.timings, await lane.traffic.time(lane.proxy.target, seconds)))
      }
      await traffic.finish()
    }

    await eachLane(finishLane)
    const outcomes = seats.map(({ entry, lane }) => ({ ...entry, outcome: lane instanceof Error ? lane : lane.result }))
    return { outcomes, direct }
  })
}
