// Small helpers for Lua's stack.
#pragma once

#include <lauxlib.h>
#include <lua.h>

#include <exception>
#include <string_view>

namespace lua {

inline void push(lua_State* state, std::string_view text) {
  lua_pushlstring(state, text.data(), text.size());
}

// Raises a Lua error unless the value is text or a number.
inline std::string_view text_at(lua_State* state, int index) {
  std::size_t size = 0;
  const char* const text = luaL_checklstring(state, index, &size);
  return {text, size};
}

// Lua would swallow a C++ exception, so it becomes a Lua error.
template <lua_CFunction Function>
int native(lua_State* state) {
  try {
    return Function(state);
  } catch (const std::exception& error) {
    return luaL_error(state, "%s", error.what());
  }
}

// Pushes a list of a table's keys: booleans, numbers, then texts, each in rising order, and then
// any others. Returns how many there are.
lua_Integer push_sorted_keys(lua_State* state, int table);

}  // namespace lua
