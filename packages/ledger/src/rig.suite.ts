import { onTestFinished } from 'vitest'
import { readSpend } from '../../../test/support/spend.ts'
import { openEmbeddedStore, openRedisStore } from './index.ts'

export const NOON = Date.parse('2030-01-30T12:00:00Z')
export const DAY = 86_400_000
export const BOUND = { exit: 'a', model: 'm' }

export const payerOf = (tenantLimits = {}, projectLimits = {}, project = 'web', tenant = 'acme') => ({
  tenant,
  project,
  tenantLimits,
  projectLimits,
})
export const TARGET = { client: 'a', model: 'm' }
export const lineOf = (model, cost, counts = {}) => ({
  model,
  cost,
  inputTokens: 0,
  outputTokens: 0,
  cacheReadTokens: 0,
  cacheWriteTokens: 0,
  ...counts,
})
export const chargeOf = (payer, cost, inputTokens = 0, model = 'm') => ({
  payer,
  client: 'a',
  estimated: false,
  lines: [lineOf(model, cost, { inputTokens })],
})
export const responseKey = (id, tenant = 'acme') => ({ kind: 'response', tenant, id })

/** A store of either kind, with a clock to set, that is closed when the test ends. */
export async function rig(settings, clock = { now: NOON }) {
  const notices = []
  const breakers = []
  const options = {
    now: () => clock.now,
    onNotice: (level, message) => notices.push(`${level}: ${message}`),
    onBreaker: (breaker) => breakers.push(breaker),
  }
  const store = await ('path' in settings
    ? openEmbeddedStore({ durable: true, ...settings }, options)
    : openRedisStore(settings, options))
  onTestFinished(() => store.close())
  return {
    store,
    settings,
    clock,
    notices,
    breakers,
    reserve: (payer, cost = 0, tokens = 0) => store.reserve(payer, TARGET, { cost, tokens }),
    async standing(project, tenant = 'acme') {
      const [{ spentToday, spentThisMonth, reserved, inFlight }] = await store.standings([{ tenant, project }])
      return { spentToday, spentThisMonth, reserved, inFlight }
    },
    async rows(range) {
      await store.standings([])
      return readSpend(settings, range)
    },
  }
}
