// Lua values as saved state. Unlike JSON, this keeps any bytes, keys of any plain kind, the
// difference between 1 and 1.0, and tables that are shared or hold themselves. The same value
// always gives the same bytes. Failures are thrown as plugbay::Error.
#pragma once

#include <string>

#include "stack.hpp"

namespace lua {

// Errors name the place, starting from `name`.
std::string to_saved_state(lua_State* state, int index, std::string_view name);
// Takes one table from the front, and puts its content into the empty one on top.
void fill_from_saved_state(lua_State* state, std::string_view& bytes);

}  // namespace lua
