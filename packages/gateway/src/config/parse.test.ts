import { resolve } from 'node:path'
import { describe, expect, test } from 'vitest'
import { ConfigError, digestOf, parseConfig } from './index.ts'
import { defaultConfig } from './origin.ts'

const main = { dialect: 'openai', url: 'http://127.0.0.1:1/v1', key: 'caller' }
const base = { routes: [{ exit: 'main' }], clients: { main } }
const withClient = (settings) => ({ clients: { main: { ...main, ...settings } } })
const parse = (changes, env = {}) => parseConfig({ ...base, ...changes }, { env })

function errorOf(changes, env = {}) {
  try {
    parse(changes, env)
  } catch (error) {
    if (error instanceof ConfigError) return error.message
    throw error
  }
  throw new Error('The config was accepted')
}

describe('normalising', () => {
  test('fills in the defaults', () => {
    expect(parse({})).toEqual({
      server: [
        {
          listen: { host: '127.0.0.1', port: 4000 },
          max_body: 64 * 2 ** 20,
          identity_check: false,
          timeouts: { upload: 60_000, keep_alive: 900_000 },
        },
      ],
      routes: [{ when: [{}], with: { max_failovers: 3 }, exit: [{ to: 'main' }] }],
      clients: new Map([
        [
          'main',
          {
            ...main,
            dialect: ['openai'],
            provider: 'main',
            local: false,
            rename: new Map(),
            headers: new Map(),
            drop_headers: [],
            drop_betas: [],
            query: new Map(),
            include_usage: true,
            enabled: true,
            expand_dns: false,
            price_factor: 1,
            prices: new Map(),
            timeouts: { connect: 10_000, idle: 600_000 },
          },
        ],
      ]),
      models: new Map(),
      tenants: new Map(),
      store: { path: resolve('.throughline') },
      metering: false,
      has_router: false,
      has_tenants: false,
      spends_own_keys: false,
      max_buffered: 512 * 2 ** 20,
      shutdown_timeout: 600_000,
    })
  })

  test.each([
    [4100, '127.0.0.1', 4100],
    ['0', '127.0.0.1', 0],
    ['localhost:80', 'localhost', 80],
    ['[::1]:4000', '::1', 4000],
  ])('reads the address %s', (listen, host, port) => {
    expect(parse({ server: { listen } }).server[0].listen).toEqual({ host, port })
  })

  test('reads sizes and durations', () => {
    const sizes = [1024, '1KiB', '1.5 MiB', '2MB'].map((max_buffered) => parse({ max_buffered }).max_buffered)
    const times = ['250ms', '1.5s', '2h', '1d'].map((shutdown_timeout) => parse({ shutdown_timeout }).shutdown_timeout)
    expect(sizes).toEqual([1024, 1024, 1_572_864, 2_000_000])
    expect(times).toEqual([250, 1500, 7_200_000, 86_400_000])
  })

  test('takes numbers, flags and parts of text from the environment', () => {
    const config = parse(
      {
        server: { listen: 'localhost:${{ env.PORT }}', identity_check: '${{env.ON}}' },
        routes: [{ exit: { to: 'main', weight: '${{env.WEIGHT}}' } }],
      },
      { PORT: '8080', ON: 'true', WEIGHT: '2.5' },
    )
    expect(config.server[0]).toMatchObject({ listen: { port: 8080 }, identity_check: true })
    expect(config.routes[0].exit).toEqual([{ to: 'main', weight: 2.5 }])
  })

  test.each(['none', 'caller', '$&', '${{env.KEY}}'])('a secret that reads %s stays a secret', (KEY) => {
    const config = parse(withClient({ key: '${{env.KEY}}' }), { KEY })
    expect(config.clients.get('main').key).toEqual({ secret: KEY })
    expect(config.spends_own_keys).toBe(true)
  })

  test('keeps tenant keys only as digests', () => {
    const { tenants, metering, has_router } = parse({
      tenants: { acme: { keys: ['one', `sha256:${digestOf('two').toUpperCase()}`] } },
    })
    expect(tenants.get('acme').keys).toEqual([digestOf('one'), digestOf('two')])
    expect(digestOf('test')).toBe('9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08')
    expect({ metering, has_router }).toEqual({ metering: true, has_router: true })
  })

  test('names from Object.prototype are ordinary, before and after structuredClone', () => {
    const clients = Object.fromEntries([['__proto__', main]])
    const config = parse({ routes: [{ exit: '__proto__' }], clients, tenants: { constructor: { keys: 'k' } } })
    expect([...config.clients.keys(), ...config.tenants.keys()]).toEqual(['__proto__', 'constructor'])
    expect(structuredClone(config)).toEqual(config)
    expect(errorOf({ routes: [{ exit: 'toString' }] })).toContain('unknown client "toString"')
    expect(errorOf(withClient({ key: '${{env.toString}}' }))).toContain('toString is not set')
  })

  test.each([
    [{ headers: { 'X-Api-Key': 'k' } }, true],
    [{ query: { sig: 'k' } }, true],
    [{ headers: { 'x-title': 'app' }, query: { 'api-version': '1' } }, false],
  ])('knows whether %j spends a key of its own', (settings, spends) => {
    expect(parse(withClient(settings)).spends_own_keys).toBe(spends)
  })

  test('normalises a Redis store', () => {
    expect(parse({ store: { url: 'redis://127.0.0.1:1', timeout: '1s' } }).store).toEqual({
      url: 'redis://127.0.0.1:1',
      timeoutMs: 1000,
      leaseMs: 30_000,
      on_failure: 'deny',
    })
  })

  test('the built-in configs are valid and hold no key', () => {
    for (const upstream of [undefined, 'http://127.0.0.1:1']) {
      expect(parseConfig(defaultConfig(upstream)).spends_own_keys).toBe(false)
    }
  })
})

