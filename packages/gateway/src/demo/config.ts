import { randomBytes } from 'node:crypto'
import type { ConfigInput } from '../config/index.ts'

type Backend = 'openai' | 'azure' | 'anthropic' | 'gpu-1' | 'gpu-2' | 'gpu-3'
export type Account = 'you' | 'search' | 'agents' | 'interns' | 'globex' | 'trial'

const secret = randomBytes(6).toString('hex')

export const MANAGE_TOKEN = `demo-manage-${secret}`

export function keyOf(account: Account): string {
  return `demo-${account}-${secret}`
}

/** Fixed here, so that the demo does not change with the catalogue. */
export const PRICES = {
  'gpt-5': { input: 1.25, output: 10 },
  'gpt-5-mini': { input: 0.25, output: 2 },
  'claude-sonnet-4-5': { input: 3, output: 15 },
} as const

/** A small company's gateway. */
export function demoConfig(providers: Readonly<Record<Backend, { readonly url: string }>>): ConfigInput {
  const mock = (backend: Backend): { url: string; key: string; proxy: string } => ({
    url: providers[backend].url,
    key: 'none',
    proxy: 'none',
  })
  const gpu = (backend: Backend): ConfigInput['clients'][string] => ({
    ...mock(backend),
    dialect: ['openai', 'anthropic'],
    local: true,
    limits: { concurrent_requests: 2 },
  })
  const gpus = ['gpu-1', 'gpu-2', 'gpu-3'] as const
  const capabilities = ['chat']
  return {
    routes: [
      { when: { dialect: 'openai', model: 'gpt-*' }, exit: ['openai', 'azure'] },
      { when: { dialect: 'anthropic', model: 'claude-*' }, exit: 'anthropic' },
      { when: { model: 'house' }, with: { model: 'qwen3-8b', strategy: 'cache_aware' }, exit: [...gpus] },
      { when: { model: 'qwen*' }, with: { strategy: 'least_busy' }, exit: [...gpus] },
    ],
    clients: {
      openai: { ...mock('openai'), dialect: 'openai', region: 'us' },
      azure: { ...mock('azure'), dialect: 'openai', region: 'eu' },
      anthropic: { ...mock('anthropic'), dialect: 'anthropic', region: 'us' },
      ...Object.fromEntries(gpus.map((name) => [name, gpu(name)])),
    },
    models: {
      'gpt-5': { capabilities, class: 'frontier', quality: 0.95, price: PRICES['gpt-5'] },
      'gpt-5-mini': { capabilities, class: 'fast', quality: 0.8, price: PRICES['gpt-5-mini'] },
      'claude-sonnet-4-5': { capabilities, class: 'frontier', quality: 0.93, price: PRICES['claude-sonnet-4-5'] },
      'qwen3-8b': { capabilities, class: 'fast', quality: 0.55 },
    },
    tenants: {
      you: { keys: keyOf('you') },
      acme: {
        routing: { weights: { cost: 0.3, latency: 0.2, quality: 0.5 }, auto_downgrade: true },
        limits: { usd_per_month: 400 },
        project_defaults: { limits: { usd_per_day: 2 } },
        projects: {
          search: { keys: keyOf('search'), limits: { usd_per_day: 5 } },
          agents: { keys: keyOf('agents'), limits: { usd_per_day: 10 } },
          interns: { keys: keyOf('interns'), limits: { usd_per_day: 0.5 } },
        },
      },
      globex: {
        keys: keyOf('globex'),
        routing: { region: 'eu', data_residency: 'strict' },
        limits: { usd_per_day: 25 },
      },
      trial: { keys: keyOf('trial'), limits: { usd_per_day: 0.03 } },
    },
  }
}
