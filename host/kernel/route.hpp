#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "kernel/envelope.hpp"
#include "kernel/prefetch.hpp"
#include "kernel/short_bytes.hpp"

namespace plugbay::kernel {

class Agent;
using Receivers = boost::container::small_vector<Agent*, 2>;

// Where the data of an agent's turn lay when last seen. Among many agents, it has all left the
// cache by the next message, and fetching it at once is far quicker than link by link. It may be
// gone.
struct Haunts {
  const void* desk = nullptr;
  const void* queue = nullptr;
  const void* route = nullptr;
  const void* sending = nullptr;
  const void* instance = nullptr;
  const void* object = nullptr;
  std::uint8_t uses = 0;

  bool is_stale() { return ++uses % 16 == 2; }
  void fetch(const Agent* agent) const {
    prefetch<4>(agent, 32);
    prefetch<4>(desk);
    prefetch<4>(route);
    prefetch(queue);
    prefetch(sending);
    prefetch<2>(instance);
    prefetch(object);
  }
};

// Where an address or port of one sender leads, until the wiring changes, an agent ends or
// the host begins to stop.
struct Route : Envelope {
  using Envelope::Envelope;

  Receivers receivers;
  bool is_port = false;
  bool fetches_ahead = false;
  mutable Haunts haunts;  // of its one receiver
};

// The routes that one sender has used. For one thread at a time.
class RouteCache {
 public:
  // Forgets those of another sender, or of another version of the wiring.
  const Route* find(const Agent* sender, std::uint64_t version, std::string_view address,
                    bool is_port) {
    if (version != version_ || sender != sender_) [[unlikely]]
      return begin(sender, version);
    if (last_ != nullptr && last_->is_port == is_port && same_bytes(last_->address, address))
      return last_;
    return search(address, is_port);
  }
  const Route* last() const { return last_; }
  // Whether the last find came to nothing. Only then may a route be added.
  bool is_missing() const { return last_ == nullptr; }
  void add(std::unique_ptr<Route> route);

 private:
  struct Key {
    std::string_view address;
    bool is_port;

    bool operator==(const Key&) const = default;
  };
  struct KeyHash {
    std::size_t operator()(const Key& key) const {
      return std::hash<std::string_view>()(key.address);
    }
  };

  struct Table {
    std::unordered_map<Key, std::unique_ptr<Route>, KeyHash> routes;
    std::size_t weight = 0;
  };

  const Route* begin(const Agent* sender, std::uint64_t version);
  const Route* search(std::string_view address, bool is_port);

  std::uint64_t version_ = 0;
  const Agent* sender_ = nullptr;
  const Route* last_ = nullptr;
  std::unique_ptr<Table> table_;  // apart, so that the rest shares a cache line with its owner's
};

}  // namespace plugbay::kernel
