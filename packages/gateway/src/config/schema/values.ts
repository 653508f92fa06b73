import { isIPv6 } from 'node:net'
import { z } from 'zod'
import { unknownName } from '../nearest.ts'

/** A mapping of settings. The message for an unknown one lists the known names, and `shapeFaults` suggests one of them. */
export function settings<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const known = Object.keys(shape).join(' ')
  return z.strictObject(shape, { error: (issue) => (issue.code === 'unrecognized_keys' ? known : undefined) })
}

/** Schemas of lists that may be written as their only item. */
export const singleOrList = new WeakSet<z.core.$ZodType>()

export function oneOrMany<Item extends z.ZodType>(
  item: Item,
  least = 1,
): z.ZodType<z.output<Item>[], z.input<Item> | readonly z.input<Item>[]> {
  const list = z.array(item).min(least)
  singleOrList.add(list)
  return z.preprocess((value) => (value === undefined || Array.isArray(value) ? value : [value]), list) as never
}

/** YAML reads a block whose last entry was deleted as null. */
export function blankAs<Schema extends z.ZodType>(empty: z.input<Schema>, schema: Schema): Schema {
  return z.preprocess((value) => (value === null ? empty : value), schema) as never
}

/** A mapping whose names the operator picks. It becomes a Map, where `__proto__` is a name like any other. */
export function named<Value extends z.ZodType>(
  value: Value,
  name: z.ZodType<string> = text,
): z.ZodType<Map<string, z.output<Value>>, Readonly<Record<string, z.input<Value>>>> {
  const toMap = (input: unknown): unknown => (isMapping(input) ? new Map(Object.entries(input)) : input)
  return z.preprocess(toMap, z.map(name, value)) as never
}

export function isMapping(value: unknown): value is Record<string, unknown> {
  return Object.prototype.toString.call(value) === '[object Object]'
}

export function choice<const Name extends string>(kind: string, names: readonly Name[]): z.ZodType<Name, Name> {
  return z.enum(names, {
    error: ({ input }) => (typeof input === 'string' ? unknownName(kind, input, names) : undefined),
  }) as never
}

/** Digits in a string count too, since that is what `${{env.X}}` gives. */
export function numeric(number: z.ZodNumber): z.ZodType<number, number | string> {
  const read = (value: number | string): unknown =>
    typeof value === 'string' && /^-?\d+(\.\d+)?$/.test(value) ? Number(value) : value
  return z.preprocess(read, number)
}

export const text = z.string().min(1)
export const names = z.array(text)
export const flag = z.preprocess(
  (value: boolean | string) => (value === 'true' || value === 'false' ? value === 'true' : value),
  z.boolean(),
)

/** A value that `read` turns into its normal form, or else refuses by returning nothing. */
function spelled<Value>(
  hint: string,
  read: (spelling: string) => Value | undefined,
): z.ZodType<Value, string | number> {
  return z
    .union([z.string(), z.number()], { error: ({ input }) => (input === undefined ? undefined : hint) })
    .transform((spelling, context) => {
      const value = read(String(spelling))
      if (value === undefined) context.addIssue(hint)
      return value as Value
    })
}

function quantity(spelling: string, units: ReadonlyMap<string, number>): number | undefined {
  const [, amount, unit] = /^(\d+(?:\.\d+)?) ?([a-z]*)$/i.exec(spelling) ?? []
  const size = unit === undefined ? undefined : units.get(unit)
  return size === undefined ? undefined : Math.ceil(Number(amount) * size)
}

const DAY = 86_400_000
const MILLISECONDS = new Map(Object.entries({ ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: DAY }))
const BYTES = new Map(
  Object.entries({ '': 1, b: 1, kb: 1e3, mb: 1e6, gb: 1e9, kib: 2 ** 10, mib: 2 ** 20, gib: 2 ** 30 }),
)

export const duration = spelled(
  'must be a duration above zero with its unit: 500ms, 30s, 10m, 1h or 7d',
  (spelling) => quantity(spelling, MILLISECONDS) || undefined,
)

/** Node's timers fire at once when asked for more than 2³¹ ms. */
export const timeout = duration.refine((ms) => ms === undefined || ms <= 24 * DAY, 'must be at most 24d')

export const size = spelled(
  'must be a size above zero, such as 512KiB, 64MiB or 1GiB',
  (spelling) => quantity(spelling.toLowerCase(), BYTES) || undefined,
)

export interface Address {
  readonly host: string
  readonly port: number
}

export function formatAddress({ host, port }: Address): string {
  return `${isIPv6(host) ? `[${host}]` : host}:${port}`
}

export const address = spelled<Address>(
  'must be HOST:PORT with a port up to 65535, such as 127.0.0.1:4000 or [::1]:4000, or a port alone',
  (spelling) => {
    const [, ipv6, name, digits] = /^(?:(?:\[(.+)\]|([\w.-]+)):)?(\d+)$/.exec(spelling) ?? []
    if (digits === undefined || Number(digits) > 65_535 || (ipv6 !== undefined && !isIPv6(ipv6))) return undefined
    return { host: ipv6 ?? name ?? '127.0.0.1', port: Number(digits) }
  },
)

export const secret = text.regex(/^[!-~]*$/, 'has a space, a line break or a non-ASCII character, which no key holds')

export function url(example: string, protocols: readonly string[]): z.ZodType<string, string> {
  return z.string().refine((spelling) => protocols.includes(URL.parse(spelling)?.protocol ?? ''), {
    error: `must be a URL that starts with ${protocols.map((protocol) => `${protocol}//`).join(' or ')}, such as ${example}`,
    abort: true,
  })
}
