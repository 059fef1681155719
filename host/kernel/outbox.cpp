#include "kernel/outbox.hpp"

namespace plugbay::kernel {

void Outbox::charge(Agent* receiver, std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  ++receivers_[receiver];
  bytes_ += bytes;
  ++messages_;
}

void Outbox::release(Agent* receiver, std::size_t bytes) {
  {
    const std::lock_guard lock(mutex_);
    const auto entry = receivers_.find(receiver);
    if (--entry->second == 0) receivers_.erase(entry);
    bytes_ -= bytes;
    if (--messages_ > 0) return;
  }
  on_empty_();
}

std::vector<Agent*> Outbox::receivers() const {
  const std::lock_guard lock(mutex_);
  std::vector<Agent*> all;
  all.reserve(receivers_.size());
  for (const auto& [receiver, count] : receivers_) all.push_back(receiver);
  return all;
}

}  // namespace plugbay::kernel
