#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "kernel/agent.hpp"

namespace plugbay::kernel {

struct Replacement {
  Agent* agent;
  SpecPtr spec;
  bool keeps_state = true;
  // On its strand, while it runs nothing else. The first sees the saved state, and may change it,
  // or throw to refuse the swap.
  std::function<void(std::optional<SavedState>&)> with_state = {};
  std::function<void()> before_release = {};
};

struct SwapResult : Result {
  Duration held = Duration::zero();  // how long mail was kept waiting
};

// Gives each agent a new instance, or leaves them all as they were. New instances are made first,
// on the calling thread, so that mail waits only for the tasks in flight, save, restore and start.
// It fails if the agents have not come to rest by the deadline, or if the host begins to stop.
SwapResult swap_instances(Kernel& kernel, const std::vector<Replacement>& replacements,
                          Duration drain);

}  // namespace plugbay::kernel
