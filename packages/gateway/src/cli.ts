#!/usr/bin/env node
import { Argument, Command, InvalidArgumentError, Option } from 'commander'
import manifest from '../../../package.json' with { type: 'json' }
import type { Config } from './config/index.ts'
import { DIGEST_PREFIX, newKey } from './config/key-digest.ts'

// Each command's module is imported when it is used, so that a command loads only what it needs.

const program = new Command('throughline')
  .description(`${manifest.description}.\nWith no command, it serves.`)
  .version(manifest.version)
  .showHelpAfterError('(add --help for usage)')
  .addHelpText('after', examples('', '--upstream http://127.0.0.1:8000', 'init', 'help serve'))

function examples(...commandLines: string[]): string {
  return `\nExamples:\n${commandLines.map((line) => `  throughline ${line}`.trimEnd()).join('\n')}`
}

function command(name: string, description: string, ...usages: string[]): Command {
  const help = examples(...usages.map((usage) => `${name} ${usage}`))
  return program.command(name).description(description).addHelpText('after', help)
}

function configOption(): Option {
  return new Option('-c, --config <file>', 'the config file (default: throughline.yaml, if there is one)').argParser(
    fileName,
  )
}

function upstreamOption(): Option {
  return new Option('--upstream <url>', "use no config: send everything here, with the caller's key").conflicts(
    'config',
  )
}

function listenOption(description = 'HOST:PORT or PORT to listen on, in place of server.listen'): Option {
  return new Option('--listen <address>', description)
}

function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text)
    throw new InvalidArgumentError(`It must be a whole number from ${least} to ${most}.`)
  }
}

/** A shell variable that is not set gives an empty one. */
function fileName(text: string): string {
  if (text !== '') return text
  throw new InvalidArgumentError('It must name a file.')
}

function dollars(text: string): number {
  if (/^\d*\.?\d+$/.test(text) && Number(text) > 0) return Number(text)
  throw new InvalidArgumentError('It must be a number of dollars above 0, such as 20 or 2.50.')
}

/** For commands that send nothing, and so need no provider keys. */
async function configWithoutSecrets(file: string | undefined): Promise<Config> {
  const { chooseConfig } = await import('./config/origin.ts')
  return chooseConfig({ config: file, withoutSecrets: true }).load().config
}

command(
  'serve',
  'Run the gateway. With no config, each dialect goes to its official provider',
  '',
  '--upstream http://127.0.0.1:8000 --listen 4100',
  '-c /etc/throughline/throughline.yaml --workers 4',
)
  .addOption(configOption())
  .addOption(listenOption())
  .addOption(upstreamOption())
  .option('--workers <count>', 'how many processes serve', wholeNumber(1, 256), 1)
  .action(async (options) => (await import('./commands/serve.ts')).serve(options))

command('check', 'Validate the config and print its routes with their final URLs', '', '-c staging.yaml')
  .addOption(configOption())
  .addOption(listenOption())
  .addOption(upstreamOption())
  .action(async (options) => (await import('./commands/check.ts')).check(options))

command(
  'explain',
  'Show the route and the decision for a request, without sending it',
  '--dialect openai --model gpt-5',
  '--dialect anthropic --model auto/fast --tenant acme --json',
)
  .addOption(configOption())
  .requiredOption('--dialect <name>', 'the dialect of the request')
  .requiredOption('--model <name>', 'the model that it names')
  .option('--tenant <name>', 'the tenant that sends it')
  .option('--project <name>', "the tenant's project")
  .option('--path <path>', "its path (default: the dialect's chat endpoint)")
  .option('--json', 'print JSON')
  .action(async (options) => {
    const config = await configWithoutSecrets(options.config)
    await (await import('./commands/explain.ts')).explain(config, options)
  })

command(
  'spend',
  'Show what was spent, also while the gateway runs',
  '',
  '--by day --since 2027-01-01 --json',
  '--by project,model --tenant acme --csv',
)
  .addOption(configOption())
  .option(
    '--by <names>',
    'what a row is: any of tenant,project,model,client,day (default: tenant, or model if there are none)',
    (names: string, earlier?: string) => (earlier === undefined ? names : `${earlier},${names}`),
  )
  .option('--tenant <name>', 'only this tenant')
  .option('--since <day>', 'the first UTC day, as YYYY-MM-DD')
  .option('--until <day>', 'the last UTC day')
  .option('--json', 'print JSON')
  .addOption(new Option('--csv', 'print CSV, for a spreadsheet').conflicts('json'))
  .action(async (options) => {
    const config = await configWithoutSecrets(options.config)
    const by = options.by ?? (config.tenants.size > 0 ? 'tenant' : 'model')
    await (await import('./commands/spend.ts')).spend(config, { ...options, by })
  })

command('init', 'Write a starter config, and its JSON Schema beside it', '', '-c config/throughline.yaml')
  .option('-c, --config <file>', 'the file to write', fileName, 'throughline.yaml')
  .action(async (options) => (await import('./commands/init.ts')).init(options.config))

