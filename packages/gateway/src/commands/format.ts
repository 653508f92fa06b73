// What the commands' text output shares.

/** Pads cells into columns, a line for each row. Rows may differ in length. Figures are right-aligned. */
export function inColumns(rows: readonly (readonly string[])[], holdsFigures?: (column: number) => boolean): string[] {
  const widths: number[] = []
  for (const row of rows) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, cell.length)
  }
  const pad = (cell: string, column: number): string =>
    cell[holdsFigures?.(column) ? 'padStart' : 'padEnd'](widths[column] ?? 0)
  return rows.map((row) => row.map(pad).join('  ').trimEnd())
}

export function formatCount(count: number): string {
  return count.toLocaleString('en-US')
}

/** Such as `mode auto, strategy balanced`. Leaves out fields with no value. */
export function formatFields(fields: object): string {
  return Object.entries(fields)
    .flatMap(([name, value]) => (value === undefined ? [] : `${name} ${value}`))
    .join(', ')
}
