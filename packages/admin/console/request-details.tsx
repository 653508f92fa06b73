import type { DecisionRecord, ExclusionReason } from '@throughline/stream'
import type { AttemptSummary } from '@throughline/telemetry'
import type { ComponentChildren, VNode } from 'preact'
import type { RequestRecord } from '../src/requests/query.ts'
import { account, bytes, count, duration, moment, usd } from './format.ts'
import { linkTo } from './place.ts'

const LINES_SHOWN = 12

const MODES: Record<DecisionRecord['mode'], string> = {
  pinned: 'The caller named the model',
  selector: 'The caller left the choice to the router',
  policy: "The tenant's policy chose",
}

const REASONS: Record<ExclusionReason, string> = {
  dialect: 'no route in this dialect',
  endpoint: 'its platform lacks the endpoint',
  capability: 'lacks the capability',
  class: 'of another class',
  provider: 'provider not allowed',
  model: 'model not allowed',
  residency: 'outside the region',
  local_only: 'not local',
  kept_local: 'an earlier route keeps it local',
  credential: 'no key to send it',
  disabled: 'disabled',
  no_address: 'its name has no address',
  not_listed: 'does not list the model',
  health: 'its breaker is open',
  budget: 'does not fit the budget',
  unpriced: 'has no price',
}

const CHOICES: Record<NonNullable<DecisionRecord['reason']>, string> = {
  cached: 'This backend has seen more of the prompt than the others.',
  home: 'This backend is the one that all replicas choose for this conversation.',
  spill: 'A backend that has seen more of the prompt was too busy, or is not the choice of all replicas.',
  load: 'This backend was the least busy.',
  free_slot: 'The backends that ranked higher had no free slot.',
}

export function RequestDetails({ record }: { record: RequestRecord }): VNode {
  return (
    <div class="details">
      <div>
        <h3>Decision</h3>
        <Decision record={record} />
      </div>
      <div>
        <h3>Attempts</h3>
        <Attempts record={record} />
      </div>
      <div>
        <h3>Request</h3>
        <Facts record={record} />
      </div>
    </div>
  )
}

interface LineProps {
  readonly tone: string
  readonly exit: string | undefined
  readonly address?: string | undefined
  readonly model: string | undefined
  readonly note: string
  readonly children?: ComponentChildren
}

function Line({ tone, exit, address, model, note, children }: LineProps): VNode {
  return (
    <li class={tone}>
      <span>
        <b>{address ? `${exit}@${address}` : exit}</b> {model}
      </span>
      <small>{note}</small>
      {children}
    </li>
  )
}

function Decision({ record }: { record: RequestRecord }): VNode {
  const { decision, exit, failed_attempts, model, served_model = model } = record
  if (!decision)
    return <p>{exit || failed_attempts ? "The route's exits were tried in order." : 'It ended before routing.'}</p>
  const { mode, strategy, weights = {}, downgraded, reason, candidates, excluded } = decision
  const blend = Object.entries(weights).map((pair) => pair.join(' '))
  const lines = [
    ...candidates.map((each): LineProps => {
      const isChosen = each.exit === exit && each.address === record.address && each.model === served_model
      const notes = [
        isChosen && 'selected',
        each.rate_limited && 'rate limited',
        each.cached && `${bytes(each.cached)} cached`,
        each.score !== undefined && `score ${Number(each.score.toPrecision(3))}`,
      ]
      return { ...each, tone: isChosen ? 'good' : 'quiet', note: notes.filter(Boolean).join(' · ') }
    }),
    ...excluded.map(({ exit, address, model, reason }) => ({
      address,
      exit,
      model,
      tone: 'excluded',
      note: `excluded: ${REASONS[reason]}`,
    })),
  ].map((line) => <Line key={`${line.exit} ${line.model} ${line.note}`} {...line} />)
  return (
    <>
      <p>
        {MODES[mode]}
        {strategy && (
          <>
            ; ranked by <code>{strategy}</code>
          </>
        )}
        {blend.length > 0 && ` (${blend.join(', ')})`}.
      </p>
      {reason && <p>{CHOICES[reason]}</p>}
      {downgraded && <p>The request was downgraded, since what it asked for did not fit the budget.</p>}
      <ul>{lines.slice(0, LINES_SHOWN)}</ul>
      {lines.length > LINES_SHOWN && (
        <details>
          <summary>{lines.length - LINES_SHOWN} more</summary>
          <ul>{lines.slice(LINES_SHOWN)}</ul>
        </details>
      )}
    </>
  )
}

