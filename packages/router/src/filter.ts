import { renamed } from '@throughline/patterns'
import type { ExclusionReason, GatewayError, Principal } from '@throughline/stream'
import type { MoneyLimits } from './costs.ts'
import type { Criteria } from './criteria.ts'
import { allOpen, notListed, overBudget, unpriced } from './refusals.ts'
import type { Candidate, Exclusion, FleetView, LiveState } from './types.ts'

/** Runs one decision's live steps (credential, model list, health and budget), and remembers what each one dropped. */
export class CandidateFilter {
  readonly excluded: Exclusion[] = []
  readonly #fleet: FleetView
  readonly #caller: Principal | undefined
  /** Missing with no money limit. */
  readonly #budget: MoneyLimits | undefined
  readonly #open: Candidate[] = []
  readonly #dear: Candidate[] = []
  #keyOrigin: string | undefined

  constructor({ fleet, caller }: LiveState, budget: MoneyLimits | undefined) {
    this.#fleet = fleet
    this.#caller = caller
    this.#budget = budget
  }

  get droppedForBudget(): boolean {
    return this.#dear.length > 0
  }

  /** With `insist`, a lone candidate is tried whatever its breaker says: there is nowhere better to go. */
  pass(candidates: readonly Candidate[], insist: boolean): Candidate[] {
    const keyed = candidates.filter((candidate) => this.#mayHaveKey(candidate) && this.#isListed(candidate))
    const healthy = insist && keyed.length === 1 ? keyed : keyed.filter((candidate) => this.#isUp(candidate))
    const passed = healthy.filter((candidate) => this.#isAffordable(candidate))
    return passed.length > 0 ? passed : this.#lastResorts()
  }

  /** With nothing else left, a few requests at a time try open candidates, so that a recovery is noticed at once. */
  #lastResorts(): Candidate[] {
    const candidates = this.#open.filter(
      (candidate) =>
        this.#fleet.takesLastResort(candidate.backend, candidate.model) && (this.#budget?.fits(candidate) ?? true),
    )
    for (const { client, address, model } of candidates) {
      this.excluded.splice(
        this.excluded.findIndex(
          (it) => it.exit === client.name && it.address === address && it.model === model && it.reason === 'health',
        ),
        1,
      )
    }
    return candidates
  }

  /** Why nothing passed. Where waiting would help, it says so. */
  refusal(criteria: Criteria): GatewayError {
    const awaited = this.droppedForBudget ? this.#open.filter((it) => this.#budget?.fits(it)) : this.#open
    if (awaited.length > 0) {
      return allOpen(criteria, Math.min(...awaited.map(({ backend, model }) => this.#fleet.openForMs(backend, model))))
    }
    const priced = this.#dear.flatMap((candidate) => {
      const shortfall = this.#budget?.canPrice(candidate) && this.#budget.shortfall(candidate)
      return shortfall ? { candidate, shortfall } : []
    })
    const [cheapest] = priced.sort((a, b) => a.shortfall.cost - b.shortfall.cost)
    if (cheapest) return overBudget(cheapest.candidate, cheapest.shortfall)
    const [first] = this.#dear
    if (!first) return notListed(criteria)
    return unpriced(this.#budget?.unpricedModel(first), first.client.name)
  }

  /** The origin is fixed before health is looked at, so that an outage never sends a caller's key elsewhere. */
  #mayHaveKey(candidate: Candidate): boolean {
    const origin = candidate.client.callerKeyOrigin
    this.#keyOrigin ??= origin
    return origin === undefined || origin === this.#keyOrigin || this.#drop(candidate, 'credential')
  }

  #isListed(candidate: Candidate): boolean {
    const { client, backend, model } = candidate
    if (!client.discovers || model === undefined) return true
    return !this.#fleet.lacksModel(backend, renamed(client.rename, model)) || this.#drop(candidate, 'not_listed')
  }

  #isUp(candidate: Candidate): boolean {
    if (this.#fleet.state(candidate.backend, candidate.model, this.#caller) !== 'open') return true
    this.#open.push(candidate)
    return this.#drop(candidate, 'health')
  }

  #isAffordable(candidate: Candidate): boolean {
    if (this.#budget?.fits(candidate) ?? true) return true
    this.#dear.push(candidate)
    return this.#drop(candidate, this.#budget?.canPrice(candidate) ? 'budget' : 'unpriced')
  }

  #drop({ model, client, address }: Candidate, reason: ExclusionReason): false {
    this.excluded.push(address ? { model, exit: client.name, address, reason } : { model, exit: client.name, reason })
    return false
  }
}
