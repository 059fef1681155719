// What a Runtime is made of.
#pragma once

#include <atomic>
#include <mutex>

#include "cluster/placement.hpp"
#include "door/doors.hpp"
#include "journal/journal.hpp"
#include "kernel/kernel.hpp"
#include "runtime/plan.hpp"
#include "runtime/probation.hpp"
#include "runtime/runtime.hpp"
#include "runtime/state_folder.hpp"

namespace plugbay::cluster {
class Cluster;
}

namespace plugbay::runtime {

class Resumption;

constexpr std::string_view link_role = "link";

struct Setup {
  manifest::Manifest manifest;
  std::filesystem::path state_dir = {};
  std::filesystem::path helper = {};
  std::size_t threads = 0;
  kernel::LogSink log = {};
  bool is_fresh = false;
  bool is_new_job = false;
  bool virtual_time = false;
  std::string node = {};
};

// What is meant to be running. A change works on a copy, and puts that in its place if it succeeds.
struct Roster {
  std::shared_ptr<const manifest::Manifest> manifest;
  Libraries libraries;
  Libraries previous;  // for rollback
  // The fingerprint of each file, when it was last tried.
  std::map<std::filesystem::path, std::string> tried;
};

struct System {
  System(Setup setup, manifest::Problems& problems);
  ~System();

  // Downstream first. `observed` adds the receivers that agents have been seen to send to.
  std::vector<kernel::Agent*> start_order(bool observed, bool ships_last = true) const;
  // Throws not_found if there are none.
  std::vector<kernel::Agent*> agents_at(std::string_view address) const;
  Roster current_roster() const;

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
  const Loading loading;
  kernel::Reporter reporter;

  mutable std::mutex roster_mutex;  // held briefly
  Roster roster;
  std::map<std::string, manifest::AgentEntry> spawned;
  std::timed_mutex change_mutex;  // held for the length of a reload or apply

  const std::unique_ptr<cluster::Placement> placement;  // on a node
  Plan first_plan;
  std::vector<manifest::Send> first_messages;
  journal::Journal journal;
  kernel::Kernel kernel;
  const bool resumes;
  std::unique_ptr<Resumption> resumption;  // until the start

  std::atomic<bool> opened = false;
  std::atomic<kernel::Time> stop_deadline = kernel::never;
  std::atomic<int> holds = 0;
  std::mutex retry_mutex;
  // For outside mail that is bounded already: the manifest's list, and requests, whose callers
  // wait.
  std::shared_ptr<kernel::Outbox> shared_outbox = std::make_shared<kernel::Outbox>([] {});

  std::mutex outcome_mutex;
  Outcome outcome;
  Probation probation{*this};
  Runtime* owner = nullptr;
  std::unique_ptr<cluster::Cluster> cluster;  // on a node
  door::Doors doors{*this};
};

// start.cpp
void start_agents(System& system);
// Takes each through a step of its start, in turn, and throws at the first that fails.
void take_step(System& system, const std::vector<kernel::Agent*>& agents, kernel::Step step,
               kernel::Time deadline);

// wait.cpp
void wait_for_end(System& system, const RunOptions& options);
// Tests the condition whenever the lanes fall quiet, for a moment.
bool wait_briefly_for_rest(System& system, const std::function<bool()>& holds);

// stop.cpp
void stop_agents(System& system);
// Stops these while the rest go on, and fails if one misses the deadline.
kernel::Result stop_some(System& system, const std::vector<kernel::Agent*>& agents,
                         kernel::Time deadline);

// spawn.cpp
// Without `launch`, it is only registered, and starts with the rest.
std::string spawn_child(System& system, kernel::Agent& parent, std::string_view entry,
                        bool launch = true);

}  // namespace plugbay::runtime
