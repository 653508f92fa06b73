import type { Limits, Payer, Principal } from '@throughline/stream'
import type { DayRange, Period } from './calendar.ts'
import type { Registry } from './registry/registry.ts'
import type { Entry } from './registry/tables.ts'

export type { Limits, Payer }

export interface Reservation {
  readonly cost: number
  readonly tokens: number
}

/** Where a request is sent. */
export interface Destination {
  readonly client: string
  readonly model: string
}

/** A reservation. Only the store that granted it knows what is in it. */
export type Lease = object

export interface Admitted {
  readonly granted: true
  readonly lease: Lease
  /** The tightest budget less what is settled, or Infinity. Reservations are not taken off. */
  readonly remaining: number
}

export interface Refusal {
  readonly granted: false
  /** `budget`: settled spend leaves no room. `reserved`: only other requests' reservations are in the way. */
  readonly cause: 'budget' | 'reserved' | 'rate' | 'concurrency'
  readonly scope: 'tenant' | 'project'
  readonly limit: keyof Limits
  readonly remaining: number
  /** In milliseconds since the epoch, if the limit resets with time. */
  readonly resetsAt: number | undefined
}

export interface Settlement {
  /** Missing when there are no tenants. */
  readonly payer: Payer | undefined
  readonly client: string
  readonly estimated: boolean
  /** One for each model that the reply billed. The first is the model that served, and the request counts there. */
  readonly lines: readonly SettlementLine[]
}

export interface SettlementLine {
  readonly model: string
  /** Includes those read from a cache and written to one. */
  readonly inputTokens: number
  readonly outputTokens: number
  readonly cacheReadTokens: number
  readonly cacheWriteTokens: number
  /** Missing if the model has no price. */
  readonly cost: number | undefined
}

/** One day of one project's use of one model on one client. */
export interface SpendRow {
  /** `YYYY-MM-DD`. */
  readonly day: string
  readonly tenant: string | undefined
  readonly project: string | undefined
  readonly model: string
  /** Missing in what was recorded in format 1. */
  readonly client: string | undefined
  readonly requests: number
  readonly inputTokens: number
  readonly outputTokens: number
  readonly cacheReadTokens: number
  readonly cacheWriteTokens: number
  readonly cost: number
  /** The part of `cost` that was charged as an estimate. */
  readonly estimatedCost: number
  readonly estimatedRequests: number
  readonly unpricedRequests: number
}

export interface SpendQuery extends DayRange {
  /** Without it, every tenant. */
  readonly tenant?: string | undefined
}

/** Where a tenant as a whole, or one project, stands against its limits. */
export interface Standing {
  readonly spentToday: number
  readonly spentThisMonth: number
  readonly grantedToday: number
  readonly grantedThisMonth: number
  readonly reserved: number
  readonly inFlight: number
}

/** The candidate that a conversation sticks to, or that issued a stored response. */
export interface Affinity {
  readonly exit: string
  readonly model: string
}

export interface AffinityKey {
  /** An `item` is anything else that a reply hands out, such as an output item or a container. */
  readonly kind: 'conversation' | 'response' | 'item'
  /** Part of the key, so one tenant never finds another's. */
  readonly tenant: string | undefined
  /** Part of the key too. Missing for what the tenant's projects share. */
  readonly project?: string
  readonly id: string
}

/** A breaker that some replica opened. Without a model it covers the whole client. */
export interface OpenBreaker {
  readonly exit: string
  readonly model: string | undefined
  readonly forMs: number
  /** The tenant, or the project, that it is open to. Missing for everybody. */
  readonly scope?: Partial<Principal> | undefined
}

/**
 * What outlives a request. Calls that give an answer reject with `store_unavailable`, and never hang.
 * The others never fail: what they write is kept and written when the store is back.
 */
export interface Store {
  /** Stored keys and projects. Only for a store that holds spend. */
  readonly registry: Registry
  /** Why it cannot be written to at this moment, if it cannot. */
  readonly failure: string | undefined
  /** Atomic across the tenant's and the project's limits. `target` is charged the estimate if this replica dies. */
  reserve(payer: Payer, target: Destination, estimate: Reservation): Promise<Admitted | Refusal>
  /** Raises a lease's reserved cost to `cost`, for a failover to a dearer model. False if a budget has no room. */
  raise(lease: Lease, cost: number): Promise<boolean>
  /** Raises a lease to these totals whatever the limits say, for a reply that is passing its reservation. */
  extend(lease: Lease, estimate: Reservation): void
  /** Ends the lease, if there is one, and records the charge, if there is one: once, whatever is retried. */
  settle(lease: Lease | undefined, charge: Settlement | undefined): void
  recall(key: AffinityKey): Promise<Affinity | undefined>
  /** Resolves once every replica would find the entry, or the write has failed. Gives nothing if that is so already. */
  remember(key: AffinityKey, affinity: Affinity, ttlMs: number): Promise<void> | undefined
  /** Tells the other replicas, through their `onBreaker`. */
  announce(breaker: OpenBreaker): void
  standings(accounts: readonly Principal[]): Promise<Standing[]>
  /** The projects that have spent or been granted something this month. */
  activeProjects(tenant: string): Promise<string[]>
  /** Adds to an account's budget until the present day or month ends. Resolves once it is stored and holds everywhere. */
  grant(account: Principal, period: Period, amount: number): Promise<void>
  /** Those of the present day and month. */
  withdrawGrants(account: Principal): Promise<void>
  /** For an embedded store that was opened as not durable: takes its folder now, or rejects. False if it has given that up. */
  makeDurable?(): Promise<boolean>
  /** Writes what is pending, within a bounded time. */
  close(): Promise<void>
}

/** A store as it is read from outside, while gateways write to it. */
export interface StoreReader {
  entry(table: string, name: string): Promise<Entry | undefined>
  /** For each day that has spend, a text that changes whenever its rows do. */
  stamps(range: DayRange): Promise<Map<string, string>>
  /** One of the days that `stamps` gave. With a tenant, it may leave out the others' rows. */
  day(date: string, tenant?: string): Promise<readonly SpendRow[]>
  /** The text that was saved under a name. If there is none, it may reject. */
  loadSums(name: string): Promise<string>
  saveSums(name: string, text: string): Promise<void>
  close(): void
}

export interface StoreOptions {
  /** Milliseconds since the epoch. */
  readonly now: () => number
  /** One call per change of state. */
  readonly onNotice: (level: 'info' | 'warn', message: string) => void
  readonly onBreaker: (breaker: OpenBreaker) => void
}
