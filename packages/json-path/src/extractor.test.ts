import { describe, expect, test } from 'vitest'
import { listen, scan, split } from './documents.suite.ts'

const values = ({ matches }) => matches.map((match) => match.value())

test('reports a string at its closing quote, and a number at the byte after it', () => {
  expect(values(scan(['{"model":"gpt"'], ['$.model']))).toEqual(['gpt'])
  expect(values(scan(['{"n":1'], ['$.n']))).toEqual([])
  expect(values(scan(['{"n":1', '2,'], ['$.n']))).toEqual([12])
})

test('reports every repeat, and nothing inside arrays, strings or other objects', () => {
  const document = '{"a":{"b":1},"x":{"a":{"b":2}},"a":[{"b":3}],"y":"\\"a\\":{\\"b\\":4}","\\u0061":{"b":5}}'
  expect(values(scan([document], ['$.a.b']))).toEqual([1, 5])
})

test('[*] enters arrays and nothing else', () => {
  const document = '{"a":[{"b":1,"c":2},[{"b":3}],{"x":{"b":4},"b":5}],"a":{"b":6,"[*]":{"b":7}},"a":[]}'
  const { matches } = scan([document], ['$.a[*].b', '$.a[*].c'])
  expect(matches.map((match) => match.value())).toEqual([1, 2, 5])
})

test.each([
  ['{"a":[1,]}', 'expected a value at byte 8'],
  ['{"a":[,1]}', 'expected a value at byte 6'],
  ['{"a":[1 2]}', 'expected "," or "]" at byte 8'],
  ['{"a":[{}}}', 'expected "," or "]" at byte 8'],
  ['{"a":[{"b":1]]}', 'expected "," or "}" at byte 12'],
])('the entered array in %j is a fault', (document, fault) => {
  expect(scan([document], ['$.a[*].b']).extractor.fault).toBe(fault)
})

test('reports a path under each index that lists it', () => {
  expect(scan(['{"a":1}'], ['$.a', '$.b', '$.a']).matches.map((match) => match.index)).toEqual([0, 2])
})

test.each([
  ['tokens', [true]],
  ['\\u0074\\u006f\\u006b\\u0065\\u006e\\u0073', [true]],
  ['Tokens', [false]],
  ['tokenS', [false]],
  ['to\u212aen\u017f', [false]],
  ['to\\u212Aens', [false]],
  ['tokenz', []],
  ['tokens\\n', []],
])('the key "%s" matches with exact = %j', (key, exact) => {
  const document = Buffer.from(`{"${key}":{"n":1}}`)
  for (const size of [1, 100]) {
    const chunks = split(document, [size])
    expect(scan(chunks, ['$.tokens.n'], { foldCase: true }).matches.map((match) => match.exact)).toEqual(exact)
    expect(scan(chunks, ['$.tokens.n']).matches).toHaveLength(exact[0] ? 1 : 0)
  }
})

test('an oversized value has its range, and its small members their values', () => {
  const { matches } = scan(['{"a":{"b":"12', '3"},"a":"1234"}'], ['$.a', '$.a.b'], { maxValueBytes: 5 })
  expect(matches.map((match) => [match.start, match.end, match.oversized, match.value()])).toEqual([
    [10, 15, false, '123'],
    [5, 16, true, undefined],
    [21, 27, true, undefined],
  ])
})

test.each([
  [`"${'a'.repeat(200)}"`, 'a'.repeat(63)],
  [`"${'\\u0061'.repeat(200)}"`, 'a'.repeat(10)],
  ['"a\\"b"', 'a"b'],
  ['"a\\x"', ''],
  ['["a"]', ''],
])('the opening of a value is known at any size and split: %#', (value, opening) => {
  for (const maxValueBytes of [1, 100]) {
    for (const size of [1, 50, 5000]) {
      const { matches } = scan(split(Buffer.from(`{"a":${value}}`), [size]), ['$.a'], { maxValueBytes })
      expect(matches.map((match) => match.opening())).toEqual([opening])
    }
  }
})

test.each(['tru', '01', '"\\x"', '"a\nb"', '[1,]'])('the invalid value %j is undefined', (value) => {
  expect(values(scan([`{"a":${value}}`], ['$.a']))).toEqual([undefined])
})

test('a string is long from exactly longStringBytes, quotes included', () => {
  for (let size = 2; size < 40; size++) {
    const document = `{"x":"${'x'.repeat(size - 2)}"}`
    expect(scan([document], [], { longStringBytes: size }).longStrings).toEqual([[5, 5 + size]])
    expect(scan([document], [], { longStringBytes: size + 1 }).longStrings).toEqual([])
  }
})

