import { type PlatformName, platforms } from '@throughline/platforms'
import { HOP_BY_HOP } from '@throughline/stream'
import { z } from 'zod'
import { wordIssue } from '../faults.ts'
import { amount, price } from './policy.ts'
import { certificates, dialectName } from './server.ts'
import { choice, flag, isMapping, named, numeric, oneOrMany, secret, settings, text, timeout, url } from './values.ts'

/** These describe one connection or one body's framing, so a fixed value would corrupt requests. */
const MANAGED_HEADERS = new Set([...HOP_BY_HOP, 'content-encoding', 'expect', 'host'])

const headerName = z
  .string()
  .regex(/^[\w!#$%&'*+.^`|~-]+$/, 'is not a valid header name')
  .toLowerCase()
  .refine((name) => !MANAGED_HEADERS.has(name), 'is a hop-by-hop or framing header, which the gateway handles itself')

const headerValue = text.regex(/^[\t -~]*$/, 'has a line break or a non-ASCII character, which a header cannot carry')

const baseUrl = url('https://api.openai.com/v1', ['http:', 'https:']).superRefine((spelling, context) => {
  const { username, password } = new URL(spelling)
  if (username || password) context.addIssue('must not hold credentials: put them in `key` or `headers`')
  if (spelling.includes('?')) context.addIssue('must not have a query: put its parameters in `query`')
  if (spelling.includes('#')) context.addIssue('must not have a fragment')
})

export const cloudKey = settings({
  from: choice('cloud', ['aws', 'google', 'azure']).describe('The cloud whose identity this machine has.'),
  profile: text.optional().describe('The AWS profile to use.'),
  role_arn: text
    .regex(
      /^arn:[\w-]+:iam::\d+:role\/\S+$/,
      'must be the ARN of a role, such as arn:aws:iam::123456789012:role/gateway',
    )
    .optional()
    .describe('An AWS role to assume.'),
})

export type CloudKey = z.output<typeof cloudKey>
export type ClientKey = 'caller' | 'none' | { readonly secret: string } | CloudKey

export function cloudKeyOf(key: ClientKey): CloudKey | undefined {
  return typeof key === 'object' && 'from' in key ? key : undefined
}

const KEY_FORMS = 'a secret such as ${{env.OPENAI_API_KEY}}, `caller`, `none` or `{ from: CLOUD }`'

/** `{ secret }` is what a reference resolves to. */
export const key = z
  .union([z.string(), z.strictObject({ secret: z.string() }), z.custom<z.input<typeof cloudKey>>(namesCloud)], {
    error: ({ input }) => `${input === undefined ? 'is required:' : 'must be'} ${KEY_FORMS}`,
  })
  .transform((given, context): ClientKey => {
    if (given === 'caller' || given === 'none') return given
    if (typeof given === 'object' && 'from' in given) {
      const { data, error } = cloudKey.safeParse(given, { error: wordIssue })
      for (const issue of error?.issues ?? []) context.addIssue({ ...issue })
      return data as CloudKey
    }
    const value = typeof given === 'string' ? given : given.secret
    // Sent as a secret, `Caller` would come back as a confusing 401 from the provider.
    if (typeof given === 'string' && /^(caller|none)$/i.test(given)) context.addIssue('must be in lower case')
    for (const { message } of secret.safeParse(value, { error: () => 'is empty' }).error?.issues ?? []) {
      context.addIssue(message)
    }
    return { secret: value }
  })
  .describe("The provider key; or `caller`, to pass the caller's own on; or `none`; or `{ from: CLOUD }`.")

function namesCloud(given: unknown): boolean {
  return isMapping(given) && 'from' in given
}

const proxy = z
  .string()
  .refine(
    (spelling) => spelling === 'none' || /^https?:$/.test(URL.parse(spelling)?.protocol ?? ''),
    'must be `none` or a URL such as http://proxy.internal:3128',
  )

export const clientName = z
  .string()
  .regex(/^[!-~]{1,128}$/, 'must be a name of up to 128 ASCII characters and no spaces, since it is sent in a header')

export const client = settings({
  dialect: oneOrMany(dialectName).describe('The dialects that this backend speaks.'),
  platform: choice('platform', Object.keys(platforms) as PlatformName[])
    .optional()
    .describe('The cloud service that it is. This gives its URL, paths, prices and errors.'),
  location: text
    .regex(/^[a-z][a-z\d-]*$/, 'must be the name of a region, such as us-east-1')
    .optional()
    .describe("The platform's region. Vertex also has `global`, `us` and `eu`."),
  project: z
    .union([z.string(), z.int()])
    .transform(String)
    .pipe(text.regex(/^[a-z\d][a-z\d.:-]*$/, 'must be the id or the number of a project, not its name'))
    .optional()
    .describe('The Google Cloud project, on Vertex.'),
  url: baseUrl
    .optional()
    .describe("What the dialect's SDK takes as its base URL. A bare origin forwards the path as it is."),
  key,
  key_header: headerName.optional().describe("The header that carries the key. The default is the dialect's own."),
  provider: text
    .optional()
    .describe("Its name in policies and the price catalogue. The default is its cloud's, or the client's name."),
  region: text.optional().describe('Where it runs, for data residency.'),
  local: flag.prefault(false).describe('Self-hosted: it costs nothing and satisfies `local_only`.'),
  price_factor: amount.prefault(1).describe('Scales every rate and fee on this client.'),
  prices: named(price)
    .prefault({})
    .describe('Prices on this client, by model name or pattern. They come before all others.'),
  rename: named(text).prefault({}).describe('What this backend calls a model, by the name or pattern that routes use.'),
  headers: named(headerValue, headerName).prefault({}).describe('Headers to set on every request.'),
  drop_headers: z.array(headerName).prefault([]).describe("Callers' headers to leave out. `*` is a wildcard."),
  drop_betas: z.array(text).prefault([]).describe('Values of `anthropic-beta` to leave out. `*` is a wildcard.'),
  query: named(text).prefault({}).describe('Query parameters to set on every request.'),
  ca: certificates.optional().describe('The certificates to trust for this backend: a path, or PEM text.'),
  proxy: proxy
    .optional()
    .describe('A proxy URL, or `none`. The default is taken from `HTTPS_PROXY` and `NO_PROXY`, for an `https:` URL.'),
  include_usage: flag.prefault(true).describe('When metering, asks for usage in OpenAI chat streams that did not.'),
  enabled: flag.prefault(true).describe('`false` takes it out of every route. What is in flight finishes.'),
  expand_dns: flag.prefault(false).describe("Makes each address of the URL's name a backend of its own."),
  discover: timeout.optional().describe('How often to poll its list of models, which also shows whether it is up.'),
  limits: settings({
    concurrent_requests: numeric(z.number().int().min(1)).describe('The most requests that it, or each address, has.'),
    queue_timeout: timeout.prefault('30s').describe('How long a request waits for a slot.'),
    queue_size: numeric(z.number().int().min(0)).prefault(1000).describe('How many requests may wait.'),
  })
    .optional()
    .describe('A cap on its load.'),
  timeouts: settings({
    connect: timeout.prefault('10s').describe('To open a connection.'),
    first_byte: timeout
      .optional()
      .describe('For the reply to begin. The default is `10m`, or `60s` for a stream while another exit remains.'),
    idle: timeout.prefault('10m').describe('Between two pieces of a reply.'),
  })
    .prefault({})
    .describe('Timeouts toward this backend.'),
}).refine(({ url, platform }) => url !== undefined || platform !== undefined, {
  path: ['url'],
  error: 'is required',
  when: ({ value }) => isMapping(value),
})
