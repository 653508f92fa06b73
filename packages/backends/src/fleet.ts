import type { OpenBreaker } from '@throughline/ledger'
import type { BreakerState, FleetView, Placement } from '@throughline/router'
import type { Principal } from '@throughline/stream'
import type { Backend } from './backend.ts'
import type { BackendSet } from './backend-set.ts'
import { Load } from './load.ts'
import { LocalSlotKeeper, type SlotKeeper } from './slots.ts'

const IDLE = new Load()
/** The counts of new conversations are halved after this many for each backend. */
const STARTS_REMEMBERED = 16
/** Each of two replicas misses half of a conversation's turns. A single process misses only those that it forgets. */
const UNSEEN_SHARE_OF_A_REPLICA = 0.25
const TURNS_REMEMBERED = 32

/** The backends that are in use, by name. One that it does not know counts as healthy, idle and unmeasured. */
export class Fleet implements FleetView {
  readonly slots: SlotKeeper
  /** Changes whenever the backends do. */
  version = 0
  #clients: readonly BackendSet[] = []
  #backends: ReadonlyMap<string, Backend> = new Map()
  #starts = 0
  /** The share of turns whose previous turn this process did not see: a moving average over `#turns`. */
  #unseenShare = 0
  /** It starts above zero, so that one turn decides nothing. */
  #turns = 4

  constructor(slots: SlotKeeper = new LocalSlotKeeper()) {
    this.slots = slots
  }

  /** A config is now in force. Its clients start to poll. */
  update(clients: readonly BackendSet[]): void {
    this.#clients = clients
    for (const client of clients) client.start(() => this.#index())
    this.#index()
  }

  get backends(): Backend[] {
    return [...this.#backends.values()]
  }

  has(backend: string): boolean {
    return this.#backends.has(backend)
  }

  /** Opens a breaker that another replica has opened. */
  adopt(breaker: OpenBreaker): void {
    this.#backends.get(breaker.exit)?.health.adopt(breaker)
  }

  /** `cache_aware` has placed a request. */
  notePlaced({ turn }: Placement, { load }: Backend): void {
    if (turn !== 'first') {
      this.#turns = Math.min(this.#turns + 1, TURNS_REMEMBERED)
      this.#unseenShare += (Number(turn === 'unseen') - this.#unseenShare) / this.#turns
      return
    }
    load.recentStarts++
    if (++this.#starts < STARTS_REMEMBERED * this.#backends.size) return
    this.#starts = 0
    for (const backend of this.#backends.values()) backend.load.recentStarts /= 2
  }

  get sharesConversations(): boolean {
    return this.#unseenShare > UNSEEN_SHARE_OF_A_REPLICA
  }

  load(backend: string): Load {
    return this.#backends.get(backend)?.load ?? IDLE
  }

  lacksModel(backend: string, model: string): boolean {
    return this.#backends.get(backend)?.discovery?.lacks(model) ?? false
  }

  isRateLimited(backend: string, model: string | undefined): boolean {
    return this.#backends.get(backend)?.health.isRateLimited(model) ?? false
  }

  state(backend: string, model: string | undefined, caller?: Principal): BreakerState {
    return this.#backends.get(backend)?.health.state(model, caller) ?? 'closed'
  }

  openForMs(backend: string, model: string | undefined): number {
    return this.#backends.get(backend)?.health.openForMs(model) ?? 0
  }

  takesLastResort(backend: string, model: string | undefined): boolean {
    return this.#backends.get(backend)?.health.takesLastResort(model) ?? true
  }

  successRate(backend: string, model: string | undefined): number {
    return this.#backends.get(backend)?.health.successRate(model) ?? 1
  }

  p95(backend: string, model: string | undefined): number | undefined {
    return this.#backends.get(backend)?.health.p95(model)
  }

  #index(): void {
    this.#backends = new Map(this.#clients.flatMap(({ backends }) => backends.map((it) => [it.name, it])))
    this.version++
  }
}
