import type { VNode } from 'preact'
import { useMemo, useRef } from 'preact/hooks'
import type { Problem, Status } from '../src/health/status.ts'
import type { Totals } from '../src/health/timeline.ts'
import type { BudgetSummary } from '../src/manage/budget-watch.ts'
import type { Loaded } from './api.ts'
import { Backends, Routes } from './backends.tsx'
import { FullestBudgets } from './budgets.tsx'
import { bytes, clock, count, duration, NONE, percent, plural, usd } from './format.ts'
import { Card, Figure, Switch } from './parts.tsx'
import { linkTo, setParams } from './place.ts'
import { Plot, type PlotProps } from './plot.tsx'

export type Overview = Status & { readonly budgets: BudgetSummary }

const PROBLEMS_SHOWN = 20
const OUTCOMES = {
  ok: 'Served',
  rescued: 'Failed over',
  failed: 'Failed',
  unanswered: 'Unanswered',
  refused: 'Refused',
  cancelled: 'Cancelled',
} as const satisfies Partial<Record<keyof Totals, string>>

export function HealthView({ status, range }: { status: Loaded<Overview>; range: string }): VNode | null {
  // New text would clear what the reader has selected.
  const shown = useRef<Overview | undefined>(undefined)
  const isSelecting = getSelection()?.type === 'Range'
  if (!isSelecting || shown.current?.slot_ms !== status.data?.slot_ms) shown.current = status.data
  const data = shown.current
  if (!data) return null

  const period = data.slot_ms < 60_000 ? 'last 5 min' : 'last hour'
  const isStill = status.error !== undefined || data !== status.data
  return (
    <>
      <div class="toolbar">
        <Switch
          label="Period"
          choices={{ '5m': '5 min', '1h': '1 hour' }}
          value={range}
          onChoose={(range) => setParams({ range })}
        />
        <small>{isStill && `As of ${clock(data.now)}${status.error ? '' : ', paused while text is selected'}`}</small>
        <a class="last" href="metrics">
          Metrics
        </a>
      </div>
      {data.problems.length > 0 && <Problems problems={data.problems} />}
      <Figures status={data} period={period} />
      <Plots status={data} />
      <Backends status={data} period={period} />
      <Routes status={data} period={period} />
      <FullestBudgets summary={data.budgets} />
    </>
  )
}

function Problems({ problems }: { problems: readonly Problem[] }): VNode {
  return (
    <ul class="card problems" aria-label="Problems">
      {problems.slice(0, PROBLEMS_SHOWN).map(({ tone, title, cause, detail, requests }) => (
        <li key={title} class={tone}>
          <b class="state">{title}</b>
          <span>{cause ? `It ${cause}.` : detail}</span>
          {requests && <a href={linkTo('requests', requests)}>See the requests</a>}
        </li>
      ))}
      {problems.length > PROBLEMS_SHOWN && <li>and {count(problems.length - PROBLEMS_SHOWN)} more</li>}
    </ul>
  )
}

function Figures({ status, period }: { status: Status; period: string }): VNode {
  const { totals, in_flight, held_bytes, workers } = status
  const { ok, rescued, failed, unanswered, refused, cancelled } = totals
  const served = ok + rescued
  const unserved = failed + unanswered + refused
  const isMetered = served === 0 || totals.tokens > 0 || totals.usd > 0
  return (
    <dl class="card figures">
      <Figure
        name={`Requests, ${period}`}
        value={count(served + unserved + cancelled)}
        note={`${count(rescued)} saved by failover`}
      />
      <Figure
        name="Success"
        value={percent(served, served + unserved)}
        note={`${count(failed + unanswered)} failed, ${count(refused)} refused`}
      />
      <Figure name="First byte, p50" value={duration(totals.p50)} note={`p95 ${duration(totals.p95)}`} />
      <Figure
        name={`Spend, ${period}`}
        value={isMetered ? usd(totals.usd) : NONE}
        note={isMetered ? plural(totals.tokens, 'token') : 'not metered'}
      />
      <Figure
        name="In flight now"
        value={count(in_flight)}
        note={`${bytes(held_bytes)} held${workers > 1 ? `, ${workers} workers` : ''}`}
      />
    </dl>
  )
}

function Plots({ status }: { status: Status }): VNode {
  const { slots, slot_ms, totals } = status
  const keys = slots.map(({ at }) => at)
  const axis: Pick<PlotProps, 'keys' | 'nameOf' | 'tickOf'> = {
    keys,
    nameOf: (index) => clock(keys[index] ?? 0, slot_ms < 60_000),
    tickOf: (index) =>
      (keys[index] ?? 1) % (slot_ms < 60_000 ? 60_000 : 600_000) === 0 ? clock(keys[index] ?? 0, false) : undefined,
  }
  const [traffic, latency] = useMemo(() => {
    const seriesOf = (key: keyof Totals, name: string, format: (amount: number) => string) => ({
      name,
      tone: key,
      values: slots.map((slot) => slot[key]),
      overall: format(totals[key] as number),
    })
    return [
      Object.entries(OUTCOMES).map(([key, name]) => seriesOf(key as keyof Totals, name, count)),
      (['p50', 'p95'] as const).map((key) => seriesOf(key, key, duration)),
    ]
  }, [slots, totals])
  return (
    <>
      <Card title="Traffic" note={`requests in each ${slot_ms < 60_000 ? '5 seconds' : 'minute'}`} class="plot half">
        <Plot
          {...axis}
          title="Requests"
          kind="bars"
          series={traffic}
          format={count}
          formatAxis={(amount) => (amount % 1 ? '' : count(amount))}
        />
      </Card>
      <Card title="Latency" note="to the first byte" class="plot half">
        <Plot {...axis} title="Time to the first byte" kind="lines" series={latency} format={duration} />
      </Card>
    </>
  )
}
