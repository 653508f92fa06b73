// The parts of the scripts that keep a tenant's data. Each may use what the ones before it define.

/** Each account is read once and written once, however many requests a batch holds. */
export const ACCOUNTS = `
local root, input = KEYS[1], cjson.decode(ARGV[1])
local today, leaseMs = input[1], input[2]
local TENANT, DAY = 'null', 86400
local periods = { string.sub(today, 1, 7), today }
local time = redis.call('TIME')
local clock = time[1] * 1000 + math.floor(time[2] / 1000)

-- Lua's own formatting keeps 14 digits, and an amount of money can have 16.
local function digits(number) return number == 0 and '0' or string.format('%.0f', number) end

local function load(key, field)
  local packed = redis.call('HGET', key, field)
  return packed and cmsgpack.unpack(packed)
end

local accounts, tenantIsNew = {}, false
local function account(name)
  if not accounts[name] then
    local stored = load(root, name)
    if name == TENANT then tenantIsNew = not stored end
    accounts[name] = stored or { reserved = 0, inFlight = 0, requests = {}, tokens = {} }
  end
  return accounts[name]
end

local function debtorsOf(item)
  local project = string.match(item, '^[^\\t]*')
  return project == TENANT and { TENANT } or { TENANT, project }
end

local function occupy(item, requests, cost)
  for _, name in ipairs(debtorsOf(item)) do
    local it = account(name)
    it.inFlight = it.inFlight + requests
    it.reserved = it.inFlight == 0 and 0 or it.reserved + cost
  end
end

local function saveAccounts()
  for name, it in pairs(accounts) do redis.call('HSET', root, name, cmsgpack.pack(it)) end
end
`

/** A period's key holds each account's total, and the fields that `RESTORATION` explains. */
export const SPEND = `
local EPOCH, BASE = 'epoch', 'base\\t'
local totals, changes, seenAccounts, chargedDates = {}, {}, {}, {}

local function spent(period, field)
  local known = totals[period]
  if not known then
    -- Nearly every batch needs these two.
    local epoch, total = unpack(redis.call('HMGET', root .. ':spent:' .. period, EPOCH, TENANT))
    known = { [EPOCH] = tonumber(epoch or 0), [TENANT] = tonumber(total or 0) }
    totals[period] = known
  end
  known[field] = known[field] or tonumber(redis.call('HGET', root .. ':spent:' .. period, field) or 0)
  return known[field]
end

local grants = {}
local function granted(period, name)
  grants[period] = grants[period] or {}
  grants[period][name] = grants[period][name] or tonumber(redis.call('HGET', root .. ':granted:' .. period, name) or 0)
  return grants[period][name]
end

-- Only after the period has been read.
local function setSpent(period, field, amount)
  changes[period] = changes[period] or {}
  totals[period][field], changes[period][field] = amount, amount
end

local function charge(date, item, counts)
  local rows, sums, cost = root .. ':rows:' .. date, {}, counts[4]
  local stored = redis.call('HGET', rows, item)
  local before = stored and cjson.decode(stored) or {}
  for i, count in ipairs(counts) do sums[i] = digits(math.max(0, (before[i] or 0) + count)) end
  if counts[1] < 0 and sums[1] == '0' then redis.call('HDEL', rows, item)
  else redis.call('HSET', rows, item, '[' .. table.concat(sums, ',') .. ']') end
  if not stored then redis.call('SADD', root .. ':days', date) end
  chargedDates[date] = true
  for _, name in ipairs(debtorsOf(item)) do
    seenAccounts[name] = true
    for _, period in ipairs({ date, string.sub(date, 1, 7) }) do
      local total = spent(period, name)
      -- A replica may have seen the higher total, and must not take the fall for a loss.
      if cost < 0 then setSpent(period, BASE .. name, math.max(total, spent(period, BASE .. name))) end
      setSpent(period, name, math.max(0, total + cost))
    end
  end
end

local function saveSpend()
  for period, changed in pairs(changes) do
    local key = root .. ':spent:' .. period
    for field, amount in pairs(changed) do redis.call('HSET', key, field, digits(amount)) end
    redis.call('EXPIRE', key, 35 * DAY)
  end
  for date in pairs(chargedDates) do redis.call('HINCRBY', root .. ':revisions', date, 1) end
end
`

