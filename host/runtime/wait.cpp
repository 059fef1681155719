// Waiting for the end of a run.
#include <fmt/format.h>

#include <algorithm>

#include "cluster/ending.hpp"
#include "runtime/system.hpp"
#include "text/text.hpp"

namespace plugbay::runtime {
namespace {

using kernel::Agent;

// A plugin's own thread can finish the last task without any lane falling quiet.
constexpr std::chrono::milliseconds idle_poll{20};

std::string held_by_pause(const Agent& agent) {
  const std::uint64_t queued = agent.report().queued;
  return fmt::format("\"{}\" is paused and holds {}", agent.name(),
                     queued > 0 ? text::counted(queued, "message") : "work that it has begun");
}

// While files are watched, a failed agent is waiting for a better build.
bool all_have_finished(const System& system, bool watching) {
  std::vector<Agent*> agents = system.kernel.registry.members(kernel::broadcast_address);
  if (system.cluster) {
    // A node that has nothing for the others' agents need not wait for them.
    const std::vector<Agent*> own = system.cluster->placed(false);
    const auto is_agent = [](const Agent* each) {
      return each->spec()->kind == kernel::Kind::agent;
    };
    if (!own.empty() && std::ranges::all_of(own, is_agent))
      std::erase_if(agents, std::mem_fn(&Agent::is_envoy));
  }
  return !agents.empty() && std::ranges::all_of(agents, [watching](const Agent* agent) {
    if (agent->is_envoy()) return !agent->takes_mail();
    return agent->has_ended() && !(watching && agent->state() == State::error);
  });
}

bool check_idle(System& system, Until until, bool& told_of_pause) {
  const kernel::Activity activity = system.kernel.activity();
  for (const Agent* agent : activity.held_by) {
    if (until == Until::idle) {
      system.add_problem("it cannot become idle: " + held_by_pause(*agent));
      system.request_stop(kernel::Clock::now());
    } else if (!told_of_pause) {
      system.reporter.log(kernel::Level::info, {},
                          held_by_pause(*agent) + "; waiting until it is resumed");
    }
  }
  told_of_pause = told_of_pause || !activity.held_by.empty();
  if (!system.cluster) return activity.idle;
  system.cluster->wants_idleness = true;
  return activity.idle && system.cluster->is_all_idle;
}

}  // namespace

bool wait_briefly_for_rest(System& system, const std::function<bool()>& holds) {
  ++system.kernel.idle_watchers;
  const bool held = system.kernel.changes.wait_until(kernel::after(idle_poll), holds);
  --system.kernel.idle_watchers;
  return held;
}

void wait_for_end(System& system, const RunOptions& options) {
  std::size_t endings = 0;
  bool finished = false;
  const auto must_end = [&] {
    if (const std::size_t now = system.kernel.endings; std::exchange(endings, now) != now)
      finished = all_have_finished(system, options.watch);
    return finished || system.stop_deadline.load() != kernel::never ||
           (options.stop_on_failure && system.kernel.failures > 0);
  };
  const auto may_be_idle = [&] { return options.until != Until::stopped && system.holds == 0; };
  bool told_of_pause = false;
  const auto is_over = [&] {
    return must_end() || (may_be_idle() && check_idle(system, options.until, told_of_pause));
  };
  if (system.cluster) system.cluster->is_under_way = true;
  do {
    system.kernel.changes.wait_until(kernel::never, [&] { return must_end() || may_be_idle(); });
  } while (!wait_briefly_for_rest(system, is_over));
  if (system.cluster && system.stop_deadline.load() == kernel::never)
    cluster::wind_down(*system.cluster);
}

}  // namespace plugbay::runtime
