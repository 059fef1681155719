#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "kernel/limits.hpp"

namespace plugbay::kernel {

class Agent;

// A sender's account of what it has sent beyond its receivers' room. The messages themselves wait
// in the receivers' queues, which keeps their order and lets them outlive the sender.
class Outbox {
 public:
  // The action runs on whichever thread empties the outbox.
  explicit Outbox(std::function<void()> on_empty) : on_empty_(std::move(on_empty)) {}

  bool empty() const { return messages_ == 0; }
  bool full() const {
    return messages_ >= limits::outbox_messages || bytes_ >= limits::outbox_bytes;
  }
  std::size_t messages() const { return messages_; }
  std::size_t bytes() const { return bytes_; }

  void charge(Agent* receiver, std::size_t bytes);
  void release(Agent* receiver, std::size_t bytes);
  // Whom the sender is waiting for. Null stands for a reader outside the host.
  std::vector<Agent*> receivers() const;

 private:
  std::function<void()> on_empty_;
  std::atomic<std::size_t> messages_ = 0;
  std::atomic<std::size_t> bytes_ = 0;
  mutable std::mutex mutex_;
  std::map<Agent*, std::size_t> receivers_;
};

// One waiting message, on an outbox's account for as long as this exists. Ending it may wake the
// sender, so it must not be destroyed under an agent's lock.
class Charge {
 public:
  Charge() = default;
  Charge(std::shared_ptr<Outbox> outbox, Agent* receiver, std::size_t bytes)
      : outbox_(std::move(outbox)), receiver_(receiver), bytes_(bytes) {
    if (outbox_) outbox_->charge(receiver_, bytes_);
  }
  Charge(Charge&&) noexcept = default;
  Charge& operator=(Charge&& other) noexcept {
    std::swap(outbox_, other.outbox_);
    std::swap(receiver_, other.receiver_);
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~Charge() {
    if (outbox_) outbox_->release(receiver_, bytes_);
  }

  std::size_t bytes() const { return bytes_; }

 private:
  std::shared_ptr<Outbox> outbox_;
  Agent* receiver_ = nullptr;
  std::size_t bytes_ = 0;
};

}  // namespace plugbay::kernel
