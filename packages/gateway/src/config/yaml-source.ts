import { readFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { isNode, isScalar, isSeq, LineCounter, parseDocument, type YAMLError } from 'yaml'
import { ConfigError, type ConfigProblem, describeFileError, type Position } from './error.ts'
import type { Path } from './faults.ts'
import type { Source } from './parse.ts'
import { findLookalike } from './yaml-lookalikes.ts'
import { YamlValues } from './yaml-values.ts'

/** `YamlValues` finds repeated keys. Pretty errors would quote lines, which may hold a secret. */
const YAML_OPTIONS = { uniqueKeys: false, prettyErrors: false, stringKeys: true }

/** A YAML or JSON file that knows the line and column of each setting. */
export class YamlSource implements Source {
  readonly problems: ConfigProblem[] = []
  readonly files: readonly string[]
  readonly value: unknown
  readonly #file: string
  readonly #root: unknown
  readonly #lines = new LineCounter()
  readonly #values = new YamlValues({
    invalid: (cause, node) => this.#refuse(cause, this.#positionOf(node)),
    repeated: ({ key }, first) => {
      const message = `${JSON.stringify(String(key))} is already set on line ${this.#positionOf(first.key).line}`
      this.problems.push({ setting: '', message, position: this.#positionOf(key) })
    },
  })

  constructor(file: string) {
    this.#file = file
    this.files = [resolve(file)]
    // YAML counts a lone CR as a line break, and the library does not.
    const text = this.#readText().replaceAll(/\r\n?/g, '\n')
    const { contents, errors, warnings } = parseDocument(text, { ...YAML_OPTIONS, lineCounter: this.#lines })
    const lookalike = findLookalike(text)
    if (lookalike) this.#refuse(lookalike.cause, this.#position(lookalike.offset))
    // After the first syntax error, the rest are guesses.
    const error = errors[0] ?? warnings[0]
    if (error) {
      const position = this.#position(error.pos[0])
      this.#refuse(describeSyntax(error, text.split('\n')[position.line - 1] ?? ''), position)
    }
    this.#root = contents
    this.value = this.#values.read(contents)
  }

  /** As near to the path as the file goes: a missing setting is placed at the name of what lacks it. */
  locate(path: Path, inName: boolean): Position {
    let node = this.#root
    let name: unknown
    for (const step of path) {
      const pair = this.#values.pairOf(node, String(step))
      const next = isSeq(node) ? node.items[step as number] : pair?.value
      if (next === undefined) return this.#positionOf(name ?? node)
      name = pair?.key
      node = next
    }
    const isValueAtHand = isScalar(node) && node.value !== null
    return this.#positionOf(inName || !isValueAtHand ? (name ?? node) : node)
  }

  #readText(): string {
    try {
      return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(this.#file))
    } catch (error) {
      throw new ConfigError(
        [{ setting: this.#file, message: `cannot read it: ${describeFileError(error)}` }],
        this.files,
      )
    }
  }

  #refuse(cause: string, position: Position): never {
    throw new ConfigError([{ setting: '', message: `invalid YAML: ${cause}`, position }], this.files)
  }

  #positionOf(node: unknown): Position {
    return this.#position((isNode(node) && node.range?.[0]) || 0)
  }

  #position(offset: number): Position {
    const { line, col } = this.#lines.linePos(offset)
    return { file: this.#file, line: Math.max(line, 1), column: Math.max(col, 1) }
  }
}

function describeSyntax({ code, message }: YAMLError, line: string): string {
  if (code === 'MULTIPLE_DOCS') return 'a config is one document, so this --- must go'
  if (line.startsWith('```')) return 'this line is a Markdown fence, so it and the closing one must go'
  // What follows a colon is a piece of the file.
  const cause = message.replace(/(?<=\w): .*/s, '')
  if (code === 'BAD_ALIAS') return `${cause}. Put a value that starts with * in quotes`
  return /[[{](.*[^"'])?\$\{\{/.test(line) ? `${cause}. Inside [ ] or { }, put \${{…}} in quotes` : cause
}
