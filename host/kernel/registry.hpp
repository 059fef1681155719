#pragma once

#include <atomic>
#include <boost/container/small_vector.hpp>
#include <deque>
#include <map>
#include <memory>
#include <shared_mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "kernel/address.hpp"
#include "kernel/agent.hpp"

namespace plugbay::kernel {

using Receivers = boost::container::small_vector<Agent*, 2>;

// Owns the agents, and knows which stand behind each address. An Agent is never freed, so a pointer
// to one needs no count; one that has been removed serves again for the next of its name.
class Registry {
 public:
  // Throws if the name is in use.
  Agent& add(Kernel& kernel, const SpecPtr& spec, const std::string& name);
  // Takes it off every address. It is listed until it has ended.
  void remove(Agent& agent);
  // Moves it to the addresses of a new spec. Topics that it joined by itself stay.
  void rewire(Agent& agent, const Spec& spec);
  bool is_free(std::string_view name) const;

  void subscribe(Agent& agent, std::string_view topic);
  void unsubscribe(Agent& agent, std::string_view topic);

  // Oldest first.
  std::vector<Agent*> all() const;
  // The instance of exactly this name, unless it has been removed.
  Agent* find(std::string_view name) const;
  // Every instance at an address, in any state.
  std::vector<Agent*> members(std::string_view target) const;
  std::vector<Agent*> children(const Agent& parent) const;

  // Adds every member of a topic or the broadcast; or else the least busy member, which is one that
  // has ended only if all have. Returns a stable key for the address, or null if nothing has it.
  const void* resolve(const Address& address, Receivers& receivers) const;
  Result not_found(std::string_view target) const;

 private:
  struct Group {
    std::vector<Agent*> members;
    mutable std::atomic<std::size_t> cursor = 0;  // takes equally busy members in turn
  };
  struct Endpoint : Group {
    // Of a topic: the replicas of one agent count as one subscriber, and share its messages.
    std::map<std::string, Group> replicated;

    bool empty() const { return members.empty() && replicated.empty(); }
  };
  struct Entry {
    std::unique_ptr<Agent> agent;
    std::vector<std::string> wired = {};   // by its spec
    std::vector<std::string> joined = {};  // by itself
    bool removed = false;

    bool is_listed() const { return !removed || !agent->has_ended(); }
  };
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  void wire(Entry& entry, std::vector<std::string> addresses);
  void join(const std::string& address, Agent& agent);
  void leave(const std::string& address, const Agent& agent);
  static Agent* least_busy(const Group& group);

  mutable std::shared_mutex mutex_;
  std::deque<Entry> entries_;
  std::unordered_map<std::string_view, Entry*> by_name_;
  std::unordered_map<std::string, Endpoint, Hash, std::equal_to<>> endpoints_;
};

}  // namespace plugbay::kernel
