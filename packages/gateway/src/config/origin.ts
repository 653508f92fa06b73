import { lstatSync } from 'node:fs'
import { dialects } from '@throughline/dialects'
import { ConfigError } from './error.ts'
import { type LoadOptions, loadConfig } from './load.ts'
import { type LoadedConfig, parseConfig } from './parse.ts'
import type { ConfigInput } from './schema/file.ts'
import { address } from './schema/values.ts'

export interface ConfigFlags extends LoadOptions {
  readonly config?: string | undefined
  readonly upstream?: string | undefined
}

/** Where a command's config comes from. */
export interface ConfigOrigin {
  /** Missing for the built-in config. */
  readonly file: string | undefined
  load(hadTenants?: boolean): LoadedConfig
}

const USUAL_FILES = ['throughline.yaml', 'throughline.yml', 'throughline.json']

const OFFICIAL_URLS = {
  openai: 'https://api.openai.com/v1',
  anthropic: 'https://api.anthropic.com',
  gemini: 'https://generativelanguage.googleapis.com',
  ollama: 'http://127.0.0.1:11434',
}

/** The file that the flags name; or else `--upstream`, the usual file or the built-in config, in that order. */
export function chooseConfig(flags: ConfigFlags): ConfigOrigin {
  const { upstream, listen } = flags
  const [fault] = (listen !== undefined && address.safeParse(listen).error?.issues) || []
  if (fault) throw new ConfigError([{ setting: '--listen', message: fault.message }])

  const file = flags.config ?? (upstream === undefined ? USUAL_FILES.find(isPresent) : undefined)
  return {
    file,
    load: (hadTenants) =>
      file === undefined ? builtIn(flags) : loadConfig(file, process.env, { ...flags, hadTenants }),
  }
}

/** A broken link counts, so that it is reported and the built-in config does not quietly take its place. */
function isPresent(file: string): boolean {
  return lstatSync(file, { throwIfNoEntry: false }) !== undefined
}

function builtIn({ upstream, listen }: ConfigFlags): LoadedConfig {
  try {
    return { config: parseConfig({ ...defaultConfig(upstream), server: { listen } }), files: [] }
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error
    throw new ConfigError(error.problems.map(({ message }) => ({ setting: '--upstream', message })))
  }
}

/** Every dialect goes to its official provider, or all of them to `upstream`, with the caller's own key. */
export function defaultConfig(upstream: string | undefined): ConfigInput {
  if (upstream !== undefined) {
    return {
      routes: [{ exit: 'upstream' }],
      clients: { upstream: { dialect: [...dialects.keys()], url: upstream, key: 'caller' } },
    }
  }
  const providers = Object.entries(OFFICIAL_URLS)
  return {
    routes: providers.map(([dialect]) => ({ when: { dialect }, exit: dialect })),
    clients: Object.fromEntries(providers.map(([dialect, url]) => [dialect, { dialect, url, key: 'caller' }])),
  }
}
