// The short way for what nearly every turn is: plain mail, for a handler that ends it by returning.
// It does what run_task and finish_task would, with one lock and one record for each message.
#include <plugbay/detail/output.hpp>

#include "kernel/kernel.hpp"

namespace plugbay::kernel {

// True only if next() would say `task`, and that task is such mail.
bool Agent::has_plain_mail_next() const {
  const Desk& own = *desk_;
  const Message* const message = own.mailbox.plain_front();
  return message != nullptr && message->origin.deadline == 0 && message->origin.flags == 0 &&
         is_simple_ && own.tasks.empty() && own.commands.empty() && own.signals.empty() &&
         own.waiting_for_room.empty() && own.ticks.empty() && opened_ && !hold_ && !crash_ &&
         stop_ < StopMode::now && !closing_ && !ends_when_fed_ && !restart_due_ &&
         refeed_ == Refeed::none && snapshot_ == Snapshot::none &&
         state_.load(std::memory_order_relaxed) == State::running && !is_held_back();
}

// Returns whether the turn may go on, with the lock or without it.
bool Agent::run_plain_mail(Turn& turn, Lock& lock) {
  Desk& own = desk();
  LaneClock& clock = LaneClock::here();
  Recorder& recorder = kernel_.recorder;
  is_in_prologue_ = ticked_last_ = false;
  if (recovery_) recovery_->echoes.of(Occasion::closing).clear();
  const bool saves = instance_->spec().build.saves;
  detail::TextOutput reason;
  for (Id last_handled;;) {
    const Time began = clock.last();
    busy_since_.store(began, std::memory_order_relaxed);
    const Message& message = *(own.in_hand = take_task(own.mailbox.pop()).message.get());
    own.mailbox.can_admit() ? unlock_and_admit(lock) : lock.unlock();

    const bool is_recorded = last_handled ? recorder.moved_on(label_, last_handled, message)
                                          : recorder.taken(label_, message);
    // What cannot be recorded is left to the next host.
    const plugbay_status status = is_recorded ? instance_->deliver_plainly(message, reason) : PLUGBAY_PENDING;
    const bool may_go_on = turn.spend();
    if (saves) recovery().tape.count(message, nullptr, clock.last() - began);

    lock.lock();
    own.in_hand = nullptr;
    if (status != PLUGBAY_OK || own.tasks.empty() || !own.tasks.back().interrupted.ok()) [[unlikely]] {
      conclude_mail(message, status, reason.text, lock);
      return may_go_on;
    }
    last_handled = message.id();
    counts_.worked += clock.last() - own.tasks.back().taken_at;
    ++counts_.handled;
    own.tasks.pop_back();
    load_.store(static_cast<std::uint32_t>(own.mailbox.size()), std::memory_order_relaxed);
    if (saves && (recovery_->tape.is_worth_a_snapshot() || recovery_->tape.is_too_long())) snapshot_ = Snapshot::between_tasks;
    if (!may_go_on || !has_plain_mail_next()) {
      recorder.handled(label_, last_handled);
      return may_go_on;
    }
    reason.text.clear();
  }
}

[[gnu::noinline]] void Agent::conclude_mail(const Message& message, plugbay_status status, std::string_view reason, Lock& lock) {
  const MessagePtr held(&message);
  desk().kept_for_hand.reset();
  lock.unlock();
  bool pending = status == PLUGBAY_PENDING;
  Result outcome = pending || status == PLUGBAY_OK ? Result() : instance_->failure(status, reason);
  if (instance_->spec().build.saves) outcome = review_delivery(message.origin, nullptr, false, outcome, pending);
  conclude(message, message.id(), outcome, pending);
}

}  // namespace plugbay::kernel
