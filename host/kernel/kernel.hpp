#pragma once

#include <atomic>
#include <vector>

#include "kernel/abroad.hpp"
#include "kernel/bus.hpp"
#include "kernel/changes.hpp"
#include "kernel/declared_tools.hpp"
#include "kernel/jams.hpp"
#include "kernel/recorder.hpp"
#include "kernel/reporter.hpp"
#include "kernel/timers.hpp"
#include "kernel/traces.hpp"

namespace plugbay::door {
class Doors;
}

namespace plugbay::kernel {

struct Activity {
  bool idle = false;
  // Set when nothing else can happen: the paused agents that hold the remaining work.
  std::vector<Agent*> held_by = {};
};

// The parts of one running system. Every agent must have ended before it is destroyed.
struct Kernel {
  Kernel(Recorder& journal, Reporter& log, std::size_t threads, bool virtual_time);
  ~Kernel();

  // Idle means that no message, request, delay or one-shot timer is pending.
  Activity activity() const;
  // No agent is running, though some may be waiting for a time.
  bool is_quiet() const;

  Recorder& recorder;
  Reporter& reporter;
  std::atomic<bool> stopping = false;
  std::atomic<bool> start_is_given_up = false;
  // While stopping or resuming: mail that is left is set aside for the next host, and makes no dead
  // letters.
  std::atomic<bool> suspends = false;
  std::atomic<std::uint64_t> set_aside = 0;
  std::atomic<std::size_t> failures = 0;
  std::atomic<std::size_t> endings = 0;
  std::atomic<std::uint64_t> dead_letters = 0;
  // Makes a child from a manifest entry and returns its name, or throws. The runtime sets it.
  std::function<std::string(Agent& parent, std::string_view entry)> spawn;
  // The runtime sets these too.
  door::Doors* doors = nullptr;
  Abroad* abroad = nullptr;  // on a node
  std::function<void()> on_tools_declared;
  std::string data_folder;  // for the files that plugins keep
  // While anyone waits for idleness, `changes` also tells when the lanes fall quiet.
  std::atomic<int> idle_watchers = 0;
  Changes changes;
  Alarms alarms;    // for the host's own needs
  Alarms timeline;  // for all that agents can see: timers, delays and deadlines
  Traces traces{timeline};
  DeclaredTools declared_tools;
  Scheduler lanes;
  Scheduler blocking;
  Registry registry;
  Requests requests{*this};
  Timers timers{*this};
  Jams jams{*this};
  Bus bus{*this};
};

}  // namespace plugbay::kernel
