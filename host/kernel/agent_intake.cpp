// What reaches an agent from other threads.
#include <fmt/format.h>

#include "kernel/kernel.hpp"

namespace plugbay::kernel {

Result Agent::why_closed() const {
  const Lock lock(mutex_);
  if (outcome_.ok()) return {Status::stopped, fmt::format("\"{}\" has stopped", name_)};
  return {Status::crashed, fmt::format("\"{}\" has failed: {}", name_, outcome_.reason)};
}

Result Agent::full_mailbox() const {
  return {Status::full, fmt::format("the mailbox of \"{}\" is full", name_)};
}

bool Agent::mailbox_full() const {
  const Lock lock(mutex_);
  return mailbox_.full();
}

Result Agent::check_room() {
  if (!rejects_) return {};
  const Lock lock(mutex_);
  if (!mailbox_.full()) return {};
  ++counters_.refused;
  return full_mailbox();
}

void Agent::accept(MessagePtr message, const std::shared_ptr<Outbox>& sender) {
  std::vector<MessagePtr> dead;
  std::vector<Charge> released;
  Lock lock(mutex_);
  ++counters_.accepted;
  const bool closed = !takes_mail_;
  if (closed && suspended_) {
    ++set_aside_;
    ++kernel_.set_aside;
    return;
  }
  if (closed && message->is_shutdown()) {
    ++counters_.handled;
    lock.unlock();
    return kernel_.recorder.handled(name_, *message);
  }
  const bool is_rejected =
      !message->is_shutdown() && mailbox_.full() && spec_->mailbox.overflow == Overflow::reject;
  if (closed || is_rejected) {
    dead.push_back(std::move(message));
  } else if (message->is_shutdown()) {
    shutdown_ = std::move(message);
    takes_mail_ = false;
    stop_ = std::max(stop_, StopMode::when_drained);
  } else if (!mailbox_.full()) {
    mailbox_.push(std::move(message));
  } else if (spec_->mailbox.overflow == Overflow::block) {
    Charge charge(sender, this, message->weight());
    mailbox_.push(std::move(message), std::move(charge));
  } else {
    while (mailbox_.full()) {
      dead.push_back(mailbox_.evict());
      mailbox_.admit(released);  // there are charges only if the policy has just been changed
    }
    mailbox_.push(std::move(message));
  }
  counters_.dead_letters += dead.size();
  update_load();
  wake();
  lock.unlock();
  for (const MessagePtr& letter : dead) bury(*letter, closed ? why_closed() : full_mailbox());
}

void Agent::accept_tick(MessagePtr tick) {
  const Lock lock(mutex_);
  ++counters_.accepted;
  ticks_.push(std::move(tick));
  wake();
}

void Agent::push_signal(Signal signal) {
  if (Id(signal.cause.id)) ++task_signals_;
  signals_.push(std::move(signal));
}

void Agent::signal(MessagePtr message, const plugbay_origin& cause) {
  const Lock lock(mutex_);
  if (ended_) return;
  push_signal({std::move(message), cause});
  wake();
}

void Agent::signal_when_room(MessagePtr wake_up, const plugbay_origin& cause) {
  const Lock lock(mutex_);
  waiting_for_room_.push({std::move(wake_up), cause});
  wake();
}

void Agent::allow_next_task() {
  const Lock lock(mutex_);
  wants_task_ = true;
  wake();
}

void Agent::set_unjammed(bool unjammed) {
  const Lock lock(mutex_);
  unjammed_ = unjammed;
  wake();
}

bool Agent::is_saturated() const {
  const Lock lock(mutex_);
  return tasks_.size() >= spec_->max_concurrent_tasks || (spec_->pulls() && !wants_task_);
}

void Agent::count_open_request(int change) {
  const Lock lock(mutex_);
  open_requests_ += change;
  wake();
}

void Agent::count_late_reply() {
  const Lock lock(mutex_);
  ++counters_.late_replies;
}

void Agent::note_receivers(const void* key, std::span<Agent* const> receivers) {
  if (last_receivers_.load(std::memory_order_relaxed) == key) return;
  last_receivers_.store(key, std::memory_order_relaxed);
  const Lock lock(mutex_);
  receivers_.insert(receivers.begin(), receivers.end());
}

std::vector<Agent*> Agent::receivers() const {
  const Lock lock(mutex_);
  return {receivers_.begin(), receivers_.end()};
}

}  // namespace plugbay::kernel
