// What it takes to get from the agents that are running to those of a plan.
#pragma once

#include <string>
#include <vector>

#include "kernel/registry.hpp"
#include "runtime/plan.hpp"

namespace plugbay::runtime {

struct Difference {
  struct Target {
    const PlannedAgent* planned;
    std::string name;
    kernel::Agent* agent = nullptr;
  };

  std::vector<Target> added;
  std::vector<Target> replaced;  // these need a new instance
  std::vector<Target> rewired;
  std::vector<kernel::Agent*> removed;
  // One for each agent that is touched: "+" added, "-" removed, "~" changed.
  std::vector<std::string> lines;
};

// Spawned agents are neither added nor removed. The result points into the plan.
Difference compare(const kernel::Registry& registry, const Plan& plan);

// "counter 1.0.0 (3f2a91c0)".
std::string build_text(const kernel::Build& build);

}  // namespace plugbay::runtime
