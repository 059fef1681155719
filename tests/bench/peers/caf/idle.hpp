// Actors that wait for mail until the process is killed.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdio>
#include <thread>
#include <vector>

#include "mail.hpp"
#include "native/scenario.hpp"
#include "native/work.hpp"

namespace bench {

inline std::atomic<std::uint64_t> started_idlers = 0;

inline caf::behavior idler(caf::stateful_actor<long>* self) {
  ++started_idlers;
  return {[self](Value) { ++self->state; }};
}

inline void run_idle(caf::scoped_actor& main, const Scenario& scenario) {
  std::vector<caf::actor> idlers(scenario.agents);
  for (caf::actor& each : idlers) each = main->spawn(idler);
  while (started_idlers < scenario.agents) std::this_thread::yield();
  std::puts("ready");
  std::fflush(stdout);
  std::this_thread::sleep_for(std::chrono::hours(1));
}

}  // namespace bench
