#include "kernel/registry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>

#include "text/text.hpp"

namespace plugbay::kernel {

namespace {

// No address that can be typed begins like this.
constexpr std::string_view children_prefix = "/children/";

// Parts a topic from the name of the replicated agent that subscribes. No topic holds one.
constexpr char replica_mark = '\n';

std::vector<std::string> addresses_of(const Spec& spec, const std::string& name) {
  std::vector<std::string> all{name, spec.name};
  if (spec.kind == Kind::agent) all.emplace_back(broadcast_address);
  if (!spec.parent.empty()) all.push_back(std::string(children_prefix) + spec.parent);
  if (!spec.role.empty()) all.push_back(std::string(role_prefix) + spec.role);
  for (const std::string& tag : spec.tags) all.push_back(std::string(tag_prefix) + tag);
  const std::string shared_by = name == spec.name ? "" : replica_mark + spec.name;
  for (const std::string& topic : spec.subscribe)
    all.push_back(fmt::format("{}{}{}", topic_prefix, topic, shared_by));
  std::ranges::sort(all);
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

bool has(const std::vector<std::string>& addresses, const std::string& address) {
  return std::ranges::find(addresses, address) != addresses.end();
}

}  // namespace

Agent& Registry::add(Kernel& kernel, const SpecPtr& spec, const std::string& name) {
  const std::unique_lock lock(mutex_);
  const auto known = by_name_.find(name);
  Entry* entry = known == by_name_.end() ? nullptr : known->second;
  if (entry == nullptr) {
    entry = &entries_.emplace_back(Entry{std::make_unique<Agent>(kernel, spec, name)});
    by_name_.emplace(entry->agent->name(), entry);
  } else if (entry->is_listed()) {
    throw Error(Status::wrong_state, "the name " + text::quoted(name) + " is in use");
  } else {
    entry->agent->renew(spec);
    entry->removed = false;
  }
  wire(*entry, addresses_of(*spec, name));
  return *entry->agent;
}

void Registry::remove(Agent& agent) {
  const std::unique_lock lock(mutex_);
  Entry& entry = *by_name_.at(agent.name());
  wire(entry, {});
  for (const std::string& topic : std::exchange(entry.joined, {})) leave(topic, agent);
  entry.removed = true;
}

void Registry::rewire(Agent& agent, const Spec& spec) {
  std::vector<std::string> addresses = addresses_of(spec, agent.name());
  const std::unique_lock lock(mutex_);
  Entry& entry = *by_name_.at(agent.name());
  if (!entry.removed) wire(entry, std::move(addresses));
}

void Registry::wire(Entry& entry, std::vector<std::string> addresses) {
  for (const std::string& address : entry.wired) {
    if (!has(addresses, address) && !has(entry.joined, address)) leave(address, *entry.agent);
  }
  for (const std::string& address : addresses) {
    if (!has(entry.wired, address) && !has(entry.joined, address)) join(address, *entry.agent);
  }
  entry.wired = std::move(addresses);
}

void Registry::join(const std::string& address, Agent& agent) {
  const std::size_t mark = address.find(replica_mark);
  Endpoint& endpoint = endpoints_[address.substr(0, mark)];
  (mark == std::string::npos ? endpoint : endpoint.replicated[address.substr(mark)])
      .members.push_back(&agent);
}

void Registry::leave(const std::string& address, const Agent& agent) {
  const auto found = endpoints_.find(address.substr(0, address.find(replica_mark)));
  if (found == endpoints_.end()) return;
  Endpoint& endpoint = found->second;
  std::erase(endpoint.members, &agent);
  for (auto& [name, group] : endpoint.replicated) std::erase(group.members, &agent);
  std::erase_if(endpoint.replicated,
                [](const auto& entry) { return entry.second.members.empty(); });
  if (endpoint.empty()) endpoints_.erase(found);
}

bool Registry::is_free(std::string_view name) const {
  const std::shared_lock lock(mutex_);
  const auto known = by_name_.find(name);
  return !endpoints_.contains(name) && (known == by_name_.end() || !known->second->is_listed());
}

void Registry::subscribe(Agent& agent, std::string_view topic) {
  const std::string address = std::string(topic_prefix).append(topic);
  const std::unique_lock lock(mutex_);
  Entry& entry = *by_name_.at(agent.name());
  if (entry.removed) return;
  if (!has(entry.joined, address)) entry.joined.push_back(address);
  std::vector<Agent*>& members = endpoints_[address].members;
  if (std::ranges::find(members, &agent) == members.end()) members.push_back(&agent);
}

void Registry::unsubscribe(Agent& agent, std::string_view topic) {
  const std::string address = std::string(topic_prefix).append(topic);
  const std::unique_lock lock(mutex_);
  std::erase(by_name_.at(agent.name())->joined, address);
  leave(address, agent);
}

std::vector<Agent*> Registry::all() const {
  const std::shared_lock lock(mutex_);
  std::vector<Agent*> all;
  all.reserve(entries_.size());
  for (const Entry& entry : entries_) {
    if (entry.is_listed()) all.push_back(entry.agent.get());
  }
  return all;
}

Agent* Registry::find(std::string_view name) const {
  const std::shared_lock lock(mutex_);
  const auto known = by_name_.find(name);
  return known == by_name_.end() || known->second->removed ? nullptr : known->second->agent.get();
}

std::vector<Agent*> Registry::children(const Agent& parent) const {
  return members(std::string(children_prefix) + parent.name());
}

std::vector<Agent*> Registry::members(std::string_view target) const {
  const std::shared_lock lock(mutex_);
  const auto endpoint = endpoints_.find(target);
  if (endpoint == endpoints_.end()) return {};
  std::vector<Agent*> all = endpoint->second.members;
  for (const auto& [name, group] : endpoint->second.replicated)
    all.insert(all.end(), group.members.begin(), group.members.end());
  return all;
}

const void* Registry::resolve(const Address& address, Receivers& receivers) const {
  const std::shared_lock lock(mutex_);
  const auto found = endpoints_.find(address.target);
  if (found == endpoints_.end()) return nullptr;
  const Endpoint& endpoint = found->second;
  if (address.reaches_all()) {
    receivers.assign(endpoint.members.begin(), endpoint.members.end());
    for (const auto& [name, group] : endpoint.replicated) {
      Agent* const chosen = least_busy(group);
      if (std::ranges::find(endpoint.members, chosen) == endpoint.members.end())
        receivers.push_back(chosen);
    }
    return &endpoint;
  }
  return receivers.emplace_back(least_busy(endpoint));
}

Agent* Registry::least_busy(const Group& group) {
  const std::vector<Agent*>& members = group.members;
  if (members.size() == 1) return members.front();
  const auto cost = [](const Agent& agent) -> std::size_t {
    if (!agent.takes_mail()) return SIZE_MAX;
    return agent.load() + (agent.state() == State::paused ? SIZE_MAX / 2 : 0);
  };
  const std::size_t first = group.cursor.fetch_add(1, std::memory_order_relaxed);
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
    for (const auto& [address, endpoint] : endpoints_) {
      if (!address.starts_with(children_prefix)) known.push_back(address);
    }
  }
  std::ranges::sort(known);
  return {Status::not_found, fmt::format("agent {} not found{}", text::quoted(target),
                                         text::suggestion(target, known))};
}

}  // namespace plugbay::kernel
