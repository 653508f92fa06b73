import type { VNode } from 'preact'
import { useRef, useState } from 'preact/hooks'
import type { RequestRecord } from '../src/requests/query.ts'
import { useJson } from './api.ts'
import { account, clock, count, duration, moment, usd } from './format.ts'
import { Alert, Card, Filter, More, useLimit } from './parts.tsx'
import { linkTo, type Params, queryOf, setParams } from './place.ts'
import { RequestDetails } from './request-details.tsx'

const REFRESH_MS = 3000
const PAGE = 50
const MAX_ROWS = 800
const FILTERS = { id: 'Request id', tenant: 'Tenant', project: 'Project', client: 'Client', model: 'Model' }
const OUTCOMES = {
  '': 'Any outcome',
  failed: 'Any failure',
  failed_attempts: 'An attempt failed',
  ok: 'Served',
  upstream_error: "Provider's error",
  refused: 'Refused',
  truncated: 'Cut short',
  cancelled: 'Caller left',
}
const TONES = { ok: 'good', cancelled: 'quiet', refused: 'warn', upstream_error: 'bad', truncated: 'bad' }

/** The list never moves by itself, so a tap opens the row that was read. New requests wait behind a button. */
export function RequestsView({ params }: { params: Params }): VNode {
  const { id, tenant, project, client, model, outcome = '' } = params
  const byOutcome = outcome.startsWith('failed') ? { [outcome]: 'true' } : { outcome }
  const filters = { id, tenant, project, client, model, ...byOutcome }
  const query = queryOf(filters)
  const [limit, raiseLimit] = useLimit(query, PAGE)
  const [frozen, setFrozen] = useState<{ query: string; until: string }>()
  const until = frozen?.query === query ? frozen.until : undefined
  const listed = useJson<RequestRecord[]>(`api/requests${queryOf({ ...filters, limit: `${limit}`, until })}`)
  const latest = useJson<RequestRecord[]>(`api/requests${queryOf({ ...filters, limit: '1' })}`, REFRESH_MS)

  const records = listed.data ?? []
  const [top] = records
  const newest = latest.isLoading || listed.isLoading ? undefined : latest.data?.[0]
  const hasNewer = newest !== undefined && newest.id !== top?.id && newest.time >= (top?.time ?? 0)
  const showNewer = (): void => {
    setFrozen(undefined)
    listed.reload()
  }
  // An empty list has no row that could move, so it fills by itself.
  const filledFor = useRef<string | undefined>(undefined)
  if (hasNewer && !top && filledFor.current !== newest.id) {
    filledFor.current = newest.id
    showNewer()
  }
  const incomplete = listed.headers?.get('x-throughline-incomplete')

  return (
    <>
      <search class="toolbar filters">
        {Object.entries(FILTERS).map(([name, label]) => (
          <Filter key={name} name={name} label={label} params={params} />
        ))}
        <select
          aria-label="Outcome"
          value={outcome}
          onChange={(event) => setParams({ outcome: event.currentTarget.value })}
        >
          {Object.entries(OUTCOMES).map(([value, text]) => (
            <option key={value} value={value}>
              {text}
            </option>
          ))}
        </select>
      </search>
      <Card
        title="Requests"
        note={query ? <a href={linkTo('requests')}>Clear the filters</a> : 'newest first'}
        class="requests"
        tools={
          <button type="button" class={hasNewer ? 'primary' : ''} onClick={showNewer}>
            {hasNewer ? 'Show newer' : 'Refresh'}
          </button>
        }
      >
        <Alert>{listed.error ?? (incomplete && `Some requests may be missing. ${incomplete}`)}</Alert>
        <div class="request-row headings" aria-hidden="true">
          <span class="time">Time</span>
          <span class="status">Status</span>
          <span class="model">Model</span>
          <span class="went">Client</span>
          <span class="who">Tenant</span>
          <span class="tokens">Tokens</span>
          <span class="cost">Cost</span>
          <span class="took">Duration</span>
        </div>
        <div aria-busy={listed.isLoading}>
          {!listed.error &&
            records.map((record) => (
              <Row key={`${record.id} ${record.id === id}`} record={record} startsOpen={record.id === id} />
            ))}
        </div>
        {!top && !listed.isLoading && !listed.error && (
          <p class="empty">
            {query
              ? 'No request matches. This replica keeps its last 50,000 requests, and a day of failures. In a name, * is a wildcard.'
              : 'No requests yet. They appear here as they end.'}
          </p>
        )}
        {top && records.length === limit && limit < MAX_ROWS && (
          <More
            onClick={() => {
              setFrozen({ query, until: `${top.time}` })
              raiseLimit()
            }}
          />
        )}
      </Card>
    </>
  )
}

function Row({ record, startsOpen }: { record: RequestRecord; startsOpen: boolean }): VNode {
  const [isOpen, setOpen] = useState(startsOpen)
  const { time, status, outcome, model, served_model, exit, error, usage, failed_attempts = [] } = record
  const badge =
    { truncated: 'cut', cancelled: 'left' }[outcome as string] ??
    (outcome !== 'ok' && (status ?? 0) < 400 ? 'error' : status)
  const isToday = new Date(time).toDateString() === new Date().toDateString()
  return (
    <details open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary class="request-row">
        <span class="time" title={moment(time)}>
          {isToday
            ? clock(time)
            : `${new Date(time).toLocaleDateString('en', { weekday: 'short' })} ${clock(time, false)}`}
        </span>
        <span class="status">
          <span class={`badge ${TONES[outcome]}`}>{badge}</span>
        </span>
        <span class="model">
          {model ?? <small>{record.path}</small>}
          {served_model && <small> → {served_model}</small>}
        </span>
        <span class="went">
          {failed_attempts.map((attempt) => (
            <s key={attempt.number}>{attempt.exit}</s>
          ))}
          {exit ?? <small>{error}</small>}
        </span>
        <span class="who">{account(record)}</span>
        <span class="tokens">{usage && count(usage.input + usage.output)}</span>
        <span class="cost">{record.usd !== undefined && usd(record.usd)}</span>
        <span class="took">{duration(record.duration_ms)}</span>
      </summary>
      {isOpen && <RequestDetails record={record} />}
    </details>
  )
}
