import { once } from 'node:events'
import { createServer, type IncomingMessage } from 'node:http'
import type { AddressInfo } from 'node:net'
import { urlOfListener } from '@throughline/http'
import { GatewayError } from '@throughline/stream'
import type { Logger } from 'pino'
import { manageAccess, requireManager, requireReader } from './access.ts'
import { consoleCalls } from './assets.ts'
import { AdminError, type Call, Content, call, changesSomething, findCall, runCall } from './calls.ts'
import { BudgetWatch } from './manage/budget-watch.ts'
import { managementCalls } from './manage/calls.ts'
import type { Management } from './manage/directory.ts'
import { openApiOf } from './openapi.ts'
import { readingCalls, type Sources } from './reading-calls.ts'
import { SpendReader } from './spend/reader.ts'

export interface AdminOptions extends Sources {
  readonly listen: { readonly host: string; readonly port: number }
  readonly log: Logger
  readonly management: Management
  token(): string | undefined
  manageToken(): string | undefined
}

export interface AdminListener {
  readonly url: string
  close(): Promise<void>
}

interface Answer {
  readonly status: number
  readonly content: Content | undefined
}

const HEADERS = {
  'cache-control': 'no-store',
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
}

const INTERNAL_ERROR = { status: 500, code: 'internal_error', message: 'The request failed. The log has the cause.' }

export async function listenAdmin(options: AdminOptions): Promise<AdminListener> {
  const spend = new SpendReader(options.spendSource, options.now)
  const { management } = options
  const budgets = new BudgetWatch(management)
  const calls: Call[] = [
    ...readingCalls(options, spend, budgets),
    ...managementCalls(management, budgets),
    call({ method: 'GET', path: '/api/openapi.json', answer: () => openApiOf(calls, management.version) }),
    ...(await consoleCalls()),
  ]
  const server = createServer(async (request, response) => {
    const { status, content } = await answerTo(request, calls, options).catch((error) => refusal(error, options.log))
    response.writeHead(status, { ...HEADERS, ...(content && { ...content.headers, 'content-type': content.type }) })
    response.end(content?.body)
  })
  await once(server.listen(options.listen), 'listening').catch((cause: NodeJS.ErrnoException) => {
    throw Object.assign(new Error(`admin.listen: ${cause.message}`, { cause }), { code: cause.code })
  })
  return {
    url: urlOfListener('http', server.address() as AddressInfo),
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve())
        server.closeAllConnections()
        spend.close()
      }),
  }
}

async function answerTo(request: IncomingMessage, calls: readonly Call[], options: AdminOptions): Promise<Answer> {
  const { method = '', headers, url = '' } = request
  const manage = manageAccess(headers, options.manageToken())
  if (!changesSomething(method) && manage !== 'granted') requireReader(headers, options.token())
  const [path = ''] = url.split('?', 1)
  const match = findCall(calls, method, path)
  // This depends only on the method, so a new call cannot forget the check.
  if (changesSomething(method)) requireManager(headers, manage)
  const from = request.socket.remoteAddress
  // A log level that hides requests must not hide changes.
  const level = options.log.level === 'silent' ? 'silent' : 'info'
  const audit = (action: string, fields: object): void =>
    options.log.child({}, { level }).info({ action, ...fields, from }, 'audit')
  const result = await runCall(match, url.slice(path.length), request, { manage, audit })
  if (result === undefined) return { status: 204, content: undefined }
  const content = result instanceof Content ? result : Content.json(result)
  return { status: match.call.status ?? 200, content }
}

function refusal(err: Error, log: Logger): Answer {
  const isExpected = err instanceof AdminError || err instanceof GatewayError
  if (!isExpected) log.error({ err }, 'an admin request failed')
  const { status, code, message } = isExpected ? err : INTERNAL_ERROR
  const body = `${JSON.stringify({ error: { code, message } })}\n`
  return { status, content: new Content('application/json', body, err instanceof AdminError ? err.headers : undefined) }
}
