#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <plugbay/handle.hpp>
#include <string>

#include "stack.hpp"

namespace lua {

struct Script {
  std::string source;
  std::string file;
  std::string folder;
};

// What the manifest allows a script.
struct Terms {
  std::size_t memory_mib = 64;
  std::int64_t instructions = 100'000'000;  // for each call
  bool files = false;
  bool processes = false;
};

// One Lua state, within its terms. Failures are thrown as plugbay::Error, with the script's line.
class Sandbox {
 public:
  // Without a host, the script is only being described.
  Sandbox(const Script& script, const Terms& terms, std::optional<plugbay::Handle> host);
  ~Sandbox();
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;

  static Sandbox& of(lua_State* state) {
    return **static_cast<Sandbox**>(lua_getextraspace(state));
  }

  const Script& script() const { return script_; }
  const Terms& terms() const { return terms_; }
  const std::optional<plugbay::Handle>& host() const { return host_; }

  // For all work on the stack, any of which can run out of memory. It leaves the stack as it was.
  void protect(const std::function<void(lua_State*)>& body);
  // The same, for work that must succeed even if the script has used up its memory.
  void protect_without_limit(const std::function<void(lua_State*)>& body);

  struct Turn {
    bool has_yielded;
    int results;
  };
  // Inside protect: runs a thread, with a fresh allowance of instructions.
  Turn resume(lua_State* thread, int arguments);
  // Lets a thread's to-be-closed variables close.
  void unwind(lua_State* thread);

  void charge(lua_State* thread, std::int64_t instructions);
  bool is_cut_off() const { return !cut_off_.empty(); }
  // So that the script's caller hears this status if the script does not catch the error.
  void note_failure(const plugbay::Error& error) { last_failure_ = error; }

 private:
  static void* allocate(void* self, void* block, std::size_t old_size, std::size_t new_size);
  static void on_count(lua_State* thread, lua_Debug*);
  void renew_allowance(lua_State* thread);
  std::string reason_for(lua_State* thread, int status) const;
  [[noreturn]] void fail(lua_State* thread, int status);

  const Script& script_;
  Terms terms_;
  std::optional<plugbay::Handle> host_;
  std::size_t memory_limit_;
  std::size_t memory_ = 0;
  std::int64_t spent_ = 0;
  std::string cut_off_;  // why the call under way must end
  std::optional<plugbay::Error> last_failure_;
  lua_State* state_;
};

}  // namespace lua
