#pragma once

#include <map>

#include "program.hpp"

namespace lua {

// One agent: turns the host's calls into those of its script.
class Instance {
 public:
  Instance(const Script& script, const Terms& terms, const plugbay_setup& setup);

  plugbay_status deliver(const plugbay_message& message);
  void hook(const char* name);
  void stop(std::int32_t reason);
  void interrupt(plugbay::Id task);
  void check_health() { program_.call("health"); }
  std::string stats();
  std::string save();
  void restore(std::uint32_t version, std::string_view saved);

 private:
  struct Waiter {
    plugbay::Id task;
    Program::Thread thread;
  };

  void go_on(Waiter waiter, const plugbay_message& message);

  plugbay::Handle host_;
  Program program_;
  std::map<plugbay::Id, Waiter> waiters_;  // by what each waits for
};

}  // namespace lua