describe('refusing', () => {
  const own = withClient({ key: 'sk-1' })
  const acme = (settings) => ({ tenants: { acme: { keys: 'k', ...settings } } })
  const narrowed = (tenant, project) => acme({ routing: tenant, projects: { web: { keys: 'w', routing: project } } })

  // biome-ignore format: a case a line
  test.each([
    [{ model_list: [] }, '"model_list" is a LiteLLM setting: write routes and clients in its place (see docs/litellm.md)'],
    [{ rotues: [] }, 'unknown setting "rotues": did you mean "routes"?'],
    [{ routes: undefined }, 'routes: is required'],
    [{ routes: [] }, 'routes: is empty'],
    [{ routes: [{}] }, 'routes[0].exit: is required'],
    [{ routes: [{ exit: 'mian' }] }, 'routes[0].exit: unknown client "mian": did you mean "main"?'],
    [{ routes: [{ when: { model: 4 }, exit: 'main' }] }, 'routes[0].when.model: must be text: put it in quotes'],
    [{ routes: [{ when: { path: 'v1/*' }, exit: 'main' }] }, 'routes[0].when.path: must start with / or *'],
    [{ routes: [{ with: { strategy: 'lowest-cost' }, exit: 'main' }] }, 'did you mean "lowest_cost"?'],
    [{ routes: [{ exit: { to: 'main', weight: 0 } }] }, 'routes[0].exit.weight: must be above 0'],
    [{ routes: [{ when: { dialect: 'gemini' }, exit: 'main' }] }, 'can never be served: no exit speaks gemini'],
    [{ routes: [{ exit: 'main' }, { when: { model: 'm' }, exit: 'main' }] }, 'routes[1]: can never match'],
    [{ ...acme({}), routes: [{ when: { tenant: 'acne' }, exit: 'main' }] }, 'unknown tenant "acne": did you mean "acme"?'],
    [{ clients: { 'my client': main }, routes: [{ exit: 'my client' }] }, 'since it is sent in a header'],
    [withClient({ dialect: 'OpenAI' }), 'clients.main.dialect: unknown dialect "OpenAI": did you mean "openai"?'],
    [withClient({ api_key: 'k' }), 'clients.main: unknown setting "api_key": did you mean "key"?'],
    [withClient({ key: undefined }), 'clients.main.key: is required'],
    [withClient({ key: '' }), 'clients.main.key: is empty'],
    [withClient({ key: 'None' }), 'must be in lower case'],
    [withClient({ key: 'a\nb' }), 'has a space, a line break'],
    [withClient({ key: '${OPENAI_API_KEY}' }), 'is not a reference: write ${{env.NAME}}'],
    [withClient({ key: 'os.environ/KEY' }), 'is not a reference'],
    [withClient({ key: '${{secrets.KEY}}' }), 'neither ${{env.NAME}} nor ${{file.PATH}}'],
    [withClient({ url: 'localhost:8000' }), 'must be a URL that starts with http:// or https://'],
    [withClient({ url: 'http://u:p@host' }), 'must not hold credentials'],
    [withClient({ url: 'http://host?a=1' }), 'must not have a query'],
    [withClient({ url: 'http://host#a' }), 'must not have a fragment'],
    [withClient({ headers: { Host: 'a' } }), 'clients.main.headers.Host: is a hop-by-hop or framing header'],
    [withClient({ headers: { 'x a': 'a' } }), 'is not a valid header name'],
    [withClient({ headers: { 'x-a': 'a\r\nb: c' } }), 'which a header cannot carry'],
    [withClient({ key_header: 'connection' }), 'hop-by-hop'],
    [withClient({ key: 'k', key_header: 'api-key', headers: { 'api-key': 'j' } }), 'is the `key_header`'],
    [withClient({ proxy: 'socks5://host' }), 'must be `none` or a URL'],
    [withClient({ ca: '-----BEGIN nothing' }), 'does not hold a PEM certificate'],
    [withClient({ timeouts: { idle: 30 } }), 'must be a duration above zero with its unit'],
    [withClient({ timeouts: { idle: '25d' } }), 'must be at most 24d'],
    [{ server: { listen: ':4000' } }, 'server.listen: must be HOST:PORT'],
    [{ server: { listen: 70_000 } }, 'server.listen: must be HOST:PORT'],
    [{ server: [{}, {}] }, 'server[1].listen: is also the address of server[0]'],
    [{ server: { max_body: 'lots' } }, 'must be a size'],
    [{ ...own, server: { listen: '0.0.0.0:1' } }, 'anyone could spend the key of clients.main'],
    [{ ...own, server: { listen: '127.0.0.1.example.com:1' } }, 'is off loopback'],
    [{ ...acme({}), server: { auth: 'none' } }, 'server.auth: cannot be `none` when there are tenants'],
    [{ ...acme({}), metering: false }, 'metering: cannot be off'],
    [{ admin: { listen: '[::]:1' } }, '`admin.token` is required'],
    [acme({ keys: 'sha256:abc' }), 'must have 64 hex digits'],
    [acme({ projects: { web: { keys: `sha256:${digestOf('k')}` } } }), 'web.keys: is also a key of tenants.acme'],
    [acme({ limits: { usd_per_day: -1 } }), 'must be at least 0'],
    [acme({ limits: { concurrent_requests: 1.5 } }), 'must be a whole number'],
    [acme({ routing: { data_residency: 'strict' } }), 'is `strict`, which needs a `region`'],
    [{ routing: { data_residency: 'strict' } }, 'routing.data_residency: is `strict`'],
    [{ routing: { enforce: {} } }, 'must have either `model` or `class`'],
    [{ routing: { enforce: { class: 'fastt' } } }, 'unknown class "fastt": did you mean "fast"?'],
    [{ routing: { weights: { cost: 0 } } }, 'must have a weight above zero'],
    [{ models: { m: { class: 'frontir' } } }, 'did you mean "frontier"?'],
    [narrowed({ region: 'eu' }, { region: 'us' }), "projects.web.routing.region: contradicts the tenant's"],
    [narrowed({ region: 'eu' }, { data_residency: 'preferred' }), "data_residency: contradicts the tenant's"],
    [narrowed({ local_only: true }, { local_only: false }), "local_only: contradicts the tenant's"],
    [narrowed({ enforce: { class: 'fast' } }, { enforce: { model: 'm' } }), "enforce: contradicts the tenant's"],
    [narrowed({ allow_providers: ['a'] }, { allow_providers: ['b'] }), "allow_providers: contradicts the tenant's"],
    [{ store: { path: 'a', url: 'redis://host' } }, 'store.url: cannot go with `path`'],
    [{ store: { url: 'redis://host/spend' } }, 'can have only a database number'],
    [{ models: { m: { price: { output: 1 } } } }, 'models.m.price: needs `input`'],
    [{ store: { on_failure: 'allow' } }, 'store.on_failure: is for Redis'],
  ])('%j', (changes, expected) => {
    const message = errorOf(changes)
    expect(message).toContain(expected)
    expect(message.split('\n')).toHaveLength(1)
  })

  test.each([
    { ...own, server: { listen: '0.0.0.0:1', auth: 'none' } },
    { ...own, ...acme({}), server: { listen: '0.0.0.0:1' } },
    { ...own, server: [{ listen: '[::1]:1' }, { listen: '127.8.8.8:1' }] },
    { server: { listen: '0.0.0.0:1' } },
    { routing: { data_residency: 'strict' }, ...acme({ routing: { region: 'eu' } }) },
    { routing: { class_map: { house: 'm' }, enforce: { class: 'house' } }, models: { m: { class: 'house' } } },
    narrowed({ allow_models: ['gpt-*'] }, { allow_models: ['*-mini'] }),
    { routes: [{ exit: 'main' }, { exit: 'other' }], clients: { main, other: { ...main, dialect: 'gemini' } } },
  ])('but accepts %j', (changes) => {
    expect(() => parse(changes)).not.toThrow()
  })

  test('says which variable is unset or empty', () => {
    const client = withClient({ key: '${{env.OPENAI_KEY}}' })
    expect(errorOf(client, { OPENAI_KYE: 'k' })).toBe(
      'clients.main.key: the environment variable OPENAI_KEY is not set (OPENAI_KYE is)',
    )
    expect(errorOf(client, { OPENAI_KEY: ' ' })).toBe('clients.main.key: the environment variable OPENAI_KEY is empty')
  })

  test('never shows a secret, wherever it is put by mistake', () => {
    const at = '${{env.SECRET}}'
    const settings = ['dialect', 'url', 'key_header', 'ca', 'proxy', 'local', 'timeouts', 'headers']
    const mistakes = [
      ...settings.map((name) => withClient({ [name]: at })),
      withClient({ key: `${at} ${at}` }),
      withClient({ 'key:hunter2': null }),
      withClient({ url: 'http://user:hunter2@host' }),
      { routes: [{ when: { tenant: at, dialect: at }, exit: 'main' }] },
      { routes: [{ exit: at }], store: { url: at }, server: { listen: at, tls: { cert: at, key: at } } },
      { server: { tls: { key: 'hunter2' } } },
      { tenants: { a: { keys: at }, b: { keys: at } } },
    ]
    for (const mistake of mistakes) expect(errorOf(mistake, { SECRET: 'hunter2/"' })).not.toContain('hunter2')
  })
})
