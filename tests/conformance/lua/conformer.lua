local conformer = {
  version = "1.0.0",
  description = "Conforms.",
  outputs = { "out" },
  config = { greeting = { type = "string", default = "hello" } },
  state = { count = 0 },
}

local priorities = { low = -1, normal = 0, high = 1, urgent = 2 }
local statuses = { not_found = 300, timed_out = 304 }

local function first_word(text)
  return text:match("^([^ ]*) ?(.*)$")
end

local function count(self)
  self.state.count = self.state.count + 1
  return tostring(self.state.count)
end

local function ask(self, ctx, rest, options)
  local to, text = first_word(rest)
  local reply, _, status = ctx:ask(to, text, options)
  if not reply then return "error " .. statuses[status] end
  count(self)
  return "answer " .. reply.text
end

local verbs = { count = count, ask = ask }

function verbs.hurry(self, ctx, rest) return ask(self, ctx, rest, { timeout = 0.05 }) end
function verbs.greet(self, ctx) return self.config.greeting .. " from " .. ctx.name end
function verbs.json(_, _, rest) return json.decode(rest) end
function verbs.after(_, ctx, name) ctx:after(0.005, name) end
function verbs.every(_, ctx, name) ctx:every(0.005, name) end
function verbs.cancel(_, ctx, name) ctx:cancel_timer(name) end
function verbs.subscribe(_, ctx, topic) ctx:subscribe(topic) end
function verbs.unsubscribe(_, ctx, topic) ctx:unsubscribe(topic) end
function verbs.find(_, ctx, address) return table.concat(ctx:find(address), ",") end
function verbs.spawn(_, ctx, name) return ctx:spawn { plugin = "upper", name = name } end
function verbs.roll(_, ctx) return ctx:now() .. " " .. math.random(1 << 60) end
function verbs.log(_, ctx, text) ctx:log(text) end
function verbs.fail() error("failed on purpose") end
function verbs.panic() return ({})["panicked on purpose"].field end
function verbs.finish(_, ctx) ctx:finish() end

function verbs.send(_, ctx, rest)
  local to, text = first_word(rest)
  ctx:send(to, text, { priority = "high", type = "note" })
  return "sent"
end

function verbs.sleep(self, ctx, milliseconds)
  ctx:sleep(milliseconds / 1000)
  count(self)
  return "slept"
end

function conformer:on_message(ctx, msg)
  local verb, rest = first_word(msg.text)
  if verb == "inspect" then
    return table.concat({ msg.from, msg.name, priorities[msg.priority], msg.trace }, " ")
  elseif verb == "stream" then
    ctx:reply_part(msg, "a")
    ctx:reply_part(msg, "b")
    return "c"
  end
  if not verbs[verb] then return "heard " .. msg.text end
  return verbs[verb](self, ctx, rest) or "done"
end

function conformer.on_timer(_, _, tick)
  return "tick " .. tick.name
end

function conformer:on_stop(ctx, is_final)
  if is_final then ctx:emit("out", "total " .. self.state.count) end
end

return conformer
