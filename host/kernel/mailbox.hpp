#pragma once

#include <array>
#include <boost/container/small_vector.hpp>
#include <cstdint>

#include "kernel/fifo.hpp"
#include "kernel/message.hpp"
#include "kernel/outbox.hpp"
#include "kernel/prefetch.hpp"
#include "kernel/spec.hpp"

namespace plugbay::kernel {

using Charges = boost::container::small_vector<Charge, 1>;

// One agent's waiting mail, by priority. Its owner locks it.
class Mailbox {
 public:
  bool empty() const { return size_ == 0; }
  std::size_t size() const { return size_; }
  bool full() const {
    return !charges_.empty() || size_ >= limits_.capacity || bytes_ >= limits_.bytes;
  }

  // Those that are still waited for. It looks at every message.
  std::size_t requests() const;
  void set_limits(MailboxLimits limits) { limits_ = limits; }

  void push(MessagePtr message) {
    const auto level = static_cast<std::size_t>(message->priority - PLUGBAY_LOW);
    push_at(level, std::move(message));
  }
  void push_normal(MessagePtr message) { push_at(normal, std::move(message)); }
  // For mail beyond the bound, which is charged to its sender until there is room for it.
  // Call it before the push.
  void charge(const Message& message, Outbox& sender, Agent& owner);

  // The most urgent message, unless another has been passed over too often.
  MessagePtr pop();
  // The message that would be given after so many others, if all are of normal priority and it is
  // no request and has no deadline. Otherwise null.
  const Message* plain_at(std::size_t place) const {
    if (place >= size_ || queues_[normal].size() != size_) return nullptr;
    const Message& message = *queues_[normal][place];
    return message.is_plain() ? &message : nullptr;
  }
  bool has_plain_next() const { return plain_at(0) != nullptr; }
  const void* plain_storage() const { return queues_[normal].storage(); }
  bool has_normal() const { return !queues_[normal].empty(); }
  // The oldest of normal priority.
  MessagePtr pop_plain() {
    constexpr std::size_t ahead = 3;
    if (queues_[normal].size() > ahead) prefetch<4>(queues_[normal][ahead].get());
    return pop_from(normal);
  }
  // The oldest of the least urgent.
  MessagePtr evict();
  // Moves out all that fit, and keeps the rest in order.
  void extract(const std::function<bool(const Message&)>& fits, std::vector<MessagePtr>& into);
  // Whether the last message of the oldest charge now fits.
  bool can_admit() const {
    if (charges_.empty()) return false;
    const Charge& oldest = charges_.front();
    return size_ + oldest.messages() - 1 < limits_.capacity + charged_messages_ &&
           bytes_ + oldest.bytes() - oldest.last_bytes() < limits_.bytes + charged_bytes_;
  }
  // Moves out the charges of messages that now fit, oldest first.
  void admit(Charges& released);

 private:
  static constexpr std::size_t priorities = 4;
  static constexpr std::size_t normal = PLUGBAY_NORMAL - PLUGBAY_LOW;

  void begin_charge(const Message& message, Outbox& sender, Agent& owner);
  void push_at(std::size_t level, MessagePtr message) {
    ++size_;
    bytes_ += message->weight();
    queues_[level].push(std::move(message));
  }
  MessagePtr pop_from(std::size_t level) {
    MessagePtr message = queues_[level].pop();
    --size_;
    bytes_ -= message->weight();
    return message;
  }

  // What every message needs comes first, and so lies together.
  std::size_t size_ = 0;
  std::size_t bytes_ = 0;
  MailboxLimits limits_;
  Fifo<Charge> charges_;
  std::array<Fifo<MessagePtr>, priorities> queues_;  // least urgent first
  std::array<std::uint8_t, priorities> passed_over_{};
  std::size_t charged_messages_ = 0;
  std::size_t charged_bytes_ = 0;
};

}  // namespace plugbay::kernel
