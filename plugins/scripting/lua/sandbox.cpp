#include "sandbox.hpp"

#include <cstdlib>
#include <exception>
#include <utility>

namespace lua {
namespace {

constexpr int instructions_per_count = 1000;
constexpr std::int64_t instructions_per_look_at_host = 4'000'000;
constexpr std::string_view own_chunk = "plugbay:";

// "file:line: " of the innermost function that is the user's, or nothing.
std::string place_in(lua_State* thread) {
  lua_Debug frame;
  for (int level = 0; lua_getstack(thread, level, &frame) != 0; ++level) {
    lua_getinfo(thread, "Sl", &frame);
    if (frame.source[0] == '@' && frame.currentline > 0)
      return std::string(frame.source + 1) + ":" + std::to_string(frame.currentline) + ": ";
  }
  return "";
}

bool names_a_line(std::string_view reason) {
  const std::string_view place = reason.substr(0, reason.find(": "));
  const std::size_t colon = place.find_last_not_of("0123456789");
  return colon != std::string_view::npos && colon + 1 < place.size() && place[colon] == ':' &&
         place.find('.') != std::string_view::npos && place.size() < reason.size();
}

}  // namespace

Sandbox::Sandbox(const Script& script, const Terms& terms, std::optional<plugbay::Handle> host)
    : script_(script),
      terms_(terms),
      host_(host),
      memory_limit_(terms.memory_mib << 20U),
      state_(lua_newstate(allocate, this)) {
  if (state_ == nullptr) throw std::bad_alloc();
  *static_cast<Sandbox**>(lua_getextraspace(state_)) = this;
}

Sandbox::~Sandbox() {
  lua_close(state_);
}

void* Sandbox::allocate(void* self, void* block, std::size_t old_size, std::size_t new_size) {
  Sandbox& sandbox = *static_cast<Sandbox*>(self);
  if (block == nullptr) old_size = 0;
  if (new_size > old_size && sandbox.memory_ + (new_size - old_size) > sandbox.memory_limit_)
    return nullptr;
  void* moved = nullptr;
  if (new_size == 0) {
    std::free(block);
  } else if (moved = std::realloc(block, new_size); moved == nullptr) {
    return nullptr;
  }
  sandbox.memory_ += new_size - old_size;
  return moved;
}

void Sandbox::protect(const std::function<void(lua_State*)>& body) {
  struct Call {
    const std::function<void(lua_State*)>& body;
    std::exception_ptr thrown;
  } call{body, nullptr};
  lua_pushcfunction(state_, [](lua_State* state) {
    Call& made = *static_cast<Call*>(lua_touserdata(state, 1));
    lua_pop(state, 1);
    try {
      made.body(state);
    } catch (const std::exception&) {
      made.thrown = std::current_exception();
    }
    return 0;
  });
  lua_pushlightuserdata(state_, &call);
  const int status = lua_pcall(state_, 1, 0, 0);
  if (call.thrown) std::rethrow_exception(call.thrown);
  if (status == LUA_OK) return;
  const std::string reason = reason_for(state_, status);
  lua_pop(state_, 1);
  throw plugbay::Error(plugbay::Status::failed, reason);
}

void Sandbox::protect_without_limit(const std::function<void(lua_State*)>& body) {
  const std::size_t limit = std::exchange(memory_limit_, SIZE_MAX);
  try {
    protect(body);
  } catch (...) {
    memory_limit_ = limit;
    throw;
  }
  memory_limit_ = limit;
}

void Sandbox::renew_allowance(lua_State* thread) {
  spent_ = 0;
  cut_off_.clear();
  last_failure_.reset();
  lua_sethook(thread, on_count, LUA_MASKCOUNT, instructions_per_count);
}

void Sandbox::on_count(lua_State* thread, lua_Debug*) {
  of(thread).charge(thread, instructions_per_count);
}

void Sandbox::charge(lua_State* thread, std::int64_t instructions) {
  const std::int64_t before = std::exchange(spent_, spent_ + instructions);
  if (cut_off_.empty() && spent_ > terms_.instructions) {
    cut_off_ = "it passed its limit of " + std::to_string(terms_.instructions) +
               " instructions in one call (config: lua.instructions)";
  }
  if (cut_off_.empty() && host_ &&
      before / instructions_per_look_at_host != spent_ / instructions_per_look_at_host) {
    const plugbay_status status = host_->host().interrupted(host_->self(), {});
    if (status != PLUGBAY_OK && status != PLUGBAY_STOPPED) cut_off_ = "it was interrupted";
  }
  if (cut_off_.empty()) return;
  // From now on at every instruction, so that no pcall can carry on.
  lua_sethook(thread, on_count, LUA_MASKCOUNT, 1);
  push(thread, place_in(thread) + cut_off_);
  lua_error(thread);
}

Sandbox::Turn Sandbox::resume(lua_State* thread, int arguments) {
  renew_allowance(thread);
  int results = 0;
  const int status = lua_resume(thread, state_, arguments, &results);
  if (status != LUA_OK && status != LUA_YIELD) fail(thread, status);
  return {status == LUA_YIELD, results};
}

void Sandbox::unwind(lua_State* thread) {
  renew_allowance(thread);
  lua_resetthread(thread);
}

std::string Sandbox::reason_for(lua_State* thread, int status) const {
  std::string reason = std::string("it raised a ") + luaL_typename(thread, -1) + " as its error";
  if (lua_type(thread, -1) == LUA_TSTRING) reason = text_at(thread, -1);
  if (status == LUA_ERRMEM || reason == "not enough memory") {
    reason = "it passed its limit of " + std::to_string(terms_.memory_mib) +
             " MiB of memory (config: lua.memory_mib)";
  }
  if (reason.starts_with(own_chunk)) reason.erase(0, reason.find(": ") + 2);
  if (names_a_line(reason)) return reason;
  const std::string place = place_in(thread);
  return (place.empty() ? script_.file + ": " : place) + reason;
}

void Sandbox::fail(lua_State* thread, int status) {
  const std::string reason = reason_for(thread, status);
  const bool is_from_host = last_failure_ && reason.ends_with(last_failure_->what());
  const plugbay::Status outcome = is_from_host ? last_failure_->status() : plugbay::Status::failed;
  // Lua calls no hook on a thread that a hook has ended, so nothing more may run on it.
  if (cut_off_.empty()) unwind(thread);
  throw plugbay::Error(outcome, reason);
}

}  // namespace lua
