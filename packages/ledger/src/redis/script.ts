import type { Counts } from '../spend-rows.ts'
import type { Refusal } from '../store.ts'
import { ACCOUNTS, LEASES, RESTORATION, SPEND } from './lua/books.ts'
import { RULES, WINDOW } from './lua/rules.ts'

/** The script counts both from 1. Limits travel in this order too, with -1 for none. */
export const CAUSES: readonly Refusal['cause'][] = ['budget', 'rate', 'concurrency', 'reserved']
export const LIMITS: readonly Refusal['limit'][] = [
  'costPerMonth',
  'costPerDay',
  'requestsPerMinute',
  'tokensPerMinute',
  'concurrentRequests',
]

/** A period as a replica last saw it. The epoch is 0 if it never has. */
export type Sighting = [epoch: number, totals: [account: string, spent: number][]]

/** All that one replica has to say about one tenant, in the order that it is applied. */
export interface Report {
  readonly replica: string
  /** A batch is applied once, however often it is sent. */
  readonly number: number
  readonly now: number
  readonly date: string
  readonly leaseMs: number
  /** `seen` has its totals, and `holdings` is all that the replica holds, not only what changed. */
  readonly complete: boolean
  readonly seen: [month: Sighting, day: Sighting]
  /** Whether Redis had any holdings of the replica after the last batch. */
  readonly holding: boolean
  readonly holdings: [item: string, requests: number, cost: number][]
  readonly charges: [date: string, item: string, counts: Counts][]
  readonly corrections: [account: string, at: number, tokens: number][]
}

/**
 * A batch and its asks, as the script takes them. The fields go by position, since
 * writing the JSON is the largest cost here, after the socket.
 */
export function encode(batch: Report, asks: string): string {
  const { replica, number, now, date, leaseMs, complete, holding, seen, holdings, charges, corrections } = batch
  const lists = JSON.stringify([seen, holdings, charges, corrections])
  return `["${date}",${leaseMs},"${replica}",${number},${now},${complete},${holding},${lists},${asks}]`
}

/** A grant is what remains of the tightest budget. -1 stands for no budget, and for no time. */
export type Answer = number | [remaining: number, cause: number, scope: number, limit: number, resetsAt: number]

/** The epoch of the batch's month and of its day, then the name and those two totals of each account that it touched. */
export type Totals = [monthEpoch: number, dayEpoch: number, ...(string | number)[]]

/** `repeated`: it had been applied before. `gap`: it was not applied, since Redis has lost something. */
export type Outcome = [Answer[], Totals] | 'repeated' | 'gap'

/** Takes an encoded `Report` and gives an `Outcome`. */
export const APPLY = `${ACCOUNTS}${SPEND}${RESTORATION}${LEASES}${WINDOW}${RULES}
local replica, number, _, complete, isHolding, lists, questions = unpack(input, 3)
local sightings, reported, charges, corrections = unpack(lists)
local terms, asks = unpack(questions)
local record, held = root .. ':replica:' .. replica, root .. ':held:' .. replica
local last, lastDate = unpack(redis.call('HMGET', record, 'number', 'date'))
last = tonumber(last or 0)
if number <= last then return 'repeated' end
if not complete then
  if number > last + 1 or isHolding and redis.call('EXISTS', held) == 0 then return 'gap' end
  for i, period in ipairs(periods) do
    if sightings[i][1] > 0 and sightings[i][1] ~= spent(period, EPOCH) then return 'gap' end
  end
end

-- A full Redis refuses only a script's first write, so this comes before any other.
redis.call('HSET', record, 'number', digits(number))
for i, period in ipairs(periods) do restore(period, unpack(sightings[i])) end

local joined = redis.call('ZADD', replicas, digits(clock + leaseMs), replica) == 1
if joined then
  redis.call('PERSIST', record)
  -- Only holdings that have lapsed are set to expire.
  if redis.call('PERSIST', held) == 1 then lapse(replica, -1) end
end
if lastDate ~= today then redis.call('HSET', record, 'date', today) end
account(TENANT)
if lapseSilent() or joined or tenantIsNew or complete then recount() end

local holdings = {}
local function holding(item)
  holdings[item] = holdings[item] or load(held, item) or { 0, 0 }
  return holdings[item]
end

local function hold(item, requests, cost)
  local it = holding(item)
  occupy(item, requests - it[1], cost - it[2])
  it[1], it[2] = requests, cost
end

if complete then for item in pairs(holdingsOf(replica)) do hold(item, 0, 0) end end
for _, it in ipairs(reported) do hold(unpack(it)) end
for _, it in ipairs(charges) do charge(unpack(it)) end
for _, it in ipairs(corrections) do correct(account(it[1]).tokens, it[2], it[3]) end

local answers = {}
for i, ask in ipairs(asks) do
  local item, place, requests, cost, tokens = unpack(ask)
  local granted, answer = admit(item, terms[place], requests, cost, tokens)
  if granted then hold(item, holding(item)[1] + requests, holding(item)[2] + cost) end
  answers[i] = answer
end

for item, it in pairs(holdings) do
  if it[1] == 0 then redis.call('HDEL', held, item) else redis.call('HSET', held, item, cmsgpack.pack(it)) end
end
saveAccounts()
saveSpend()

local seen = { spent(periods[1], EPOCH), spent(periods[2], EPOCH) }
for name in pairs(seenAccounts) do
  seen[#seen + 1] = name
  for _, period in ipairs(periods) do seen[#seen + 1] = spent(period, name) end
end
return { answers, seen }
`

/** A read starts by settling the leases of dead replicas, in case no request has come since to do it. */
const SETTLED = `${ACCOUNTS}${SPEND}${LEASES}
if lapseSilent() then recount() end
saveAccounts()
saveSpend()
`

/** Takes `[date, leaseMs, accounts]` and gives each account's standing. */
export const INSPECT = `${SETTLED}
local standings = {}
for i, name in ipairs(input[3]) do
  local it = account(name)
  local day, month = periods[2], periods[1]
  standings[i] = { spent(day, name), spent(month, name), granted(day, name), granted(month, name), it.reserved, it.inFlight }
end
return standings
`

/** Takes `[date, leaseMs, since, until]` and gives the JSON of each day that has rows, with its revision. */
export const LIST_DAYS = `${SETTLED}
local fields, revisions, found = redis.call('HGETALL', root .. ':revisions'), {}, {}
for i = 1, #fields, 2 do revisions[fields[i]] = tonumber(fields[i + 1]) end
for _, date in ipairs(redis.call('SMEMBERS', root .. ':days')) do
  if date >= input[3] and date <= input[4] and redis.call('EXISTS', root .. ':rows:' .. date) == 1 then
    found[date] = revisions[date] or 0
  end
end
return cjson.encode(found)
`
