import { JSONParser } from '@streamparser/json'
import fc from 'fast-check'
import { Assembler } from 'stream-json/core/assembler.js'
import { jsonParser } from 'stream-json/core/parser.js'
import { expect, test } from 'vitest'
import { documents, listen, SEEDED, scan, split, splits } from './documents.suite.ts'

const PATHS = [
  '$.model',
  '$.a',
  '$.a.b',
  '$.b.a',
  '$.b.model.a',
  '$.é',
  '$.a[*]',
  '$.b[*].a',
  '$.b[*][*]',
  '$.a.b[*]',
  '$.é.*',
  '$.model.*.a',
]

const parsers = {
  'JSON.parse': (document) => JSON.parse(String(document)),
  'stream-json'(document) {
    const assembler = new Assembler()
    for (const token of jsonParser()(String(document)).values) assembler.consume(token)
    return assembler.current
  },
  '@streamparser/json'(document) {
    let root: unknown
    const parser = new JSONParser({ paths: ['$'] })
    parser.onValue = ({ value }) => {
      root = value
    }
    parser.write(document)
    return root
  },
}

function stepInto(value, step) {
  if (step === '[*]') return Array.isArray(value) ? value : []
  if (step === '*') return value?.constructor === Object ? Object.values(value) : []
  return [value?.[step]]
}
const valuesAt = (root, path) =>
  path
    .match(/\[\*]|[^$.[]+/g)
    .reduce((values, step) => values.flatMap((value) => stepInto(value, step)), [root])
    .filter((value) => value !== undefined)

const outcome = ({ extractor, matches, longStrings }) => ({
  matches: matches.map((match) => ({ ...match, value: match.value(), opening: match.opening() })),
  longStrings,
  state: [extractor.done, extractor.fault, extractor.closeOffset, extractor.empty],
})

test.each(Object.entries(parsers))('finds what %s finds, at any split', (_, parse) => {
  const found = new Set()
  const property = fc.property(documents({ repeats: false }), splits, (document, sizes) => {
    const { extractor, matches } = scan(split(document, sizes), PATHS)
    const root = parse(document)
    for (const path of PATHS) {
      const values = matches.filter((match) => match.path === path).map((match) => match.value())
      expect(values).toEqual(valuesAt(root, path))
      if (values.length > 0) found.add(path)
    }
    expect(extractor.fault).toBeUndefined()
    expect(extractor.closeOffset).toBe(document.lastIndexOf('}'))
    expect(extractor.empty).toBe(Object.keys(root).length === 0)
  })
  fc.assert(property, SEEDED)
  expect(found.size).toBe(PATHS.length)
})

test('offsets frame the separator, the key and the value, and the last repeat is the one JSON.parse keeps', () => {
  const property = fc.property(documents({ repeats: true }), splits, (document, sizes) => {
    const { matches } = scan(split(document, sizes), PATHS)
    const text = (start, end) => document.toString('utf8', start, end)
    for (const match of matches) {
      expect(PATHS[match.index]).toBe(match.path)
      expect(text(match.start, match.end)).toBe(text(match.start, match.end).trim())
      expect(JSON.parse(text(match.start, match.end))).toEqual(match.value())
      if (match.path.endsWith('[*]')) {
        expect(text(match.separator, match.start)).toMatch(/^[[,]\s*$/)
        expect(match.keyStart).toBe(match.start)
        continue
      }
      expect(text(match.separator, match.keyStart + 1)).toMatch(/^[{,]\s*"$/)
      if (match.path.endsWith('*')) continue
      expect(Object.keys(JSON.parse(`{${text(match.keyStart, match.end)}}`))).toEqual(match.path.split('.').slice(-1))
    }
    expect(matches.findLast((match) => match.index === 0)?.value()).toEqual(JSON.parse(String(document)).model)
  })
  fc.assert(property, SEEDED)
})

test('values that are copied only when asked for are the same', () => {
  const property = fc.property(documents({ repeats: true }), splits, (document, sizes) => {
    const read = (stableChunks) => outcome(scan(split(document, sizes), PATHS, { maxValueBytes: 60, stableChunks }))
    expect(read(true)).toEqual(read(false))
  })
  fc.assert(property, SEEDED)
})

test('a match is a text exactly when its value is', () => {
  const property = fc.property(documents({ repeats: true }), splits, (document, sizes) => {
    for (const match of scan(split(document, sizes), PATHS, { stableChunks: true }).matches) {
      const value = match.value()
      const texts = ['', 'a', 'true', '/', `${value}`, `${value}a`, `${value}`.slice(0, -1)]
      expect(texts.map((text) => match.is(text))).toEqual(texts.map((text) => text === value))
    }
  })
  fc.assert(property, { ...SEEDED, numRuns: 300 })
})

test('reports exactly the long strings', () => {
  const strings = fc.array(fc.string({ unit: fc.constantFrom(...'xxxxxxxx"\\#]'), maxLength: 60, size: 'max' }))
  const property = fc.property(strings, fc.integer({ min: 0, max: 40 }), splits, (list, longStringBytes, sizes) => {
    const document = Buffer.from(JSON.stringify({ list }))
    const { longStrings } = scan(split(document, sizes), [], { longStringBytes })
    expect(longStrings.map(([start, end]) => document.toString('utf8', start, end))).toEqual(
      list.map((item) => JSON.stringify(item)).filter((item) => item.length >= longStringBytes),
    )
  })
  fc.assert(property, SEEDED)
})

test('arbitrary bytes never throw, and give one outcome however they are delivered', () => {
  const noise = fc.uint8Array().map((bytes) => Buffer.from(bytes))
  const damage = fc.array(fc.tuple(fc.nat(), fc.constantFrom(...Buffer.from('"\\{}[],: a\0\'/'), 0xef, 0xff)))
  const damaged = fc.tuple(documents({ repeats: true }), damage).map(([document, edits]) => {
    const copy = Buffer.from(document)
    for (const [at, byte] of edits) copy[at % copy.length] = byte
    return copy
  })
  const options = { foldCase: true, maxValueBytes: 40, longStringBytes: 20, strictQuotes: true }
  const property = fc.property(fc.oneof(noise, damaged, damaged), splits, (bytes, sizes) => {
    // Each piece sits among misleading bytes in one buffer, which the next piece overwrites.
    const pieces = listen(PATHS, options)
    const reused = Buffer.alloc(3000)
    for (const [turn, chunk] of split(bytes, sizes).entries()) {
      chunk.copy(reused.fill(turn % 2 ? '\\' : '"'), 5)
      pieces.extractor.write(reused, 5, 5 + chunk.length)
    }
    reused.fill(0)
    expect(outcome(pieces)).toEqual(outcome(scan([bytes], PATHS, options)))
  })
  fc.assert(property, { ...SEEDED, numRuns: 3000 })
})
