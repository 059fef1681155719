#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>

#include "kernel/clock.hpp"
#include "kernel/fifo.hpp"
#include "kernel/message.hpp"

namespace plugbay::kernel {

// Where the replies to a request from outside the host arrive.
class Call {
 public:
  Call() = default;
  // For a caller that does not wait. The action runs under the lock of the requests.
  explicit Call(std::function<void(MessagePtr)> forward) : forward_(std::move(forward)) {}

  void push(MessagePtr reply) {
    if (forward_) return forward_(std::move(reply));
    const std::lock_guard lock(mutex_);
    replies_.push(std::move(reply));
    arrived_.notify_one();
  }
  // Null if the deadline came first.
  MessagePtr pop(Time deadline) {
    std::unique_lock lock(mutex_);
    const bool arrived = arrived_.wait_until(lock, deadline, [this] { return !replies_.empty(); });
    return arrived ? replies_.pop() : nullptr;
  }

 private:
  std::function<void(MessagePtr)> forward_;
  std::mutex mutex_;
  std::condition_variable arrived_;
  Fifo<MessagePtr> replies_;
};

}  // namespace plugbay::kernel
