#include "cluster/cluster.hpp"

#include <fmt/format.h>

#include <plugbay/lookup.hpp>

#include "cluster/calls.hpp"
#include "cluster/ending.hpp"
#include "cluster/envoy.hpp"
#include "cluster/mirror.hpp"
#include "cluster/move.hpp"
#include "text/text.hpp"

namespace plugbay::cluster {
namespace {

using namespace std::chrono_literals;

constexpr auto watch_period = 100ms;
constexpr auto beat_period = 500ms;

// Its state would be dropped here, while it began again there.
void refuse_to_strand_state(const kernel::Past& past, const Placement& placement) {
  for (const auto& [name, agent] : past.agents) {
    const std::string node = placement.node_of(name);
    if (node.empty() || node == placement.own() || placement.move_of(name) ||
        agent.has(kernel::runs_elsewhere) || !agent.has(kernel::saves) ||
        (!agent.state && agent.takes.empty()))
      continue;
    throw Error(Status::wrong_state,
                fmt::format("{} has its state on this node, but the manifest now puts it on {}; "
                            "put it back and use "
                            "`plugbay move`, or drop all state with `run --fresh`",
                            text::quoted(name), text::quoted(node)));
  }
}

}  // namespace

Cluster::Cluster(runtime::System& owner)
    : system(owner), kernel(owner.kernel), placement(*owner.placement) {
  refuse_to_strand_state(system.journal.opening().past, placement);
  kernel.abroad = this;
  for (const std::string& node : placement.others())
    kernel.registry.add(kernel, courier_for(node), courier_name(node));
}

void Cluster::start() {
  for (const auto job : {&Cluster::keep_watch, &Cluster::serve_calls, &Cluster::do_chores}) {
    threads_.emplace_back([this, job] {
      try {
        (this->*job)();
      } catch (const std::exception& error) {
        system.add_problem(error.what());
        system.request_stop(kernel::Clock::now());
      }
    });
  }
}

void Cluster::leave() {
  if (is_leaving_.exchange(true)) return;
  nudge();
  peers.give_up_calls();
  outbound.stop();
  try {
    inbound.stop();
  } catch (const std::exception& error) {
    system.add_problem(error.what());
  }
  for (std::thread& thread : threads_) thread.join();
  if (has_joined) announce(true, true);
}

bool Cluster::rest(Duration pause) {
  std::unique_lock lock(mutex_);
  nudged_.wait_for(lock, pause, [this, seen = nudges_] { return is_leaving_ || nudges_ != seen; });
  return !is_leaving_;
}

void Cluster::nudge() {
  const std::lock_guard lock(mutex_);
  ++nudges_;
  nudged_.notify_all();
}

void Cluster::warn_once(const std::string& warning) {
  const std::lock_guard lock(mutex_);
  if (warnings_.insert(warning).second) system.reporter.log(kernel::Level::warning, {}, warning);
}

std::vector<kernel::Agent*> Cluster::placed(bool are_envoys) const {
  std::vector<kernel::Agent*> all;
  for (const auto& [name, node] : placement.all()) {
    kernel::Agent* const agent = kernel.registry.find(name);
    if (agent != nullptr && agent->is_envoy() == are_envoys) all.push_back(agent);
  }
  return all;
}

void Cluster::follow_placement() {
  const std::unique_lock lock(queues_mutex, std::try_to_lock);
  if (!lock || !has_joined) return;
  std::set<std::string> wanted{courier_name(placement.own())};
  for (const auto& [name, node] : placement.all()) {
    if (node == placement.own() && kernel.registry.find(name) != nullptr) wanted.insert(name);
  }
  for (const std::string& queue : inbound.queues()) {
    if (wanted.erase(queue) == 0) inbound.close(queue);
  }
  for (const std::string& queue : wanted) inbound.open(queue);
}

// Nothing is shipped before the others can know of this node.
bool Cluster::join() {
  const kernel::Result twin =
      link.call(placement.own(), R"({"operation":"ping"})",
                [deadline = kernel::after(1s)] { return kernel::Clock::now() < deadline; });
  if (twin.ok())
    throw Error(Status::wrong_state,
                "the node " + text::quoted(placement.own()) +
                    " is running already; a second system needs its own `namespace`");
  if ((twin.status != Status::not_found && twin.status != Status::timed_out) || !peers.read_news())
    return false;
  follow_moves(*this);
  if (!announce(true)) return false;
  has_joined = true;
  system.reporter.log(kernel::Level::info, {},
                      "joined as the node " + text::quoted(placement.own()));
  for (kernel::Agent* agent : kernel.registry.all()) {
    if (agent->is_envoy()) outbound.nudge(*agent);
  }
  nudge();
  return true;
}

void Cluster::keep_watch() {
  Mirror mirror(*this);
  kernel::Time next_beat = {};
  do {
    if (has_joined || join()) {
      follow_placement();
      const bool is_due = kernel::Clock::now() >= next_beat;
      if (announce(is_due) && is_due) next_beat = kernel::after(beat_period);
      peers.read_news();
      follow_moves(*this);
    }
    mirror.reflect();
  } while (rest(watch_period));
}

bool Cluster::announce(bool is_due, bool has_left) {
  JsonObject news = own_news(*this);
  news["left"] = has_left;
  news["incarnation"] = placement.incarnation();
  const std::string text = to_text(news);
  if (!is_due && text == last_news_) return true;
  news["beat"] = ++beats_;
  if (!link(&plugbay_link::announce, to_abi(placement.own()), to_abi(to_text(news))).ok())
    return false;
  last_news_ = text;
  return true;
}

void Cluster::serve_calls() {
  while (!is_leaving_) {
    detail::TextOutput caller;
    const kernel::Result call =
        has_joined ? link(&plugbay_link::next_call, to_abi(placement.own()), &caller)
                   : kernel::Result{Status::unreachable, {}};
    if (!call.ok()) {
      if (call.status != Status::not_found) rest(watch_period);
      continue;
    }
    try {
      system.doors.run_soon([this, caller = caller.text, question = call.reason] {
        link(&plugbay_link::answer, to_abi(caller), to_abi(answer_call(*this, question)));
      });
    } catch (const Error& error) {
      warn_once(error.what());
    }
  }
}

void Cluster::do_chores() {
  while (rest(watch_period)) {
    if (!has_joined || kernel.stopping) continue;
    obey_shutdowns(*this);
    finish_moves(*this);
    if (wants_idleness && !is_all_idle) is_all_idle = are_all_idle(*this);
  }
}

}  // namespace plugbay::cluster
