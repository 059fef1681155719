// Messages as a script sees and writes them. What does not fit raises a Lua error.
#pragma once

#include <plugbay/abi.h>

#include <string>

#include "stack.hpp"

namespace lua {

// As a plain table, so that it can be kept in saved state and answered later.
void push_message(lua_State* state, const plugbay_message& message);
plugbay_origin origin_at(lua_State* state, int message);
std::int32_t priority_of(lua_State* state, int message);

// From its 16 bytes; none for any other value.
plugbay_id id_at(lua_State* state, int index);
std::int64_t nanoseconds_at(lua_State* state, int seconds);

// A payload on the stack, and the options that follow it there.
class Outgoing {
 public:
  Outgoing(lua_State* state, int payload, std::int32_t priority = PLUGBAY_NORMAL);
  Outgoing(const Outgoing&) = delete;
  Outgoing& operator=(const Outgoing&) = delete;

  plugbay_outgoing fields{};

 private:
  void read_option(lua_State* state, std::string_view key);

  std::string json_;
  std::string name_;
  std::string metadata_;
};

}  // namespace lua
