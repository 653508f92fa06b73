import { compilePaths, type Match, type PathOptions, type PathSet } from '@throughline/json-path'
import type { Field, Members } from './field-table.ts'

export interface FieldListener<Row extends Field> {
  /** A field with `within` is reported when its object closes. `members` is valid only during the call. */
  onField(field: Row, match: Match, members: Members): void
  /** A provider might read this member differently, so its object's fields are not reported. */
  onDoubt(match: Match, doubt: Doubt): void
}

export type Doubt = 'repeated' | 'letter case' | 'too many'

/** What a path is for. `scope` is the place of a `within` object among all of the table's. */
type Slot<Row> =
  | { readonly is: 'field'; readonly field: Row; readonly scope: number | undefined }
  | { readonly is: 'member'; readonly member: number; readonly repeats: boolean; readonly scope: number }
  | { readonly is: 'object'; readonly field: Row; readonly scope: number }

export interface CompiledFields<Row extends Field> {
  readonly paths: PathSet
  /** By `Match.index`. */
  readonly slots: readonly Slot<Row>[]
}

export function compileFields<Row extends Field>(fields: readonly Row[], options: PathOptions): CompiledFields<Row> {
  const paths: string[] = []
  const slots: Slot<Row>[] = []
  const add = (path: string, slot: Slot<Row>): void => {
    paths.push(path)
    slots.push(slot)
  }
  let scopes = 0
  for (const field of fields) {
    // The objects of one field never hold each other, so they can share one scope.
    const scope = field.within && scopes++
    for (const path of field.paths) add(path, { is: 'field', field, scope })
    if (!field.within || scope === undefined) continue
    for (const object of field.within.objects) {
      for (const [member, name] of field.within.members.entries()) {
        add(`${object}.${name}`, { is: 'member', member, repeats: name.includes('*'), scope })
      }
      add(object, { is: 'object', field, scope })
    }
  }
  return { paths: compilePaths(paths, options), slots }
}

/** What has been seen of an object that has not closed yet. It is reused for the next such object. */
interface Scope {
  /** Not in `more`, since nearly every object has one match or none, and then needs no list. */
  first: Match | undefined
  more: Match[] | undefined
  readonly members: (Match | undefined)[]
  doubt: [Match, Doubt] | undefined
}

const NO_MEMBERS: Members = []
const MAX_FOUND_IN_OBJECT = 1024

/** Turns an extractor's matches into the fields of a table, in whatever order an object has its members. */
export class FieldMatcher<Row extends Field> {
  readonly #slots: readonly Slot<Row>[]
  readonly #listener: FieldListener<Row>
  readonly #scopes: (Scope | undefined)[] = []

  constructor({ slots }: CompiledFields<Row>, listener: FieldListener<Row>) {
    this.#slots = slots
    this.#listener = listener
  }

  onMatch(match: Match): void {
    const slot = this.#slots[match.index] as Slot<Row>
    if (slot.is === 'object') {
      this.#close(slot.scope, slot.field)
    } else if (slot.is === 'member') {
      const scope = this.#open(slot.scope)
      if (scope.members[slot.member] && !slot.repeats) scope.doubt = [match, 'repeated']
      if (!match.exact) scope.doubt = [match, 'letter case']
      scope.members[slot.member] = match
    } else if (slot.scope === undefined) {
      this.#listener.onField(slot.field, match, NO_MEMBERS)
    } else {
      const scope = this.#open(slot.scope)
      if (!scope.first) scope.first = match
      else if (!scope.more) scope.more = [match]
      else if (scope.more.length < MAX_FOUND_IN_OBJECT) scope.more.push(match)
      else scope.doubt = [match, 'too many']
    }
  }

  #open(index: number): Scope {
    this.#scopes[index] ??= { first: undefined, more: undefined, members: [], doubt: undefined }
    return this.#scopes[index]
  }

  #close(index: number, field: Row): void {
    const scope = this.#scopes[index]
    if (!scope) return
    const { first, more, members, doubt } = scope
    scope.first = scope.more = scope.doubt = undefined
    if (first && doubt) {
      this.#listener.onDoubt(...doubt)
    } else if (first && (field.within?.applies?.(members) ?? true)) {
      for (const match of [first, ...(more ?? [])]) this.#listener.onField(field, match, members)
    }
    for (let member = 0; member < members.length; member++) members[member] = undefined
  }
}
