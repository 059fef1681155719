#pragma once

#include <functional>
#include <memory>
#include <plugbay/message.hpp>
#include <string>

#include "runtime/sender.hpp"

namespace plugbay::runtime {

// Gives what is published on a topic to someone outside the host. It is a service with a mailbox,
// so a slow reader holds its publishers back, and what it leaves becomes dead letters.
class Subscription {
 public:
  // Throws if that is no topic, or the host is stopping.
  Subscription(System& system, std::string_view topic);
  ~Subscription();
  Subscription(const Subscription&) = delete;
  Subscription& operator=(const Subscription&) = delete;

  // A message counts as handled once `take` has returned. Returns when the host has stopped, or
  // `gave_up` says so.
  void read(const std::function<void(const Message&)>& take, const GaveUp& gave_up = {});

 private:
  struct Inbox;
  struct Collector;

  System& system_;
  std::shared_ptr<Inbox> inbox_;
};

}  // namespace plugbay::runtime
