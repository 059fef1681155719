#include "kernel/mailbox.hpp"

namespace plugbay::kernel {
namespace {

// One charge serves for a run of small messages. It is kept short, since it ends all at once.
constexpr std::size_t longest_run = 256;
constexpr std::size_t heaviest_run = 16U << 10U;

}  // namespace

std::size_t Mailbox::requests() const {
  std::size_t count = 0;
  for (const Fifo<MessagePtr>& queue : queues_) {
    for (std::size_t i = 0; i < queue.size(); ++i)
      count += queue[i]->is_request() && queue[i]->abandoned == Status::ok ? 1 : 0;
  }
  return count;
}

void Mailbox::charge(const Message& message, Outbox& sender, Agent& owner) {
  const std::size_t weight = message.weight();
  Charge* const last = charges_.empty() ? nullptr : &charges_.back();
  if (last != nullptr && last->is_to(sender) && last->messages() < longest_run &&
      last->bytes() + weight < heaviest_run) {
    last->extend(weight);
  } else {
    begin_charge(message, sender, owner);
  }
  ++charged_messages_;
  charged_bytes_ += weight;
}

[[gnu::noinline]] void Mailbox::begin_charge(const Message& message, Outbox& sender, Agent& owner) {
  const std::size_t weight = message.weight();
  charges_.push({sender, &owner, weight, weight >= heaviest_run ? message.id().low : 0});
}

void Mailbox::admit(Charges& released) {
  while (can_admit()) {
    charged_messages_ -= charges_.front().messages();
    charged_bytes_ -= charges_.front().bytes();
    released.push_back(charges_.pop());
  }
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

void Mailbox::extract(const std::function<bool(const Message&)>& fits,
                      std::vector<MessagePtr>& into) {
  for (std::size_t level = 0; level < priorities; ++level) {
    for (std::size_t left = queues_[level].size(); left > 0; --left) {
      MessagePtr message = pop_from(level);
      fits(*message) ? into.push_back(std::move(message)) : push_at(level, std::move(message));
    }
  }
}

}  // namespace plugbay::kernel
