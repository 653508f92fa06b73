import type { VNode } from 'preact'
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks'
import type { SpendRecord } from '../src/spend/report.ts'
import { urlOf, useJson } from './api.ts'
import { account, count, days, NONE, percent, plural, roundUsd, shortDay, usd } from './format.ts'
import { Alert, Card, Figure, Filter, Meter, More, Switch, useLimit } from './parts.tsx'
import { choiceOf, linkTo, type Params, queryOf, setParams } from './place.ts'
import { Plot } from './plot.tsx'

const DAY_MS = 86_400_000
const MAX_DAYS_PLOTTED = 1500
const PERIODS = { today: 'Today', month: 'This month', last: 'Last month', '30d': '30 days', year: '1 year' }
const GROUPS = { tenant: 'Tenant', project: 'Project', model: 'Model', client: 'Client' }

type Range = { readonly since: string; readonly until: string }

function dayOf(at: number): string {
  return new Date(at).toISOString().slice(0, 10)
}

function rangeOf(period: keyof typeof PERIODS, now: number): Range {
  const date = new Date(now)
  const inMonth = (back: number, day: number): string =>
    dayOf(Date.UTC(date.getUTCFullYear(), date.getUTCMonth() - back, day))
  if (period === 'last') return { since: inMonth(1, 1), until: inMonth(0, 0) }
  const firstDays = { today: dayOf(now), month: inMonth(0, 1), '30d': dayOf(now - 29 * DAY_MS), year: inMonth(11, 1) }
  return { since: firstDays[period], until: dayOf(now) }
}

export function SpendView({ params, now }: { params: Params; now: number }): VNode {
  const { tenant, search, since, until = dayOf(now) } = params
  const by = choiceOf(GROUPS, params.by) ?? 'tenant'
  const period = choiceOf(PERIODS, params.period) ?? (since ? undefined : 'month')
  const range = period ? rangeOf(period, now) : { since: since as string, until }
  const scope = { ...range, tenant }
  const [limit, raiseLimit] = useLimit(queryOf({ ...scope, by, search }), 25)
  const daily = useJson<SpendRecord[]>(`api/spend${queryOf({ ...scope, by: 'day' })}`)
  const ranked = useJson<SpendRecord[]>(`api/spend${queryOf({ ...scope, by, search, limit: `${limit}` })}`)

  const reload = (): void => {
    daily.reload()
    ranked.reload()
  }
  const error = daily.error ?? ranked.error
  return (
    <>
      <div class="toolbar">
        <Switch
          label="Period"
          choices={PERIODS}
          value={period}
          onChoose={(period) => setParams({ period, since: '', until: '' })}
        />
        <span class="dates">
          <DayField label="First day" range={range} end="since" />
          <small>to</small>
          <DayField label="Last day" range={range} end="until" />
        </span>
        {tenant && (
          <button
            type="button"
            class="chip"
            aria-label={`Only ${tenant}: show all tenants`}
            onClick={() => setParams({ tenant: '' })}
          >
            Only <b>{tenant}</b> ×
          </button>
        )}
        <button type="button" onClick={reload}>
          Refresh
        </button>
        <small role="status">{(daily.isLoading || ranked.isLoading) && 'Reading…'}</small>
        <a
          class="last"
          href={urlOf(`api/spend${queryOf({ ...scope, by, search, format: 'csv' })}`)}
          download={`spend-by-${by}-${range.since}-${range.until}.csv`}
        >
          Download CSV
        </a>
      </div>
      <Alert>{error}</Alert>
      {!error && daily.data && <Totals rows={daily.data} range={askedIn(daily.path)} today={dayOf(now)} />}
      {!error && daily.data && ranked.data && (
        <Card
          title="Who spent most"
          note={periodOf(askedIn(ranked.path))}
          tools={
            <search class="toolbar">
              <Switch label="Group by" choices={GROUPS} value={by} onChoose={(by) => setParams({ by, search: '' })} />
              <Filter name="search" label="Search" params={params} />
            </search>
          }
        >
          <Ranking rows={ranked.data} total={sumOf(daily.data, 'usd')} by={askedIn(ranked.path).by} params={params} />
          {ranked.data.length === 0 && (
            <p class="empty">
              {search
                ? 'No name has this text.'
                : 'No spend in this period. It is recorded only if the config has metering or tenants.'}
            </p>
          )}
          {ranked.data.length === limit && <More onClick={raiseLimit} />}
        </Card>
      )}
    </>
  )
}

function DayField({ label, range, end }: { label: string; range: Range; end: keyof Range }): VNode {
  const field = useRef<HTMLInputElement>(null)
  const day = range[end]
  // A day may be half typed, so the field is never written to while it has the focus, as a `value` attribute would.
  useLayoutEffect(() => {
    if (field.current && field.current !== document.activeElement) field.current.value = day
  }, [day])
  return (
    <input
      ref={field}
      type="date"
      aria-label={label}
      min="2000-01-01"
      max="9999-12-31"
      onChange={({ currentTarget: { value, validity } }) => {
        if (value && validity.valid) setParams({ ...range, [end]: value, period: undefined })
      }}
      onBlur={({ currentTarget }) => {
        currentTarget.value = day
      }}
    />
  )
}

