import { render, type VNode } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import { type Loaded, useJson } from './api.ts'
import { HealthView, type Overview } from './health.tsx'
import { KeysView } from './keys.tsx'
import { choiceOf, linkTo, usePlace } from './place.ts'
import { RequestsView } from './requests.tsx'
import { SpendView } from './spend.tsx'

const REFRESH_MS = 2000
/** Otherwise the header would still say "All is well" of a gateway that hangs. */
const STATUS_TIMEOUT_MS = 8000
const NAMED_PROBLEMS = 4
const VIEWS: Readonly<Record<string, string>> = {
  '': 'Health',
  requests: 'Requests',
  spend: 'Spend',
  keys: 'Keys and budgets',
}

function Console(): VNode {
  const place = usePlace()
  const { params } = place
  const view = choiceOf(VIEWS, place.view) ?? ''
  const range = view === '' && params.range === '1h' ? '1h' : '5m'
  const status = useJson<Overview>(`status.json?range=${range}`, REFRESH_MS, STATUS_TIMEOUT_MS)
  const [token, setToken] = useState<string>()
  const [tone, verdict] = verdictOf(status)
  useEffect(() => {
    document.title = [tone === 'bad' || tone === 'warn' ? verdict : view && VIEWS[view], 'Throughline']
      .filter(Boolean)
      .join(' · ')
  }, [tone, verdict, view])

  return (
    <>
      <header class="top">
        <h1>
          <img src="icon.svg" alt="" width="26" height="26" />
          Throughline
        </h1>
        <p id="verdict" role="status">
          <a class={`pill ${tone}`} href={linkTo('')} title={verdict}>
            {verdict}
          </a>
        </p>
        <nav aria-label="Views">
          {Object.entries(VIEWS).map(([name, title]) => (
            <a key={name} href={linkTo(name)} aria-current={name === view ? 'page' : undefined}>
              {title}
            </a>
          ))}
        </nav>
      </header>
      <main>
        {view === '' && <HealthView status={status} range={range} />}
        {view === 'requests' && <RequestsView params={params} />}
        {view === 'spend' && status.data && <SpendView params={params} now={status.data.now} />}
        {view === 'keys' && status.data && (
          <KeysView
            params={params}
            status={status.data}
            reloadStatus={status.reload}
            token={token}
            setToken={setToken}
          />
        )}
      </main>
    </>
  )
}

function verdictOf({ data, error }: Loaded<Overview>): [tone: string, text: string] {
  if (error) return ['bad', error]
  if (!data) return ['quiet', 'Loading']
  const [worst] = data.problems
  if (!worst) return ['good', 'All is well']
  if (data.problems.length === 1 && worst.cause) return [worst.tone, `${worst.title}: it ${worst.cause}`]
  const named = data.problems.slice(0, NAMED_PROBLEMS).map(({ title }) => title)
  const rest = data.problems.length - named.length
  return [worst.tone, [...named, ...(rest > 0 ? [`and ${rest} more`] : [])].join(' · ')]
}

render(<Console />, document.body)
