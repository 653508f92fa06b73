import { dirname, resolve } from 'node:path'
import { ConfigError, type ConfigProblem } from './error.ts'
import { type LoadedConfig, parseSource } from './parse.ts'
import type { Env } from './references.ts'
import { isMapping } from './schema/values.ts'
import { YamlSource } from './yaml-source.ts'

export interface LoadOptions {
  /** Takes the place of the file's `server.listen`, and is checked as that would be. */
  readonly listen?: string | undefined
  readonly withoutSecrets?: boolean | undefined
  /** The config that this one replaces had `tenants`. Only `auth: none` then lets in callers with no key. */
  readonly hadTenants?: boolean | undefined
}

/** Reads and checks a YAML or JSON file. Relative paths in it start from its folder. */
export function loadConfig(file: string, env?: Env, options: LoadOptions = {}): LoadedConfig {
  const { listen, withoutSecrets, hadTenants } = options
  const source = new YamlSource(file)
  const value = hadTenants ? keptClosed(source.value) : source.value
  const input = listen === undefined ? value : withListen(value, listen)
  try {
    return parseSource(input, { env, baseDir: dirname(resolve(file)), withoutSecrets }, source)
  } catch (error) {
    if (listen === undefined || !(error instanceof ConfigError)) throw error
    throw new ConfigError(error.problems.map(asFlagProblem), error.files, error.tenants)
  }
}

/** Adds an empty `tenants` if there is none, unless a server says `auth: none`. */
function keptClosed(input: unknown): unknown {
  const isOpened = (server: unknown): boolean => isMapping(server) && server.auth === 'none'
  return isMapping(input) && ![input.server].flat().some(isOpened) ? { tenants: {}, ...input } : input
}

function withListen(input: unknown, listen: string): unknown {
  if (!isMapping(input)) return input
  const [server = {}, ...others] = [input.server].flat()
  if (others.length > 0) {
    throw new ConfigError([{ setting: '--listen', message: 'cannot say which of several servers it is for' }])
  }
  if (!isMapping(server)) return input
  return { ...input, server: Array.isArray(input.server) ? [{ ...server, listen }] : { ...server, listen } }
}

function asFlagProblem(problem: ConfigProblem): ConfigProblem {
  return /^server(\[0])?\.listen$/.test(problem.setting) ? { setting: '--listen', message: problem.message } : problem
}
