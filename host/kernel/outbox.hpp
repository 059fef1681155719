#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <unordered_map>
#include <utility>
#include <vector>

#include "kernel/limits.hpp"
#include "kernel/spin_lock.hpp"

namespace plugbay::kernel {

class Agent;

// A sender's account of what it has sent beyond its receivers' room. The messages themselves wait
// in the receivers' queues, which keeps their order and lets them outlive the sender.
// One that is held by a shared_ptr lasts until it is empty.
class Outbox : public std::enable_shared_from_this<Outbox> {
 public:
  // The action runs on whichever thread empties the outbox.
  explicit Outbox(std::function<void()> on_empty) : on_empty_(std::move(on_empty)) {}

  bool empty() const { return messages_ == 0; }
  bool full() const {
    return messages_ >= limits::outbox_messages || bytes_ >= limits::outbox_bytes;
  }
  std::size_t messages() const { return messages_; }
  std::size_t bytes() const { return bytes_; }

  // The bytes of charges with the same `shared`, other than zero, count once: they are one copy.
  void charge(Agent* receiver, std::size_t bytes, std::uint64_t shared);
  // One more message on a charge that exists.
  void extend(std::size_t bytes);
  void release(Agent* receiver, std::size_t messages, std::size_t bytes, std::uint64_t shared);
  // Whom the sender is waiting for. Null stands for a reader outside the host.
  std::vector<Agent*> receivers() const;

 private:
  std::atomic<std::size_t> messages_ = 0;
  std::atomic<std::size_t> bytes_ = 0;
  std::function<void()> on_empty_;
  mutable SpinLock mutex_;
  std::unordered_map<Agent*, std::size_t> receivers_;
  std::map<std::uint64_t, std::size_t> sharers_;
  std::shared_ptr<Outbox> self_;
};

// Waiting messages of one sender, on its outbox's account for as long as this exists. Ending it may
// wake the sender, so it must not be destroyed under an agent's lock.
class Charge {
 public:
  Charge() = default;
  Charge(Outbox& outbox, Agent* receiver, std::size_t bytes, std::uint64_t shared = 0)
      : outbox_(&outbox),
        receiver_(receiver),
        messages_(1),
        bytes_(bytes),
        last_bytes_(bytes),
        shared_(shared) {
    outbox.charge(receiver_, bytes_, shared_);
  }
  Charge(Charge&& other) noexcept { swap(other); }
  Charge& operator=(Charge&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Charge() {
    if (outbox_ != nullptr) outbox_->release(receiver_, messages_, bytes_, shared_);
  }

  bool is_to(const Outbox& outbox) const { return outbox_ == &outbox; }
  void extend(std::size_t bytes) {
    outbox_->extend(bytes);
    ++messages_;
    bytes_ += last_bytes_ = bytes;
  }
  std::size_t messages() const { return messages_; }
  std::size_t bytes() const { return bytes_; }
  std::size_t last_bytes() const { return last_bytes_; }

 private:
  void swap(Charge& other) noexcept {
    std::swap(outbox_, other.outbox_);
    std::swap(receiver_, other.receiver_);
    std::swap(messages_, other.messages_);
    std::swap(bytes_, other.bytes_);
    std::swap(last_bytes_, other.last_bytes_);
    std::swap(shared_, other.shared_);
  }

  Outbox* outbox_ = nullptr;
  Agent* receiver_ = nullptr;
  std::size_t messages_ = 0;
  std::size_t bytes_ = 0;
  std::size_t last_bytes_ = 0;
  std::uint64_t shared_ = 0;
};

}  // namespace plugbay::kernel
