import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { configJsonSchemaText } from './json-schema.ts'

const schema = JSON.parse(configJsonSchemaText())

/** Every setting by its dotted name, where `*` stands for a name of the operator's. */
function* settingsOf(node, prefix = '') {
  for (const form of [...(node.anyOf ?? []), ...(node.items ? [node.items] : [])]) yield* settingsOf(form, prefix)
  if (node.additionalProperties) yield* settingsOf(node.additionalProperties, `${prefix}*.`)
  for (const [name, setting] of Object.entries(node.properties ?? {})) {
    yield [prefix + name, { ...setting, isRequired: node.required?.includes(name) ?? false }]
    yield* settingsOf(setting, `${prefix}${name}.`)
  }
}

const settings = new Map(settingsOf(schema))

test('every setting is described for editors', () => {
  expect(settings.size).toBeGreaterThan(100)
  expect([...settings].filter(([, { description }]) => !description)).toEqual([])
})

test('the short forms and references are allowed', () => {
  const types = (name) => settings.get(name).anyOf.flatMap((form) => form.anyOf?.map(({ type }) => type) ?? form.type)
  expect(types('routes.exit')).toEqual(['string', 'object', 'array'])
  expect(types('routes.exit.weight')).toEqual(['number', 'string'])
  expect(settings.get('clients.*.url')).not.toHaveProperty('pattern')
})

test('the manual lists every setting with its default', () => {
  const manual = readFileSync(new URL('../../../../docs/configuration.md', import.meta.url), 'utf8')
  const documented = manual.split(/^### /m).flatMap((section) => {
    const [, prefix = ''] = /^`(.+)`/.exec(section) ?? []
    const rows = [...section.matchAll(/^\| `(.+?)` \| (.*?) ?\|/gm)]
    return rows.map(([, name, fallback]) => [
      [prefix, name].filter(Boolean).join('.').replaceAll('NAME', '*'),
      fallback,
    ])
  })
  const defined = [...settings].map(([name, setting]) => [
    // These are the same wherever they appear, and are listed once.
    name
      .replace(/^tenants\..*\.(?=(routing|limits)\.)/, '')
      .replace(/^tenants\.\*\.(projects\.\*|project_defaults)\.(?=(keys|allow_paths|routing|limits)$)/, 'tenants.*.')
      .replace('clients.*.prices.*.', 'models.*.price.'),
    setting.isRequired
      ? 'required'
      : 'default' in setting
        ? `\`${setting.default}\``
        : (/The default is (.*)\.$/.exec(setting.description)?.[1] ?? ''),
  ])
  expect(Object.fromEntries(documented)).toEqual(Object.fromEntries(defined))
})
