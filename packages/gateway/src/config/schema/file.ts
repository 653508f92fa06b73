import { z } from 'zod'
import { client, clientName } from './client.ts'
import { jwt } from './jwt.ts'
import { model, routing } from './policy.ts'
import { route } from './route.ts'
import { admin, server } from './server.ts'
import { store } from './store.ts'
import { tenant } from './tenant.ts'
import { blankAs, flag, named, numeric, oneOrMany, settings, size, timeout, url } from './values.ts'

const alerts = settings({
  url: url('https://hooks.slack.com/services/…', ['https:', 'http:'])
    .refine((spelling) => !new URL(spelling).username, 'cannot have a user name: put the secret in its path or query')
    .describe('Each alert is sent here in a POST, as JSON with a `text` for Slack.'),
  at: oneOrMany(numeric(z.number().gt(0).max(1, 'must be a share of at most 1: write 0.8 for 80%')), 0)
    .prefault([0.8, 1])
    .describe('The shares of a budget that raise an alert. The default is 0.8 and 1.'),
})

export const configFile = settings({
  $schema: z.string().optional().describe('Where editors find this schema, in a JSON config.'),
  server: oneOrMany(server).prefault({}).describe('The listener, or a list of them.'),
  routes: z.array(route).min(1).describe('Where requests go. The first match wins.'),
  clients: named(client, clientName).describe('The backends, by name.'),
  models: named(model)
    .prefault({})
    .describe('Prices, and the registry that selectors choose from, by model name or pattern.'),
  routing: routing.optional().describe('Defaults for every tenant, and the policy when there are none.'),
  // Removing the last tenant must leave a valid config, and must not open the gateway.
  tenants: blankAs({}, named(tenant))
    .optional()
    .describe('Who may call, by name. With this section, even an empty one, every request needs a key.'),
  jwt: jwt.optional().describe("Lets people sign in with tokens from your company's OIDC provider."),
  metering: flag.optional().describe('Reads usage and records spend. The default is `false`, or `true` with tenants.'),
  store: store.prefault({}).describe('Where spend, limits and conversations are kept.'),
  admin: admin.optional().describe('The listener for metrics and the console. Off unless set.'),
  alerts: alerts.optional().describe('A webhook that is told of budgets and failures.'),
  max_buffered: size.prefault('512MiB').describe('The most request bytes that one process holds at once.'),
  shutdown_timeout: timeout.prefault('10m').describe('How long a shutdown waits for requests in flight.'),
})

/** The shape of `throughline.yaml`. */
export type ConfigInput = z.input<typeof configFile>
export type ConfigFile = z.output<typeof configFile>
