#include "runtime/system.hpp"

#include <algorithm>
#include <numeric>

#include "platform/process.hpp"
#include "runtime/order.hpp"

namespace plugbay::runtime {
namespace {

// With nothing else to go by, what can only receive starts first and so stops last.
int start_rank(const kernel::Spec& spec) {
  if (spec.output_ports && spec.output_ports->empty()) return 0;
  return spec.kind == kernel::Kind::agent ? 2 : 1;
}

}  // namespace

System::System(Setup setup, manifest::Problems& problems)
    : state(setup.state_dir),
      reporter(std::move(setup.log)),
      plan(make_plan(setup.manifest, state.copies(), problems)),
      journal(setup.manifest.journal, state.root,
              [this](const std::string& reason) {
                add_problem(reason);
                request_stop(kernel::Clock::now());
              }),
      kernel(journal, reporter, setup.threads > 0 ? setup.threads : platform::usable_cores()) {
  if (setup.manifest.journal.on_disk) {
    std::filesystem::remove(state.in_memory_mark());
  } else {
    platform::write_private_file(state.in_memory_mark(), "");
  }
  for (const std::string& secret : plan.secrets) reporter.add_secret(secret);
  for (const PlannedAgent& agent : plan.agents) {
    plans.emplace(agent.spec.get(), &agent);
    kernel.registry.add(kernel, agent.spec, agent.replicas);
  }
}

std::vector<kernel::Agent*> System::start_order(bool observed) const {
  const auto index_of = [this](const kernel::Agent* agent) {
    return static_cast<std::size_t>(&planned(*agent) - plan.agents.data());
  };
  // An address is a node of its own, or many senders to a large topic would make a square of edges.
  Edges uses(plan.agents.size());
  Edges flows(plan.agents.size());
  std::unordered_map<std::string_view, std::size_t> address_nodes;
  const auto node_of = [&](std::string_view address) {
    const auto [node, is_new] = address_nodes.emplace(address, flows.size());
    if (is_new) {
      auto& members = flows.emplace_back();
      std::ranges::transform(kernel.registry.members(address), std::back_inserter(members),
                             index_of);
    }
    return node->second;
  };
  for (std::size_t i = 0; i < plan.agents.size(); ++i) {
    for (const std::string& used : plan.agents[i].uses)
      uses[i].push_back(index_of(agents_at(used).front()));
    std::vector<std::size_t> next = uses[i];
    for (const auto& [port, addresses] : plan.agents[i].spec->outputs) {
      for (const std::string& address : addresses)
        next.push_back(node_of(kernel::Address(address).target));
    }
    flows[i] = std::move(next);
  }
  std::vector<std::size_t> order(plan.agents.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {},
                           [this](std::size_t i) { return start_rank(*plan.agents[i].spec); });

  // Each pass keeps the order of the one before, where it does not contradict it.
  if (observed) {
    Edges seen = flows;
    for (const kernel::Agent* agent : kernel.registry.all()) {
      std::ranges::transform(agent->receivers(), std::back_inserter(seen[index_of(agent)]),
                             index_of);
    }
    order = downstream_first(seen, order);
  }
  order = downstream_first(flows, order);
  std::erase_if(order, [this](std::size_t node) { return node >= plan.agents.size(); });
  std::vector<kernel::Agent*> agents;
  for (const std::size_t i : downstream_first(uses, order)) {
    std::ranges::copy(agents_at(plan.agents[i].spec->name), std::back_inserter(agents));
  }
  return agents;
}

std::vector<kernel::Agent*> System::agents_at(std::string_view address) const {
  std::vector<kernel::Agent*> agents = kernel.registry.members(address);
  if (agents.empty()) kernel.registry.not_found(address).throw_if_failed();
  return agents;
}

void System::request_stop(kernel::Time deadline) {
  for (kernel::Time set = stop_deadline;
       deadline < set && !stop_deadline.compare_exchange_weak(set, deadline);) {
  }
  kernel.changes.notify();
}

void System::add_problem(std::string problem) {
  const std::lock_guard lock(outcome_mutex);
  if (outcome.problems.empty() || outcome.problems.back() != problem)
    outcome.problems.push_back(std::move(problem));
}

}  // namespace plugbay::runtime
