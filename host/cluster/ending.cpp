#include "cluster/ending.hpp"

#include <plugbay/lookup.hpp>
#include <ranges>

#include "text/text.hpp"

namespace plugbay::cluster {
namespace {

using namespace std::chrono_literals;
using kernel::Agent;

bool is_told_to_stop(const Cluster& cluster) {
  return cluster.system.stop_deadline.load() != kernel::never || cluster.kernel.stopping;
}

// Asks until the node says true, or is no longer there.
bool insist(Cluster& cluster, const std::string& node, std::string_view operation,
            const JsonObject& arguments, kernel::Time deadline) {
  while (cluster.peers.view(node).is_present) {
    try {
      if (cluster.peers.call(node, operation, arguments, 5s) == true) return true;
    } catch (const Error&) {
      cluster.rest(20ms);
    }
    if (is_told_to_stop(cluster) || kernel::Clock::now() >= deadline) return false;
  }
  return true;
}

Json survey(Cluster& cluster) {
  JsonObject marks{{cluster.placement.own(), idle_mark(cluster)}};
  if (marks.begin()->value().is_null()) return {};
  for (const auto& [name, node] : cluster.placement.all()) {
    if (marks.contains(node) || cluster.peers.view(node).has_left) continue;
    marks[node] = cluster.peers.call(node, "idle", {}, 2s);
    if (marks[node].is_null()) return {};
  }
  return marks;
}

}  // namespace

bool gather_mail(Cluster& cluster, const std::vector<Agent*>& agents, kernel::Time deadline) {
  const auto must_give_up = [&] {
    return is_told_to_stop(cluster) || kernel::Clock::now() >= deadline;
  };
  while (!cluster.has_joined || !cluster.peers.read_news()) {
    if (!cluster.rest(50ms) || must_give_up()) return false;
  }
  JsonArray names;
  for (const Agent* agent : agents) names.emplace_back(agent->name());
  // The queues are emptied meanwhile, or a full one would keep the others from ever being done.
  const Inbound::Haste haste(cluster.inbound, agents);
  for (const std::string& node : cluster.placement.others()) {
    if (!insist(cluster, node, "flush", {{"names", names}}, deadline)) return false;
  }
  for (const Agent* agent : agents) {
    while (!cluster.inbound.settle(agent->name(), kernel::after(200ms))) {
      if (!cluster.rest(10ms) || must_give_up() || agent->is_envoy()) return false;
    }
  }
  return true;
}

void obey_shutdowns(Cluster& cluster) {
  std::vector<Agent*> told = cluster.placed(false);
  std::erase_if(told, std::not_fn(&Agent::holds_shutdown));
  if (told.empty() || !gather_mail(cluster, told, kernel::never)) return;
  for (Agent* agent : told) agent->close_for_shutdown();
}

Json idle_mark(Cluster& cluster) {
  const auto is_idle = [&cluster] {
    return cluster.is_under_way && cluster.system.holds == 0 && cluster.kernel.activity().idle;
  };
  if (!is_idle()) return {};
  for (const std::string& queue : cluster.inbound.queues()) {
    std::uint64_t waiting = 0;
    if (!cluster.link(&plugbay_link::count, to_abi(queue), &waiting).ok() || waiting > 0) return {};
  }
  // What has crossed, since periodic timers do not count.
  std::uint64_t crossed = cluster.inbound.parcels();
  for (const Agent* agent : cluster.kernel.registry.all())
    crossed += agent->is_envoy() ? agent->report().accepted : 0;
  return is_idle() ? Json(JsonArray{cluster.placement.incarnation(), crossed}) : Json();
}

// Mail that slipped past one survey has left its mark by the next.
bool are_all_idle(Cluster& cluster) try {
  const Json first = survey(cluster);
  return !first.is_null() && first == survey(cluster);
} catch (const Error&) {
  return false;
}

bool end_agent(Cluster& cluster, std::string_view name) {
  Agent* const agent = cluster.kernel.registry.find(name);
  if (agent == nullptr || agent->is_envoy() || agent->has_ended()) return true;
  const kernel::Time deadline = kernel::after(2s);
  if (agent->takes_mail() && gather_mail(cluster, {agent}, deadline)) agent->close_for_shutdown();
  return cluster.kernel.changes.wait_until(deadline, [agent] { return agent->has_ended(); });
}

void wind_down(Cluster& cluster) {
  const std::vector<Agent*> order =
      cluster.is_all_idle ? cluster.system.start_order(true, false) : std::vector<Agent*>();
  for (const Agent* agent : std::views::reverse(order)) {
    const std::string node = cluster.placement.node_of(agent->name());
    if (node.empty() || agent->spec()->kind != kernel::Kind::agent) continue;
    if (node != cluster.placement.own())
      insist(cluster, node, "end", {{"name", agent->name()}}, kernel::never);
    while (!end_agent(cluster, agent->name()) && !is_told_to_stop(cluster)) {
    }
  }
  std::vector<Agent*> left = cluster.placed(false);
  std::erase_if(left, std::mem_fn(&Agent::has_ended));
  if (!left.empty()) gather_mail(cluster, left, kernel::never);
}

}  // namespace plugbay::cluster
