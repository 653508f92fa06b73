import type { VNode } from 'preact'
import type { BackendState, BackendStatus, History, RouteStatus, Status } from '../src/health/status.ts'
import { count, duration, NONE, percent } from './format.ts'
import { Card } from './parts.tsx'
import { linkTo } from './place.ts'

const TONES = { up: 'good', idle: 'quiet', disabled: 'quiet', degraded: 'warn', down: 'bad' } as const
const VALUES_SHOWN = 6

export function Backends({ status, period }: { status: Status; period: string }): VNode {
  return (
    <Card title="Backends" note={`attempts and cache hits, ${period}`}>
      <table class="rows backends">
        <thead>
          <tr>
            <th>Backend</th>
            <th>State</th>
            <th>Attempts</th>
            <th class="number">Served</th>
            <th class="number" title="Time to the first byte, in the last minute">
              p95, 1 min
            </th>
            <th class="number">In flight</th>
            <th class="number">Queued</th>
            <th class="number">Cache hits</th>
          </tr>
        </thead>
        <tbody>
          {status.backends.map((backend) => (
            <Backend key={backend.name} {...backend} />
          ))}
        </tbody>
      </table>
      <Rest count={status.backend_count - status.backends.length} />
    </Card>
  )
}

function Backend(backend: BackendStatus): VNode {
  const { name, region, local, state, history, addresses, address_count } = backend
  const isCut = address_count > addresses.length
  const notes = [region, local && 'local', isCut && `${addresses.length} of ${count(address_count)} addresses shown`]
  return (
    <>
      <tr class={state}>
        <th scope="row">
          <a href={linkTo('requests', { client: name })}>{name}</a> <small>{notes.filter(Boolean).join(' · ')}</small>
        </th>
        <State {...backend} />
        <td class="wide">
          <Strip history={history} />
        </td>
        <td class="number" data-label="Served">
          <Served history={history} />
        </td>
        <Load {...backend} />
      </tr>
      {addresses.map((each) => (
        <tr key={each.address} class={`address ${each.state}`}>
          <th scope="row">{each.address}</th>
          <State {...each} />
          <td class="wide text" colSpan={2}>
            {each.cause && <small>It {each.cause}.</small>}
          </td>
          <Load {...each} />
        </tr>
      ))}
    </>
  )
}

function State({ state, open_for_ms }: BackendState): VNode {
  return (
    <td>
      <span class={`state ${TONES[state]}`}>{state}</span>{' '}
      {open_for_ms > 0 && <small>retry in {Math.ceil(open_for_ms / 1000)} s</small>}
    </td>
  )
}

function Load(backend: BackendState & Partial<BackendStatus>): VNode {
  const { p95, in_flight, limit, queued, cache_hit_share: reported, expected_hit_share: expected } = backend
  // A server that does not report cache hits looks like one that has none.
  const hits = reported || (expected ?? reported)
  return (
    <>
      <td class="number" data-label="p95">
        {duration(p95)}
      </td>
      <td class="number" data-label="In flight">
        {count(in_flight)} {limit !== undefined && <small>of {count(limit)}</small>}
      </td>
      <td class="number" data-label="Queued">
        {limit === undefined ? NONE : <span class={queued > 0 ? 'fullness warn' : ''}>{count(queued)}</span>}
      </td>
      <td class="number" data-label="Cached">
        {hits === undefined ? NONE : percent(hits)}{' '}
        {hits !== reported && <small title="What cache_aware has expected since the start">expected</small>}
      </td>
    </>
  )
}

export function Routes({ status, period }: { status: Status; period: string }): VNode {
  return (
    <Card title="Routes" note={`the first match wins · ${period}`} class="routes">
      {status.routes.map((route) => (
        <Route key={route.index} {...route} />
      ))}
      <Rest count={status.route_count - status.routes.length} />
    </Card>
  )
}

function Route({ index, when, alias, strategy, exits }: RouteStatus): VNode {
  const conditions = when.map((fields, at) => (
    <>
      {at > 0 && <small>or</small>}
      {Object.keys(fields).length === 0 && <small>every request</small>}
      {Object.entries(fields).map(([name, values]) => (
        <Term key={name} name={name} values={values} />
      ))}
    </>
  ))
  return (
    <div class="route">
      <div class="match">
        <small class="index">{index + 1}</small>
        {conditions}
        {alias && <Term name="as" values={[alias]} />}
        {strategy && <Term name="by" values={[strategy]} />}
      </div>
      {exits.map(({ name, model, weight, history }) => (
        <div key={`${name} ${model}`} class="exit">
          <span>
            <b>{name}</b> <small>{[model, weight && `weight ${weight}`].filter(Boolean).join(' · ')}</small>
          </span>
          <Strip history={history} />
          <span class="number">
            <Served history={history} />
          </span>
        </div>
      ))}
    </div>
  )
}

function Term({ name, values }: { name: string; values: readonly string[] }): VNode {
  return (
    <span class="term">
      <small>{name}</small>
      {values.slice(0, VALUES_SHOWN).map((value) => (
        <code key={value}>{value}</code>
      ))}
      {values.length > VALUES_SHOWN && <small>and {values.length - VALUES_SHOWN} more</small>}
    </span>
  )
}

function Served({ history }: { history: History }): VNode {
  const served = history.reduce((sum, [amount]) => sum + amount, 0)
  const all = history.reduce((sum, [, failed]) => sum + failed, served)
  return (
    <>
      {percent(served, all)} {all > 0 && <small>of {count(all)}</small>}
    </>
  )
}

/** A bar for each slot of the range, coloured by how its attempts went. One path for each colour keeps the page small. */
function Strip({ history }: { history: History }): VNode {
  const kinds = history.map(([served, failed]) =>
    failed > served ? 'failed' : failed > 0 ? 'rescued' : served > 0 ? 'up' : 'grid',
  )
  const pathOf = (wanted: string): string =>
    kinds.map((kind, x) => (kind === wanted ? `M${x} 0h.7v1h-.7z` : '')).join('')
  return (
    <svg class="strip" viewBox={`0 0 ${history.length} 1`} preserveAspectRatio="none" aria-hidden="true">
      {[...new Set(kinds)].map((kind) => (
        <path key={kind} class={kind} d={pathOf(kind)} />
      ))}
    </svg>
  )
}

function Rest({ count: rest }: { count: number }): VNode | null {
  return rest > 0 ? <p class="more">and {count(rest)} more</p> : null
}
