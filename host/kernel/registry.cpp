#include "kernel/registry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>

#include "text/text.hpp"

namespace plugbay::kernel {

std::vector<Agent*> Registry::add(Kernel& kernel, const std::shared_ptr<const Spec>& spec,
                                  std::size_t replicas) {
  std::vector<std::string> names{spec->name};
  for (std::size_t i = 1; replicas > 1 && i <= replicas; ++i) {
    names.push_back(fmt::format("{}.{}", spec->name, i));
  }
  const std::unique_lock lock(mutex_);
  for (const std::string& name : names) {
    if (endpoints_.contains(name)) {
      throw Error(Status::bad_config, "two agents are named " + text::quoted(name));
    }
  }
  std::vector<Agent*> added;
  for (std::size_t i = replicas > 1 ? 1 : 0; i < names.size(); ++i) {
    Agent& agent = *agents_.emplace_back(std::make_unique<Agent>(kernel, spec, names[i]));
    added.push_back(&agent);
    join(spec->name, agent);
    join(agent.name(), agent);
    if (spec->kind == Kind::agent) join(std::string(broadcast_address), agent);
    if (!spec->role.empty()) join(std::string(role_prefix) + spec->role, agent);
    for (const std::string& tag : spec->tags) join(std::string(tag_prefix) + tag, agent);
    for (const std::string& topic : spec->subscribe) join(std::string(topic_prefix) + topic, agent);
  }
  return added;
}

void Registry::join(const std::string& address, Agent& agent) {
  std::vector<Agent*>& members = endpoints_[address].members;
  if (members.empty() || members.back() != &agent) members.push_back(&agent);
}

void Registry::subscribe(Agent& agent, std::string_view topic) {
  const std::unique_lock lock(mutex_);
  std::vector<Agent*>& members = endpoints_[std::string(topic_prefix).append(topic)].members;
  if (std::ranges::find(members, &agent) == members.end()) members.push_back(&agent);
}

void Registry::unsubscribe(Agent& agent, std::string_view topic) {
  const std::unique_lock lock(mutex_);
  const auto endpoint = endpoints_.find(std::string(topic_prefix).append(topic));
  if (endpoint == endpoints_.end()) return;
  std::erase(endpoint->second.members, &agent);
  if (endpoint->second.members.empty()) endpoints_.erase(endpoint);
}

std::vector<Agent*> Registry::all() const {
  const std::shared_lock lock(mutex_);
  std::vector<Agent*> all;
  all.reserve(agents_.size());
  for (const auto& agent : agents_) all.push_back(agent.get());
  return all;
}

std::vector<Agent*> Registry::members(std::string_view target) const {
  const std::shared_lock lock(mutex_);
  const auto endpoint = endpoints_.find(target);
  return endpoint == endpoints_.end() ? std::vector<Agent*>() : endpoint->second.members;
}

const void* Registry::resolve(const Address& address, Receivers& receivers) const {
  const std::shared_lock lock(mutex_);
  const auto found = endpoints_.find(address.target);
  if (found == endpoints_.end()) return nullptr;
  const Endpoint& endpoint = found->second;
  if (address.reaches_all()) {
    receivers.assign(endpoint.members.begin(), endpoint.members.end());
    return &endpoint;
  }
  return receivers.emplace_back(least_busy(endpoint));
}

Agent* Registry::least_busy(const Endpoint& endpoint) {
  const std::vector<Agent*>& members = endpoint.members;
  if (members.size() == 1) return members.front();
  const auto cost = [](const Agent& agent) -> std::size_t {
    if (!agent.takes_mail()) return SIZE_MAX;
    return agent.load() + (agent.state() == State::paused ? SIZE_MAX / 2 : 0);
  };
  const std::size_t first = endpoint.cursor.fetch_add(1, std::memory_order_relaxed);
  Agent* best = members[first % members.size()];
  std::size_t lowest = cost(*best);
  for (std::size_t i = 1; i < members.size() && lowest > 0; ++i) {
    Agent* const member = members[(first + i) % members.size()];
    if (const std::size_t busy = cost(*member); busy < lowest) {
      best = member;
      lowest = busy;
    }
  }
  return best;
}

Result Registry::not_found(std::string_view target) const {
  constexpr std::size_t most_compared = 1000;
  std::vector<std::string> known;
  const std::shared_lock lock(mutex_);
  if (endpoints_.size() <= most_compared) {
    for (const auto& [address, endpoint] : endpoints_) known.push_back(address);
  }
  std::ranges::sort(known);
  return {Status::not_found, fmt::format("agent {} not found{}", text::quoted(target),
                                         text::suggestion(target, known))};
}

}  // namespace plugbay::kernel
