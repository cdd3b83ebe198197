-- Arguments: access key id, secret, path, body, seed, and how many keys to draw from.
local head, template, keys, isBatch

function init(args)
  template, keys = args[4], tonumber(args[6])
  math.randomseed(tonumber(args[5]))
  head = "POST " .. args[3] .. " HTTP/1.1\r\nhost: 127.0.0.1\r\ncontent-type: application/json\r\n"
    .. (args[3]:find("^/api/") and "authorization: Bearer "
      or "x-access-key-id: " .. args[1] .. "\r\nx-secret-access-key: ") .. args[2] .. "\r\n"
  isBatch = args[3]:find("batch$")
end

-- The key decides the body, so a key that is drawn again is a true retry.
function request()
  local key = math.floor(math.random() * keys)
  local digits = 2000000000 + key % 8000000000
  local body = isBatch and template:gsub("%%d", digits) or string.format(template, digits, key % 1000000)
  return string.format("%sidempotency-key: order-%d\r\ncontent-length: %d\r\n\r\n%s",
    head, key, #body, body)
end

function done(summary, latency)
  local e = summary.errors
  print(string.format('{"requests":%d,"micros":%d,"errors":%d,"p99Micros":%d}', summary.requests,
    summary.duration, e.connect + e.read + e.write + e.status + e.timeout, latency:percentile(99)))
end
