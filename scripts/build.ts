import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { configJsonSchemaText } from '../packages/gateway/src/config/json-schema.ts'
import { bundle, ROOT } from './bundle.ts'
import { writeDeclarations } from './declarations.ts'

const dist = join(ROOT, 'dist')
const withTypes = !process.argv.includes('--no-types')

// A quick build keeps old chunks: a gateway that is running from this folder may still import one.
if (withTypes) rmSync(dist, { recursive: true, force: true })
await bundle(dist)
writeFileSync(join(dist, 'schema.json'), configJsonSchemaText())
if (withTypes) await writeDeclarations(join(dist, 'types'))
