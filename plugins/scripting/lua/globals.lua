-- Turns the standard libraries into what a script may use, and makes them repeatable: recovery and
-- replay need a script to do the same again.
local natives, ctx, allowed, folder = ...

local error, load, next, rawget, select, tostring, type = error, load, next, rawget, select, tostring, type
local open, full_io, full_os = io.open, io, os
local concat = table.concat

json = natives.json
dofile, loadfile, string.dump = nil, nil, nil

local function withheld(name, access)
  return function()
    error(("%s needs `lua: {allow: [%s]}` in the agent's config, and is for its handlers only"):format(name, access), 0)
  end
end

local function offer(library, prefix, full, access, names)
  for name in names:gmatch("%a+") do
    library[name] = allowed[access] and full[name] or withheld(prefix .. name, access)
  end
end

local function now()
  return ctx and ctx:now() // 1 or full_os.time()
end

io, os = {}, {
  difftime = full_os.difftime,
  clock = full_os.clock,
  time = function(date) return date and full_os.time(date) or math.tointeger(now()) end,
  date = function(format, time) return full_os.date(format, time or now()) end,
}
offer(io, "io.", full_io, "files", "open lines tmpfile type write")
offer(os, "os.", full_os, "files", "remove rename tmpname")
offer(io, "io.", full_io, "processes", "popen")
offer(os, "os.", full_os, "processes", "execute getenv")

function print(...)
  local words = {}
  for place = 1, select("#", ...) do words[place] = tostring((select(place, ...))) end
  if ctx then ctx:log(concat(words, "\t")) end
end

-- Lua does not check compiled chunks, so a bad one could crash the host.
function _G.load(chunk, name, _, ...)
  return load(chunk, name, "t", ...)
end

local modules = {}
function require(name)
  if modules[name] ~= nil then return modules[name] end
  local relative = name:gsub("%.", "/") .. ".lua"
  local file <close> = name:match("^[%w_][%w_.-]*$") and open(folder .. "/" .. relative, "rb")
  if not file then
    error(("there is no %s beside the script, which is all that require can load"):format(relative), 0)
  end
  local source = file:read("a"):gsub("^\xef\xbb\xbf", "")
  local chunk, why = load(source, "@" .. relative, "t")
  if not chunk then error(why, 0) end
  local module = chunk(name)
  modules[name] = module == nil or module
  return modules[name]
end

-- Lua's own order of keys differs from run to run.
local plain_pairs, getmetatable, sorted_keys = pairs, getmetatable, natives.sorted_keys
function pairs(items)
  local meta = getmetatable(items)
  if type(items) ~= "table" or type(meta) == "table" and rawget(meta, "__pairs") then
    return plain_pairs(items)
  end
  local keys, place = sorted_keys(items), 0
  return function()
    while true do
      place = place + 1
      local key = keys[place]
      if key == nil then return nil end
      local value = rawget(items, key)
      if value ~= nil then return key, value end
    end
  end, items, nil
end

local random, randomseed, is_seeded = math.random, math.randomseed, false
function math.random(...)
  if ctx and not is_seeded then randomseed(ctx:random()) end
  return random(...)
end
function math.randomseed(seed, ...)
  is_seeded = seed ~= nil
  if is_seeded then return randomseed(seed, ...) end
end

-- Lua counts no instructions in a finalizer, nor in the handler of an error that the count raised.
local plain_setmetatable, plain_xpcall, is_cut_off = setmetatable, xpcall, natives.is_cut_off
function setmetatable(items, meta)
  if type(meta) == "table" and rawget(meta, "__gc") ~= nil then
    error("__gc is not available; use a <close> variable", 0)
  end
  return plain_setmetatable(items, meta)
end
function xpcall(body, handler, ...)
  return plain_xpcall(body, function(why)
    if is_cut_off() then return why end
    return handler(why)
  end, ...)
end

-- Each coroutine counts on its own, in steps, so a short one would be free.
for _, name in next, { "create", "wrap" } do
  local make = coroutine[name]
  coroutine[name] = function(body)
    natives.charge_for_coroutine()
    return make(body)
  end
end
