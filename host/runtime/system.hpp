// What a Runtime is made of.
#pragma once

#include <atomic>
#include <mutex>
#include <unordered_map>

#include "journal/journal.hpp"
#include "kernel/kernel.hpp"
#include "runtime/plan.hpp"
#include "runtime/runtime.hpp"
#include "runtime/state_folder.hpp"

namespace plugbay::runtime {

struct Setup {
  manifest::Manifest manifest;
  std::filesystem::path state_dir;
  std::size_t threads = 0;
  kernel::LogSink log;
};

struct System {
  System(Setup setup, manifest::Problems& problems);

  // Downstream first. `observed` adds the receivers that agents have been seen to send to.
  std::vector<kernel::Agent*> start_order(bool observed) const;
  // Throws not_found if there are none.
  std::vector<kernel::Agent*> agents_at(std::string_view address) const;
  const PlannedAgent& planned(const kernel::Agent& agent) const { return *plans.at(&agent.spec()); }

  // Asks for the end, by the earliest deadline that anyone has given.
  void request_stop(kernel::Time deadline);
  void add_problem(std::string problem);

  // Waits for a condition, until the deadline of a stop or the given one.
  template <class Condition>
  bool wait(kernel::Time deadline, const Condition& holds) {
    while (true) {
      const kernel::Time limit = stop_deadline;
      bool held = false;
      const bool in_time = kernel.changes.wait_until(std::min(deadline, limit), [&] {
        return (held = holds()) || stop_deadline.load() != limit;
      });
      if (held || !in_time) return held;
    }
  }

  StateFolder state;
  kernel::Reporter reporter;
  Plan plan;
  journal::Journal journal;
  kernel::Kernel kernel;
  std::unordered_map<const kernel::Spec*, const PlannedAgent*> plans;

  std::atomic<bool> opened = false;
  std::atomic<kernel::Time> stop_deadline = kernel::never;
  std::atomic<int> holds = 0;
  std::mutex retry_mutex;
  // For outside mail that is bounded already: the manifest's list, and requests, whose callers
  // wait.
  std::shared_ptr<kernel::Outbox> shared_outbox = std::make_shared<kernel::Outbox>([] {});

  std::mutex outcome_mutex;
  Outcome outcome;
};

// start.cpp
void start_agents(System& system);

// wait.cpp
void wait_for_end(System& system, const RunOptions& options);
// Tests the condition whenever the lanes fall quiet, for a moment.
bool wait_briefly_for_rest(System& system, const std::function<bool()>& holds);

// stop.cpp
void stop_agents(System& system);
// Stops these while the rest go on, and fails if one misses the deadline.
kernel::Result stop_some(System& system, const std::vector<kernel::Agent*>& agents,
                         kernel::Time deadline);

}  // namespace plugbay::runtime
