import { execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { connect } from 'node:net'
import { dirname, join } from 'node:path'
import { pipeline } from 'node:stream'
import { Credential } from '@throughline/backends'
import { sized } from '@throughline/spec'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { certificates } from './support/certificates.ts'
import { AWS_ENV, onGoogle } from './support/cloud-env.ts'
import { home, setEnv } from './support/cloud-guards.ts'
import { tokenReply, verifiedScope } from './support/clouds.ts'
import { until } from './support/gateway.ts'
import { replying, startProvider } from './support/provider.ts'

/** Long enough that a library would hand back a token that it had kept. */
const LIFETIME_S = 3600
const ROLE = 'arn:aws:iam::123456789012:role/gateway'
const AWS = { from: 'aws', region: 'us-east-1', service: 'bedrock' }
const REQUEST = { method: 'POST', host: 'provider.test', target: '/', body: [] }

/** One server for every source. Each has its own tokens, since a library may retry after its test is over. */
const issuers = new Map()
function issue(request, response) {
  if (request.url.endsWith('/api/token') || request.url.endsWith('/security-credentials/')) return response.end('role')
  const [, tenant] = /^(.*)\/v2.0\/.well-known/.exec(request.url) ?? []
  if (tenant) {
    const at = `${secure.url}${tenant}/oauth2/v2.0`
    const endpoints = { token_endpoint: `${at}/token`, authorization_endpoint: at, jwks_uri: at, issuer: at }
    return replying(sized(200, endpoints))(request, response)
  }
  const issuer = [...issuers.values()].find(({ asks }) => asks.test(`${request.url} ${request.text}`))
  if (!issuer || issuer.state === 'dead') return request.socket.destroy()
  const answer = () => replying(issuer.reply(`token${++issuer.issued}`))(request, response)
  if (issuer.state === 'slow') issuer.waiting.push(answer)
  else answer()
}
const server = await startProvider(issue)
const secure = await startProvider(issue, { tls: certificates() })
// Google's files cannot name another token server, so the mock is also a proxy whose every tunnel leads to itself.
server.server.on('connect', (_, socket) => {
  socket.write('HTTP/1.1 200 OK\r\n\r\n')
  pipeline(socket, connect(Number(new URL(secure.url).port), '127.0.0.1'), socket, () => {})
})
Object.assign(process.env, {
  HTTPS_PROXY: server.url,
  NO_PROXY: '127.0.0.1,localhost',
  NODE_TLS_REJECT_UNAUTHORIZED: '0',
})
afterAll(() => Promise.all([server.close(), secure.close()]))
// Loading is not part of any wait below.
beforeAll(() =>
  Promise.all(['aws', 'azure', 'google'].map((it) => import(`../packages/backends/src/credentials/${it}.ts`))),
)

function file(name, content, mode = 0o600) {
  const path = join(home, name)
  mkdirSync(dirname(path), { recursive: true })
  writeFileSync(path, typeof content === 'string' ? content : JSON.stringify(content), { mode })
  return path
}

/** A stand-in for a cloud's command, which prints what the server says to its name and arguments. */
function program(name) {
  const script = `#!${process.execPath}
    require('node:http').get('${server.url}/${name}/' + process.argv.slice(2).join('/'), (it) => it.pipe(process.stdout))`
  return { PATH: dirname(file(`bin/${name}`, script, 0o700)) }
}

const expiry = () => new Date(Date.now() + LIFETIME_S * 1000)
const oauth = (token) => tokenReply(token, LIFETIME_S)
const awsJson = (id) =>
  sized(200, { Version: 1, Code: 'Success', AccessKeyId: id, SecretAccessKey: 's', Token: 't', Expiration: expiry() })
const sts = (action) => (id) =>
  sized(
    200,
    `<${action}Response><${action}Result><Credentials><AccessKeyId>${id}</AccessKeyId><SecretAccessKey>s</SecretAccessKey>` +
      `<SessionToken>t</SessionToken><Expiration>${expiry().toISOString()}</Expiration></Credentials></${action}Result></${action}Response>`,
    ['Content-Type', 'text/xml'],
  )
const entra = (tenant, proof, env) => ({
  identity: { from: 'azure' },
  asks: new RegExp(`/${tenant}/oauth2/v2.0/token.*ai.azure.com.*${proof}`),
  reply: oauth,
  env: {
    AZURE_AUTHORITY_HOST: secure.url,
    AZURE_TENANT_ID: tenant,
    AZURE_CLIENT_ID: 'app',
    ...env,
  },
})
const googleFile = (asks, content) => ({
  identity: { from: 'google' },
  asks,
  reply: oauth,
  env: { GOOGLE_APPLICATION_CREDENTIALS: file(`${content.type}.json`, content) },
})

/** A key and its certificate. Both clouds take only RSA. */
const NEW_PEM = `req -x509 -config /dev/null -newkey rsa:2048 -nodes -subj /CN=app -keyout ${home}/pem -out ${home}/pem`
execFileSync('openssl', NEW_PEM.split(' '), { stdio: 'pipe' })

const startUrl = 'https://login.test/start'
file(`.aws/sso/cache/${createHash('sha1').update(startUrl).digest('hex')}.json`, {
  accessToken: 'a',
  expiresAt: '2999-01-01T00:00:00Z',
})
file(
  '.aws/config',
  `[profile sso]\nsso_start_url=${startUrl}\nsso_region=us-east-1\nsso_account_id=1\nsso_role_name=r\n` +
    '[profile helper]\ncredential_process=keys --json\n[profile broken]\ncredential_process=echo Log in first >&2; exit 1 # hush\n',
)

const SOURCES = {
  'AWS container': {
    identity: AWS,
    asks: /^\/container/,
    reply: awsJson,
    env: { AWS_CONTAINER_CREDENTIALS_FULL_URI: `${server.url}/container` },
  },
  'AWS instance': {
    identity: AWS,
    asks: /security-credentials\/role/,
    reply: awsJson,
    env: { AWS_EC2_METADATA_SERVICE_ENDPOINT: server.url, AWS_EC2_METADATA_DISABLED: 'false' },
  },
  'AWS web identity': {
    identity: AWS,
    asks: /WebIdentityToken=jwt/,
    reply: sts('AssumeRoleWithWebIdentity'),
    env: { AWS_ENDPOINT_URL_STS: server.url, AWS_ROLE_ARN: ROLE, AWS_WEB_IDENTITY_TOKEN_FILE: file('jwt', 'jwt') },
  },
  'AWS role_arn': {
    identity: { ...AWS, roleArn: ROLE },
    asks: /RoleSessionName=throughline/,
    reply: sts('AssumeRole'),
    env: { AWS_ENDPOINT_URL_STS: server.url, AWS_ACCESS_KEY_ID: 'own', AWS_SECRET_ACCESS_KEY: 's' },
  },
  'AWS single sign-on': {
    identity: { ...AWS, profile: 'sso' },
    asks: /^\/federation\/credentials/,
    reply: (accessKeyId) =>
      sized(200, { roleCredentials: { accessKeyId, secretAccessKey: 's', sessionToken: 't', expiration: +expiry() } }),
    env: { AWS_ENDPOINT_URL_SSO: server.url },
  },
  'AWS credential_process': {
    identity: { ...AWS, profile: 'helper' },
    asks: /^\/keys\/--json/,
    reply: awsJson,
    env: program('keys'),
  },
  'Google key file': googleFile(/token grant_type=\S*jwt-bearer/, {
    type: 'service_account',
    client_email: 'a@b.test',
    private_key: readFileSync(`${home}/pem`, 'utf8'),
  }),
  'Google user login': googleFile(/token .*refresh_token=hush/, {
    type: 'authorized_user',
    client_id: 'a',
    client_secret: 'b',
    refresh_token: 'hush',
    quota_project_id: 'payer',
  }),
  'Google instance': {
    identity: { from: 'google' },
    asks: /^\/computeMetadata.*cloud-platform/,
    reply: oauth,
    env: onGoogle(server.url),
  },
  'Google workload federation': {
    identity: { from: 'google' },
    asks: /^\/exchange .*subject_token=jwt/,
    reply: oauth,
    env: {
      GOOGLE_APPLICATION_CREDENTIALS: file('federation.json', {
        type: 'external_account',
        audience: '//iam.test/projects/1/locations/global/workloadIdentityPools/p/providers/p',
        subject_token_type: 'urn:ietf:params:oauth:token-type:jwt',
        token_url: `${server.url}/exchange`,
        credential_source: { file: file('jwt', 'jwt') },
      }),
    },
  },
  'Azure instance': {
    identity: { from: 'azure' },
    asks: /^\/metadata\/identity.*ai.azure.com/,
    reply: oauth,
    env: { AZURE_POD_IDENTITY_AUTHORITY_HOST: server.url },
  },
  'Azure client secret': entra('by-secret', 'client_secret=hush', { AZURE_CLIENT_SECRET: 'hush' }),
  'Azure certificate': entra('by-certificate', 'client_assertion=ey', {
    AZURE_CLIENT_CERTIFICATE_PATH: `${home}/pem`,
  }),
  'Azure CLI': {
    identity: { from: 'azure' },
    asks: /^\/az\/account\/get-access-token.*ai.azure.com/,
    reply: (accessToken) => sized(200, { accessToken, expires_on: Math.floor(expiry() / 1000) }),
    env: { AZURE_TOKEN_CREDENTIALS: 'AzureCliCredential', ...program('az') },
  },
  'Azure workload identity': entra('by-file', 'client_assertion=jwt', {
    AZURE_FEDERATED_TOKEN_FILE: file('jwt', 'jwt'),
  }),
}

function clocked(identity, waitMs = 20_000) {
  const warnings = []
  let skipped = 0
  const credential = new Credential(identity, {
    now: () => Date.now() + skipped,
    warn: (it) => warnings.push(it),
    waitMs,
  })
  const authorize = (request = REQUEST) => credential.authorize('cloud', request)
  const token = async () => /(?:Bearer |Credential=)(\w+)/.exec((await authorize()).headers.join(' '))[1]
  return { authorize, token, warnings, advance: (seconds) => (skipped += seconds * 1000) }
}

function start(name, waitMs) {
  const { identity, env, ...source } = SOURCES[name]
  const issuer = { ...source, state: 'well', issued: 0, waiting: [] }
  issuers.set(name, issuer)
  setEnv(env)
  return { issuer, ...clocked(identity, waitMs) }
}

describe.for(Object.keys(SOURCES))('%s', (name) => {
  test('is fetched once for all who wait, fetched anew after a 401, and renewed while the old one serves', async () => {
    const { issuer, token, authorize, advance } = start(name)
    expect(new Set(await Promise.all(Array.from({ length: 20 }, token)))).toEqual(new Set(['token1']))
    expect(issuer.issued).toBe(1)
    const refused = await authorize()
    refused.onReply(401)
    expect(await token()).toBe('token2')
    advance(LIFETIME_S - 200)
    expect(await token()).toBe('token2')
    await until(async () => (await token()) === 'token3')
  })

  test('is not waited for long, and serves when it comes after all', async () => {
    const { issuer, token, warnings } = start(name, 20)
    issuer.state = 'slow'
    await expect(token()).rejects.toMatchObject({ message: expect.stringContaining('TimeoutError'), unsent: true })
    expect(warnings).toEqual([expect.stringContaining('no answer within 20 ms')])
    await until(() => issuer.waiting.length > 0)
    issuer.state = 'well'
    for (const answer of issuer.waiting) answer()
    expect(await until(() => token().catch(() => {}))).toMatch(/^token/)
  })

  test('outlasts its server until it expires', async () => {
    const { issuer, token, advance, warnings } = start(name, 100)
    const first = await until(() => token().catch(() => {}))
    issuer.state = 'dead'
    advance(LIFETIME_S - 30)
    expect(await token()).toBe(first)
    advance(30)
    await expect(token()).rejects.toMatchObject({
      fault: 'connection',
      message: expect.stringContaining('"cloud" got no credential'),
    })
    expect(warnings.join()).toMatch(/^Cannot get a credential/)
    expect(warnings.join()).not.toMatch(/token\d|hush|PRIVATE KEY/)
  })
})

test('a failure is not remembered for longer because the clock steps back', async () => {
  const { token, advance } = clocked(AWS)
  await expect(token()).rejects.toThrow()
  setEnv({ AWS_ACCESS_KEY_ID: 'later', AWS_SECRET_ACCESS_KEY: 's' })
  advance(-3600)
  expect(await token()).toBe('later')
})

test('each credential_process that hangs doubles the pause before the next', async () => {
  const { issuer, token, advance, warnings } = start('AWS credential_process', 1)
  issuer.state = 'slow'
  for (let seconds = 0; seconds < 120; seconds += 6) {
    await expect(token()).rejects.toThrow('TimeoutError')
    advance(6)
  }
  expect(warnings.length).toBe(4)
  await until(() => issuer.waiting.length === 4)
  const hung = issuer.waiting.splice(0)
  onTestFinished(() => hung.splice(0).map((answer) => answer()))

  // After a success, those that still hang delay no renewal.
  hung.pop()()
  issuer.state = 'well'
  expect(await until(() => token().catch(() => {}))).toBe('token1')
  advance(LIFETIME_S - 200)
  await until(async () => (await token()) === 'token2')
  advance(6)
  await until(async () => (await token()) === 'token3')
})

test('an AWS profile is read again, so that its file can be replaced', async () => {
  const write = (id) => file('.aws/credentials', `[team]\r\naws_access_key_id = ${id}\r\naws_secret_access_key = s\r\n`)
  const { token, advance } = clocked({ ...AWS, profile: 'team' })
  write('first')
  expect(await token()).toBe('first')
  write('second')
  advance(301)
  await until(async () => (await token()) === 'second')
})

test.for([
  ['aws', 'Could not load credentials from any providers'],
  ['google', 'Could not load the default credentials'],
])('with no identity on the machine, the log says so once: %s', async ([from, cause]) => {
  const { token, warnings } = clocked({ ...AWS, from })
  for (let i = 0; i < 3; i++) await expect(token()).rejects.toThrow(`no credential from ${from}`)
  expect(warnings).toEqual([expect.stringContaining(cause)])
})

test.for([
  ['mistyped', 'Could not resolve credentials using profile: [mistyped]'],
  ['broken', 'Log in first'],
])("the AWS profile %s does not give way to the machine's own role, and the log says why", async ([profile, cause]) => {
  start('AWS container')
  const { token, warnings } = clocked({ ...AWS, profile })
  await expect(token()).rejects.toThrow('no credential from aws')
  expect(warnings).toEqual([expect.stringContaining(cause)])
  expect(warnings[0]).not.toContain('hush')
})

test('the cause of a failure is logged, even if it comes after the wait', async () => {
  const { issuer, token, warnings } = start('Azure client secret', 1)
  issuer.reply = () => sized(401, { error: 'invalid_client', error_description: 'The secret has expired.' })
  await expect(token()).rejects.toThrow('TimeoutError')
  await until(() => warnings.join().includes('The secret has expired.'))
})

test('a signature covers the chunks, the path and the query, and keys may end in a newline', async () => {
  setEnv(Object.fromEntries(Object.entries(AWS_ENV).map(([name, value]) => [name, `${value}\r\n`])))
  const url = "/model/a%3A1%2Fb:c@(d)/invoke?b=2&a-b=%C3%A9*&a=x+y&a='&c&d=e=f?"
  const list = (await clocked(AWS).authorize({ ...REQUEST, target: url, body: [...'{}'].map((it) => Buffer.from(it)) }))
    .headers
  const headers = Object.fromEntries(list.flatMap((name, i) => (i % 2 ? [] : [[name, list[i + 1]]])))
  expect(headers['x-amz-security-token']).toBe(AWS_ENV.AWS_SESSION_TOKEN)
  const request = { method: 'POST', url, headers: { host: REQUEST.host, ...headers }, body: '{}' }
  expect(verifiedScope(request)).toBe('us-east-1/bedrock')
  for (const change of [{ body: '[]' }, { url: url.replace('invoke', 'x') }, { url: `${url}x` }]) {
    expect(verifiedScope({ ...request, ...change })).toBeUndefined()
  }
})

test('a file that is not JSON is not quoted in the log', async () => {
  setEnv({ GOOGLE_APPLICATION_CREDENTIALS: file('broken.json', '{"refresh_token": hush}') })
  const { token, warnings } = clocked({ from: 'google' })
  await expect(token()).rejects.toThrow('no credential from google')
  expect(warnings).toEqual(['Cannot get a credential from google: Unexpected token … is not valid JSON'])
})

test("a user's login names the project that pays, and its file may start with a byte order mark", async () => {
  const { authorize } = start('Google user login')
  const text = readFileSync(process.env.GOOGLE_APPLICATION_CREDENTIALS)
  setEnv({ GOOGLE_APPLICATION_CREDENTIALS: file('marked.json', `\ufeff${text}\r\n`) })
  expect((await authorize()).headers).toEqual(['authorization', 'Bearer token1', 'x-goog-user-project', 'payer'])
})
