import { parseConfig } from '@throughline/gateway'
import { expect, test } from 'vitest'
import { type ExplainOptions, explain } from '../packages/gateway/src/commands/explain.ts'
import { post } from './support/caller.ts'
import { printedBy } from './support/cli.ts'
import { failing } from './support/exits.ts'
import { as, flat, keyOf, tenantsOf, testFleet } from './support/fleet.ts'
import { testGateway } from './support/gateway.ts'
import type { SeenRequest } from './support/provider.ts'

const QUESTIONS: (Omit<ExplainOptions, 'dialect'> & { dialect?: string })[] = [
  { model: 'big', tenant: 'acme' },
  { model: 'house', tenant: 'acme', dialect: 'anthropic' },
  { model: 'house', tenant: 'acme', dialect: 'gemini' },
  { model: 'qwen:8b', tenant: 'acme', dialect: 'gemini' },
  { model: 'big', tenant: 'acme', path: '/openai/deployments/big/chat/completions' },
  { model: 'auto', tenant: 'acme', dialect: 'ollama' },
  { model: 'auto/fast/highest_quality', tenant: 'acme' },
  { model: 'auto/huge', tenant: 'acme' },
  { model: 'unrouted', tenant: 'acme' },
  { model: 'big', tenant: 'resident' },
  { model: 'house', tenant: 'resident' },
  { model: 'big', tenant: 'enforced' },
  { model: 'big', tenant: 'acme', project: 'poor' },
  { model: 'big', tenant: 'acme', project: 'thrifty' },
]

test.for(QUESTIONS)('explain says what a live request then does: %j', async ({ dialect = 'openai', ...question }) => {
  const { providers, clients } = await testFleet({ us: { region: 'us', rename: { big: 'prod big' } }, eu: {} })
  const gateway = await testGateway({
    routes: [
      { when: { model: 'house' }, with: { model: 'tuned/one@2' }, exit: 'eu' },
      { when: { model: 'big' }, exit: ['eu', 'us', { to: 'us', model: 'small' }] },
      { when: { model: ['small', 'tiny', 'qwen*'] }, exit: ['us', 'eu'] },
    ],
    clients,
    models: {
      big: { ...flat(1), class: 'frontier', quality: 0.9 },
      small: { ...flat(0.1), class: 'fast', quality: 0.6 },
      tiny: { ...flat(0.01), class: 'fast', quality: 0.2 },
    },
    tenants: tenantsOf({
      acme: {
        project_defaults: { limits: { usd_per_day: 0.05 } },
        projects: {
          poor: { keys: [keyOf('poor')] },
          thrifty: { keys: [keyOf('thrifty')], routing: { auto_downgrade: true } },
        },
      },
      resident: { routing: { region: 'us' } },
      enforced: { routing: { enforce: { class: 'fast' } } },
    }),
  })
  const { output } = await printedBy(() => explain(parseConfig(gateway.config), { ...question, dialect, json: true }))
  const told = JSON.parse(output)

  // Every attempt fails, so that the whole list is walked.
  const attempts: object[] = []
  for (const [exit, provider] of Object.entries(providers)) {
    provider.handler = (request, response) => {
      attempts.push({ exit, url: provider.url + request.url, model: modelOf(request) })
      return failing()(request, response)
    }
  }
  const holder = question.project ?? (question.tenant as string)
  const reply = await post(gateway.url + told.request.path, { model: question.model }, as(holder))
  const { candidates, excluded, mode, strategy, downgraded } = told.decision
  expect(attempts).toEqual(told.attempts.map(({ exit, url, model }) => ({ exit, url, model })))
  expect([reply.status, reply.headers['x-throughline-error']]).toEqual([
    told.refusal?.status ?? 500,
    told.refusal?.code,
  ])
  if (told.refusal) expect(reply.json.error.message).toContain(told.refusal.message)
  const { decision } = await gateway.record()
  expect(decision).toMatchObject({ candidates, excluded, mode })
  expect([decision?.strategy, decision?.downgraded]).toEqual([strategy, downgraded])
})

function modelOf({ url, json }: SeenRequest): string {
  const inPath = /\/models\/(.+):|\/deployments\/([^/]+)/.exec(url)
  return inPath ? decodeURIComponent(inPath[1] ?? (inPath[2] as string)) : json.model
}
