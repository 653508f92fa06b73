import type { KeyJson } from '@throughline/admin'
import { type BudgetJson, keyIdOf } from '@throughline/ledger'
import { formatAddress } from '../config/index.ts'
import { digestOf, KEY_PREFIX } from '../config/key-digest.ts'
import { chooseConfig } from '../config/origin.ts'
import { isPlaceholder } from '../config/references.ts'
import { inColumns } from './format.ts'

const TIMEOUT_MS = 30_000
const TOKEN_VARIABLE = 'THROUGHLINE_MANAGE_TOKEN'
const ANY_ADDRESS: Readonly<Record<string, string>> = { '0.0.0.0': '127.0.0.1', '::': '::1' }

export interface ManageOptions {
  readonly config?: string | undefined
  /** The admin listener's URL. */
  readonly admin?: string | undefined
  readonly json?: boolean | undefined
  readonly tenant?: string | undefined
  readonly project?: string | undefined
}

export async function addKey(options: ManageOptions & { expiresIn?: string; note?: string }): Promise<void> {
  const body = { expires_in: options.expiresIn, note: options.note }
  const made = await new AdminClient(options).call<KeyJson & { key: string }>('POST', `${pathOf(options)}/keys`, body)
  if (options.json) return console.log(JSON.stringify(made))
  console.log(`key:     ${made.key}
id:      ${made.id}
expires: ${made.expires_at ?? 'never'}

The key is shown only now. To revoke it: throughline key revoke ${made.id}`)
}

export async function listKeys(options: ManageOptions): Promise<void> {
  const client = new AdminClient(options)
  const { tenant = '', project = '' } = options
  const limit = 5000
  const keys: KeyJson[] = []
  for (let isFull = true; isFull; ) {
    const query = new URLSearchParams({ tenant, project, limit: String(limit), after: keys.at(-1)?.id ?? '' })
    const page = await client.call<KeyJson[]>('GET', `/api/keys?${query}`)
    keys.push(...page)
    isFull = page.length === limit
  }
  keys.sort((a, b) => a.created_at.localeCompare(b.created_at))
  if (options.json) return console.log(JSON.stringify(keys, null, 2))
  const minute = (time: string | null): string => time?.slice(0, 16).replace('T', ' ') ?? 'never'
  const rows = keys.map((it) => [
    it.id,
    it.tenant,
    it.project,
    minute(it.created_at),
    minute(it.expires_at) + (Date.parse(it.expires_at ?? '') <= Date.now() ? ' (expired)' : ''),
    it.note ?? '',
  ])
  const heading = ['id', 'tenant', 'project', 'created (UTC)', 'expires', 'note']
  const none = tenant || project ? 'No stored key matches.' : 'There are no stored keys.'
  console.log(rows.length > 0 ? inColumns([heading, ...rows]).join('\n') : none)
}

/** Whoever finds a leaked key has the key, and not its id. Only the id is sent. */
export async function revokeKey(idOrKey: string, options: ManageOptions): Promise<void> {
  const given = idOrKey.trim()
  const id = given.startsWith(KEY_PREFIX) ? keyIdOf(digestOf(given)) : given
  await new AdminClient(options).call('DELETE', `/api/keys/${segment(id)}`)
  console.log(`Revoked ${id}.`)
}

export async function grant(options: ManageOptions & { usd: number; period: string }): Promise<void> {
  const { usd, period } = options
  const budget = await new AdminClient(options).call<BudgetJson>('POST', `${pathOf(options)}/grants`, { usd, period })
  if (options.json) return console.log(JSON.stringify(budget))
  const { limit_usd, spent_usd, resets_at } = budget
  console.log(`Granted $${usd}. Until ${resets_at} the budget is $${limit_usd}, of which $${spent_usd} is spent.`)
  // With `jwt` any name is accepted, since it may be somebody's.
  if (options.project !== undefined && spent_usd === 0)
    console.log(`If you expected some spend, check the spelling of "${options.project}".`)
}

function pathOf({ tenant = '', project }: ManageOptions): string {
  return `/api/tenants/${segment(tenant)}${project === undefined ? '' : `/projects/${segment(project)}`}`
}

/** A URL drops `..` and what comes before it, which would turn a project's grant into its tenant's. */
function segment(name: string): string {
  if (/^\.{0,2}$/.test(name)) throw new Error(`"${name}" is not a name`)
  return encodeURIComponent(name)
}

export function adminUrlOf(given: string | undefined, { host, port } = { host: '127.0.0.1', port: 4001 }): string {
  if (given === undefined) return `http://${formatAddress({ host: ANY_ADDRESS[host] ?? host, port })}`
  // A URL would read a port alone as an IPv4 address, and the token would be sent there.
  const address = given.replace(/^:?(\d+)\/*$/, '127.0.0.1:$1')
  const url = address.includes('://') ? address : `http://${address}`
  // With no host, the start of the API's path would be taken for one.
  if (/^https?:\/\/[^/]/i.test(url) && URL.canParse(url)) return url.replace(/\/+$/, '')
  throw new Error(`--admin takes a port or a URL such as http://127.0.0.1:4001, not ${JSON.stringify(given)}`)
}

/** Calls a running gateway's admin API. Its address and token are the config's, unless they are given. */
class AdminClient {
  readonly #url: string
  readonly #token: string

  constructor({ config: file, admin }: ManageOptions) {
    const givenToken = process.env[TOKEN_VARIABLE]?.trim() || undefined
    const needsConfig = admin === undefined || givenToken === undefined
    const settings = needsConfig ? chooseConfig({ config: file, withoutSecrets: true }).load().config.admin : undefined
    const token = givenToken ?? settings?.manage_token
    if (token === undefined || isPlaceholder(token)) {
      const cause =
        token === undefined ? 'The config has no admin.manage_token' : 'admin.manage_token cannot be read here'
      throw new Error(`${cause}. Set it, or put the gateway's token in ${TOKEN_VARIABLE}.`)
    }
    // The error that `fetch` gives for a bad header would quote the token.
    if (!/^[!-~]+$/.test(token)) throw new Error(`${TOKEN_VARIABLE} has a character that no token holds`)
    this.#url = adminUrlOf(admin, settings?.listen)
    this.#token = token
  }

  async call<Reply>(method: string, path: string, body?: object): Promise<Reply> {
    const response = await fetch(this.#url + path, {
      method,
      headers: { authorization: `Bearer ${this.#token}`, 'content-type': 'application/json' },
      body: body && JSON.stringify(body),
      redirect: 'manual',
      signal: AbortSignal.timeout(TIMEOUT_MS),
    }).catch((error: Error) => {
      const { message } = (error.cause ?? error) as Error
      if (error.name === 'TimeoutError')
        throw new Error(`${this.#url} did not answer in time. A change may have been made.`)
      throw new Error(
        `Cannot reach the admin listener at ${this.#url} (${message}). Start the gateway, or give --admin.`,
      )
    })
    if (response.status === 204) return undefined as Reply
    const reply = (await response.json().catch(() => undefined)) as { error?: { message?: string } } | undefined
    if (response.ok && reply) return reply as Reply
    throw new Error(reply?.error?.message ?? `${this.#url} answered ${response.status}, and is not an admin listener.`)
  }
}
