import { digestOf, digestOfKey } from '../format.ts'
import type { AffinityKey } from '../store.ts'
import { DEFAULT_PREFIX } from './settings.ts'

// The keys in format 2. Each starts with the prefix and a colon, and never expires unless it says so here. {T} is a
// digest of the tenant's name, and the hash tag that keeps its keys in one Cluster slot.
//
//   format               2. A gateway refuses a newer one.
//   tenants              The set of tenants' names.
//   {T}                  For the tenant and each project: money reserved, requests in flight, per-minute windows.
//   {T}:spent:PERIOD     Nano-dollars for the tenant and each project, in a day or a month. Also `epoch` and a `base`
//                        for each, which restore lost totals (lua/books.ts). Expires 35 days after the last charge.
//   {T}:granted:PERIOD   Nano-dollars granted to the tenant and each project. Expires 35 days after the last grant.
//   {T}:rows:DAY         The `Counts` for each project, model and client. Dead replicas' estimates have fields of their
//                        own.
//   {T}:days             The set of those days.
//   {T}:revisions        For each day, a number that rises whenever its rows change.
//   {T}:replicas         When each replica's leases run out, by Redis's clock.
//   {T}:replica:ID       The last batch applied from a replica. Expires 7 days after it is found silent.
//   {T}:held:ID          What that replica has reserved. Expires with it.
//   sums:NAME            The sums of a month or a part of it (spend-sums.ts). Expires 35 days after it was last read.
//   conversation:DIGEST  Client, model and expiry. Expires with the affinity.
//   response:DIGEST      The same, for 30 days. So is item:DIGEST.
//   {failures}           A stream of a day's failed requests. {failures}:… are each tenant's share of it.
//   {registry}:keys-XX   The entries of the embedded store's file of that name, as JSON. So are :projects-XX and
//                        :alerts-XX. Dead keys and deleted projects are dropped after 30 days, and old alerts after 7.
//   {registry}:stamps    A random value for each of those, new at each write. Replicas poll it four times a second.
//   breakers             A pub/sub channel, for opened breakers and lost totals.
//
// Format 1 has the same keys. Its rows have six counts and name no client.

/** No name gets into a key except as a digest, so none can collide with another or break a hash tag. */
export class Keys {
  readonly format: string
  readonly tenants: string
  readonly breakers: string
  readonly stamps: string
  readonly failures: string
  readonly #prefix: string

  constructor(prefix = DEFAULT_PREFIX) {
    if (/[{}]/.test(prefix)) throw new Error('store.prefix must not hold { or }, which Redis reads as a hash tag')
    this.#prefix = prefix.endsWith(':') ? prefix : `${prefix}:`
    this.format = `${this.#prefix}format`
    this.tenants = `${this.#prefix}tenants`
    this.breakers = `${this.#prefix}breakers`
    this.stamps = this.table('stamps')
    this.failures = `${this.#prefix}{failures}`
  }

  /** The script derives the tenant's other keys from this one, and they share its slot. */
  tenant(tenant: string | undefined): string {
    return `${this.#prefix}{${digestOf(tenant)}}`
  }

  /** All share a slot, so that one script writes a table and its stamp. */
  table(name: string): string {
    return `${this.#prefix}{registry}:${name}`
  }

  sums(name: string): string {
    return `${this.#prefix}sums:${name}`
  }

  affinity(key: AffinityKey): string {
    return `${this.#prefix}${key.kind}:${digestOfKey(key)}`
  }
}

/** A name as it is in fields and members: JSON, which has no raw tab and tells a missing name from any other. */
export function quoted(name: string | undefined): string {
  return JSON.stringify(name ?? null)
}

/**
 * Ends the field of a reservation, and so of the spend that it becomes if its replica dies. Keeping that apart from
 * settled spend matters during an upgrade: a replica on format 1 drops the cache counts of any field that it writes.
 */
export const RESERVED = '\t0'

/** The fields of one project's use of one model on one client. In format 1 both end after the model. */
interface Item {
  readonly model: string
  readonly client: string | undefined
  readonly settled: string
  readonly reserved: string
}

const ITEMS_KEPT = 10_000

/** Keeps each project's latest, since most requests repeat it, and a new string is dear to build and to look up. */
export class Items {
  readonly #latest = new Map<string | undefined, Item>()

  of(project: string | undefined, model: string, client: string | undefined): Item {
    let item = this.#latest.get(project)
    if (item?.model !== model || item.client !== client) {
      const settled = `${quoted(project)}\t${quoted(model)}\t${quoted(client)}`
      item = { model, client, settled, reserved: settled + RESERVED }
      if (this.#latest.size >= ITEMS_KEPT) this.#latest.clear()
      this.#latest.set(project, item)
    }
    return item
  }
}
