#pragma once

#include <atomic>
#include <boost/container/small_vector.hpp>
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

// Owns the agents, and knows which stand behind each address.
class Registry {
 public:
  // Makes the instances of one spec: NAME, or NAME.1 and so on. Throws if a name is taken.
  std::vector<Agent*> add(Kernel& kernel, const std::shared_ptr<const Spec>& spec,
                          std::size_t replicas);

  void subscribe(Agent& agent, std::string_view topic);
  void unsubscribe(Agent& agent, std::string_view topic);

  std::vector<Agent*> all() const;
  // Every instance at an address, in any state.
  std::vector<Agent*> members(std::string_view target) const;

  // Adds every member of a topic or the broadcast; or else the least busy member, which is one that
  // has ended only if all have. Returns a stable key for the address, or null if nothing has it.
  const void* resolve(const Address& address, Receivers& receivers) const;
  Result not_found(std::string_view target) const;

 private:
  struct Endpoint {
    std::vector<Agent*> members;
    mutable std::atomic<std::size_t> cursor = 0;  // takes equally busy members in turn
  };
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  void join(const std::string& address, Agent& agent);
  static Agent* least_busy(const Endpoint& endpoint);

  mutable std::shared_mutex mutex_;
  std::vector<std::unique_ptr<Agent>> agents_;
  std::unordered_map<std::string, Endpoint, Hash, std::equal_to<>> endpoints_;
};

}  // namespace plugbay::kernel
