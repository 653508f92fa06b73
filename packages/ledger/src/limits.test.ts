import { expect, test } from 'vitest'
import { hasLimits } from './limits.ts'
import { payerOf } from './rig.suite.ts'

test('a limit of zero is a limit, and an undefined one is not', () => {
  expect(hasLimits(payerOf({ costPerDay: undefined }))).toBe(false)
  expect(hasLimits(payerOf({}, { costPerDay: 0 }))).toBe(true)
  expect(hasLimits(payerOf({ concurrentRequests: 1 }))).toBe(true)
})
