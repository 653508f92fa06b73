import { type ChildProcess, spawn } from 'node:child_process'
import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { createInterface } from 'node:readline'
import { inject, onTestFinished, vi } from 'vitest'
import { stringify } from 'yaml'
import { tempFolder, until } from './gateway.ts'

// Runs the built CLI as a child process. It is killed when the test ends, so call these inside a test.

export interface CliOptions {
  /** Default: a new empty folder. */
  cwd?: string
  /** The child inherits only PATH, so no key or proxy setting of the machine's reaches it. */
  env?: Record<string, string>
  /** Its `ulimit -n`. */
  descriptors?: number
}

export interface CliResult {
  /** Null if a signal ended it. */
  code: number | null
  stdout: string
  stderr: string
}

export type LogLine = Record<string, unknown> & { msg?: string }

export interface CliProcess {
  readonly child: ChildProcess
  /** What it has printed so far. */
  readonly output: CliResult
  /** The lines of stdout that are JSON. */
  readonly logs: LogLine[]
  readonly exited: Promise<CliResult>
  /** Waits for the line of that index among those whose `msg` is, or matches, `message`. */
  logged(message: string | RegExp, index?: number): Promise<LogLine>
  signal(signal: NodeJS.Signals): void
  /** Sends SIGTERM and waits for the exit. */
  stop(): Promise<CliResult>
}

export function startCli(
  args: readonly string[],
  { cwd = tempFolder(), env, descriptors }: CliOptions = {},
): CliProcess {
  const limit = descriptors ? ['sh', '-c', `ulimit -n ${descriptors} && exec "$@"`, 'sh'] : []
  const [program, ...rest] = [...limit, process.execPath, join(inject('dist'), 'cli.js'), ...args]
  const child = spawn(program as string, rest, {
    cwd,
    env: { PATH: process.env.PATH, ...env },
  })
  const output: CliResult = { code: null, stdout: '', stderr: '' }
  const logs: LogLine[] = []
  let closed = false
  for (const name of ['stdout', 'stderr'] as const) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text
    })
  }
  createInterface(child.stdout).on('line', (line) => /^\{.*\}$/.test(line) && logs.push(JSON.parse(line)))
  const exited = new Promise<CliResult>((resolve) => {
    child.on('close', (code) => {
      closed = true
      resolve(Object.assign(output, { code }))
    })
  })
  onTestFinished(async () => {
    child.kill('SIGKILL')
    await exited
  })

  function find(message: string | RegExp, index: number): LogLine | undefined {
    const line = logs.filter(({ msg = '' }) => (typeof message === 'string' ? msg === message : message.test(msg)))[
      index
    ]
    if (!line && closed) throw new Error(`It exited without logging ${message}:\n${output.stdout}${output.stderr}`)
    return line
  }

  return {
    child,
    output,
    logs,
    exited,
    logged: (message, index = 0) => until(() => find(message, index), 20_000),
    signal: (signal) => child.kill(signal),
    stop() {
      child.kill('SIGTERM')
      return exited
    },
  }
}

/** Runs a command to its end. */
export function runCli(args: readonly string[], options?: CliOptions): Promise<CliResult> {
  return startCli(args, options).exited
}

/** Runs `throughline serve ARGS` on a free port, unless ARGS have `--listen`, and waits until it listens. */
export async function serveCli(
  args: readonly string[] = [],
  options?: CliOptions,
): Promise<CliProcess & { url: string }> {
  const cli = startCli(['serve', '--listen', '127.0.0.1:0', ...args], options)
  const { url } = await cli.logged('listening')
  return { ...cli, url: url as string }
}

/** Runs a command's function in this process, which is quicker than `runCli`. */
export async function printedBy(command: () => Promise<void>) {
  const log = vi.spyOn(console, 'log').mockImplementation(() => {})
  try {
    await command()
    return { output: log.mock.calls.join('\n'), exitCode: process.exitCode }
  } finally {
    log.mockRestore()
    process.exitCode = undefined
  }
}

/** A new folder with these files. An object is written as YAML: `folderWith({ 'throughline.yaml': config })`. */
export function folderWith(files: Record<string, string | object>): string {
  const folder = tempFolder()
  for (const [name, content] of Object.entries(files)) writeInto(folder, name, content)
  return folder
}

export function writeInto(folder: string, name: string, content: string | object): void {
  const file = join(folder, name)
  mkdirSync(dirname(file), { recursive: true })
  writeFileSync(file, typeof content === 'string' ? content : stringify(content))
}
