#pragma once

#include <functional>

#include "sandbox.hpp"

namespace lua {

// A sandbox with the globals and the driver in it, whose functions it calls.
class Program {
 public:
  // Pushes a call's arguments, and returns how many.
  using Arguments = std::function<int(lua_State*)>;
  // Reads a call's results, which are all that its stack holds.
  using Results = std::function<void(lua_State*)>;

  // A thread that is kept from the collector.
  struct Thread {
    lua_State* state = nullptr;
    int reference = LUA_NOREF;
  };

  Program(const Script& script, const Terms& terms, std::optional<plugbay::Handle> host);

  // Runs a function of the driver that cannot wait.
  void call(const char* function, const Arguments& arguments = {}, const Results& results = {});
  // The same for one that must work however full the script's memory is.
  void call_without_limit(const char* function, const Arguments& arguments,
                          const Results& results = {});

  // Runs a function, or with none the rest of the thread's, and returns the id that it now waits
  // for. Unless it waits, the thread has been given up.
  plugbay::Id advance(Thread& thread, const char* function, const Arguments& arguments);
  void abandon(Thread& thread);

 private:
  plugbay::Id run(lua_State* state, Thread& thread, const char* function,
                  const Arguments& arguments, const Results& results);
  void run_to_end(lua_State* state, const char* function, const Arguments& arguments,
                  const Results& results);

  Sandbox sandbox_;
  int driver_ = LUA_NOREF;
  Thread spare_;
};

}  // namespace lua
