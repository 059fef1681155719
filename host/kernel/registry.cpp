#include "kernel/registry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>
#include <mutex>

#include "kernel/abroad.hpp"
#include "text/text.hpp"

namespace plugbay::kernel {

namespace {

// No address that can be typed begins like this.
constexpr std::string_view children_prefix = "/children/";

// Parts a topic from the name of the replicated agent that subscribes. No topic holds one.
constexpr char replica_mark = '\n';

std::vector<std::string> addresses_of(const SpecPtr& wired, const std::string& name) {
  if (!wired) return {};
  const Spec& spec = *wired;
  std::vector<std::string> all;
  if (name != spec.name) all.push_back(spec.name);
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

std::size_t busyness(const Agent& agent) {
  if (!agent.takes_mail()) return SIZE_MAX;
  return agent.load() +
         (agent.state() == State::paused || agent.is_unreachable() ? SIZE_MAX / 2 : 0);
}

}  // namespace

// An index of one pointer for each entry.
class Registry::Names {
 public:
  void add(Entry& entry) { entries_.insert(&entry); }
  Entry* find(std::string_view name) const {
    const auto found = entries_.find(name);
    return found == entries_.end() ? nullptr : *found;
  }
  Entry& of(const Agent& agent) const { return *find(agent.name()); }

 private:
  struct ByName {
    using is_transparent = void;

    static std::string_view key(std::string_view name) { return name; }
    static std::string_view key(const Entry* entry) { return entry->agent.name(); }
    std::size_t operator()(const auto& one) const { return Hash()(key(one)); }
    bool operator()(const auto& one, const auto& other) const { return key(one) == key(other); }
  };

