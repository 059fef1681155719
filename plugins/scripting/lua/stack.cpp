#include "stack.hpp"

#include <algorithm>
#include <tuple>
#include <vector>

namespace lua {
namespace {

struct Key {
  int type;
  lua_Number number = 0;
  lua_Integer integer = 0;  // a number cannot tell large ones apart
  std::string_view text = {};
  lua_Integer place = 0;

  auto order() const { return std::tie(type, number, integer, text, place); }
};

Key key_on_top(lua_State* state, lua_Integer place) {
  Key key{.type = lua_type(state, -1), .place = place};
  if (key.type == LUA_TSTRING) {
    key.text = text_at(state, -1);
  } else if (key.type == LUA_TNUMBER) {
    key.number = lua_tonumber(state, -1);
    key.integer = lua_tointeger(state, -1);
  } else {
    key.integer = lua_toboolean(state, -1);
  }
  return key;
}

}  // namespace

lua_Integer push_sorted_keys(lua_State* state, int table) {
  table = lua_absindex(state, table);
  luaL_checkstack(state, 8, nullptr);
  std::vector<Key> keys;
  lua_newtable(state);
  for (lua_pushnil(state); lua_next(state, table) != 0;) {
    lua_pop(state, 1);
    keys.push_back(key_on_top(state, std::ssize(keys) + 1));
    lua_pushvalue(state, -1);
    lua_rawseti(state, -3, std::ssize(keys));
  }
  if (std::ranges::is_sorted(keys, {}, &Key::order)) return std::ssize(keys);
  std::ranges::sort(keys, {}, &Key::order);
  lua_createtable(state, static_cast<int>(keys.size()), 0);
  lua_Integer count = 0;
  for (const Key& key : keys) {
    lua_rawgeti(state, -2, key.place);
    lua_rawseti(state, -2, ++count);
  }
  lua_remove(state, -2);
  return count;
}

}  // namespace lua