/**
 * Puts back the totals that Redis has lost, from what a replica last saw.
 *
 * A period's epoch changes whenever its key is lost or goes back to an older copy. An account's base is the part of
 * its total that dates from before the epoch. A replica that saw more than the base raises both by the difference.
 * So the highest total that any replica saw counts once, and what has been charged since stays on top of it.
 */
export const RESTORATION = `
local function startEpoch(period, after)
  local fields = redis.call('HGETALL', root .. ':spent:' .. period)
  for i = 1, #fields, 2 do
    local name = fields[i]
    if name ~= EPOCH and string.sub(name, 1, #BASE) ~= BASE then
      setSpent(period, BASE .. name, math.max(tonumber(fields[i + 1]), spent(period, BASE .. name)))
    end
  end
  setSpent(period, EPOCH, math.max(time[1] * 1000000 + time[2], after + 1))
end

local function wentBack(period, seen)
  for _, it in ipairs(seen) do
    if it[2] > spent(period, it[1]) and it[2] > spent(period, BASE .. it[1]) then return true end
  end
end

local function restore(period, epoch, seen)
  for _, it in ipairs(seen) do seenAccounts[it[1]] = true end
  local current = spent(period, EPOCH)
  if current == 0 or epoch >= current and wentBack(period, seen) then startEpoch(period, epoch)
  elseif epoch >= current then return end
  for _, it in ipairs(seen) do
    local name, missing = it[1], it[2] - spent(period, BASE .. it[1])
    if missing > 0 then
      setSpent(period, name, spent(period, name) + missing)
      setSpent(period, BASE .. name, it[2])
    end
  end
end
`

/** What each replica has reserved, and what becomes of it when the replica falls silent. */
export const LEASES = `
local replicas = root .. ':replicas'

local function holdingsOf(replica)
  local fields, holdings = redis.call('HGETALL', root .. ':held:' .. replica), {}
  for i = 1, #fields, 2 do holdings[fields[i]] = cmsgpack.unpack(fields[i + 1]) end
  return holdings
end

-- Turns what a silent replica holds into estimated spend (sign 1), or back again when it speaks (sign -1).
local function lapse(replica, sign)
  local date = redis.call('HGET', root .. ':replica:' .. replica, 'date') or today
  for item, holding in pairs(holdingsOf(replica)) do
    local requests, cost = sign * holding[1], sign * holding[2]
    occupy(item, -requests, -cost)
    charge(date, item, { requests, 0, 0, cost, requests, 0, 0, 0, cost })
  end
end

-- Tells whether any replica was silent.
local function lapseSilent()
  -- These were renewed before Redis's clock was set back.
  for _, replica in ipairs(redis.call('ZRANGEBYSCORE', replicas, digits(clock + 2 * leaseMs), '+inf')) do
    redis.call('ZADD', replicas, digits(clock + leaseMs), replica)
  end
  local silent = redis.call('ZRANGEBYSCORE', replicas, '-inf', digits(clock))
  for _, replica in ipairs(silent) do
    lapse(replica, 1)
    redis.call('ZREM', replicas, replica)
    redis.call('EXPIRE', root .. ':replica:' .. replica, 7 * DAY)
    redis.call('EXPIRE', root .. ':held:' .. replica, 7 * DAY)
  end
  return #silent > 0
end

-- The accounts hold the sums of the live replicas' holdings. Losing a key breaks that, and this mends it.
local function recount()
  local all, inFlight = {}, 0
  for _, replica in ipairs(redis.call('ZRANGE', replicas, 0, -1)) do
    for item, holding in pairs(holdingsOf(replica)) do
      all[#all + 1] = { item, unpack(holding) }
      inFlight = inFlight + holding[1]
    end
  end
  if account(TENANT).inFlight == inFlight then return end
  for _, name in ipairs(redis.call('HKEYS', root)) do account(name) end
  for _, it in pairs(accounts) do it.inFlight, it.reserved = 0, 0 end
  for _, holding in ipairs(all) do occupy(unpack(holding)) end
end
`
