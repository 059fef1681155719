#pragma once

#include <cstdint>
#include <plugbay/payload.hpp>
#include <string>

#include "kernel/lifecycle.hpp"

namespace plugbay::kernel {

struct Throughput {
  std::uint64_t accepted = 0;
  std::uint64_t handled = 0;
  // Summed over its tasks: before their turn came, and from then until they ended.
  Duration waited = Duration::zero();
  Duration worked = Duration::zero();
};

struct Mishaps {
  std::uint64_t dead_letters = 0;
  // Tasks that its own code failed, and crashes.
  std::uint64_t faults = 0;
  std::uint64_t refused = 0;
  std::uint64_t late_replies = 0;
  std::uint64_t restarts = 0;
  std::uint64_t reloads = 0;
};

// One instance at one moment. Always: accepted = handled + queued + dead_letters.
struct Report : Throughput, Mishaps {
  State state = State::uninitialized;
  std::string failure;  // why it is in the error state, or ended in it
  std::string last_fault;
  std::string illness;  // why it is not healthy
  std::uint64_t queued = 0;
  std::uint64_t active = 0;         // of the queued, those in flight
  std::uint64_t open_requests = 0;  // to it, and from its tasks
  bool closing = false;             // its plugin has been told to stop, and has not finished
  int process_id = 0;               // of its child process, if it has one
  std::string stats;

  bool healthy() const { return state != State::error && illness.empty(); }
};

}  // namespace plugbay::kernel
