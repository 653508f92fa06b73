/** Names and values in turn, in the order and case that they have on the wire. */
export type HeaderLines = readonly string[]

/** What the caller sends. `host` and the body's framing are left to whoever plays the script. */
export interface CallerScript {
  readonly method: string
  /** The path and the raw query. */
  readonly target: string
  readonly headers: HeaderLines
  readonly body: Buffer
}

/** What the provider answers, once the request is whole. */
export interface ProviderScript {
  readonly status: number
  readonly headers: HeaderLines
  /** The body, as the provider would write it: one piece for each event of a stream. */
  readonly writes: readonly Buffer[]
  /** `sized` has a `content-length` and `streamed` is chunked. `cut` is a stream whose connection then breaks. */
  readonly framing: 'sized' | 'streamed' | 'cut'
}

/** One exchange. Its two scripts are also played with no proxy between them, which gives the expected result. */
export interface Scenario {
  readonly dialect: 'openai' | 'anthropic' | 'gemini' | 'ollama' | 'bedrock'
  readonly name: string
  readonly caller: CallerScript
  readonly provider: ProviderScript
}
