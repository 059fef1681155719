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

struct Resolution {
  Receivers receivers;
  const void* key = nullptr;  // stands for these receivers; null if nothing has the address
  bool is_lasting = true;     // they would be the same again, until the wiring changes
};

// Owns the agents, and knows which stand behind each address. An Agent is never freed, so a pointer
// to one needs no count; one that has been removed serves again for the next of its name.
class Registry {
 public:
  Registry();
  ~Registry();

  // Throws if the name is in use.
  Agent& add(Kernel& kernel, const SpecPtr& spec, const std::string& name);
  // Takes it off every address. It is listed until it has ended.
  void remove(Agent& agent);
  // Moves it to the addresses of a new spec. Topics that it joined by itself stay.
  void rewire(Agent& agent, SpecPtr spec);
  bool is_free(std::string_view name) const;

  void subscribe(Agent& agent, std::string_view topic);
  void unsubscribe(Agent& agent, std::string_view topic);
  // Those that it has joined by itself.
  std::vector<std::string> joined_topics(const Agent& agent) const;

  // Counting those that have been removed.
  std::size_t size() const;
  // Oldest first.
  std::vector<Agent*> all() const;
  // The instance of exactly this name, unless it has been removed.
  Agent* find(std::string_view name) const;
  // Every instance at an address, in any state.
  std::vector<Agent*> members(std::string_view target) const;
  std::vector<Agent*> children(const Agent& parent) const;

  // Adds every member of a topic or the broadcast; or else the least busy member, which is one that
  // has ended only if all have.
  void resolve(const Address& address, Resolution& found) const;
  Result not_found(std::string_view target) const;

  // Routes hold for as long as this stays the same. No other registry has the same.
  std::uint64_t version() const { return version_.load(std::memory_order_acquire); }
  // Call after the change.
  void outdate_routes() { version_.fetch_add(1, std::memory_order_release); }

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
    Entry(Kernel& kernel, const SpecPtr& spec, const std::string& name)
        : agent(kernel, spec, name) {}

    bool is_removed() const { return wired == nullptr; }
    bool is_listed() const { return !is_removed() || !agent.has_ended(); }

    mutable Agent agent;
    SpecPtr wired;  // which gives its addresses
  };
  class Names;
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  void wire(Entry& entry, SpecPtr spec);
  Agent* named(std::string_view name) const;
  void join(const std::string& address, Agent& agent);
  void leave(const std::string& address, const Agent& agent);
  static Agent* least_busy(const Group& group);

  mutable std::shared_mutex mutex_;
  std::deque<Entry> entries_;
  const std::unique_ptr<Names> names_;
  // Every address but the name of one instance.
  std::unordered_map<std::string, Endpoint, Hash, std::equal_to<>> endpoints_;
  std::unordered_map<const Agent*, std::vector<std::string>>
      joined_;  // topics, by agents themselves
  std::atomic<std::uint64_t> version_ = random_bits();
};

}  // namespace plugbay::kernel
