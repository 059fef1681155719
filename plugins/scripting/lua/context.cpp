#include "context.hpp"

#include "json.hpp"
#include "message.hpp"
#include "sandbox.hpp"

namespace lua {
namespace {

using plugbay::Handle;
using plugbay::to_abi;
using plugbay::view;

int push_raw_id(lua_State* state, plugbay_id id) {
  push(state, {reinterpret_cast<const char*>(&id), sizeof id});
  return 1;
}

template <std::uint32_t Flags>
int submit(lua_State* state, const Handle& host) {
  Outgoing outgoing(state, 3);
  outgoing.fields.to = to_abi(text_at(state, 2));
  outgoing.fields.flags = Flags;
  const plugbay::Id id = host.submit(outgoing.fields);
  // A handler's result is sent on, so `return ctx:send(...)` must have none.
  if (Flags != PLUGBAY_REQUEST) return 0;
  push(state, id.text());
  return 1;
}

// Gives the id as the driver needs it, or nothing, the reason and the status's name.
template <std::uint32_t Flags>
int begin_asking(lua_State* state, const Handle& host) {
  Outgoing outgoing(state, 3);
  outgoing.fields.to = to_abi(text_at(state, 2));
  outgoing.fields.flags = PLUGBAY_REQUEST | PLUGBAY_AWAITED | Flags;
  plugbay_id id{};
  const plugbay_status status = host.host().send(host.self(), &outgoing.fields, &id);
  if (status == PLUGBAY_OK) {
    return push_raw_id(state, id);
  }
  lua_pushnil(state);
  push(state, view(host.host().last_error()));
  push(state, plugbay::name_of(static_cast<plugbay::Status>(status)));
  return 3;
}

template <std::int32_t What>
int begin_waiting(lua_State* state, const Handle& host) {
  const std::int64_t delay = What == PLUGBAY_WAIT_TIME ? nanoseconds_at(state, 2) : 0;
  plugbay_id id{};
  host.check(host.host().wait(host.self(), What, delay, &id));
  return push_raw_id(state, id);
}

int read_part(lua_State* state, const Handle& host) {
  host.check(host.host().read_part(host.self(), id_at(state, 2)));
  return 0;
}

enum class Answer { whole, part, error, or_emit };

template <Answer Kind>
int answer(lua_State* state, const Handle& host) {
  const plugbay_origin origin = origin_at(state, 2);
  const int payload = Kind == Answer::or_emit ? 4 : 3;
  lua_settop(state, payload + 1);
  Outgoing outgoing(state, payload, priority_of(state, 2));
  plugbay_outgoing& fields = outgoing.fields;
  if (Kind == Answer::or_emit && (origin.flags & PLUGBAY_REQUEST) == 0) {
    fields.to = to_abi(text_at(state, 3));
    fields.flags = PLUGBAY_EMIT;
    fields.cause = &origin;
    host.submit(fields);
    return 0;
  }
  lua_getfield(state, 2, "from");
  fields.to = to_abi(text_at(state, -1));
  fields.flags = Kind == Answer::part ? PLUGBAY_PART : 0;
  fields.status = Kind == Answer::error ? PLUGBAY_FAILED : PLUGBAY_OK;
  host.check(host.host().reply(host.self(), &origin, &fields));
  return 0;
}

template <auto Member>
int with_text(lua_State* state, const Handle& host) {
  (host.*Member)(text_at(state, 2));
  return 0;
}

template <auto Member>
int set_timer(lua_State* state, const Handle& host) {
  (host.*Member)(plugbay::Duration(nanoseconds_at(state, 2)), text_at(state, 3));
  return 0;
}

int find(lua_State* state, const Handle& host) {
  const std::vector<std::string> names = host.find(text_at(state, 2));
  lua_newtable(state);
  mark_as_list(state, -1);
  lua_Integer count = 0;
  for (const std::string& name : names) {
    push(state, name);
    lua_rawseti(state, -2, ++count);
  }
  return 1;
}

int describe(lua_State* state, const Handle& host) {
  push_json(state, host.describe(text_at(state, 2)));
  return 1;
}

int spawn(lua_State* state, const Handle& host) {
  luaL_checktype(state, 2, LUA_TTABLE);
  push(state, host.spawn(to_json(state, 2)));
  return 1;
}

int finish(lua_State*, const Handle& host) {
  host.finish();
  return 0;
}

int now(lua_State* state, const Handle& host) {
  lua_pushnumber(state, std::chrono::duration<double>(host.now().time_since_epoch()).count());
  return 1;
}

int random_bits(lua_State* state, const Handle& host) {
  lua_pushinteger(state, static_cast<lua_Integer>(host.random()));
  return 1;
}

template <int (*Function)(lua_State*, const Handle&)>
int call_host(lua_State* state) {
  if (lua_rawequal(state, 1, lua_upvalueindex(1)) == 0)
    return luaL_error(state, "call this with a colon, as in ctx:send(to, payload)");
  Sandbox& sandbox = Sandbox::of(state);
  try {
    return Function(state, sandbox.host().value());
  } catch (const plugbay::Error& error) {
    sandbox.note_failure(error);
    throw;
  }
}

template <int (*Function)(lua_State*, const Handle&)>
constexpr lua_CFunction method = native<call_host<Function>>;

}  // namespace

void push_context(lua_State* state) {
  static constexpr luaL_Reg functions[] = {
      {"send", method<submit<0>>},
      {"emit", method<submit<PLUGBAY_EMIT>>},
      {"request", method<submit<PLUGBAY_REQUEST>>},
      {"reply", method<answer<Answer::whole>>},
      {"reply_part", method<answer<Answer::part>>},
      {"reply_error", method<answer<Answer::error>>},
      {"reply_or_emit", method<answer<Answer::or_emit>>},
      {"after", method<set_timer<&Handle::after>>},
      {"every", method<set_timer<&Handle::every>>},
      {"cancel_timer", method<with_text<&Handle::cancel_timer>>},
      {"subscribe", method<with_text<&Handle::subscribe>>},
      {"unsubscribe", method<with_text<&Handle::unsubscribe>>},
      {"dismiss", method<with_text<&Handle::dismiss>>},
      {"abort", method<with_text<&Handle::abort>>},
      {"debug", method<with_text<&Handle::debug>>},
      {"log", method<with_text<&Handle::log>>},
      {"warn", method<with_text<&Handle::warn>>},
      {"error", method<with_text<&Handle::error>>},
      {"find", method<find>},
      {"describe", method<describe>},
      {"spawn", method<spawn>},
      {"finish", method<finish>},
      {"now", method<now>},
      {"random", method<random_bits>},
      // driver.lua takes these away, and makes the calls that wait out of them.
      {"begin_asking", method<begin_asking<0>>},
      {"begin_streaming", method<begin_asking<PLUGBAY_STREAM>>},
      {"begin_sleeping", method<begin_waiting<PLUGBAY_WAIT_TIME>>},
      {"begin_waiting_for_room", method<begin_waiting<PLUGBAY_WAIT_ROOM>>},
      {"read_part", method<read_part>},
      {nullptr, nullptr}};
  luaL_newlibtable(state, functions);
  lua_pushvalue(state, -1);
  luaL_setfuncs(state, functions, 1);
}

}  // namespace lua
