#include "kernel/outbox.hpp"

#include <mutex>

namespace plugbay::kernel {
namespace {

// Only the holder of the lock writes, so the counts need no atomic addition.
constexpr auto publish = std::memory_order_release;

}  // namespace

[[gnu::noinline]] void Outbox::charge(Agent* receiver, std::size_t bytes, std::uint64_t shared) {
  const std::lock_guard lock(mutex_);
  if (empty()) self_ = weak_from_this().lock();
  ++receivers_[receiver];
  if (shared != 0 && ++sharers_[shared] > 1) bytes = 0;
  bytes_.store(bytes_ + bytes, publish);
  messages_.store(messages_ + 1, publish);
}

void Outbox::extend(std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  bytes_.store(bytes_ + bytes, publish);
  messages_.store(messages_ + 1, publish);
}

[[gnu::noinline]] void Outbox::release(Agent* receiver, std::size_t messages, std::size_t bytes,
                                       std::uint64_t shared) {
  std::shared_ptr<Outbox> alive;
  {
    const std::lock_guard lock(mutex_);
    const auto entry = receivers_.find(receiver);
    if (--entry->second == 0) receivers_.erase(entry);
    if (shared != 0 && --sharers_[shared] > 0) {
      bytes = 0;
    } else {
      sharers_.erase(shared);
    }
    bytes_.store(bytes_ - bytes, publish);
    messages_.store(messages_ - messages, publish);
    if (!empty()) return;
    alive.swap(self_);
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
