#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "runtime/order.hpp"
#include "runtime/system.hpp"

namespace plugbay::runtime {
namespace {

using kernel::Agent;

// With nothing else to go by, what can only receive starts first and so stops last.
int start_rank(const kernel::Spec& spec) {
  if (spec.output_ports && spec.output_ports->empty()) return 0;
  return spec.kind == kernel::Kind::agent ? 2 : 1;
}

// The instances come first. An address is a node of its own, or many senders to a large topic would
// make a square of edges.
class Graph {
 public:
  explicit Graph(const kernel::Registry& registry)
      : agents(registry.all()), edges(agents.size()), registry_(registry) {
    for (Agent* agent : agents) nodes_.emplace(agent, nodes_.size());
  }

  void lead_to(std::size_t from, const std::vector<Agent*>& others) {
    for (const Agent* other : others) {
      if (const auto node = nodes_.find(other); node != nodes_.end())
        edges[from].push_back(node->second);
    }
  }

  void lead_to(std::size_t from, std::string_view address) {
    const auto [entry, is_new] = addresses_.emplace(address, edges.size());
    const std::size_t node = entry->second;
    if (is_new) {
      edges.emplace_back();
      lead_to(node, registry_.members(address));
    }
    edges[from].push_back(node);
  }

  std::vector<Agent*> agents;
  Edges edges;

 private:
  const kernel::Registry& registry_;
  std::unordered_map<const Agent*, std::size_t> nodes_;
  std::unordered_map<std::string, std::size_t> addresses_;
};

}  // namespace

std::vector<Agent*> System::start_order(bool observed, bool ships_last) const {
  Graph graph(kernel.registry);
  const std::size_t count = graph.agents.size();
  std::vector<kernel::SpecPtr> specs;
  specs.reserve(count);
  for (const Agent* agent : graph.agents) specs.push_back(agent->spec());

  // From the weakest claim on the order to the strongest.
  std::vector<Edges> claims;
  for (std::size_t i = 0; i < count; ++i) {
    for (const std::string& used : specs[i]->uses) graph.lead_to(i, used);
    graph.lead_to(i, kernel.registry.children(*graph.agents[i]));
  }
  claims.push_back(graph.edges);
  for (std::size_t i = 0; i < count; ++i) {
    for (const auto& [port, addresses] : specs[i]->outputs) {
      for (const std::string& address : addresses)
        graph.lead_to(i, kernel::Address(address).target);
    }
  }
  claims.insert(claims.begin(), graph.edges);
  for (std::size_t i = 0; observed && i < count; ++i)
    graph.lead_to(i, graph.agents[i]->receivers());
  claims.insert(claims.begin(), graph.edges);

  std::vector<std::size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&specs](std::size_t i) { return start_rank(*specs[i]); });
  // Each pass keeps the order of the one before, where it does not contradict it.
  for (const Edges& edges : claims) {
    order = downstream_first(edges, order);
    std::erase_if(order, [count](std::size_t node) { return node >= count; });
  }
  // On a node, the link and the envoys outlast all who may send through them.
  const auto distance = [&specs](std::size_t i) {
    return specs[i]->role == link_role ? 0 : specs[i]->is_envoy ? 1 : 2;
  };
  if (placement && ships_last) std::ranges::stable_sort(order, {}, distance);
  std::vector<Agent*> agents;
  agents.reserve(count);
  for (const std::size_t node : order) agents.push_back(graph.agents[node]);
  return agents;
}

}  // namespace plugbay::runtime
