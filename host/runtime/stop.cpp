// Draining and stopping agents.
#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "runtime/system.hpp"
#include "text/text.hpp"

namespace plugbay::runtime {
namespace {

using namespace std::chrono_literals;
using kernel::Agent;
using kernel::State;
using kernel::StopMode;

// Past the deadline, agents still get a moment for what those before them sent as they stopped.
constexpr Duration grace_each = 250ms;
constexpr Duration grace_in_all = 2s;
constexpr Duration last_wait = 1s;

class Stopper {
 public:
  Stopper(System& system, kernel::Time deadline) : system_(system), deadline_(deadline) {}

  // Says so if it left work undone because the time ran out.
  std::string complete(Agent& agent) {
    const auto ended = [&] { return agent.has_ended(); };
    // A person may take days, so such work is left for the next run.
    const auto is_parked = [&] {
      return system_.kernel.stopping && agent.waits_only_for_approval();
    };
    ++system_.kernel.idle_watchers;
    const bool in_time = wait([&] { return ended() || is_parked(); });
    --system_.kernel.idle_watchers;
    if (in_time && !ended()) agent.stop(StopMode::now);
    if (in_time && wait(ended)) return {};
    const kernel::Report report = agent.report();
    agent.stop(StopMode::now);
    const bool cut = !wait(ended) && agent.report().closing;
    if (cut) agent.stop(StopMode::cut);
    if (report.queued + report.open_requests > 0) {
      return fmt::format("\"{}\" missed the deadline to drain, with {} and {} left", agent.name(),
                         text::counted(report.queued, "message"),
                         text::counted(report.open_requests, "open request"));
    }
    return cut ? fmt::format("\"{}\" missed the deadline to finish stopping", agent.name()) : "";
  }

  // Returns those that are stuck inside their plugins.
  std::vector<Agent*> shut_down(std::vector<Agent*> agents) {
    system_.kernel.changes.wait_until(kernel::after(last_wait), [&] {
      std::erase_if(agents, [](const Agent* agent) { return agent->state() == State::shutdown; });
      for (Agent* agent : agents) agent->stop(StopMode::cut);
      return agents.empty();
    });
    return agents;
  }

 private:
  template <class Condition>
  bool wait(const Condition& holds) {
    if (system_.wait(deadline_, holds)) return true;
    if (grace_end_ == kernel::never) grace_end_ = kernel::after(grace_in_all);
    return system_.kernel.changes.wait_until(std::min(kernel::after(grace_each), grace_end_),
                                             holds);
  }

  System& system_;
  kernel::Time deadline_;
  kernel::Time grace_end_ = kernel::never;
};

void drain(System& system, Stopper& stopper, Agent& agent) {
  const std::uint64_t held = agent.state() == State::paused ? agent.report().queued : 0;
  if (held > 0) {
    system.reporter.log(kernel::Level::warning, {},
                        fmt::format("\"{}\" is paused, so it leaves {} unhandled", agent.name(),
                                    text::counted(held, "message")));
  }
  agent.stop(StopMode::when_drained);
  if (std::string missed = stopper.complete(agent); !missed.empty())
    system.add_problem(std::move(missed));
}

std::string stuck(const Agent& agent) {
  return fmt::format("\"{}\" is stuck inside a call that has not returned", agent.name());
}

}  // namespace

void stop_agents(System& system) {
  // A run that has come to its own end leaves nothing; nor does a new one that never began.
  system.kernel.suspends =
      system.journal.is_on_disk() &&
      (system.opened ? system.stop_deadline.load() != kernel::never : system.resumes);
  system.kernel.stopping = true;
  system.kernel.registry.outdate_routes();
  system.kernel.changes.notify();
  // A change under way sees that the host is stopping, and gives up.
  // By the system clock, because g++ 12's thread sanitizer does not know the other kind of lock.
  const std::unique_lock no_changes(system.change_mutex,
                                    std::chrono::system_clock::now() + grace_in_all);
  Stopper stopper(system, kernel::never);
  // Again for those that were spawned meanwhile.
  std::vector<Agent*> order;
  std::unordered_set<const Agent*> told;
  do {
    order = system.start_order(true);
    std::erase_if(order, [&told](const Agent* agent) { return !told.insert(agent).second; });
    for (auto agent = order.rbegin(); agent != order.rend(); ++agent)
      drain(system, stopper, **agent);
  } while (!order.empty());
  order = system.kernel.registry.all();
  const std::vector<Agent*> left = stopper.shut_down(order);
  for (Agent* agent : left) {
    system.add_problem(stuck(*agent));
    agent->abandon();
  }

  for (const Agent* agent : order) {
    const kernel::Report report = agent->report();
    // A failed start has been reported as that.
    if (!report.failure.empty() && system.opened) system.add_problem(agent->why_closed().reason);
  }
  const std::lock_guard lock(system.outcome_mutex);
  system.outcome.dead_letters = system.kernel.dead_letters;
  system.outcome.set_aside = system.kernel.set_aside;
  system.outcome.left_threads = !left.empty();
}

kernel::Result stop_some(System& system, const std::vector<Agent*>& agents, kernel::Time deadline) {
  Stopper stopper(system, deadline);
  kernel::Result result;
  std::vector<Agent*> sound = agents;
  std::erase_if(sound, [](const Agent* agent) { return agent->has_ended(); });
  for (Agent* agent : agents) agent->stop(StopMode::when_drained);
  for (Agent* agent : sound) {
    if (std::string missed = stopper.complete(*agent); !missed.empty()) {
      result = {Status::timed_out, missed + "; it was stopped anyway"};
    } else if (agent->state() == State::error) {
      result = agent->why_closed();
    }
  }
  const std::vector<Agent*> left = stopper.shut_down(agents);
  return left.empty() ? result
                      : kernel::Result{Status::timed_out,
                                       stuck(*left.front()) + "; it will stop when that does"};
}

}  // namespace plugbay::runtime
