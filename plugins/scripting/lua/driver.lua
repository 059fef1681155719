-- Runs the table that a script returns. Each function that this gives is called on a thread of its
-- own; a task waits by yielding the id of its request or wait.
local ctx, source, file = ...

local error, ipairs, load, next, pairs, type = error, ipairs, load, next, pairs, type
local running, yield, tointeger = coroutine.running, coroutine.yield, math.tointeger
local encode, decode, list = json.encode, json.decode, json.list

local driver = {}
local script, config_schema, argument_schema
local task_threads = setmetatable({}, { __mode = "k" })

local function refuse(why, ...)
  error(why:format(...), 0)
end

local function copy_of(value)
  if type(value) ~= "table" then return value end
  return decode(encode(value))
end

local field_types = " string, integer, number, boolean, array, object, null,"

-- {name = "string", times = {type = "integer", default = 1}} as a JSON Schema.
local function schema_of(key)
  local schema = { type = "object", properties = {}, required = list(), additionalProperties = false }
  for name, field in pairs(script[key] or {}) do
    if type(name) ~= "string" or type(field) ~= "string" and type(field) ~= "table" then
      refuse('%s.%s should describe a field, as in {step = {type = "integer", default = 1}}', key, name)
    end
    field = type(field) == "string" and { type = field } or copy_of(field)
    if type(field.type) == "string" and not field_types:find(" " .. field.type .. ",", 1, true) then
      refuse("%s.%s has the type %s; the types are%s", key, name, field.type, field_types:sub(1, -2))
    end
    if field.type == "array" and field.default then list(field.default) end
    if field.default == nil and not field.optional then schema.required[#schema.required + 1] = name end
    field.optional = nil
    schema.properties[name] = field
  end
  return schema
end

-- Fills in defaults, and makes an integer of 2.0 where the schema asks for one.
local function completed(value, schema)
  if type(schema) ~= "table" then return value end
  if value == nil then return copy_of(schema.default) end
  if schema.type == "integer" then return tointeger(value) or value end
  if type(value) ~= "table" then return value end
  for name, field in next, schema.properties or {} do value[name] = completed(value[name], field) end
  for place, item in ipairs(schema.items and value or {}) do value[place] = completed(item, schema.items) end
  return value
end

local kinds = {
  string = "name version description role",
  boolean = "effects repeatable blocking",
  number = "state_version",
  table = "state config arguments tags inputs outputs metadata",
  ["function"] = "call migrate healthy stats on_message on_timer on_reply on_init on_start on_pause on_resume on_stop",
}

local function run_script()
  local text = source:gsub("^\xef\xbb\xbf", ""):gsub("^#", "--")
  local chunk, why = load(text, "@" .. file, "t")
  if not chunk then error(why, 0) end
  script = chunk()
  local handlers = kinds["function"]:match("on_.*")
  local strays = {}
  for key in pairs(type(script) == "table" and script or {}) do
    if type(key) == "string" and key:find("^on_") and not (handlers .. " "):find(key .. " ", 1, true) then
      strays[#strays + 1] = key
    end
  end
  table.sort(strays)
  if #strays > 0 then refuse("%s is no handler; there are %s", strays[1], (handlers:gsub(" ", ", "))) end
  if type(script) ~= "table" or not (script.on_message or script.on_timer or script.call) then
    refuse("it should end by returning a table with on_message, on_timer or call")
  end
  for kind, keys in pairs(kinds) do
    for key in keys:gmatch("%S+") do
      if script[key] ~= nil and type(script[key]) ~= kind then
        refuse("its %s is a %s, and should be a %s", key, type(script[key]), kind)
      end
    end
  end
  if script.call and script.on_message then refuse("it has both call and on_message; a tool has only call") end
  config_schema, argument_schema = schema_of("config"), schema_of("arguments")
  config_schema.additionalProperties = not script.config
end

function driver.describe()
  run_script()
  local metadata = script.metadata or {}
  for _, key in ipairs { "description", "role", "effects", "repeatable" } do
    if script[key] ~= nil then metadata[key] = script[key] end
  end
  if script.tags then
    metadata.capabilities = metadata.capabilities or {}
    metadata.capabilities.tags = list(script.tags)
  end
  if script.inputs or script.outputs then
    metadata.ports = { inputs = script.inputs and list(script.inputs), outputs = script.outputs and list(script.outputs) }
  end
  if script.call then
    metadata.role = metadata.role or "tool"
    metadata.tools = { { description = script.description, schema = argument_schema } }
  end
  return encode {
    name = script.name,
    version = script.version or "0",
    metadata = metadata,
    config = config_schema,
    blocks = script.blocking or false,
    state_version = script.state and (script.state_version or 1),
  }
end

-- The threads of tasks are the driver's, and a script's own yield would leave one waiting for ever.
function coroutine.yield(...)
  if task_threads[running()] then refuse("coroutine.yield was called outside a coroutine") end
  return yield(...)
end

local function add_waiting_calls()
  local function taken(name)
    local begin = ctx[name]
    ctx[name] = nil
    return function(...)
      if not task_threads[running()] then
        refuse("only on_message, on_timer and call can wait, and not inside a coroutine of their own")
      end
      return begin(...)
    end
  end
  local ask, stream, read_part = taken("begin_asking"), taken("begin_streaming"), taken("read_part")
  local sleep, room = taken("begin_sleeping"), taken("begin_waiting_for_room")

  function ctx.sleep(...) yield(sleep(...)) end
  function ctx.room(...) yield(room(...)) end

  function ctx.ask(...)
    local request, why, status = ask(...)
    if not request then return nil, why, status end
    local reply = yield(request)
    if reply.status ~= "ok" then return nil, reply.text, reply.status end
    return reply
  end

  function ctx.ask_stream(...)
    local request, why = stream(...)
    if not request then error(why, 0) end
    return function()
      if not request then return nil end
      read_part(ctx, request)
      local piece = yield(request)
      if piece.status ~= "ok" then error(piece.text, 0) end
      if piece.is_part then return piece end
      request = nil
      return piece.text ~= "" and piece or nil
    end
  end
end

-- The keys that this build's state begins with.
local declared = {}

function driver.init(name, config, is_first)
  add_waiting_calls()
  ctx.name, ctx.is_first_start = name, is_first
  run_script()
  for key in pairs(script.state or {}) do declared[key] = true end
  script.config = completed(decode(config), config_schema)
  script.config.lua = nil
  if script.on_init then script:on_init(ctx) end
end

function driver.hook(name, ...)
  if script[name] then script[name](script, ctx, ...) end
end

function driver.task(msg, is_timer)
  task_threads[running()] = true
  local result
  if is_timer and script.on_timer then
    result = script:on_timer(ctx, msg)
  elseif script.call then
    result = script.call(completed(decode(msg.text), argument_schema), ctx, script)
    if result == nil then result = json.null end
  elseif script.on_message then
    result = script:on_message(ctx, msg)
  else
    refuse("it takes no mail")
  end
  task_threads[running()] = nil
  if result ~= nil then ctx:reply_or_emit(msg, "out", result) end
end

function driver.health()
  if script.healthy and not script:healthy() then refuse("it reports that it is not healthy") end
end

function driver.stats()
  return script.stats and encode(script:stats())
end

function driver.state()
  if type(script.state) ~= "table" then refuse("its state is no longer a table") end
  return declared, script.state
end

function driver.restore(version, fill_next)
  local own = script.state_version or 1
  if version ~= own and not script.migrate then
    refuse("it reads state version %d, not %d, and has no migrate", own, version)
  end
  -- In place, since the script may hold the table in a local.
  local state, first_values = script.state, {}
  for key, value in next, state do
    first_values[key], state[key] = value, nil
  end
  local declared_before = fill_next({})
  fill_next(state)
  if version ~= own then script.migrate(state, version) end
  -- A key that is new in this build gets its first value; one that was set to nil stays so.
  for key, value in next, first_values do
    if state[key] == nil and not declared_before[key] then state[key] = value end
  end
end

return driver
