#include "kernel/jams.hpp"

#include <unordered_map>

#include "kernel/kernel.hpp"

namespace plugbay::kernel {
namespace {

using namespace std::chrono_literals;

constexpr Duration shortest_period = 2ms;
constexpr Duration longest_period = 32ms;

struct Node {
  std::vector<Agent*> waits_for;
  std::vector<Agent*> waited_for_by;
  std::size_t outgoing = 0;
  std::size_t incoming = 0;
  bool in_circle = true;
};
using Graph = std::unordered_map<Agent*, Node>;

// Peels off whoever waits for nobody, or is waited for by nobody. The circles remain.
void keep_circles(Graph& graph) {
  std::vector<Agent*> doubtful;
  for (auto& [agent, node] : graph) {
    node.outgoing = node.waits_for.size();
    node.incoming = node.waited_for_by.size();
    doubtful.push_back(agent);
  }
  while (!doubtful.empty()) {
    Node& node = graph[doubtful.back()];
    doubtful.pop_back();
    if (!node.in_circle || (node.outgoing > 0 && node.incoming > 0)) continue;
    node.in_circle = false;
    for (Agent* next : node.waits_for) {
      if (--graph[next].incoming == 0) doubtful.push_back(next);
    }
    for (Agent* previous : node.waited_for_by) {
      if (--graph[previous].outgoing == 0) doubtful.push_back(previous);
    }
  }
}

}  // namespace

[[gnu::noinline]] void Jams::add(Agent& sender) {
  const std::lock_guard lock(mutex_);
  watched_.push_back(&sender);
  if (!std::exchange(checking_, true)) {
    kernel_.alarms.at(after(shortest_period), [this] { check(shortest_period); });
  }
}

std::vector<Agent*> Jams::waited_for_by(const Agent& agent) const {
  // Waiting for a paused agent is plain back-pressure, which ends when it is resumed.
  if (agent.state() != State::running) return {};
  std::vector<Agent*> others = agent.full_receivers();
  if (agent.is_saturated()) {
    for (Agent* target : kernel_.requests.awaited_by(agent)) others.push_back(target);
  }
  return others;
}

void Jams::check(Duration period) {
  std::unique_lock lock(mutex_);
  const std::vector<Agent*> senders = std::exchange(watched_, {});
  lock.unlock();

  Graph graph;
  for (Agent* sender : senders) graph.try_emplace(sender);
  for (std::vector<Agent*> unvisited = senders; !unvisited.empty();) {
    Agent* const agent = unvisited.back();
    unvisited.pop_back();
    for (Agent* other : graph[agent].waits_for = waited_for_by(*agent)) {
      const auto [entry, is_new] = graph.try_emplace(other);
      entry->second.waited_for_by.push_back(agent);
      if (is_new) unvisited.push_back(other);
    }
  }
  keep_circles(graph);

  period = std::min(period * 2, longest_period);
  for (Agent* sender : senders) {
    const bool jammed = graph[sender].in_circle;
    sender->set_unjammed(jammed);
    if (jammed) {
      period = shortest_period;
      add(*sender);
    } else {
      sender->watched_for_jams() = false;
      watch(*sender);
    }
  }
  lock.lock();
  checking_ = !watched_.empty();
  if (checking_) kernel_.alarms.at(after(period), [this, period] { check(period); });
}

}  // namespace plugbay::kernel