/** While new figures load, the old ones stay. So labels come from the path that was loaded, not from the filters. */
function askedIn(path = ''): Range & { readonly by: keyof typeof GROUPS } {
  return Object.fromEntries(new URL(urlOf(path)).searchParams) as ReturnType<typeof askedIn>
}

function periodOf({ since, until }: Range): string {
  return `${days(since, until)}, UTC`
}

function sumOf(rows: readonly SpendRecord[], figure: keyof SpendRecord): number {
  return rows.reduce((sum, row) => sum + Number(row[figure]), 0)
}

function Totals({ rows, range, today }: { rows: readonly SpendRecord[]; range: Range; today: string }): VNode {
  const { since } = range
  // The plot leaves out days that are still to come.
  const until = range.until < today ? range.until : today
  const sum = (figure: keyof SpendRecord): number => sumOf(rows, figure)
  const [dates, series] = useMemo(() => {
    const last = Date.parse(until)
    const length = Math.min(MAX_DAYS_PLOTTED, (last - Date.parse(since)) / DAY_MS + 1)
    const dates = Array.from({ length }, (_, index) => dayOf(last - (length - 1 - index) * DAY_MS))
    const byDay = new Map(rows.map((row) => [row.day, row.usd]))
    return [
      dates,
      [
        {
          name: 'Spend',
          tone: 'ok',
          values: dates.map((day) => byDay.get(day) ?? 0),
          overall: usd(sumOf(rows, 'usd')),
        },
      ],
    ]
  }, [rows, since, until])
  return (
    <>
      <Card title="Total" note={periodOf(range)}>
        <dl class="figures">
          <Figure name="Spend" value={usd(sum('usd'))} note={plural(sum('requests'), 'request')} />
          <Figure name="Tokens in" value={count(sum('input_tokens'))} note={`${count(sum('output_tokens'))} out`} />
          <Figure
            name="Cache hits"
            value={percent(sum('cache_read_tokens'), sum('input_tokens'))}
            note="of tokens in"
          />
          <Figure
            name="Estimated part"
            value={usd(sum('estimated_usd'))}
            note={`${percent(sum('estimated_usd'), sum('usd') || 1)} of spend`}
          />
          {sum('unpriced_requests') > 0 && (
            <Figure name="Requests with no price" value={count(sum('unpriced_requests'))} note="counted as $0" />
          )}
        </dl>
      </Card>
      {dates.length > 1 && (
        <Card title="By day" note={periodOf({ since: dates[0] as string, until })} class="plot">
          <Plot
            title="Spend by day"
            kind="bars"
            series={series}
            keys={dates}
            nameOf={(index) => days(dates[index] ?? until)}
            tickOf={(index) =>
              dates.length > 92 && !dates[index]?.endsWith('-01') ? undefined : shortDay(dates[index] ?? until)
            }
            format={usd}
            formatAxis={roundUsd}
          />
        </Card>
      )}
    </>
  )
}

interface RankingProps {
  readonly rows: readonly SpendRecord[]
  readonly total: number
  readonly by: keyof typeof GROUPS
  readonly params: Params
}

function Ranking({ rows, total, by, params }: RankingProps): VNode {
  const nameOf = (row: SpendRecord): string => (by === 'project' ? account(row) : row[by]) || NONE
  return (
    <table class="rows ranking">
      <thead>
        <tr>
          <th>{GROUPS[by]}</th>
          <th class="number">Spend</th>
          <th>Share</th>
          <th class="number">Requests</th>
          <th class="number">Tokens in</th>
          <th class="number">Tokens out</th>
          <th class="number">Cache hits</th>
          <th class="number">Estimated</th>
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={nameOf(row)}>
            <th scope="row">
              {by === 'tenant' && row.tenant ? (
                <a href={linkTo('spend', { ...params, tenant: row.tenant, by: 'project', search: '' })}>{row.tenant}</a>
              ) : (
                nameOf(row)
              )}
            </th>
            <td class="number">
              <b>{usd(row.usd)}</b>
            </td>
            <td class="wide">
              <span class="share plain">
                <Meter share={row.usd / (total || 1)} /> <small>{percent(row.usd, total)}</small>
              </span>
            </td>
            <td class="number" data-label="Requests">
              {count(row.requests)}
            </td>
            <td class="number" data-label="Tokens in">
              {count(row.input_tokens)}
            </td>
            <td class="number roomy">{count(row.output_tokens)}</td>
            <td class="number" data-label="Cache hits">
              {percent(row.cache_read_tokens, row.input_tokens)}
            </td>
            <td class="number" data-label="Estimated">
              {usd(row.estimated_usd)}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  )
}
