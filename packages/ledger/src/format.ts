import { hash } from 'node:crypto'
import type { Principal } from '@throughline/stream'

/** Of everything that is stored, in files and in Redis. Format 2 only adds to format 1, so one reader takes both. */
export const FORMAT = 2

export class FormatError extends Error {}

export function checkFormat(found: unknown, where: string): void {
  if (found === FORMAT || found === 1) return
  throw new FormatError(
    typeof found === 'number' && found > FORMAT
      ? `${where} is in format ${found}, from a newer Throughline; this one reads up to format ${FORMAT}. Upgrade it.`
      : `${where} was not written by Throughline: it has no format version.`,
  )
}

/** 128 bits that stand for a list of names, however long they are and whatever is in them. */
export function digestOf(...names: (string | undefined)[]): string {
  return hash('sha256', JSON.stringify(names), 'buffer').toString('hex', 0, 16)
}

export function digestOfKey({ tenant, project, id }: Partial<Principal> & { readonly id: string }): string {
  return project === undefined ? digestOf(tenant, id) : digestOf(tenant, project, id)
}
