import type { BudgetJson } from '@throughline/ledger'
import type { ComponentChildren, VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { Block } from '../src/health/blocks.ts'
import type { KeyJson, ProjectJson } from '../src/manage/schemas.ts'
import { type Loaded, useJson } from './api.ts'
import { fullnessOf, keyOf } from './budgets.tsx'
import { DeleteDialog, GrantDialog, IssueDialog, RevokeDialog, TokenDialog } from './dialogs.tsx'
import { account, count, date, moment } from './format.ts'
import type { Overview } from './health.tsx'
import { Alert, Card, Filter, More, useLimit } from './parts.tsx'
import { type Params, queryOf } from './place.ts'

const PAGE = 12
/** "Show more" stops here. Search finds the rest. */
const MAX_ROWS = 768

type Change =
  | { readonly grant: BudgetJson }
  | { readonly revoke: KeyJson }
  | { readonly delete: ProjectJson }
  | { readonly issue: true }

/** A button that begins a change, or nothing if changes are off. `label` tells the rows' buttons apart. */
type ButtonFor = (change: Change, text: string, label?: string) => VNode | false

export interface KeysProps {
  readonly params: Params
  readonly status: Overview
  reloadStatus(): void
  /** `admin.manage_token`, once it has been typed. It is kept in memory only. */
  readonly token: string | undefined
  setToken(token: string | undefined): void
}

/** No list here refreshes by itself, so no row moves just before its button is pressed. */
export function KeysView({ params, status, reloadStatus, token, setToken }: KeysProps): VNode {
  // The page shows a space on each side of the slash, and the API has none.
  const search = (params.search ?? '').replace(' / ', '/')
  const budgets = useList<BudgetJson>('api/budgets', search)
  const keys = useList<KeyJson>('api/keys', search)
  const projects = useList<ProjectJson>('api/projects', search)
  const access = useJson<{ manage: string }>('api/access').data?.manage
  const [change, setChange] = useState<Change>()
  const reload = (): void => {
    for (const list of [budgets, keys, projects]) list.reload()
    reloadStatus()
  }
  const buttonFor: ButtonFor = (wanted, text, label) =>
    access !== undefined &&
    access !== 'off' && (
      <button type="button" class={label ? '' : 'primary'} aria-label={label} onClick={() => setChange(wanted)}>
        {text}
      </button>
    )

  function dialogOf(wanted: Change): VNode {
    const onClose = (): void => setChange(undefined)
    if (!token) return <TokenDialog onToken={setToken} onClose={onClose} />
    const props = { token, onClose, onChanged: reload }
    if ('grant' in wanted) return <GrantDialog {...props} target={wanted.grant} />
    if ('revoke' in wanted) return <RevokeDialog {...props} target={wanted.revoke} />
    if ('delete' in wanted) return <DeleteDialog {...props} target={wanted.delete} />
    return <IssueDialog {...props} />
  }

  return (
    <>
      <search class="toolbar">
        <Filter name="search" label="Name, note or key id" params={params} />
        <button type="button" onClick={reload}>
          Refresh
        </button>
        {access === 'off' && <small class="last">To issue, revoke and grant here, set admin.manage_token.</small>}
        {token && (
          <button type="button" class="last" onClick={() => setToken(undefined)}>
            Forget the manage token
          </button>
        )}
      </search>
      <Card
        title="Budgets"
        note={budgets.data && `${count(Number(budgets.headers?.get('x-total-count')))} in use, fullest first`}
      >
        <Table
          list={budgets}
          none={search ? 'No budget matches.' : 'No tenant or project has a money limit.'}
          rowOf={(budget) => budgetRow(budget, status.budgets.blocks, buttonFor)}
        >
          <th class="number">Used</th>
          <td />
          <th>Spent</th>
          <th>Resets</th>
        </Table>
      </Card>
      <Card title="Keys" note="stored" tools={buttonFor({ issue: true }, 'Issue a key')}>
        <Table
          list={keys}
          none={search ? 'No key matches.' : 'There are no stored keys.'}
          rowOf={(key) => keyRow(key, status.now, buttonFor)}
        >
          <th>Id</th>
          <th>Note</th>
          <th>Issued</th>
          <th>Expires</th>
        </Table>
      </Card>
      <Card title="Projects" note="stored">
        <Table
          list={projects}
          none={search ? 'No project matches.' : 'There are no stored projects. Issuing a key makes one.'}
          rowOf={(project) => projectRow(project, buttonFor)}
        >
          <th>Settings</th>
        </Table>
      </Card>
      {change && dialogOf(change)}
    </>
  )
}

interface List<Item> extends Loaded<Item[]> {
  readonly limit: number
  showMore(): void
}

function useList<Item>(path: string, search: string): List<Item> {
  const [limit, showMore] = useLimit(search, PAGE)
  return { ...useJson<Item[]>(`${path}${queryOf({ search, limit: `${limit}` })}`), limit, showMore }
}

interface TableProps<Item> {
  readonly list: List<Item>
  /** The text for an empty list. */
  readonly none: string
  rowOf(item: Item): VNode
  /** The headings between the name's and the button's. */
  readonly children: ComponentChildren
}

function Table<Item>({ list, none, rowOf, children }: TableProps<Item>): VNode {
  const { data, error, limit, showMore } = list
  if (error) return <Alert>{error}</Alert>
  if (!data?.length) return <p class="empty">{data ? none : 'Reading…'}</p>
  return (
    <>
      <table class="rows">
        <thead>
          <tr>
            <th>Tenant / project</th>
            {children}
            <td />
          </tr>
        </thead>
        <tbody>{data.map(rowOf)}</tbody>
      </table>
      {data.length === limit &&
        (limit < MAX_ROWS ? <More onClick={showMore} /> : <p class="more">Search to find the rest.</p>)}
    </>
  )
}

function budgetRow(budget: BudgetJson, blocks: readonly Block[], buttonFor: ButtonFor): VNode {
  const { tone, label, meter, amounts } = fullnessOf(budget, blocks)
  return (
    <tr key={keyOf(budget)} class={tone}>
      <th scope="row">{account(budget)}</th>
      <td class="number">{label}</td>
      <td class="wide">{meter}</td>
      <td class="text">{amounts}</td>
      <td class="roomy">
        <small>{moment(budget.resets_at)}</small>
      </td>
      <td class="number">
        {buttonFor({ grant: budget }, 'Grant', `Grant to ${account(budget)} for the ${budget.period}`)}
      </td>
    </tr>
  )
}

function keyRow(key: KeyJson, now: number, buttonFor: ButtonFor): VNode {
  const { id, note, created_at, expires_at } = key
  const hasExpired = expires_at !== null && Date.parse(expires_at) <= now
  return (
    <tr key={id}>
      <th scope="row">{account(key)}</th>
      <td>
        <code>{id}</code>
      </td>
      <td class="wide text">{note}</td>
      <td data-label="Issued" title={moment(created_at)}>
        {date(created_at)}
      </td>
      <td data-label="Expires" title={expires_at ? moment(expires_at) : undefined}>
        {hasExpired ? <span class="badge quiet">expired</span> : expires_at ? date(expires_at) : 'never'}
      </td>
      <td class="number">{buttonFor({ revoke: key }, 'Revoke', `Revoke ${id}`)}</td>
    </tr>
  )
}

function projectRow(project: ProjectJson, buttonFor: ButtonFor): VNode {
  const hasSettings = Object.keys(project.settings ?? {}).length > 0
  return (
    <tr key={account(project)}>
      <th scope="row">{account(project)}</th>
      <td class="text settings">
        {hasSettings ? <code>{JSON.stringify(project.settings)}</code> : <small>the tenant's defaults</small>}
      </td>
      <td class="number">{buttonFor({ delete: project }, 'Delete', `Delete ${account(project)}`)}</td>
    </tr>
  )
}
