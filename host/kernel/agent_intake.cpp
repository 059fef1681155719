// What reaches an agent from other threads.
#include <fmt/format.h>

#include "kernel/kernel.hpp"

namespace plugbay::kernel {

Result Agent::why_closed() const {
  const Lock lock(*this);
  if (remarks_->outcome.ok()) return {Status::stopped, fmt::format("\"{}\" has stopped", name())};
  return {Status::crashed, fmt::format("\"{}\" has failed: {}", name(), remarks_->outcome.reason)};
}

void Agent::set_takes_mail(bool takes) {
  takes_mail_ = takes;
  kernel_.registry.outdate_routes();
}

Result Agent::full_mailbox() const {
  return {Status::full, fmt::format("the mailbox of \"{}\" is full", name())};
}

bool Agent::mailbox_full() const {
  const Lock lock(*this);
  return desk_->mailbox.full();
}

Result Agent::check_room() {
  if (!rejects_ && !asks_approval_) return {};
  const Lock lock(*this);
  if (!(rejects_ && desk_->mailbox.full()) && !has_too_many_unapproved()) return {};
  ++remarks_.edit().counts.refused;
  return full_mailbox();
}

[[gnu::noinline]] void Agent::accept(MessagePtr message, Outbox& sender) {
  std::vector<MessagePtr> dead;
  Charges released;
  const bool must_wait = needs_approval(*message);
  Lock lock(*this);
  ++counts_.accepted;
  const bool closed = !takes_mail_;
  if (closed && suspended_) {
    ++remarks_.edit().set_aside;
    ++kernel_.set_aside;
    return;
  }
  const bool is_shutdown = message->is_shutdown() && (closed || !is_envoy_);
  if (is_shutdown && (closed || desk_->shutdown)) {
    ++counts_.handled;
    lock.unlock();
    return kernel_.recorder.handled(label_, message->id());
  }
  const bool is_rejected =
      !is_shutdown && desk_->mailbox.full() && spec_->mailbox.overflow == Overflow::reject;
  if (closed || (must_wait ? has_too_many_unapproved() : is_rejected)) {
    dead.push_back(std::move(message));
  } else if (must_wait) {
    await_approval(message);
    lock.unlock();
    return announce_wait(*message);
  } else if (is_shutdown && spec_->is_placed) {
    desk().shutdown = std::move(message);
    lock.unlock();
    return kernel_.abroad->shutdown_waits();
  } else if (is_shutdown) {
    desk().shutdown = std::move(message);
    set_takes_mail(false);
    stop_ = std::max(stop_, StopMode::when_drained);
  } else if (!desk_->mailbox.full()) {
    desk().mailbox.push(std::move(message));
  } else if (spec_->mailbox.overflow == Overflow::block) {
    desk().mailbox.charge(*message, sender, *this);
    desk().mailbox.push(std::move(message));
  } else {
    while (desk_->mailbox.full()) {
      dead.push_back(desk().mailbox.evict());
      desk().mailbox.admit(released);  // there are charges only if the policy has just been changed
    }
    desk().mailbox.push(std::move(message));
  }
  if (!dead.empty()) remarks_.edit().counts.dead_letters += dead.size();
  update_load();
  wake();
  lock.unlock();
  if (is_envoy_) kernel_.abroad->mail_waits(*this);
  for (const MessagePtr& letter : dead) bury(*letter, closed ? why_closed() : full_mailbox());
}

void Agent::accept_plain(const Message& message, Outbox& sender) {
  std::unique_lock lock(mutex_);
  if (!is_calm_ || (desk_.existing().mailbox.full() && spec_->mailbox.overflow != Overflow::block))
      [[unlikely]] {
    lock.unlock();
    return accept({&message, false}, sender);
  }
  Mailbox& mailbox = desk_.existing().mailbox;
  if (mailbox.full()) mailbox.charge(message, sender, *this);
  mailbox.push_normal({&message, false});
  ++counts_.accepted;
  load_.store(load_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  if (!std::exchange(scheduled_, true)) kernel_.lanes.schedule(*this);
}

[[gnu::noinline]] void Agent::find_haunts(Haunts& haunts) const {
  const std::lock_guard lock(mutex_);
  if (!is_calm_ || scheduled_) return;  // or its strand may be changing them
  haunts = {&*desk_,         desk_->mailbox.plain_storage(), desk_->routes.last(), sending_.load(),
            instance_.get(), instance_->handler().object,    haunts.uses};
}

void Agent::accept_tick(MessagePtr tick) {
  const Lock lock(*this);
  ++counts_.accepted;
  desk().ticks.push(std::move(tick));
  wake();
}

void Agent::push_signal(Signal signal) {
  if (Id(signal.cause.id)) ++desk().task_signals;
  desk().signals.push(std::move(signal));
}

void Agent::signal(MessagePtr message, const plugbay_origin& cause) {
  const Lock lock(*this);
  if (ended_) return;
  push_signal({std::move(message), cause});
  wake();
}

void Agent::signal_when_room(MessagePtr wake_up, const plugbay_origin& cause) {
  const Lock lock(*this);
  desk().waiting_for_room.push({std::move(wake_up), cause});
  wake();
}

void Agent::allow_next_task() {
  const Lock lock(*this);
  wants_task_ = true;
  wake();
}

void Agent::set_unjammed(bool unjammed) {
  const Lock lock(*this);
  unjammed_ = unjammed;
  wake();
}

bool Agent::is_saturated() const {
  const Lock lock(*this);
  return desk_->tasks.size() >= spec_->max_concurrent_tasks || (spec_->pulls() && !wants_task_);
}

void Agent::count_open_request(int change) {
  const Lock lock(*this);
  open_requests_ += change;
  wake();
}

void Agent::count_late_reply() {
  const Lock lock(*this);
  ++remarks_.edit().counts.late_replies;
}

[[gnu::noinline]] Agent::Sending& Agent::begin_sending() {
  const Lock lock(*this);
  if (sending_ == nullptr) {
    sending_ = new Sending{Outbox([this] {
      const Lock held(*this);
      wake();
    })};
  }
  return *sending_;
}

std::vector<Agent*> Agent::full_receivers() const {
  if (!is_ahead_of_receivers()) return {};
  std::vector<Agent*> all = sending_.load()->outbox.receivers();
  std::erase(all, nullptr);
  return all;
}

void Agent::note_receivers(const void* key, std::span<Agent* const> receivers) {
  Sending& own = sending();
  if (own.last_receivers.load(std::memory_order_relaxed) == key) return;
  own.last_receivers.store(key, std::memory_order_relaxed);
  const Lock lock(*this);
  own.receivers.insert(receivers.begin(), receivers.end());
}

std::vector<Agent*> Agent::receivers() const {
  const Lock lock(*this);
  const Sending* const own = sending_;
  return own == nullptr ? std::vector<Agent*>()
                        : std::vector(own->receivers.begin(), own->receivers.end());
}

}  // namespace plugbay::kernel
