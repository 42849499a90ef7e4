-- For wrk: random likes, then a last line of requests, errors, microseconds and p99 microseconds.
local template

function init(args)
  math.randomseed(tonumber(args[1]))
  template = wrk.format("PUT", "/v1/posts/post:%012d/likes/user:%012d", nil, "")
end

function request()
  return template:format(math.random(0, 999999), math.random(0, 999999))
end

function done(summary, latency)
  local errors = 0
  for _, count in pairs(summary.errors) do errors = errors + count end
  print(summary.requests, errors, summary.duration, latency:percentile(99))
end
