#include "instance.hpp"

#include <algorithm>
#include <utility>

#include "message.hpp"
#include "saved_state.hpp"

namespace lua {
namespace {

// Fills the table that it is given from the bytes that its upvalue points to.
int fill_next(lua_State* state) {
  auto& bytes = *static_cast<std::string_view*>(lua_touserdata(state, lua_upvalueindex(1)));
  fill_from_saved_state(state, bytes);
  return 1;
}

}  // namespace

Instance::Instance(const Script& script, const Terms& terms, const plugbay_setup& setup)
    : host_(*setup.host, setup.self), program_(script, terms, host_) {
  program_.call("init", [&setup](lua_State* state) {
    push(state, plugbay::view(setup.name));
    push(state, plugbay::view(setup.config));
    lua_pushboolean(state, setup.generation == 0 ? 1 : 0);
    return 3;
  });
}

plugbay_status Instance::deliver(const plugbay_message& message) {
  if (message.kind == PLUGBAY_MAIL || message.kind == PLUGBAY_TIMER) {
    Waiter waiter{message.origin.id, {}};
    const plugbay::Id awaited = program_.advance(waiter.thread, "task", [&](lua_State* state) {
      push_message(state, message);
      lua_pushboolean(state, message.kind == PLUGBAY_TIMER ? 1 : 0);
      return 2;
    });
    if (!awaited) return PLUGBAY_OK;
    waiters_.emplace(awaited, waiter);
    return PLUGBAY_PENDING;
  }
  if (const auto found = waiters_.extract(message.parent)) {
    go_on(found.mapped(), message);
  } else if (message.kind == PLUGBAY_REPLY) {
    program_.call("hook", [&message](lua_State* state) {
      push(state, "on_reply");
      push_message(state, message);
      return 2;
    });
  }
  return PLUGBAY_OK;
}

void Instance::go_on(Waiter waiter, const plugbay_message& message) {
  plugbay::Id awaited;
  plugbay::detail::TextOutput reason;
  const plugbay_status outcome = plugbay::detail::guard(&reason, [&] {
    awaited = program_.advance(waiter.thread, nullptr, [&message](lua_State* state) {
      message.kind == PLUGBAY_REPLY ? push_message(state, message) : lua_pushnil(state);
      return 1;
    });
    return PLUGBAY_OK;
  });
  if (awaited) {
    waiters_.emplace(awaited, waiter);
  } else {
    host_.host().finish(host_.self(), waiter.task, outcome, plugbay::to_abi(reason.text));
  }
}

void Instance::hook(const char* name) {
  program_.call("hook", [name](lua_State* state) {
    push(state, name);
    return 1;
  });
}

void Instance::stop(std::int32_t reason) {
  for (auto& [awaited, waiter] : std::exchange(waiters_, {})) program_.abandon(waiter.thread);
  program_.call("hook", [reason](lua_State* state) {
    push(state, "on_stop");
    lua_pushboolean(state, reason == PLUGBAY_STOP_FINAL ? 1 : 0);
    return 2;
  });
}

void Instance::interrupt(plugbay::Id task) {
  const auto found =
      std::ranges::find(waiters_, task, [](const auto& entry) { return entry.second.task; });
  if (found != waiters_.end()) program_.abandon(waiters_.extract(found).mapped().thread);
}

std::string Instance::stats() {
  std::string json;
  program_.call("stats", {}, [&json](lua_State* state) {
    if (lua_isstring(state, 1) != 0) json = text_at(state, 1);
  });
  return json;
}

std::string Instance::save() {
  std::string saved;
  program_.call_without_limit("state", {}, [&saved](lua_State* state) {
    saved = to_saved_state(state, 1, "state");
    saved += to_saved_state(state, 2, Sandbox::of(state).script().file + ": state");
  });
  return saved;
}

void Instance::restore(std::uint32_t version, std::string_view saved) {
  program_.call_without_limit("restore", [&](lua_State* state) {
    lua_pushinteger(state, version);
    lua_pushlightuserdata(state, &saved);
    lua_pushcclosure(state, native<fill_next>, 1);
    return 2;
  });
}

}  // namespace lua
