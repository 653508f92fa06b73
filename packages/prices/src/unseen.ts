import { type Counts, type PriceContext, type Usage, usageOf } from '@throughline/stream'
import { LRUCache } from 'lru-cache'
import { type Demand, LIKELY_OUTPUT_TOKENS, LONGEST_OUTPUT_TOKENS } from './demand.ts'

/** About how fast a large model writes or reasons. */
const TOKENS_PER_SECOND = 50
const REMEMBERED_CONVERSATIONS = 20_000
/** As long as providers keep a prompt in their caches. */
const CACHE_LIFETIME_MS = 3_600_000
/** A prompt that is this much shorter than the last one does not continue it. */
const SHRUNK = 0.9
/** No real prompt has fewer tokens than this share of the guess. One that is padded with white space does. */
const LEAST_SHARE_OF_GUESS = 0.25

/** One request, as far as guessing its usage goes. */
export interface Turn {
  readonly demand: Demand
  readonly streamed: boolean
  /** Who asks which model, in which conversation. */
  conversation(): string
  /** Since the request was sent. */
  elapsedMs(): number
}

interface LastTurn {
  readonly at: number
  /** What the prompt's size suggested. */
  readonly guessed: number
  readonly counted: number
  readonly cached: number
}

/** Fills in the counts that a reply did not give, from the request and from its conversation's last turn. */
export class UsageGuesser {
  readonly #lastTurns = new LRUCache<string, LastTurn>({ max: REMEMBERED_CONVERSATIONS })

  /** Remembers only a turn that read from a cache. After any other, the next prompt's size is as good a guess. */
  learn(turn: Turn, { input_tokens: counted = 0, cache_read_tokens: cached = 0 }: Counts): void {
    const { at, likely } = turn.demand
    if (cached > 0) this.#lastTurns.set(turn.conversation(), { at, guessed: likely.input_tokens ?? 0, counted, cached })
  }

  complete(turn: Turn, usage: Usage): Usage {
    const [answer, ...others] = usage.lines
    const reported = Object.fromEntries(Object.entries(answer?.counts ?? {}).filter(([, count]) => count))
    const counts =
      turn.demand.outputCap === undefined
        ? { ...turn.demand.likely, ...reported }
        : { ...(!reported.input_tokens && this.#inputOf(turn)), ...reported, output_tokens: outputOf(turn, usage) }
    const context = withUnmentioned(usage, turn.demand.context) ?? usage.context
    return usageOf({
      lines: [{ model: answer?.model, counts }, ...others],
      context,
      mentions: usage.mentions,
      estimated: true,
    })
  }

  #inputOf(turn: Turn): Counts {
    const guessed = turn.demand.likely.input_tokens ?? 0
    const last = this.#lastTurns.get(turn.conversation())
    if (!last || turn.demand.at - last.at > CACHE_LIFETIME_MS || guessed < last.guessed * SHRUNK) {
      return { input_tokens: guessed }
    }
    const input = Math.max(1, Math.ceil(guessed * LEAST_SHARE_OF_GUESS), last.counted + guessed - last.guessed)
    const cached = Math.min(last.counted, Math.floor((input * last.cached) / last.counted))
    return { input_tokens: input, cache_read_tokens: Math.min(cached, input) }
  }
}

/** The reply's context with what the request asked for and the reply is silent about. Missing if there is nothing. */
export function withUnmentioned({ context, mentions }: Usage, asked?: PriceContext): PriceContext | undefined {
  const silent = asked && Object.entries(asked).filter(([name]) => !mentions?.[name] && !context?.[name])
  return silent?.length ? { ...context, ...Object.fromEntries(silent) } : undefined
}

function outputOf(turn: Turn, { lines, unseen }: Usage): number {
  const { outputCap = 0 } = turn.demand
  const reported = lines[0]?.counts.output_tokens ?? 0
  // A whole reply may hold an image, whose size does not show its tokens.
  const longest = turn.streamed || Number.isFinite(outputCap) ? outputCap : LIKELY_OUTPUT_TOKENS
  const bySize = Math.min(reported + (unseen?.outputTokens ?? 0), longest)
  const worked = unseen?.timed ? Math.ceil((turn.elapsedMs() / 1000) * TOKENS_PER_SECOND) : 0
  return Math.max(reported, bySize, Math.min(worked, outputCap, LONGEST_OUTPUT_TOKENS))
}
