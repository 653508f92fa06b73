import { readFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { describeFileError } from './error.ts'
import type { Fault, Path } from './faults.ts'
import { noKey } from './key-digest.ts'
import { nearest } from './nearest.ts'
import { isMapping } from './schema/values.ts'

export type Env = Readonly<Record<string, string | undefined>>

export interface ReferenceOptions {
  /** The default is `process.env`. */
  readonly env?: Env | undefined
  /** What relative paths start from. The default is the working directory. */
  readonly baseDir?: string | undefined
  /** For commands that send nothing: a secret that cannot be read is no error, and certificates are left out. */
  readonly withoutSecrets?: boolean | undefined
}

const REFERENCE = /\$\{\{\s*(.*?)\s*\}\}/g
const FROM_FILE = /^\$\{\{\s*file\./
const NEAR_MISS = /^(\$\{[\w.]+\}|\$[A-Z][A-Z\d_]+|os\.environ\/\w+)$|\$\{\{(?!.*\}\})/

/** Replaces `${{env.X}}` and `${{file.PATH}}` in values, and the paths of certificates with their text. */
export class References {
  readonly faults: Fault[] = []
  readonly files = new Set<string>()
  /** A tenant's key file exists and cannot be read, so which keys the files hold is not known. */
  hasUnreadableKey = false
  readonly #origins = new Map<string, string>()
  readonly #path: (string | number)[] = []
  readonly #env: Env
  readonly #baseDir: string
  readonly #withoutSecrets: boolean

  constructor({ env = process.env, baseDir = '.', withoutSecrets = false }: ReferenceOptions) {
    this.#env = env
    this.#baseDir = baseDir
    this.#withoutSecrets = withoutSecrets
  }

  /** Returns a copy. */
  resolve(value: unknown): unknown {
    if (this.#withoutSecrets && isCertificateSetting(this.#path)) return undefined
    if (typeof value === 'string') return this.#resolveText(value)
    if (Array.isArray(value)) return value.map((item, index) => this.#resolveAt(index, item))
    if (!isMapping(value)) return value
    return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, this.#resolveAt(name, item)]))
  }

  /** Where a message quotes a value that a reference gave, puts the reference back. */
  conceal(message: string): string {
    return message.replaceAll(/"(?:[^"\\]|\\.)*"/g, (quoted) => this.#origins.get(quoted) ?? quoted)
  }

  #resolveAt(step: string | number, value: unknown): unknown {
    this.#path.push(step)
    const resolved = this.resolve(value)
    this.#path.pop()
    return resolved
  }

  #resolveText(written: string): unknown {
    if (NEAR_MISS.test(written)) return this.#fail('is not a reference: write ${{env.NAME}} or ${{file.PATH}}')
    const faultsBefore = this.faults.length
    let hasEmptyPart = false
    const value = written.replaceAll(REFERENCE, (whole, reference: string, at: number) => {
      const part = this.#lookUp(reference)
      hasEmptyPart ||= part === ''
      // Portals show a base URL with a slash at its end, which a path after the reference would double.
      return isClientSetting(this.#path, 'url') && written[at + whole.length] === '/' ? part.replace(/\/$/, '') : part
    })
    if (this.faults.length > faultsBefore) {
      if (!holdsSecret(this.#path)) return ''
      if (this.#withoutSecrets) this.faults.length = faultsBefore
      // A well-formed placeholder, so that the rest of the config can still be read.
      return this.#path[0] === 'alerts' ? `https://example.invalid/${encodeURI(written)}` : encodeURI(written)
    }
    // Only a tenant's key file may be empty, which revokes the key.
    if (hasEmptyPart) return noKey()
    if (value !== written) this.#origins.set(JSON.stringify(value), written)
    if (holdsPem(this.#path) && !value.includes('-----BEGIN') && !FROM_FILE.test(written)) return this.#read(value)
    // Marked, so that a secret which happens to read "none" is not taken for the keyword.
    return value !== written && isClientSetting(this.#path, 'key') && this.#path.length === 3
      ? { secret: value }
      : value
  }

  #lookUp(reference: string): string {
    const [, source, name] = /^(env|file)\.(.+)$/.exec(reference) ?? []
    if (name === undefined) return this.#fail('has a reference that is neither ${{env.NAME}} nor ${{file.PATH}}')
    if (source === 'file') return this.#read(name)
    const value = Object.hasOwn(this.#env, name) ? this.#env[name]?.trim() : undefined
    if (value) return value
    if (value === '') return this.#fail(`the environment variable ${name} is empty`)
    const similar = nearest(
      name,
      Object.keys(this.#env).filter((other) => Math.abs(other.length - name.length) <= 2),
    )
    return this.#fail(`the environment variable ${name} is not set${similar ? ` (${similar} is)` : ''}`)
  }

  #read(path: string): string {
    const file = resolve(this.#baseDir, path)
    this.files.add(file)
    try {
      const text = readFileSync(file, 'utf8').trim()
      return text || holdsTenantKey(this.#path) ? text : this.#fail(`the file ${JSON.stringify(path)} is empty`)
    } catch (error) {
      this.hasUnreadableKey ||= holdsTenantKey(this.#path) && (error as NodeJS.ErrnoException).code !== 'ENOENT'
      // What was taken for the path of a private key may be the key, in some other encoding.
      const name = holdsPem(this.#path) && this.#path.at(-1) === 'key' ? 'that this names' : JSON.stringify(path)
      return this.#fail(`cannot read the file ${name}: ${describeFileError(error)}`)
    }
  }

  #fail(message: string): '' {
    this.faults.push({ path: [...this.#path], message })
    return ''
  }
}

/** Whether a secret was left unread by `withoutSecrets`. */
export function isPlaceholder(secret: string): boolean {
  return secret.includes(encodeURI('${{'))
}

function isClientSetting(path: Path, ...names: string[]): boolean {
  return path[0] === 'clients' && names.includes(path[2] as string)
}

function isCertificateSetting(path: Path): boolean {
  return isClientSetting(path, 'ca') || (path[0] === 'server' && path.at(-1) === 'tls')
}

function holdsPem(path: Path): boolean {
  return isClientSetting(path, 'ca') || (path[0] === 'server' && path.at(-2) === 'tls')
}

function holdsTenantKey(path: Path): boolean {
  return path[0] === 'tenants' && (path[2] === 'keys' || path[4] === 'keys')
}

function holdsSecret(path: Path): boolean {
  if (holdsTenantKey(path)) return true
  if (path[0] === 'admin') return path[1] === 'token' || path[1] === 'manage_token'
  if (isClientSetting(path, 'key')) return path.length === 3
  return isClientSetting(path, 'headers', 'query') || (path[0] === 'alerts' && path[1] === 'url')
}