  boost::unordered_flat_set<Entry*, ByName, ByName> entries_;
};

Registry::Registry() : names_(std::make_unique<Names>()) {}

Registry::~Registry() = default;

Agent& Registry::add(Kernel& kernel, const SpecPtr& spec, const std::string& name) {
  const std::unique_lock lock(mutex_);
  Entry* entry = names_->find(name);
  if (entry == nullptr) {
    entry = &entries_.emplace_back(kernel, spec, name);
    names_->add(*entry);
  } else if (entry->is_listed()) {
    throw Error(Status::wrong_state, "the name " + text::quoted(name) + " is in use");
  } else {
    entry->agent.renew(spec);
  }
  wire(*entry, spec);
  return entry->agent;
}

void Registry::remove(Agent& agent) {
  const std::unique_lock lock(mutex_);
  if (const auto joined = joined_.extract(&agent)) {
    for (const std::string& topic : joined.mapped()) leave(topic, agent);
  }
  wire(names_->of(agent), nullptr);
}

void Registry::rewire(Agent& agent, SpecPtr spec) {
  const std::unique_lock lock(mutex_);
  Entry& entry = names_->of(agent);
  if (!entry.is_removed()) wire(entry, std::move(spec));
}

void Registry::wire(Entry& entry, SpecPtr spec) {
  const std::vector<std::string> before = addresses_of(entry.wired, entry.agent.name());
  const std::vector<std::string> after = addresses_of(spec, entry.agent.name());
  const auto has_joined = [this, own = joined_.find(&entry.agent)](const std::string& address) {
    return own != joined_.end() && has(own->second, address);
  };
  for (const std::string& address : before) {
    if (!has(after, address) && !has_joined(address)) leave(address, entry.agent);
  }
  for (const std::string& address : after) {
    if (!has(before, address) && !has_joined(address)) join(address, entry.agent);
  }
  entry.wired = std::move(spec);
  outdate_routes();
}

Agent* Registry::named(std::string_view name) const {
  const Entry* const entry = names_->find(name);
  return entry == nullptr || entry->is_removed() ? nullptr : &entry->agent;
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
  const Entry* const known = names_->find(name);
  return !endpoints_.contains(name) && (known == nullptr || !known->is_listed());
}

void Registry::subscribe(Agent& agent, std::string_view topic) {
  const std::string address = std::string(topic_prefix).append(topic);
  const std::unique_lock lock(mutex_);
  if (names_->of(agent).is_removed()) return;
  if (!has(joined_[&agent], address)) joined_[&agent].push_back(address);
  std::vector<Agent*>& members = endpoints_[address].members;
  if (std::ranges::find(members, &agent) == members.end()) members.push_back(&agent);
  outdate_routes();
}

void Registry::unsubscribe(Agent& agent, std::string_view topic) {
  const std::string address = std::string(topic_prefix).append(topic);
  const std::unique_lock lock(mutex_);
  std::erase(joined_[&agent], address);
  leave(address, agent);
  outdate_routes();
}

std::vector<std::string> Registry::joined_topics(const Agent& agent) const {
  const std::shared_lock lock(mutex_);
  const auto joined = joined_.find(&agent);
  std::vector<std::string> topics =
      joined != joined_.end() ? joined->second : std::vector<std::string>();
  for (std::string& topic : topics) topic.erase(0, topic_prefix.size());
  return topics;
}

std::size_t Registry::size() const {
  const std::shared_lock lock(mutex_);
  return entries_.size();
}

std::vector<Agent*> Registry::all() const {
  const std::shared_lock lock(mutex_);
  std::vector<Agent*> all;
  all.reserve(entries_.size());
  for (const Entry& entry : entries_) {
    if (entry.is_listed()) all.push_back(&entry.agent);
  }
  return all;
}

Agent* Registry::find(std::string_view name) const {
  const std::shared_lock lock(mutex_);
  return named(name);
}

std::vector<Agent*> Registry::children(const Agent& parent) const {
  return members(std::string(children_prefix) + parent.name());
}

std::vector<Agent*> Registry::members(std::string_view target) const {
  const std::shared_lock lock(mutex_);
  const auto endpoint = endpoints_.find(target);
  std::vector<Agent*> all;
  if (Agent* const own = named(target)) all.push_back(own);
  if (endpoint == endpoints_.end()) return all;
  all.insert(all.end(), endpoint->second.members.begin(), endpoint->second.members.end());
  for (const auto& [name, group] : endpoint->second.replicated)
    all.insert(all.end(), group.members.begin(), group.members.end());
  return all;
}

void Registry::resolve(const Address& address, Resolution& found) const {
  const std::shared_lock lock(mutex_);
  const auto known = endpoints_.find(address.target);
  const Endpoint* const endpoint = known == endpoints_.end() ? nullptr : &known->second;
  if (!address.reaches_all()) {
    // There are both only while an agent is being changed into replicas, or back.
    Agent* const own = named(address.target);
    Agent* const member = endpoint != nullptr ? least_busy(*endpoint) : nullptr;
    const bool is_own =
        own != nullptr && (member == nullptr || busyness(*own) <= busyness(*member));
    if (is_own || member != nullptr)
      found.key = found.receivers.emplace_back(is_own ? own : member);
    found.is_lasting = endpoint == nullptr || (own == nullptr && endpoint->members.size() == 1);
  } else if (endpoint != nullptr) {
    found.receivers.assign(endpoint->members.begin(), endpoint->members.end());
    for (const auto& [name, group] : endpoint->replicated) {
      Agent* const chosen = least_busy(group);
      if (std::ranges::find(endpoint->members, chosen) == endpoint->members.end())
        found.receivers.push_back(chosen);
    }
    found.key = endpoint;
    found.is_lasting = endpoint->replicated.empty();
  }
}

Agent* Registry::least_busy(const Group& group) {
  const std::vector<Agent*>& members = group.members;
  if (members.size() == 1) return members.front();
  const std::size_t first = group.cursor.fetch_add(1, std::memory_order_relaxed);
  Agent* best = members[first % members.size()];
  std::size_t lowest = busyness(*best);
  for (std::size_t i = 1; i < members.size() && lowest > 0; ++i) {
    Agent* const member = members[(first + i) % members.size()];
    if (const std::size_t busy = busyness(*member); busy < lowest) {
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
  if (endpoints_.size() + entries_.size() <= most_compared) {
    for (const Entry& entry : entries_) {
      if (!entry.is_removed() && !entry.agent.name().starts_with(courier_prefix))
        known.push_back(entry.agent.name());
    }
    for (const auto& [address, endpoint] : endpoints_) {
      if (!address.starts_with(children_prefix)) known.push_back(address);
    }
  }
  std::ranges::sort(known);
  return {Status::not_found, fmt::format("agent {} not found{}", text::quoted(target),
                                         text::suggestion(target, known))};
}

}  // namespace plugbay::kernel
