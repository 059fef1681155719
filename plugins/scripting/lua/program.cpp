#include "program.hpp"

#include <lualib.h>

#include <utility>

#include "context.hpp"
#include "json.hpp"
#include "lua_sources.hpp"
#include "message.hpp"

namespace lua {
namespace {

constexpr std::int64_t instructions_per_coroutine = 1000;

void open_libraries(lua_State* state) {
  static constexpr luaL_Reg libraries[] = {
      {LUA_GNAME, luaopen_base},       {LUA_COLIBNAME, luaopen_coroutine},
      {LUA_TABLIBNAME, luaopen_table}, {LUA_STRLIBNAME, luaopen_string},
      {LUA_MATHLIBNAME, luaopen_math}, {LUA_UTF8LIBNAME, luaopen_utf8},
      {LUA_IOLIBNAME, luaopen_io},     {LUA_OSLIBNAME, luaopen_os}};
  for (const luaL_Reg& library : libraries) {
    luaL_requiref(state, library.name, library.func, 1);
    lua_pop(state, 1);
  }
}

int sorted_keys(lua_State* state) {
  push_sorted_keys(state, 1);
  return 1;
}

int is_cut_off(lua_State* state) {
  lua_pushboolean(state, Sandbox::of(state).is_cut_off() ? 1 : 0);
  return 1;
}

int charge_for_coroutine(lua_State* state) {
  Sandbox::of(state).charge(state, instructions_per_coroutine);
  return 0;
}

void push_natives(lua_State* state) {
  static constexpr luaL_Reg functions[] = {{"sorted_keys", native<sorted_keys>},
                                           {"is_cut_off", is_cut_off},
                                           {"charge_for_coroutine", native<charge_for_coroutine>},
                                           {nullptr, nullptr}};
  luaL_newlib(state, functions);
  push_json_library(state);
  lua_setfield(state, -2, "json");
}

void push_access(lua_State* state, const Terms& terms) {
  lua_newtable(state);
  for (const auto& [name, is_allowed] :
       {std::pair("files", terms.files), std::pair("processes", terms.processes)}) {
    lua_pushboolean(state, is_allowed ? 1 : 0);
    lua_setfield(state, -2, name);
  }
}

void push_own_chunk(lua_State* state, std::string_view source) {
  if (luaL_loadbufferx(state, source.data(), source.size(), "=plugbay", "t") != LUA_OK)
    lua_error(state);
}

[[noreturn]] void refuse_to_wait(const Script& script) {
  throw plugbay::Error(plugbay::Status::failed,
                       script.file + ": coroutine.yield was called outside a coroutine");
}

}  // namespace

Program::Program(const Script& script, const Terms& terms, std::optional<plugbay::Handle> host)
    : sandbox_(script, terms, host) {
  sandbox_.protect([&](lua_State* state) {
    open_libraries(state);
    host ? push_context(state) : lua_pushnil(state);
    push_own_chunk(state, globals_source);
    push_natives(state);
    lua_pushvalue(state, 1);
    push_access(state, terms);
    push(state, script.folder);
    lua_call(state, 4, 0);

    push_own_chunk(state, driver_source);
    lua_pushvalue(state, 1);
    push(state, script.source);
    push(state, script.file);
    lua_call(state, 3, 1);
    driver_ = luaL_ref(state, LUA_REGISTRYINDEX);
  });
}

plugbay::Id Program::run(lua_State* state, Thread& thread, const char* function,
                         const Arguments& arguments, const Results& results) {
  try {
    if (function != nullptr) {
      thread = std::exchange(spare_, {});
      if (thread.state == nullptr) {
        thread.state = lua_newthread(state);
        thread.reference = luaL_ref(state, LUA_REGISTRYINDEX);
      }
      lua_rawgeti(state, LUA_REGISTRYINDEX, driver_);
      lua_getfield(state, -1, function);
      lua_remove(state, -2);
    }
    // They are made on the main thread, which alone can take an error while it is not running.
    const int count = arguments ? arguments(state) : 0;
    lua_xmove(state, thread.state, lua_gettop(state));
    const Sandbox::Turn turn = sandbox_.resume(thread.state, count);
    if (turn.has_yielded) {
      const plugbay::Id awaited =
          turn.results > 0 ? id_at(thread.state, -turn.results) : plugbay_id{};
      if (!awaited) refuse_to_wait(sandbox_.script());
      lua_pop(thread.state, turn.results);
      return awaited;
    }
    lua_xmove(thread.state, state, turn.results);
    if (results) results(state);
  } catch (...) {
    luaL_unref(state, LUA_REGISTRYINDEX, std::exchange(thread, {}).reference);
    throw;
  }
  luaL_unref(state, LUA_REGISTRYINDEX, std::exchange(spare_, std::exchange(thread, {})).reference);
  return {};
}

void Program::run_to_end(lua_State* state, const char* function, const Arguments& arguments,
                         const Results& results) {
  Thread thread;
  if (!run(state, thread, function, arguments, results)) return;
  luaL_unref(state, LUA_REGISTRYINDEX, thread.reference);
  refuse_to_wait(sandbox_.script());
}

void Program::call(const char* function, const Arguments& arguments, const Results& results) {
  sandbox_.protect([&](lua_State* state) { run_to_end(state, function, arguments, results); });
}

void Program::call_without_limit(const char* function, const Arguments& arguments,
                                 const Results& results) {
  sandbox_.protect_without_limit(
      [&](lua_State* state) { run_to_end(state, function, arguments, results); });
}

plugbay::Id Program::advance(Thread& thread, const char* function, const Arguments& arguments) {
  plugbay::Id awaited;
  sandbox_.protect(
      [&](lua_State* state) { awaited = run(state, thread, function, arguments, {}); });
  return awaited;
}

void Program::abandon(Thread& thread) {
  sandbox_.protect([&](lua_State* state) {
    sandbox_.unwind(thread.state);
    luaL_unref(state, LUA_REGISTRYINDEX, std::exchange(thread, {}).reference);
  });
}

}  // namespace lua
