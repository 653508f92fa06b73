import type { BudgetJson } from '@throughline/ledger'
import type { ComponentChildren, VNode } from 'preact'
import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import type { KeyJson, ProjectJson } from '../src/manage/schemas.ts'
import { call, useJson } from './api.ts'
import { fullnessOf, PERIOD_NAMES } from './budgets.tsx'
import { account, moment } from './format.ts'
import { Alert } from './parts.tsx'

type Fields = Readonly<Record<string, string>>

interface DialogProps {
  readonly title: string
  /** The text of the button that submits it. Without one it can only be closed. */
  readonly action?: string
  /** Rejects with a message to show. Resolves to whether the dialog is done. */
  onSubmit?(fields: Fields): Promise<boolean>
  onClose(): void
  readonly children: ComponentChildren
}

function Dialog({ title, action, onSubmit, onClose, children }: DialogProps): VNode {
  const dialog = useRef<HTMLDialogElement>(null)
  const isBusy = useRef(false)
  const [error, setError] = useState<string>()
  useLayoutEffect(() => {
    const element = dialog.current
    element?.showModal()
    // Closing it gives the focus back to the button that opened it.
    return () => element?.close()
  }, [])

  async function submit(event: SubmitEvent): Promise<void> {
    event.preventDefault()
    // A second click must not grant twice.
    if (isBusy.current) return
    isBusy.current = true
    try {
      const fields = [...new FormData(event.target as HTMLFormElement)].map(([name, value]) => [
        name,
        `${value}`.trim(),
      ])
      if (await onSubmit?.(Object.fromEntries(fields))) onClose()
    } catch (failure) {
      setError((failure as Error).message)
    }
    isBusy.current = false
  }

  return (
    <dialog ref={dialog} aria-label={title} onCancel={onClose}>
      <form onSubmit={submit}>
        <h2>{title}</h2>
        {children}
        <Alert>{error}</Alert>
        <div class="toolbar">
          <button type="button" class="last" onClick={onClose}>
            {action ? 'Cancel' : 'Done'}
          </button>
          {action && (
            <button type="submit" class="primary">
              {action}
            </button>
          )}
        </div>
      </form>
    </dialog>
  )
}

export function TokenDialog({ onToken, onClose }: { onToken(token: string): void; onClose(): void }): VNode {
  async function check({ token = '' }: Fields): Promise<boolean> {
    const response = await call('api/access', { token }).catch((error: Error) => {
      if (error.cause !== 401) throw error
    })
    if ((await response?.json())?.manage !== 'granted') throw new Error('This is not admin.manage_token.')
    onToken(token)
    return false
  }
  return (
    <Dialog title="Changes need the manage token" action="Continue" onSubmit={check} onClose={onClose}>
      <label>
        Manage token
        <input name="token" type="password" required pattern="\s*[!-~]+\s*" autocomplete="off" />
      </label>
      <small>It is admin.manage_token in the config. This tab keeps it until you reload or close it.</small>
    </Dialog>
  )
}

interface ChangeProps {
  readonly token: string
  onChanged(): void
  onClose(): void
}

function pathOf({ tenant, project }: { tenant: string; project: string | null }): string {
  return `api/tenants/${encodeURIComponent(tenant)}${project === null ? '' : `/projects/${encodeURIComponent(project)}`}`
}

export function IssueDialog({ token, onChanged, onClose }: ChangeProps): VNode {
  const { data: tenants, error } = useJson<{ tenant: string }[]>('api/tenants')
  const [issued, setIssued] = useState<KeyJson & { readonly key: string }>()

  async function issue({ tenant = '', project = '', note, expires_in }: Fields): Promise<boolean> {
    const body = { note: note || undefined, expires_in: expires_in || undefined }
    const response = await call(`${pathOf({ tenant, project })}/keys`, { method: 'POST', token, body })
    setIssued(await response.json())
    onChanged()
    return false
  }

  if (issued) {
    return (
      <Dialog key="issued" title={`The key of ${account(issued)}`} onClose={onClose}>
        <label>
          Copy it now. It is not shown again.
          <input class="secret" readOnly value={issued.key} onFocus={(event) => event.currentTarget.select()} />
        </label>
      </Dialog>
    )
  }
  return (
    <Dialog key="form" title="Issue a key" action="Issue" onSubmit={issue} onClose={onClose}>
      <Alert>{tenants?.length === 0 ? 'A key belongs to a tenant, and the config has none.' : error}</Alert>
      <label>
        Tenant
        <select name="tenant" required>
          {tenants?.map(({ tenant }) => (
            <option key={tenant}>{tenant}</option>
          ))}
        </select>
      </label>
      <label>
        Project
        <input name="project" required placeholder="A person or an app" autocomplete="off" autocapitalize="off" />
      </label>
      <label>
        Note
        <input name="note" maxLength={256} autocomplete="off" />
      </label>
      <label>
        Expires
        <select name="expires_in">
          <option value="">Never</option>
          {[1, 7, 30, 90, 365].map((days) => (
            <option key={days} value={`${days}d`}>
              {days === 1 ? 'In a day' : `In ${days} days`}
            </option>
          ))}
        </select>
      </label>
    </Dialog>
  )
}

/** A dialog that makes one call, and then closes. */
function ChangeDialog({
  send,
  onChanged,
  ...dialog
}: DialogProps & { send(fields: Fields): Promise<unknown>; onChanged(): void }): VNode {
  async function submit(fields: Fields): Promise<boolean> {
    await send(fields)
    onChanged()
    return true
  }
  return <Dialog {...dialog} onSubmit={submit} />
}

export function RevokeDialog({ token, target, ...events }: ChangeProps & { target: KeyJson }): VNode {
  const send = (): Promise<Response> => call(`api/keys/${target.id}`, { method: 'DELETE', token })
  return (
    <ChangeDialog title={`Revoke a key of ${account(target)}`} action="Revoke" send={send} {...events}>
      <p>
        <code>{target.id}</code> {target.note}
      </p>
      <small>It stops working, and this cannot be undone. Requests in flight finish.</small>
    </ChangeDialog>
  )
}

export function DeleteDialog({ token, target, ...events }: ChangeProps & { target: ProjectJson }): VNode {
  const send = (): Promise<Response> => call(pathOf(target), { method: 'DELETE', token })
  return (
    <ChangeDialog title={`Delete ${account(target)}`} action="Delete" send={send} {...events}>
      <p>Its keys are revoked and its settings are lost. Its spend stays.</p>
    </ChangeDialog>
  )
}

export function GrantDialog({ token, target, ...events }: ChangeProps & { target: BudgetJson }): VNode {
  const { period, resets_at } = target
  const send = ({ usd }: Fields): Promise<Response> =>
    call(`${pathOf(target)}/grants`, { method: 'POST', token, body: { usd: Number(usd), period } })
  return (
    <ChangeDialog title={`Grant to ${account(target)}`} action="Grant" send={send} {...events}>
      <p>It has spent {fullnessOf(target, []).amounts}.</p>
      <label>
        Dollars to add for {PERIOD_NAMES[period]}
        <input name="usd" type="number" min="0.01" max="1000000" step="any" required />
      </label>
      <small>The grant ends on {moment(resets_at)}.</small>
    </ChangeDialog>
  )
}
