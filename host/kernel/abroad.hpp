// What the kernel knows of other nodes. An agent that runs on one has an envoy here: a mailbox
// under its name, which is emptied by shipping. Replies to each node wait in one more, its courier.
#pragma once

#include <plugbay/abi.h>

#include <string_view>

#include "kernel/message.hpp"

namespace plugbay::kernel {

class Agent;

// No agent's name can begin so.
constexpr std::string_view courier_prefix = "node:";
// Follows a request that has been given up. Its payload is that one's id.
constexpr std::string_view cancel_event = "plugbay.cancel";

inline bool is_courier(std::string_view name) {
  return name.starts_with(courier_prefix);
}

// What a request from another node has in place of a task, so that a later host finds its courier.
plugbay_origin cause_for_courier(std::string_view name);
// A reply as it waits in a courier's mailbox.
MessagePtr as_mail(const MessagePtr& reply);

// Each is called under no lock but perhaps that of the requests, and must not wait.
class Abroad {
 public:
  virtual ~Abroad() = default;

  virtual void mail_waits(Agent& envoy) = 0;
  virtual void shutdown_waits() = 0;
};

}  // namespace plugbay::kernel
