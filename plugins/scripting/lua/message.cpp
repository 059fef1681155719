#include "message.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <plugbay/error.hpp>
#include <plugbay/id.hpp>
#include <plugbay/payload.hpp>

#include "json.hpp"

namespace lua {
namespace {

using plugbay::to_abi;
using plugbay::view;

// In the ABI's order.
constexpr std::array<const char*, 4> priorities{"low", "normal", "high", "urgent"};
constexpr std::array<const char*, 4> contents{"text", "binary", "json", "event"};

int choice_on_top(lua_State* state, const std::array<const char*, 4>& names) {
  const std::string_view given = lua_isstring(state, -1) != 0 ? text_at(state, -1) : "";
  const auto* const found = std::find(names.begin(), names.end(), given);
  if (found == names.end())
    luaL_error(state, "expected \"%s\", \"%s\", \"%s\" or \"%s\"", names[0], names[1], names[2],
               names[3]);
  return static_cast<int>(found - names.begin());
}

}  // namespace

void push_message(lua_State* state, const plugbay_message& message) {
  const auto set = [state](const char* key, std::string_view text) {
    push(state, text);
    lua_setfield(state, -2, key);
  };
  const auto flag = [&](const char* key, std::uint32_t bit) {
    lua_pushboolean(state, (message.origin.flags & bit) != 0 ? 1 : 0);
    lua_setfield(state, -2, key);
  };
  const bool is_known = message.content >= PLUGBAY_TEXT && message.content <= PLUGBAY_EVENT;
  lua_createtable(state, 0, 16);
  set("text", view(message.payload));
  set("content", contents.at(is_known ? message.content : PLUGBAY_BINARY));
  set("name", view(message.name));
  set("from", view(message.from));
  set("to", view(message.to));
  set("port", view(message.port));
  set("priority", priorities.at(message.priority - PLUGBAY_LOW));
  set("id", plugbay::Id(message.origin.id).text());
  set("trace", plugbay::Id(message.origin.trace).text());
  set("origin", {reinterpret_cast<const char*>(&message.origin), sizeof message.origin});
  flag("is_request", PLUGBAY_REQUEST);
  flag("is_redelivery", PLUGBAY_REDELIVERED);
  if (message.kind == PLUGBAY_REPLY) {
    set("parent", plugbay::Id(message.parent).text());
    set("status", plugbay::name_of(static_cast<plugbay::Status>(message.status)));
    flag("is_part", PLUGBAY_PART);
  }
  if (message.metadata.size == 0) return;
  push_json(state, view(message.metadata));
  lua_setfield(state, -2, "metadata");
}

plugbay_origin origin_at(lua_State* state, int message) {
  plugbay_origin origin{};
  if (!lua_istable(state, message) || lua_getfield(state, message, "origin") != LUA_TSTRING ||
      lua_rawlen(state, -1) != sizeof origin)
    luaL_error(state, "expected the message to answer, as in ctx:reply(msg, \"text\")");
  std::memcpy(&origin, lua_tostring(state, -1), sizeof origin);
  lua_pop(state, 1);
  return origin;
}

std::int32_t priority_of(lua_State* state, int message) {
  lua_getfield(state, message, "priority");
  const int place = choice_on_top(state, priorities);
  lua_pop(state, 1);
  return place + PLUGBAY_LOW;
}

plugbay_id id_at(lua_State* state, int index) {
  plugbay_id id{};
  if (lua_type(state, index) == LUA_TSTRING && lua_rawlen(state, index) == sizeof id)
    std::memcpy(&id, lua_tostring(state, index), sizeof id);
  return id;
}

std::int64_t nanoseconds_at(lua_State* state, int seconds) {
  const lua_Number time = luaL_checknumber(state, seconds);
  if (!(time >= 0)) luaL_error(state, "a time is a number of seconds, and not negative");
  return static_cast<std::int64_t>(std::min(time, 3e9) * 1e9);
}

Outgoing::Outgoing(lua_State* state, int payload, std::int32_t priority) {
  fields.priority = priority;
  fields.size = sizeof fields;
  if (lua_type(state, payload) == LUA_TSTRING) {
    fields.payload = to_abi(text_at(state, payload));
  } else if (!lua_isnoneornil(state, payload)) {
    fields.payload = to_abi(json_ = to_json(state, payload));
    fields.content = PLUGBAY_JSON;
  }
  if (lua_isnoneornil(state, payload + 1)) return;
  luaL_checktype(state, payload + 1, LUA_TTABLE);
  for (lua_pushnil(state); lua_next(state, payload + 1) != 0; lua_pop(state, 1))
    read_option(state, lua_type(state, -2) == LUA_TSTRING ? text_at(state, -2) : "");
}

void Outgoing::read_option(lua_State* state, std::string_view key) {
  if (key == "priority") {
    fields.priority = choice_on_top(state, priorities) + PLUGBAY_LOW;
  } else if (key == "content") {
    fields.content = choice_on_top(state, contents);
  } else if (key == "timeout") {
    fields.timeout = nanoseconds_at(state, -1);
  } else if (key == "type" || key == "event") {
    fields.name = to_abi(name_ = text_at(state, -1));
    if (key == "event") fields.content = PLUGBAY_EVENT;
  } else if (key == "metadata") {
    fields.metadata = to_abi(metadata_ = to_json(state, -1));
  } else {
    luaL_error(state, "\"%s\" is none of priority, timeout, type, event, content and metadata",
               std::string(key).c_str());
  }
}

}  // namespace lua
