import { sized } from '@throughline/spec'
import { describe, expect, test } from 'vitest'
import { parse } from 'yaml'
import { post, send } from './support/caller.ts'
import { folderWith, runCli } from './support/cli.ts'
import { failing } from './support/exits.ts'
import { testGateway, testProvider } from './support/gateway.ts'
import { blocksOf, withSecrets } from './support/pages.ts'
import { answering, type Provider, replying } from './support/provider.ts'
import { CHAT, expectRefusal, MESSAGES } from './support/requests.ts'

const DAY_MS = 86_400_000
const down = failing(503)

/** Runs the config under a heading, on loopback, with a mock provider in the place of each client's origin. */
async function runRecipe(heading: string, page = 'docs/recipes.md') {
  const block = blocksOf(page).find((block) => block.heading === heading && block.language === 'yaml')
  const config = parse(withSecrets(block.code))
  const providers: Record<string, Provider> = {}
  for (const [name, client] of Object.entries(config.clients)) {
    providers[name] = await testProvider()
    client.url = client.url.replace(new URL(client.url).origin, providers[name].url)
  }
  if (config.server) config.server.listen = '127.0.0.1:0'
  if (config.admin) config.admin.listen = '127.0.0.1:0'
  const gateway = await testGateway(config, { now: () => Date.UTC(2027, 0, 1, 12) })
  const cli = async (...args: string[]) =>
    (await runCli(args, { cwd: folderWith({ 'throughline.yaml': gateway.config }) })).stdout
  return {
    gateway,
    providers,
    cli,
    ask: (path: string, model: string, key: string) =>
      post(gateway.url + path, { model, max_tokens: 100, messages: MESSAGES }, { authorization: `Bearer ${key}` }),
    /** Dollars by that column of `throughline spend`. */
    async spent(by: string) {
      await gateway.close()
      const rows = JSON.parse(await cli('spend', '--by', by, '--json'))
      return Object.fromEntries(rows.map((row) => [row[by], row.usd]))
    },
  }
}

const exitOf = ({ status, headers }) => [status, headers['x-throughline-exit']]

test("the README's config", async () => {
  const { ask, providers } = await runRecipe('Throughline', 'README.md')
  expect(exitOf(await ask(CHAT, 'gpt-5', 'any'))).toEqual([200, 'openai'])
  expect(providers.openai.last.headers.authorization).toBe('Bearer secret-OPENAI_API_KEY')
  expect(exitOf(await ask('/v1/messages', 'claude-haiku-4-5', 'mine'))).toEqual([200, 'anthropic'])
  expect(exitOf(await ask(CHAT, 'llama3', 'any'))).toEqual([200, 'ollama'])
  providers.openai.handler = down
  expect(exitOf(await ask(CHAT, 'gpt-5', 'any'))).toEqual([200, 'ollama'])
  expect(providers.ollama.last.json.model).toBe('qwen3')
})

test('the Azure backend serves both kinds of client', async () => {
  const { ask, providers } = await runRecipe('Azure', 'docs/clients.md')
  await ask('/openai/deployments/gpt-5/chat/completions?api-version=2024-10-21', 'gpt-5', 'any')
  expect(providers.azure.last.url).toBe('/openai/deployments/prod-gpt5/chat/completions?api-version=2024-10-21')
  await ask(CHAT, 'gpt-5', 'any')
  expect(providers.azure.last).toMatchObject({
    url: '/openai/v1/chat/completions',
    headers: { 'api-key': 'secret-AZURE_OPENAI_API_KEY' },
    json: { model: 'prod-gpt5' },
  })
})

describe('a solo developer', () => {
  test('each tool reaches its provider with its own key, and local models are free', async () => {
    const { gateway, ask, providers, spent } = await runRecipe('A solo developer')
    await ask('/v1/messages?beta=true', 'claude-haiku-4-5', 'claude-key')
    expect(providers.anthropic.last.headers.authorization).toBe('Bearer claude-key')
    await ask('/v1/responses', 'gpt-5', 'codex-key')
    expect(providers.openai.last.headers.authorization).toBe('Bearer codex-key')
    for (const path of ['/v1/messages', '/v1/responses', '/api/chat']) {
      expect(exitOf(await ask(path, 'qwen3-coder', 'own-key'))).toEqual([200, 'ollama'])
      expect(providers.ollama.last.rawHeaders.join()).not.toContain('own-key')
    }
    expect((await send(`${gateway.adminUrl}/`)).headers['content-type']).toContain('text/html')
    const usd = await spent('model')
    expect([usd['claude-haiku-4-5'], usd['gpt-5'], usd['qwen3-coder']].map(Math.sign)).toEqual([1, 1, 0])
  })

  test.each([429, 529])('Ollama answers when Anthropic says %i', async (status) => {
    const { ask, providers } = await runRecipe('A solo developer')
    providers.anthropic.handler = replying(sized(status, { type: 'error' }))
    expect(exitOf(await ask('/v1/messages', 'claude-haiku-4-5', 'claude-key'))).toEqual([200, 'ollama'])
    expect(providers.ollama.last.json.model).toBe('qwen3-coder')
    expect(providers.ollama.last.rawHeaders.join()).not.toContain('claude-key')
  })
})