command(
  'import',
  "Print a config made from another gateway's, and list on stderr what was left out",
  'litellm config.yaml > throughline.yaml',
)
  .addArgument(new Argument('<gateway>', 'whose config it is').choices(['litellm']))
  .argument('<file>', 'its config file')
  .option('--openai-compatible', "also serve Claude and Gemini to OpenAI's SDK, through the providers' own imitations")
  .action(async (_, file: string, { openaiCompatible }) => {
    const { importLiteLlm } = await import('./import/litellm.ts')
    const { config, report } = importLiteLlm(file, { env: process.env, openaiCompatible })
    if (config === undefined) process.exitCode = 1
    else process.stdout.write(config)
    console.error(report)
  })

const keyCommand = command(
  'key',
  'Make a key for the config, or add, list and revoke stored keys',
  '',
  'add --tenant acme --project ci',
  'list',
)
  .option('--json', 'print JSON')
  .action(({ json }) => {
    const { key, digest } = newKey()
    const hash = DIGEST_PREFIX + digest
    if (json) return console.log(JSON.stringify({ key, hash }))
    console.log(`key:  ${key}
hash: ${hash}

Give the key to the caller; it is kept nowhere. In the config, put this under their project.
Under a tenant it works too, but then no project's limits apply to it.

  keys: ["${hash}"]`)
  })

/** A command that calls the admin API of a running gateway. */
function managing(subcommand: Command): Command {
  return subcommand
    .addOption(configOption())
    .option('--admin <url>', "the admin listener's URL or port (default: the config's admin.listen)")
    .addHelpText('after', "\nThe token is THROUGHLINE_MANAGE_TOKEN, or else the config's admin.manage_token.")
}

const manage = (): Promise<typeof import('./commands/manage.ts')> => import('./commands/manage.ts')

managing(keyCommand.command('add').description('Make a stored key, and its project if there is none'))
  .requiredOption('--tenant <name>', 'a tenant of the config')
  .requiredOption('--project <name>', 'the person or app that gets the key')
  .option('--expires-in <duration>', 'such as 12h or 30d (default: never)')
  .option('--note <text>', 'what the key is for')
  .option('--json', 'print JSON')
  .addHelpText('after', examples('key add --tenant acme --project ci --expires-in 90d'))
  .action(async (_, self: Command) => (await manage()).addKey(self.optsWithGlobals()))

managing(keyCommand.command('list').description('List the stored keys, without their secrets'))
  .option('--tenant <name>', 'only this tenant')
  .option('--project <name>', 'only this project')
  .option('--json', 'print JSON')
  .action(async (_, self: Command) => (await manage()).listKeys(self.optsWithGlobals()))

managing(keyCommand.command('revoke').description('Revoke a stored key'))
  .argument('<id>', 'as `key list` shows it, or the key itself')
  .action(async (id, options) => (await manage()).revokeKey(id, options))

managing(command('grant', 'Add to a budget until its day or month ends', '--tenant acme --project ada --usd 20'))
  .requiredOption('--tenant <name>', 'the tenant')
  .option('--project <name>', "one of its projects (default: the tenant's own budget)")
  .requiredOption('--usd <amount>', 'how much', dollars)
  .addOption(new Option('--period <period>', 'which budget').choices(['day', 'month']).default('day'))
  .option('--json', 'print JSON')
  .action(async (options) => (await manage()).grant(options))

command(
  'verify',
  'Check that bytes come through unchanged: in our bindings, or in any gateway',
  '',
  '--through http://127.0.0.1:8080',
)
  .option('--through <url>', 'a gateway to test, which must forward to the mock provider')
  .option('--provider-port <port>', "the mock provider's port (default with --through: 4010)", wholeNumber(1, 65_535))
  .option('--json', 'print JSON')
  .action(async (options) => (await import('./commands/verify.ts')).verify(options))

command('demo', 'Run mock providers, traffic and the console, with no keys and no network', '', '--admin 4101')
  .addOption(listenOption('where the gateway listens (default: port 4000, or a free one)'))
  .option('--admin <address>', 'where the console is served (default: port 4001, or a free one)')
  .action(async (options) => (await import('./commands/demo.ts')).demo(options))

// Commander's own default command would take a mistyped command's name for an argument of `serve`.
const args = process.argv.slice(2)
const servesByDefault = args[0] === undefined || /^-(?!h$|V$|-help$|-version$)/.test(args[0])

try {
  await program.parseAsync(servesByDefault ? ['serve', ...args] : args, { from: 'user' })
} catch (error) {
  const isBug = error instanceof TypeError || error instanceof ReferenceError || !(error instanceof Error)
  if (isBug) throw error
  const message = error.name === 'ConfigError' ? error.message : `error: ${error.message}`
  process.stderr.write(`${message}\n`, () => process.exit(1))
}
