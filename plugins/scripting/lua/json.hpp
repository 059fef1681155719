// Lua values as JSON. Failures are thrown as plugbay::Error.
#pragma once

#include <string>

#include "stack.hpp"

namespace lua {

std::string to_json(lua_State* state, int index);
void push_json(lua_State* state, std::string_view text);

// An empty table is an object unless it has this mark, which decoded lists have.
bool is_marked_as_list(lua_State* state, int index);
void mark_as_list(lua_State* state, int index);

// What a script sees as `json`.
void push_json_library(lua_State* state);

}  // namespace lua