describe('a team with per-person budgets', () => {
  async function team() {
    const recipe = await runRecipe('A team with per-person budgets')
    // Ten dollars a reply, at gpt-5's price.
    recipe.providers.openai.handler = answering({ tokens: { input: 0, output: 1_000_000 } })
    const as = (person: number) => recipe.ask(CHAT, 'gpt-5', `secret-DEV_${person}_KEY`)
    async function servedUntilRefused(person: number) {
      let served = 0
      while (served < 20 && (await as(person)).status === 200) served++
      return served
    }
    return { ...recipe, as, servedUntilRefused }
  }

  test("it takes a person's key, and providers see only the gateway's", async () => {
    const { ask, providers } = await team()
    expectRefusal(await ask(CHAT, 'gpt-5', 'stranger'), 401, 'unauthenticated')
    await ask('/v1/messages', 'claude-haiku-4-5', 'secret-DEV_1_KEY')
    expect(providers.anthropic.last.headers['x-api-key']).toBe('secret-ANTHROPIC_API_KEY')
    expect(providers.anthropic.last.rawHeaders.join()).not.toContain('DEV_1')
  })

  test('a model with no price is refused', async () => {
    const { ask } = await team()
    expect(expectRefusal(await ask(CHAT, 'unheard-of', 'secret-DEV_1_KEY'), 402, 'budget_exceeded')).toContain('price')
  })

  test('each person stops at their own budget until the next day', async () => {
    const { gateway, as, servedUntilRefused, spent } = await team()
    expect(await servedUntilRefused(1)).toBe(2)
    expect(expectRefusal(await as(1), 402, 'budget_exceeded')).toContain('usd_per_day')
    expect(await servedUntilRefused(2)).toBe(10)
    gateway.advance(DAY_MS / 2)
    expect((await as(1)).status).toBe(200)
    expect(await spent('project')).toEqual({ 'dev-1': 30, 'dev-2': 100 })
  })

  test("everyone stops at the team's budget", async () => {
    const { gateway, as, servedUntilRefused } = await team()
    for (let day = 0; day < 20; day++) {
      expect(await servedUntilRefused(2)).toBe(10)
      gateway.advance(DAY_MS)
    }
    expect(expectRefusal(await as(1), 402, 'budget_exceeded')).toContain('usd_per_month')
  })
})

describe('strict residency', () => {
  test('europe stays in the EU through an outage, and global does not have to', async () => {
    const { ask, providers } = await runRecipe('Strict residency')
    const europe = () => ask(CHAT, 'gpt-5', 'secret-EUROPE_KEY')
    expect(exitOf(await europe())).toEqual([200, 'azure-sweden'])
    providers['azure-sweden'].handler = down
    expect(exitOf(await europe())).toEqual([200, 'azure-france'])
    providers['azure-france'].handler = down
    expect((await europe()).status).toBe(503)
    expectRefusal(await ask('/v1/messages', 'claude-haiku-4-5', 'secret-EUROPE_KEY'), 403, 'forbidden')
    expect([...providers.openai.requests, ...providers.anthropic.requests]).toEqual([])
    expect(exitOf(await ask(CHAT, 'gpt-5', 'secret-GLOBAL_KEY'))).toEqual([200, 'openai'])
  })

  test("the page's explain command names what is excluded", async () => {
    const { cli } = await runRecipe('Strict residency')
    const { code } = blocksOf('docs/recipes.md').find(({ code }) => code.startsWith('throughline explain'))
    expect(await cli(...code.trim().split(' ').slice(1))).toMatch(/Excluded\n.*openai.*residency/)
  })
})
