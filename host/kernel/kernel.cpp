#include "kernel/kernel.hpp"

namespace plugbay::kernel {
namespace {

// They stand in for lanes that are stuck, or that wait for a child process.
constexpr std::size_t spare_lanes = 320;
constexpr std::size_t blocking_lanes = 256;

std::function<void()> tell_idle_watchers(Kernel* kernel) {
  return [kernel] {
    if (kernel->idle_watchers > 0) kernel->changes.notify();
  };
}

}  // namespace

Kernel::Kernel(Recorder& journal, Reporter& log, std::size_t threads, bool virtual_time)
    : recorder(journal),
      reporter(log),
      timeline(virtual_time),
      lanes({threads, threads + spare_lanes, true}, alarms, tell_idle_watchers(this)),
      blocking({blocking_lanes, blocking_lanes, false}, alarms, tell_idle_watchers(this)) {}

Kernel::~Kernel() {
  alarms.stop();
  timeline.stop();
  lanes.stop();
  blocking.stop();
}

bool Kernel::is_quiet() const {
  const auto before = lanes.quiet_epoch();
  return before && blocking.quiet_epoch() && lanes.quiet_epoch() == before;
}

// Work moves between the places looked at only by way of a lane, which changes its pool's epoch.
Activity Kernel::activity() const {
  const auto epochs = [this] { return std::pair(lanes.quiet_epoch(), blocking.quiet_epoch()); };
  const auto before = epochs();
  if (!before.first || !before.second || timers.pending() > 0) return {};
  Activity activity{.idle = requests.size() == 0};
  bool under_way = false;
  for (Agent* agent : registry.all()) {
    if (!agent->has_work_left()) continue;
    activity.idle = false;
    if (agent->state() == State::paused) activity.held_by.push_back(agent);
    // A task in flight that waits for no other agent waits for one of its plugin's own threads.
    under_way =
        under_way || (agent->state() == State::running && agent->report().active > 0 &&
                      !agent->is_ahead_of_receivers() && requests.awaited_by(*agent).empty());
  }
  return epochs() == before && !under_way ? activity : Activity();
}

}  // namespace plugbay::kernel
