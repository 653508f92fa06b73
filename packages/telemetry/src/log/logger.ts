import { type Logger, levels, pino } from 'pino'
import { type ExchangeSummary, hasIdentityMismatch } from '../exchange-summary.ts'
import { LineSink } from './line-sink.ts'
import { terminalLine } from './terminal-line.ts'

interface StreamWithHandle {
  readonly _handle?: { setBlocking?(blocking: boolean): void }
}

const LEVELS = [...Object.keys(levels.values), 'silent']

const jsonSinks = new WeakMap<Logger, LineSink>()

/** Logs to stdout at `LOG_LEVEL`: JSON, or readable lines on a terminal. It never waits for the reader. */
export function createLogger(): Logger {
  const level = process.env.LOG_LEVEL?.toLowerCase() || 'info'
  const known = LEVELS.includes(level)
  const { stdout } = process
  const sink = new LineSink({
    fd: stdout.fd,
    // Node has no public way to do this, and makes a terminal blocking: Ctrl-S would stop the gateway.
    unblock: () => (stdout as StreamWithHandle)._handle?.setBlocking?.(false),
    onDropped: (lines) => log.warn({ lines }, 'log lines were dropped because stdout was not read in time'),
  })
  process.once('exit', () => sink.flushBeforeExit())

  const coloured = stdout.isTTY && stdout.hasColors()
  const terminal = {
    write: (json: string): void => sink.write(terminalLine(JSON.parse(json), coloured)),
    flush: (done: () => void): void => sink.flush(done),
  }
  const log: Logger = pino(
    { level: known ? level : 'info', base: { pid: process.pid } },
    stdout.isTTY ? terminal : sink,
  )
  if (!stdout.isTTY) jsonSinks.set(log, sink)
  if (!known) log.warn(`LOG_LEVEL is "${level}", which is not one of ${LEVELS.join(', ')}; using info`)
  return log
}

/** Writes the one line that each request leaves. */
export function exchangeLogger(log: Logger): (request: ExchangeSummary) => void {
  const sink = log.isLevelEnabled('info') ? jsonSinks.get(log) : undefined
  const pid = `,"pid":${process.pid},`
  return (request) => {
    if (request.error === 'internal_error') log.error(request, 'request')
    else if (request.outcome === 'truncated' || hasIdentityMismatch(request)) log.warn(request, 'request')
    else if (!sink) log.info(request, 'request')
    // The same line as pino's, for half of what it costs.
    else sink.write(`{"level":30,"time":${Date.now()}${pid}${JSON.stringify(request).slice(1, -1)},"msg":"request"}\n`)
  }
}
