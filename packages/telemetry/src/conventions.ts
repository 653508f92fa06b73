import type { AttemptRecord, ExchangeRecord } from '@throughline/stream'

// The values that OpenTelemetry's semantic conventions ask for, in metrics and in traces.

/** The well-known values of `gen_ai.provider.name`, each with what configs call that provider. */
const WELL_KNOWN: Readonly<Record<string, readonly string[]>> = {
  anthropic: [],
  'aws.bedrock': ['aws', 'bedrock', 'amazon-bedrock'],
  'azure.ai.inference': ['azure-ai', 'azure-foundry', 'azure-ai-foundry'],
  'azure.ai.openai': ['azure', 'azure-openai'],
  cohere: [],
  deepseek: [],
  'gcp.gemini': ['gemini', 'google-gemini', 'google-gla', 'google-ai-studio'],
  'gcp.gen_ai': ['google', 'gcp'],
  'gcp.vertex_ai': ['vertex', 'vertex-ai', 'google-vertex'],
  groq: [],
  'ibm.watsonx.ai': ['watsonx', 'ibm', 'ibm-watsonx'],
  mistral_ai: ['mistral'],
  openai: [],
  perplexity: [],
  x_ai: ['grok'],
}

const BY_LETTERS = new Map(
  Object.entries(WELL_KNOWN).flatMap(([value, names]) =>
    [value, ...names].map((name) => [lettersOf(name), value] as const),
  ),
)

/** The conventions' name for a client's `provider`, or that name itself if they have none. */
export function providerName(provider: string): string {
  return BY_LETTERS.get(provider) ?? BY_LETTERS.get(lettersOf(provider)) ?? provider
}

function lettersOf(name: string): string {
  return name.toLowerCase().replaceAll(/[-_. ]/g, '')
}

/** `error.type`: a provider's status, or our own error code. Missing on success. */
export function errorTypeOf(record: ExchangeRecord): string | undefined {
  if (record.outcome === 'ok') return undefined
  return record.outcome === 'upstream_error' && (record.status ?? 0) >= 400
    ? String(record.status)
    : (record.error?.code ?? record.outcome)
}

export function attemptErrorTypeOf({ status, error }: AttemptRecord): string | undefined {
  return status !== undefined && status >= 400 ? String(status) : error?.code
}
