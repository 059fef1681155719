#include "kernel/mailbox.hpp"

namespace plugbay::kernel {

std::size_t Mailbox::requests() const {
  std::size_t count = 0;
  for (const Fifo<MessagePtr>& queue : queues_) {
    for (const MessagePtr& message : queue)
      count += message->is_request() && message->abandoned == Status::ok ? 1 : 0;
  }
  return count;
}

void Mailbox::push(MessagePtr message) {
  ++size_;
  bytes_ += message->weight();
  const auto level = static_cast<std::size_t>(message->priority - PLUGBAY_LOW);
  queues_[level].push(std::move(message));
}

void Mailbox::push(MessagePtr message, Charge charge) {
  charged_bytes_ += charge.bytes();
  charges_.push(std::move(charge));
  push(std::move(message));
}

MessagePtr Mailbox::pop() {
  std::size_t chosen = priorities;
  bool overdue = false;
  for (std::size_t level = 0; level < priorities && !overdue; ++level) {
    if (queues_[level].empty()) continue;
    chosen = level;
    // Overdue levels go least urgent first, so each starts early by the number it may wait for.
    overdue = passed_over_[level] + level >= limits::passed_over;
  }
  for (std::size_t level = 0; level < priorities; ++level) {
    const bool waits = level != chosen && !queues_[level].empty();
    passed_over_[level] = waits ? passed_over_[level] + 1 : 0;
  }
  return pop_from(chosen);
}

MessagePtr Mailbox::evict() {
  std::size_t level = 0;
  while (queues_[level].empty()) ++level;
  return pop_from(level);
}

MessagePtr Mailbox::pop_from(std::size_t level) {
  MessagePtr message = queues_[level].pop();
  --size_;
  bytes_ -= message->weight();
  return message;
}

void Mailbox::admit(std::vector<Charge>& released) {
  while (!charges_.empty() && has_room()) {
    charged_bytes_ -= charges_.front().bytes();
    released.push_back(charges_.pop());
  }
}

}  // namespace plugbay::kernel
