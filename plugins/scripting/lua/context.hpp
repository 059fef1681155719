#pragma once

#include "stack.hpp"

namespace lua {

// A table of the host's functions, each of which takes that table first.
void push_context(lua_State* state);

}  // namespace lua
