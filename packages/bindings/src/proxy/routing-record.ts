import type { Candidate } from '@throughline/router'
import { type DecisionRecord, type ExchangeRecord, formatEscape, type ReplyBegin } from '@throughline/stream'
import type { Attempt } from './attempt.ts'
import type { Turns } from './turns.ts'

// How a request was routed, as the record keeps it and as the caller is told it.

const MAX_BYTES = 1024
/** More entries than this never fit. */
const MAX_ENTRIES = 32
const MAX_NAME = 64

type Entry = DecisionRecord['candidates' | 'excluded'][number]

/** For the attempt whose reply the caller gets. With `always`, even a decision that changed nothing is recorded. */
export function recordServed(record: ExchangeRecord, turns: Turns, attempt: Attempt, always: boolean): void {
  const { edits, headers } = attempt.reply as ReplyBegin
  const { chosen } = turns.decision
  record.served = attempt.record
  record.edits = edits
  headers.add('x-throughline-exit', attempt.record.exit)
  if (edits) headers.add('x-throughline-edits', edits.join(', '))
  if (!always && !chosen && !isUnusual(turns)) return
  record.decision = recordOf(turns, attempt.candidate)
  if (chosen || turns.failovers > 0) headers.add('x-throughline-routing', routingHeader(forCallers(record.decision)))
}

export function recordUnserved(record: ExchangeRecord, turns: Turns, always: boolean): void {
  if (always || turns.decision.refusal || isUnusual(turns)) record.decision = recordOf(turns, undefined)
}

/** The value of the reply's `routing` member, if the candidate whose turn it is serves. */
export function routingMember(turns: Turns): string {
  return JSON.stringify(forCallers(recordOf(turns, turns.candidate)))
}

function isUnusual({ decision, failovers, passedFull }: Turns): boolean {
  return failovers > 0 || decision.narrowed || passedFull
}

function recordOf({ decision, failovers, passedFull }: Turns, selected: Candidate | undefined): DecisionRecord {
  return decision.record(selected, failovers, passedFull)
}

/** Addresses are internal. A client with several is listed once for each model, with the figures of its best. */
function forCallers(record: DecisionRecord): DecisionRecord {
  if (!record.candidates.some(hasAddress) && !record.excluded.some(hasAddress)) return record
  const listed = new Set<string>()
  const isFirst = (entry: Entry): boolean => {
    if (!hasAddress(entry)) return true
    const key = `${entry.exit} ${entry.model}`
    if (listed.has(key)) return false
    listed.add(key)
    return true
  }
  return {
    ...record,
    candidates: record.candidates.filter(isFirst).map(({ address, ...rest }) => rest),
    excluded: record.excluded.filter(isFirst).map(({ address, ...rest }) => rest),
  }
}

function hasAddress({ address }: Entry): boolean {
  return address !== undefined
}

/** The decision as JSON that fits in a header. Candidates come before exclusions, and `truncated` says if any is left out. */
function routingHeader(record: DecisionRecord): string {
  if (record.candidates.length + record.excluded.length <= MAX_ENTRIES) {
    const whole = asciiJson(record)
    if (whole.length <= MAX_BYTES) return whole
  }
  const cut = { ...record, candidates: [] as unknown[], excluded: [] as unknown[], truncated: true }
  if (asciiJson(cut).length > MAX_BYTES) cut.selected_model = cut.selected_model?.slice(0, MAX_NAME)
  let room = MAX_BYTES - asciiJson(cut).length
  for (const list of ['candidates', 'excluded'] as const) {
    for (const entry of record[list]) {
      room -= asciiJson(entry).length + ','.length
      if (room < 0) break
      cut[list].push(entry)
    }
  }
  return asciiJson(cut)
}

function asciiJson(value: unknown): string {
  return JSON.stringify(value).replace(/[^ -~]/g, formatEscape)
}
