import {
  type AttemptRecord,
  type ExchangeRecord,
  inputTokensOf,
  outputTokensOf,
  type Principal,
} from '@throughline/stream'
import { attemptErrorTypeOf, errorTypeOf, providerName } from '../conventions.ts'
import { add, type Series, SeriesTable } from '../series.ts'
import { COUNTED, type Counted, type Definition, mapCounted } from './definitions.ts'
import { AccountLabels, ModelLabels } from './label-limits.ts'

export type Counts = Record<Counted, readonly Series[]>

const MODEL_LABEL = 2
const NO_ATTEMPT: Partial<AttemptRecord> = {}

/**
 * The series of requests that are alike, found once and not by a lookup for each label of each metric. A series that is
 * missing has had nothing to count, and so is not in a scrape.
 */
interface CallSeries extends Pick<ExchangeRecord, 'dialect' | 'operation' | 'outcome' | 'status'> {
  readonly provider: string | undefined
  readonly errorType: string | undefined
  readonly labels: readonly string[]
  readonly requests: number[]
  readonly duration: number[]
  firstByte: number[] | undefined
  input: number[] | undefined
  output: number[] | undefined
  spend: number[] | undefined
}

interface AccountSeries {
  readonly labels: readonly string[]
  served: number[] | undefined
  spend: number[] | undefined
}

/** One process's counts. They meet prom-client only at a scrape, as its label hashing is too slow for each request. */
export class Counters {
  readonly models = new ModelLabels()
  readonly #accounts = new AccountLabels()
  /** By exit and model. */
  readonly #calls = new Map<string, Map<string, CallSeries[]>>()
  readonly #byPrincipal = new WeakMap<Principal, AccountSeries>()
  readonly #tables = mapCounted((key) => {
    const { bounds }: Definition = COUNTED[key]
    return new SeriesTable(bounds ? bounds.length + 2 : 1)
  })

  constructor() {
    // An alert on a rise needs the series to exist before its first rise.
    for (const direction of ['request', 'reply']) this.#tables.mismatches.at([direction])
  }

  count(record: ExchangeRecord): void {
    const { principal, identity, attempts, served } = record
    this.#countCall(record, served ?? attempts.at(-1))
    if (attempts.length > 1 || attempts[0]?.error) this.#countAttempts(attempts)
    if (principal !== undefined) this.#countAccount(record, principal)
    if (identity?.request === 'mismatch') add(this.#tables.mismatches.at(['request']), 0)
    if (identity?.reply === 'mismatch') add(this.#tables.mismatches.at(['reply']), 0)
  }

  read(): Counts {
    return mapCounted((key) => this.#tables[key].series)
  }

  #countCall(record: ExchangeRecord, attempt: AttemptRecord | undefined): void {
    const { firstByte, tokens, modelSpend } = this.#tables
    const { startedAt, firstByteAt, usage, costByModel } = record
    const call = this.#callOf(record, attempt)
    add(call.requests, 0)
    observe(call.duration, COUNTED.duration.bounds, (record.endedAt - startedAt) / 1000)
    if (record.outcome === 'ok' && firstByteAt !== undefined) {
      call.firstByte ??= firstByte.at(call.labels)
      observe(call.firstByte, COUNTED.firstByte.bounds, (firstByteAt - startedAt) / 1000)
    }
    if (usage !== undefined) {
      call.input ??= tokens.at([...call.labels, 'input'])
      call.output ??= tokens.at([...call.labels, 'output'])
      observe(call.input, COUNTED.tokens.bounds, inputTokensOf(usage))
      observe(call.output, COUNTED.tokens.bounds, outputTokensOf(usage))
    }
    if (costByModel === undefined) return
    for (const { model: billed, cost } of costByModel) {
      if (cost === undefined) continue
      if (attempt?.model !== undefined && billed !== attempt.model) {
        add(modelSpend.at(call.labels.with(MODEL_LABEL, this.models.of(billed, true))), 0, cost)
      } else {
        call.spend ??= modelSpend.at(call.labels)
        add(call.spend, 0, cost)
      }
    }
  }

  #callOf(record: ExchangeRecord, attempt: AttemptRecord | undefined): CallSeries {
    const { dialect, operation, outcome, status } = record
    const { exit = '', provider } = attempt ?? NO_ATTEMPT
    const model = this.models.of(attempt?.model ?? record.model, outcome === 'ok' && attempt !== undefined)
    const errorType = errorTypeOf(record)
    const known = this.#calls.get(exit)?.get(model) ?? []
    for (const call of known) {
      const endedAlike = call.outcome === outcome && call.status === status && call.errorType === errorType
      if (endedAlike && call.dialect === dialect && call.operation === operation && call.provider === provider)
        return call
    }

    const labels = [operation ?? '', provider === undefined ? '' : providerName(provider), model, exit]
    const call: CallSeries = {
      dialect,
      operation,
      provider,
      outcome,
      status,
      errorType,
      labels,
      requests: this.#tables.requests.at([dialect ?? '', exit, outcome, String(status ?? '')]),
      duration: this.#tables.duration.at([...labels, errorType ?? '']),
      firstByte: undefined,
      input: undefined,
      output: undefined,
      spend: undefined,
    }
    this.#calls.set(exit, (this.#calls.get(exit) ?? new Map()).set(model, [...known, call]))
    return call
  }

  #countAccount({ outcome, cost }: ExchangeRecord, principal: Principal): void {
    const { accountRequests, accountSpend } = this.#tables
    let account = this.#byPrincipal.get(principal)
    if (account === undefined) {
      account = { labels: this.#accounts.of(principal), served: undefined, spend: undefined }
      this.#byPrincipal.set(principal, account)
    }
    if (outcome === 'ok') {
      account.served ??= accountRequests.at([...account.labels, outcome])
      add(account.served, 0)
    } else {
      add(accountRequests.at([...account.labels, outcome]), 0)
    }
    if (cost === undefined) return
    account.spend ??= accountSpend.at(account.labels)
    add(account.spend, 0, cost)
  }

  #countAttempts(attempts: readonly AttemptRecord[]): void {
    const { failedAttempts, failovers } = this.#tables
    let previous: AttemptRecord | undefined
    for (const attempt of attempts) {
      if (attempt.error?.blamesBackend) add(failedAttempts.at([attempt.exit, attemptErrorTypeOf(attempt) ?? '']), 0)
      if (previous !== undefined && !previous.error?.staleSocket) add(failovers.at([previous.exit, attempt.exit]), 0)
      previous = attempt
    }
  }
}

function observe(values: number[], bounds: readonly number[], amount: number): void {
  let bucket = 0
  while (bucket < bounds.length && amount > (bounds[bucket] as number)) bucket++
  add(values, bucket)
  add(values, bounds.length + 1, amount)
}
