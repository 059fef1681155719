#include "kernel/mailbox.hpp"

namespace plugbay::kernel {

std::size_t Mailbox::requests() const {
  std::size_t count = 0;
  for (const Fifo<MessagePtr>& queue : queues_) {
    for (std::size_t i = 0; i < queue.size(); ++i)
      count += queue[i]->is_request() && queue[i]->abandoned == Status::ok ? 1 : 0;
  }
  return count;
}

void Mailbox::push(MessagePtr message, Charge charge) {
  charged_bytes_ += charge.bytes();
  charges_.push(std::move(charge));
  push(std::move(message));
}

MessagePtr Mailbox::pop_by_priority() {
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

}  // namespace plugbay::kernel
