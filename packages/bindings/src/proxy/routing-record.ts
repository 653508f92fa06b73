import type { DecisionRecord } from '@throughline/stream'

const MAX_BYTES = 1024
/** More entries than this never fit. */
const MAX_ENTRIES = 32
const MAX_NAME = 64

function asciiJson(value: unknown): string {
  return JSON.stringify(value).replace(/[^ -~]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`)
}

/** The decision as JSON that fits in a header. Candidates come before exclusions, and `truncated` says if any is left out. */
export function routingHeader(record: DecisionRecord): string {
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