function Attempts({ record }: { record: RequestRecord }): VNode {
  const { failed_attempts = [], served_attempt, exit, outcome, error, error_message } = record
  const { status, provider_error, duration_ms, model, served_model = model } = record
  // The log repeats the attempt that served only if there were others.
  const only = { number: 1, address: record.address, model: served_model, status, provider_error, duration_ms }
  const served = served_attempt ?? (exit === undefined ? undefined : { ...only, exit })
  const attempts: Partial<AttemptSummary>[] = [...failed_attempts, ...(served ? [served] : [])]
  return (
    <>
      <ol class="attempts">
        {attempts
          .sort((a, b) => (a.number ?? 0) - (b.number ?? 0))
          .map((attempt) => {
            const isServed = attempt === served
            const hasEnded = attempt.status !== undefined || attempt.error !== undefined
            const result = attempt.status ?? attempt.error ?? 'no reply'
            const tone = isServed && (outcome === 'ok' || outcome === 'cancelled') ? 'good' : hasEnded ? 'bad' : 'quiet'
            const note = [result, isServed && attempts.length > 1 && 'relayed', duration(attempt.duration_ms)]
            return (
              <Line
                key={attempt.number}
                tone={tone}
                exit={attempt.exit}
                address={attempt.address}
                model={attempt.model}
                note={note.filter(Boolean).join(' · ')}
              >
                <Cause
                  attempt={attempt}
                  fallback={!hasEnded && outcome === 'cancelled' ? 'The caller left before it answered.' : undefined}
                />
              </Line>
            )
          })}
      </ol>
      {attempts.length === 0 && <p>Nothing was sent to a provider.</p>}
      {error && (
        <p class="error">
          <code>{error}</code> {error_message}
        </p>
      )}
    </>
  )
}

/** The provider's own words, if it gave any. */
function Cause({
  attempt,
  fallback,
}: {
  attempt: Partial<AttemptSummary>
  fallback: string | undefined
}): VNode | null {
  const { type, code, message, request_id } = attempt.provider_error ?? {}
  const kind = [...new Set([type, code])].filter(Boolean).join(', ')
  const reason = [kind, message].filter(Boolean).join(': ') || attempt.error_message || fallback
  const text = [reason, request_id && `(the provider's id is ${request_id})`].filter(Boolean).join(' ')
  return text ? <span class="cause">{text}</span> : null
}

function Facts({ record }: { record: RequestRecord }): VNode {
  const { id, usage, identity, first_byte_ms } = record
  const cached = usage?.cached_input ? ` (${count(usage.cached_input)} cached)` : ''
  const rows = {
    Id: <a href={linkTo('requests', { id })}>{id}</a>,
    Ended: moment(record.time),
    Call: `${record.method} ${record.path}`,
    Model: record.model,
    Tenant: account(record),
    Session: record.session_id,
    'User agent': record.user_agent,
    Time: `${first_byte_ms === undefined ? '' : `${duration(first_byte_ms)} to the first byte, `}${duration(record.duration_ms)} in all`,
    Queued: record.queued_ms !== undefined && duration(record.queued_ms),
    Size: `${bytes(record.request_bytes)} sent, ${bytes(record.reply_bytes)} received`,
    Tokens: usage && `${count(usage.input)} in${cached}, ${count(usage.output)} out`,
    Cost: record.usd !== undefined && `${usd(record.usd)}${usage?.estimated ? ', estimated' : ''}`,
    Edits: record.edits?.join(', '),
    Identity: identity && `request ${identity.request}, reply ${identity.reply}`,
  }
  return (
    <dl>
      {Object.entries(rows).flatMap(([name, value]) =>
        value ? [<dt key={name}>{name}</dt>, <dd key={`${name}:`}>{value}</dd>] : [],
      )}
    </dl>
  )
}
