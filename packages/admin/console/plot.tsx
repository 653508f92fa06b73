import type { RefObject, VNode } from 'preact'
import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import UPlot from 'uplot'
import { NONE } from './format.ts'

const HEIGHT = 160
const FONT = '11px -apple-system, "Segoe UI", Inter, Roboto, Helvetica, Arial, sans-serif'

export interface PlotSeries {
  readonly name: string
  /** A class that sets `--tone`. */
  readonly tone: string
  readonly values: readonly (number | undefined)[]
  /** What the legend says while no point is being read. */
  readonly overall: string
}

export interface PlotProps {
  readonly title: string
  /** Bars are stacked. */
  readonly kind: 'bars' | 'lines'
  readonly series: readonly PlotSeries[]
  /** One for each point. The chosen point is remembered by its key, so it stays chosen when the plot moves. */
  readonly keys: readonly (string | number)[]
  nameOf(index: number): string
  /** The label under a point, if it gets one. */
  tickOf(index: number): string | undefined
  format(value: number): string
  formatAxis?(value: number): string
}

/** To the keyboard and to screen readers, a plot is a slider over its points. */
export function Plot(props: PlotProps): VNode {
  const { title, series, keys, nameOf, format } = props
  const [chosenKey, setChosenKey] = useState<string | number>()
  const [box, plot] = useDrawing(props)
  const chosen = chosenKey === undefined ? -1 : keys.indexOf(chosenKey)
  const last = keys.length - 1
  const index = chosen < 0 ? last : chosen
  const choose = (wanted: number): void => setChosenKey(keys[Math.max(0, Math.min(last, wanted))])
  const reading = ({ values }: PlotSeries): string => (values[index] === undefined ? NONE : format(values[index]))

  useLayoutEffect(() => {
    plot.current?.setCursor({ left: chosen < 0 ? -10 : plot.current.valToPos(chosen, 'x'), top: 0 })
  })

  function onPointer({ clientX }: PointerEvent): void {
    const drawn = plot.current
    if (drawn) choose(Math.round(drawn.posToVal(clientX - drawn.over.getBoundingClientRect().left, 'x')))
  }

  function onKeyDown(event: KeyboardEvent): void {
    const wanted = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: last }[event.key]
    if (wanted === undefined) return
    event.preventDefault()
    choose(wanted)
  }

  return (
    <>
      <div
        ref={box}
        class="canvas"
        role="slider"
        tabIndex={0}
        aria-label={title}
        aria-valuemin={0}
        aria-valuemax={last}
        aria-valuenow={index}
        aria-valuetext={`${nameOf(index)}: ${series.map((each) => `${each.name} ${reading(each)}`).join(', ')}`}
        onPointerDown={onPointer}
        onPointerMove={onPointer}
        onPointerLeave={(event) => event.pointerType === 'mouse' && setChosenKey(undefined)}
        onFocus={() => choose(index)}
        onBlur={() => setChosenKey(undefined)}
        onKeyDown={onKeyDown}
      />
      <p class="when">{chosen >= 0 && nameOf(chosen)}</p>
      <ul class="legend">
        {series.map((each) => (
          <li key={each.name} class={each.tone}>
            {each.name} <b>{chosen < 0 ? each.overall : reading(each)}</b>
          </li>
        ))}
      </ul>
    </>
  )
}

/** Keeps a uPlot in a box, in step with the data, the box's width and the colour scheme. */
function useDrawing(props: PlotProps): [RefObject<HTMLDivElement | null>, RefObject<UPlot | null>] {
  const box = useRef<HTMLDivElement>(null)
  const plot = useRef<UPlot>(null)
  const latest = useRef(props)
  latest.current = props

  useLayoutEffect(() => {
    const element = box.current as HTMLDivElement
    const drawn = new UPlot(optionsOf(latest, element), dataOf(latest.current), element)
    const sizes = new ResizeObserver(() => drawn.setSize({ width: element.clientWidth, height: HEIGHT }))
    const scheme = matchMedia('(prefers-color-scheme: dark)')
    sizes.observe(element)
    scheme.onchange = () => drawn.redraw()
    plot.current = drawn
    return () => {
      sizes.disconnect()
      scheme.onchange = null
      drawn.destroy()
    }
  }, [])
  useLayoutEffect(() => plot.current?.setData(dataOf(latest.current)), [props.series])
  return [box, plot]
}

/** A stack is drawn as bars that all start at zero, the tallest first. */
function dataOf({ kind, series, keys }: PlotProps): UPlot.AlignedData {
  const heightOf = (upTo: number, at: number): number | null => {
    const own = series[upTo]?.values[at] ?? null
    if (kind === 'lines') return own
    return own ? series.slice(0, upTo + 1).reduce((sum, { values }) => sum + (values[at] ?? 0), 0) : null
  }
  return [keys.map((_, at) => at), ...series.map((_, upTo) => keys.map((_, at) => heightOf(upTo, at))).reverse()]
}

function optionsOf(latest: { readonly current: PlotProps }, element: HTMLElement): UPlot.Options {
  const { kind, series } = latest.current
  const colour = (tone: string) => (): string => colourOf(tone, element)
  const axis = { font: FONT, stroke: colour('quiet'), ticks: { show: false } }
  const bars = UPlot.paths.bars?.({ size: [0.72, 48] })
  const styles = series.map(
    ({ tone }): UPlot.Series =>
      kind === 'bars'
        ? { paths: bars, fill: colour(tone), width: 0, points: { show: false } }
        : { stroke: colour(tone), width: 2, points: { show: true, size: 4, fill: colour(tone) } },
  )
  return {
    width: element.clientWidth,
    height: HEIGHT,
    padding: [10, 14, 0, 0],
    legend: { show: false },
    cursor: { y: false, points: { show: false } },
    scales: {
      x: { time: false, range: (drawn) => [-0.5, drawn.data[0].length - 0.5] },
      y: { range: (_, _min, max) => [0, UPlot.rangeNum(0, max || 1, 0.1, true)[1]] },
    },
    axes: [
      {
        ...axis,
        size: 24,
        grid: { show: false },
        splits: (drawn) => ticksOf(latest.current, drawn.width),
        filter: (_, ticks) => ticks,
        values: (_, ticks) => ticks.map((at) => latest.current.tickOf(at) ?? ''),
      },
      {
        ...axis,
        size: 52,
        space: 26,
        grid: { stroke: colour('grid'), width: 1 },
        values: (_, ticks) => ticks.map(latest.current.formatAxis ?? latest.current.format),
      },
    ],
    series: [{}, ...styles.reverse()],
  }
}

/** As many of the labelled points as there is room for. */
function ticksOf({ keys, tickOf }: PlotProps, width: number): number[] {
  const labelled = keys.map((_, at) => at).filter((at) => tickOf(at) !== undefined)
  const step = Math.ceil(labelled.length / Math.max(1, (width - 66) / 64))
  return labelled.filter((_, index) => index % step === 0)
}

/** A canvas knows neither variables nor `light-dark()`, so an element works the colour out. */
function colourOf(tone: string, parent: HTMLElement): string {
  const probe = parent.appendChild(Object.assign(document.createElement('i'), { className: `toned ${tone}` }))
  const { color } = getComputedStyle(probe)
  probe.remove()
  return color
}
