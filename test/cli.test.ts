import { readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import manifest from '../package.json' with { type: 'json' }
import { post } from './support/caller.ts'
import { folderWith, runCli, serveCli, startCli, writeInto } from './support/cli.ts'
import { clientOf, tempFolder, testProvider } from './support/gateway.ts'

const chat = (url, headers?) => post(`${url}/v1/chat/completions`, { model: 'm', messages: [] }, headers)
const configFor = (provider, client = {}) => ({
  routes: [{ exit: 'main' }],
  clients: { main: clientOf(provider, client) },
})

describe('usage', () => {
  test('every command has an example in its help and a section in the manual', async () => {
    const { stdout } = await runCli(['--help'])
    const commands = [...stdout.matchAll(/^ {2}(\w+) \[options]/gm)].map(([, name]) => name)
    expect(commands.toSorted()).toEqual([
      'check',
      'demo',
      'explain',
      'grant',
      'import',
      'init',
      'key',
      'serve',
      'spend',
      'verify',
    ])
    const manual = readFileSync(new URL('../docs/commands.md', import.meta.url), 'utf8')
    for (const name of commands) {
      const help = await runCli([name, '--help'])
      expect(help.stdout).toContain(`Examples:\n  throughline ${name}`)
      const section = manual.split('\n## ').find((text) => text.startsWith(`\`${name}\``))
      for (const [flag] of help.stdout.matchAll(/--(?!help)[a-z-]+/g)) expect(section).toContain(flag)
    }
  })

  test('prints the version', async () => {
    expect((await runCli(['--version'])).stdout).toBe(`${manifest.version}\n`)
  })

  test.each([
    [['check', '-c', ''], 'It must name a file'],
    [['grant', '--tenant', 'acme', '--usd', '0.00'], 'It must be a number of dollars above 0'],
    [['chekc'], "unknown command 'chekc'\n(Did you mean check?)"],
    [['--upstraem', 'x'], 'Did you mean --upstream?'],
    [['--workers', '0'], 'a whole number from 1'],
    [['--listen', 'everywhere'], '--listen: must be HOST:PORT'],
    [['--upstream', 'localhost:8000'], '--upstream: must be a URL that starts with http://'],
    [['-c', 'gone.yaml'], 'gone.yaml: cannot read it: no such file or directory'],
    [['-c', 'a.yaml', '--upstream', 'http://127.0.0.1:1'], 'cannot be used with'],
  ])('refuses %j', async (args, message) => {
    expect(await runCli(args)).toEqual({ code: 1, stdout: '', stderr: expect.stringContaining(message) })
  })
})

describe('serve', () => {
  test('is the default command, and relays to --upstream with the key of the caller', async () => {
    const provider = await testProvider()
    const cli = startCli(['--upstream', provider.url, '--listen', '0'])
    const { url } = await cli.logged('listening')
    expect((await chat(url, { authorization: 'Bearer mine' })).status).toBe(200)
    expect(provider.last.headers.authorization).toBe('Bearer mine')
    expect(await cli.stop()).toMatchObject({ code: 0, stderr: '' })
    expect(cli.logs).toContainEqual(expect.objectContaining({ model: 'm', status: 200 }))
  })

  test('uses ./throughline.yaml, and keeps its secrets out of the log', async () => {
    const provider = await testProvider()
    const cwd = folderWith({ 'throughline.yaml': configFor(provider, { key: '${{env.KEY}}' }) })
    const cli = await serveCli([], { cwd, env: { KEY: 'hunter2' } })
    await chat(cli.url)
    expect(provider.last.headers.authorization).toBe('Bearer hunter2')
    expect((await cli.stop()).stdout).not.toContain('hunter2')
  })

  test('does not fall back to the built-in config when ./throughline.yaml is a broken link', async () => {
    const cwd = tempFolder()
    symlinkSync('gone.yaml', join(cwd, 'throughline.yaml'))
    expect(await runCli(['check'], { cwd })).toMatchObject({ code: 1, stderr: expect.stringContaining('cannot read') })
  })

  test.each([1, 2])('says so when the port is in use, with %i workers', async (workers) => {
    const { url, port } = await testProvider()
    const { code, stderr } = await runCli(['--upstream', url, '--listen', `${port}`, '--workers', `${workers}`])
    expect(code).toBe(1)
    expect(stderr).toMatch(new RegExp(`^error: .*127.0.0.1:${port}.*in use.*\n$`))
  })

  test('will not spend its keys for the whole network because of --listen', async () => {
    const cwd = folderWith({ 'throughline.yaml': configFor({ url: 'http://127.0.0.1:1' }, { key: 'sk-1' }) })
    const { code, stderr } = await runCli(['--listen', '0.0.0.0:0'], { cwd })
    expect([code, stderr]).toEqual([1, expect.stringMatching(/^--listen: is off loopback.*auth: none/)])
  })
})

describe('check', () => {
  test('shows where the built-in config leads', async () => {
    const { code, stdout } = await runCli(['check'])
    expect(code).toBe(0)
    expect(stdout.match(/https?:\S+/g)).toEqual([
      'http://127.0.0.1:4000',
      'https://api.openai.com/v1/chat/completions',
      'https://api.anthropic.com/v1/messages',
      'https://generativelanguage.googleapis.com/v1beta/models/MODEL:generateContent',
      'http://127.0.0.1:11434/api/chat',
    ])
  })

  test('prints the URL that a request then reaches, and sends nothing itself', async () => {
    const provider = await testProvider()
    const client = { dialect: 'openai', url: `${provider.url}/api/paas/v4/`, key: 'hunter2', query: { sig: 'hunter2' } }
    const cwd = folderWith({ 'throughline.yaml': configFor(provider, client) })
    const { stdout } = await runCli(['check'], { cwd })
    expect(stdout).toContain(`main  openai  ${provider.url}/api/paas/v4/chat/completions?sig=***  key: secret`)
    expect(stdout).not.toContain('hunter2')
    expect(provider.requests).toEqual([])
    await chat((await serveCli([], { cwd })).url)
    expect(provider.last.url).toBe('/api/paas/v4/chat/completions?sig=hunter2')
  })

  test('marks an exit that is disabled', async () => {
    const config = configFor({ url: 'http://127.0.0.1:1' }, { key: 'none', enabled: false })
    const { stdout } = await runCli(['check'], { cwd: folderWith({ 'throughline.yaml': config }) })
    expect(stdout).toContain('key: none, disabled')
  })

  test.each(['check', 'serve'])('%s lists every error and exits with 1', async (command) => {
    const cwd = folderWith({
      'c.yaml': 'routes:\n  - exit: a\nclients:\n  b: { dialect: openai, key: none }\nmetring: true',
    })
    expect(await runCli([command, '-c', 'c.yaml'], { cwd })).toEqual({
      code: 1,
      stdout: '',
      stderr: `c.yaml:2:11: routes[0].exit: unknown client "a": did you mean "b"?
c.yaml:4:3: clients.b.url: is required
c.yaml:5:1: unknown setting "metring": did you mean "metering"?
`,
    })
  })
})

test('init writes a config that passes check, and never overwrites one', async () => {
  const cwd = tempFolder()
  const read = (name) => readFileSync(join(cwd, name), 'utf8')
  expect((await runCli(['init'], { cwd })).code).toBe(0)
  expect((await runCli(['check'], { cwd })).stdout).toMatch(/^throughline.yaml is valid/)
  const [, schema] = /\$schema=(\S+)/.exec(read('throughline.yaml'))
  expect(JSON.parse(read(schema)).required).toEqual(['routes', 'clients'])

  writeInto(cwd, 'throughline.yaml', 'mine')
  expect(await runCli(['init'], { cwd })).toMatchObject({ code: 1, stderr: expect.stringContaining('already exists') })
  expect(read('throughline.yaml')).toBe('mine')
})

test('key makes a key that its hash lets in', async () => {
  const { key, hash } = JSON.parse((await runCli(['key', '--json'])).stdout)
  const [, other] = /^key: +(\S+)/.exec((await runCli(['key'])).stdout)
  const config = { ...configFor(await testProvider(), { key: 'none' }), tenants: { acme: { keys: [hash] } } }
  const { url } = await serveCli([], { cwd: folderWith({ 'throughline.yaml': config }) })
  expect((await chat(url, { authorization: `Bearer ${key}` })).status).toBe(200)
  expect((await chat(url, { authorization: `Bearer ${other}` })).status).toBe(401)
})

test.each([[['explain', '--dialect', 'openai', '--model', 'm']], [['spend']]])(
  '%j needs no provider key',
  async (args) => {
    const config = { ...configFor({ url: 'http://127.0.0.1:1' }, { key: '${{env.UNSET}}' }), metering: true }
    expect(await runCli(args, { cwd: folderWith({ 'throughline.yaml': config }) })).toMatchObject({
      code: 0,
      stderr: '',
    })
  },
)
