import { type BackendSet, entryOf, type ModelLookup } from '@throughline/backends'
import { type Dialect, dialectNamed, type Fields } from '@throughline/dialects'
import type { ListedModel, ModelListing } from '@throughline/router'
import type { Caller, Exit, GatewayError, RequestBegin } from '@throughline/stream'
import { ownReply } from '../own-reply.ts'

/** Answers a request for the list of models, or for one of them, from the config and the backends' own lists. */
export class ModelListExchange implements Exit {
  readonly #request: RequestBegin
  readonly #caller: Caller
  readonly #listing: ModelListing
  readonly #clients: ReadonlyMap<string, BackendSet>
  readonly #dialect: Dialect
  /** Set once the request has gone to a backend after all. */
  #relayed: Exit | undefined
  #closed = false

  constructor(request: RequestBegin, caller: Caller, listing: ModelListing, clients: ReadonlyMap<string, BackendSet>) {
    this.#request = request
    this.#caller = caller
    this.#listing = listing
    this.#clients = clients
    this.#dialect = dialectNamed(request.ex.dialect)
  }

  /** `relay` takes a request for a model that is not listed, since a backend may know more names than it lists. */
  start(relay: () => Exit): void {
    this.#answer(relay).catch((thrown) => this.#request.boundary.fail(thrown))
  }

  async #answer(relay: () => Exit): Promise<void> {
    const { model } = this.#request.ex
    let found = await this.#gather(false)
    // If the list would be empty, wait for the slow backends.
    if (model === undefined && found.entries.size === 0) found = await this.#gather(true)
    if (this.#closed) return

    const { entries, failure } = found
    if (model === undefined) {
      if (entries.size === 0 && failure) this.#abort(failure)
      else this.#send(this.#dialect.models.list([...entries.values()]))
    } else if (entries.has(model)) {
      this.#send(entries.get(model))
    } else {
      this.#relayed = relay()
    }
  }

  async #gather(patient: boolean): Promise<{ entries: Map<string, Fields>; failure: GatewayError | undefined }> {
    const { query, headers, ex } = this.#request
    const caller = { query, headers: headers.list }
    const lookUp = async (client: string): Promise<[string, ModelLookup]> => {
      const { backends = [] } = this.#clients.get(client) ?? {}
      // The addresses of one name are taken to have the same models.
      const backend = backends.find(({ health }) => health.state(undefined) === 'closed') ?? backends[0]
      const lookup = await backend?.models.get(this.#dialect, caller, ex.principal, patient)
      return [client, lookup ?? { models: undefined, failure: undefined }]
    }
    const lookups = new Map(await Promise.all(this.#listing.sources.map(({ name }) => lookUp(name))))
    const known = [...lookups].flatMap(([client, { models }]) =>
      models ? [[client, [...models.keys()]] as const] : [],
    )
    const listed = this.#listing.models(new Map(known))
    return {
      entries: new Map(listed.map((model) => [model.name, this.#entryOf(model, lookups)])),
      failure: [...lookups.values()].find(({ failure }) => failure)?.failure,
    }
  }

  #entryOf({ name, servedAs }: ListedModel, lookups: ReadonlyMap<string, ModelLookup>): Fields {
    for (const { client, model } of servedAs) {
      const models = lookups.get(client)?.models
      const own = models && entryOf(models, model)
      if (own) return this.#dialect.models.entry(name, own, model !== name)
    }
    return this.#dialect.models.entry(name, {}, false)
  }

  #send(value: unknown): void {
    const { body, ...reply } = ownReply(200, 'application/json', JSON.stringify(value))
    this.#closed = true
    this.#caller.onReplyBegin(reply)
    this.#caller.onReplyData(body)
    this.#caller.onReplyEnd()
  }

  #abort(error: GatewayError): void {
    if (this.#closed) return
    this.#closed = true
    this.#caller.onReplyAbort(error)
  }

  // These requests have no body, so `begin` was all of them.
  onRequestData(): boolean {
    return true
  }

  onRequestEnd(): void {}

  onRequestAbort(error: GatewayError): void {
    this.onReplyReset(error)
  }

  onReplyDrain(): void {
    this.#relayed?.onReplyDrain()
  }

  onReplyReset(error: GatewayError): void {
    if (this.#relayed) this.#relayed.onReplyReset(error)
    else this.#abort(error)
  }
}