test('tells the kind of a value that is too large to keep', () => {
  const { matches } = scan(['{"a":[{},[],"",10]}'], ['$.a[*]'], { maxValueBytes: 1 })
  expect(matches.map((match) => match.kind)).toEqual(['object', 'array', 'string', 'scalar'])
})

test.each([
  [`{"x":['"'],"a":1,"y":['"']}`, 6],
  [`{"x":'1,"y":"',"a":1,"z":'"}`, 5],
  ['{"x":[/*"*/],"a":1,"y":[/*"*/]}', 6],
])('strictQuotes refuses %s, in which a lenient parser finds another member', (document, at) => {
  expect(scan([document], ['$.a'], { strictQuotes: true }).extractor.fault).toBe(
    `a single quote or a comment at byte ${at}`,
  )
  expect(scan([`{"x":["'/"],"y":"'/"}`], ['$.a'], { strictQuotes: true }).extractor.fault).toBeUndefined()
})

test('skips a byte order mark and counts its bytes', () => {
  const { matches } = scan(split(Buffer.from('\ufeff {"a":1}'), [1]), ['$.a'])
  expect(matches).toMatchObject([{ separator: 4, keyStart: 5, start: 9, end: 10 }])
})

test.each([
  ['[{"a":1}]', 'expected a JSON object'],
  [' \ufeff{}', 'expected a JSON object'],
  ['\ufeff\ufeff{}', 'expected a JSON object'],
  ['{a:1}', 'expected a key at byte 1'],
  ['{"x":1,}', 'expected a key at byte 7'],
  ['{"a" 1}', 'expected ":" at byte 5'],
  ['{"a":}', 'expected a value at byte 5'],
  ['{"x":1"a":2}', 'expected "," or "}" at byte 6'],
  ['{} {"a":1}', 'unexpected text after the closing brace at byte 3'],
])('%j is a fault, after which input is ignored', (document, fault) => {
  const { extractor, matches } = scan([document, ',"a":1}'], ['$.a'])
  expect(extractor.fault).toBe(fault)
  expect(matches).toEqual([])
})

test('reset forgets a document cut at any byte', () => {
  const document = Buffer.from('{"\\u0061":{"x":[["\\""]],"b":"\\n"}}?')
  for (let cut = 0; cut <= document.length; cut++) {
    const { extractor, matches } = scan([document.subarray(0, cut)], ['$.a.b'])
    extractor.reset()
    expect(extractor).toMatchObject({ done: false, fault: undefined, closeOffset: -1, empty: true })
    matches.length = 0
    extractor.write(Buffer.from('{"x":"","a":{"b":7}}'))
    expect(matches.map((match) => [match.start, match.value()])).toEqual([[17, 7]])
    expect(extractor.closeOffset).toBe(19)
  }
})

describe('sizes at which quadratic work would never finish', () => {
  const N = 4_000_000
  test.each([
    ['backslashes', () => `"x":"${'\\\\'.repeat(N)}"`],
    ['escaped quotes', () => `"x":"${'\\"'.repeat(N)}"`],
    ['twice-escaped quotes', () => `"x":"${'\\\\\\"'.repeat(N / 2)}"`],
    ['nesting', () => `"a":{"b":${'[{"a":'.repeat(N / 2)}1${'}]'.repeat(N / 2)}}`],
    ['a huge key', () => `"${'model\\n'.repeat(N)}":1`],
    ['a huge number', () => `"a":${'1'.repeat(N)}`],
    ['whitespace', () => `"a"${' '.repeat(N)}:1`],
    ['many items', () => `"a":[${'{"c":[]},'.repeat(N / 10)}0]`],
    ['many members', () => `${'"Mode1":0,'.repeat(N / 10)}"x":0`],
  ])('%s', (_, members) => {
    const document = Buffer.from(`{${members()},"model":"m"}`)
    for (const size of [document.length, 61]) {
      const { extractor, matches } = listen(['$.model', '$.a', '$.a.b', '$.a[*].c[*]'], { foldCase: true })
      for (let at = 0; at < document.length; at += size) {
        extractor.write(document, at, Math.min(at + size, document.length))
      }
      expect(matches.at(-1)?.value()).toBe('m')
      expect(extractor.done).toBe(true)
    }
  })

  test('small ranges of a huge chunk with no quote', () => {
    const chunk = Buffer.alloc(64 * 1024 * 1024, 'x')
    const run = scan(['{"x":"'], ['$.model'])
    for (let at = 0; at < 10_000_000; at += 20) run.extractor.write(chunk, at, at + 20)
    run.extractor.write(Buffer.from('","model":"m"}'))
    expect(values(run)).toEqual(['m'])
  })
})
