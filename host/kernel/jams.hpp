#pragma once

#include <mutex>
#include <vector>

#include "kernel/agent.hpp"

namespace plugbay::kernel {

// Breaks circles of agents that each wait for the next to take mail. Those in a circle are given
// mail in spite of their outboxes, so they either get through or hear "full"; they never hang.
class Jams {
 public:
  explicit Jams(Kernel& kernel) : kernel_(kernel) {}

  // Call after a send. Cheap unless the sender's outbox has just begun to fill.
  void watch(Agent& sender) {
    if (sender.is_ahead_of_receivers() && !sender.watched_for_jams() &&
        !sender.watched_for_jams().exchange(true))
      add(sender);
  }

 private:
  void add(Agent& sender);
  void check(Duration period);
  std::vector<Agent*> waited_for_by(const Agent& agent) const;

  Kernel& kernel_;
  std::mutex mutex_;
  std::vector<Agent*> watched_;
  bool checking_ = false;
};

}  // namespace plugbay::kernel
