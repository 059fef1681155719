// The short way for what nearly every turn is: plain mail, for a handler that ends it by returning.
// While an agent is calm, this does what run_task and finish_task would, but checks nothing else,
// lists no task, and takes the lock once for each message.
#include <plugbay/detail/output.hpp>

#include "kernel/kernel.hpp"

namespace plugbay::kernel {

// Only during a turn. Succeeds if next() would say `task`, and go on so for as long as the mail is
// plain.
bool Agent::seek_calm() {
  const Desk& own = *desk_;
  if (!own.mailbox.has_plain_next()) return false;
  const Spec& spec = *spec_;
  const bool is_simple = spec.is_simple() && !spec.blocks() && !spec.process &&
                         !(spec.build.saves && spec.build.has_effects);
  const bool is_serving = state_ == State::running && opened_ && takes_mail_ &&
                          stop_ == StopMode::none && !hold_ && !crash_ && !closing_ &&
                          !ends_when_fed_ && !restart_due_ && refeed_ == Refeed::none &&
                          snapshot_ == Snapshot::none;
  if (!is_simple || !is_serving || is_held_back() || own.has_more_than_mail()) return false;
  is_in_prologue_ = wants_task_ = signalled_last_ = ticked_last_ = false;
  if (recovery_) recovery_->echoes.of(Occasion::closing).clear();
  counts_tape_ = spec.build.saves;
  return has_run_ = is_calm_ = true;
}

void Agent::end_calm() {
  is_calm_ = false;
  if (const Message* const message = std::exchange(desk_.existing().in_hand, nullptr))
    desk_.existing().tasks.emplace_back(MessagePtr(message),
                                        busy_since_.load(std::memory_order_relaxed));
}

Agent::TurnEnd Agent::run_calmly(Turn& turn) {
  mutex_.lock();
  Id unrecorded;  // the last that it handled
  bool may_go_on = true;
  while (is_calm_ && may_go_on && desk_.existing().mailbox.has_plain_next() && !is_held_back()) {
    if (!handle_plainly(turn, unrecorded, may_go_on)) return TurnEnd::other_way;
  }
  const std::lock_guard lock(mutex_, std::adopt_lock);
  if (unrecorded) kernel_.recorder.handled(label_, unrecorded);
  busy_since_.store(never, std::memory_order_relaxed);
  if (is_calm_ && desk_.existing().mailbox.empty()) {
    fall_idle();
    return TurnEnd::idle;
  }
  return may_go_on ? TurnEnd::other_way : TurnEnd::unfinished;
}

// Begins under the lock, and ends under it unless it returns false.
bool Agent::handle_plainly(Turn& turn, Id& unrecorded, bool& may_go_on) {
  Desk& own = desk_.existing();
  LaneClock& clock = LaneClock::here();
  Recorder& recorder = kernel_.recorder;
  const Instance::Handler handler = instance_->handler();
  const MessagePtr message = own.mailbox.pop_plain();
  own.in_hand = message.get();
  counts_.waited += clock.age_of(message->timestamp);
  const Time began = clock.last();
  busy_since_.store(began, std::memory_order_relaxed);
  own.mailbox.can_admit() ? unlock_and_admit() : mutex_.unlock();

  const bool is_recorded = unrecorded ? recorder.moved_on(label_, unrecorded, *message)
                                      : recorder.taken(label_, *message);
  detail::TextOutput reason;
  // What cannot be recorded is left to the next host.
  const plugbay_status status = is_recorded ? handler(*message, reason) : PLUGBAY_PENDING;
  may_go_on = turn.spend();
  const Duration worked = clock.last() - began;
  const bool needs_snapshot = counts_tape_ && count_for_snapshot(*message, worked);

  mutex_.lock();
  if (status != PLUGBAY_OK || !is_calm_ || needs_snapshot) [[unlikely]] {
    mutex_.unlock();
    conclude_plain(*message, status, reason.text);
    return false;
  }
  own.in_hand = nullptr;
  unrecorded = message->id();
  counts_.worked += worked;
  ++counts_.handled;
  load_.store(load_.load(std::memory_order_relaxed) - 1, std::memory_order_relaxed);
  return true;
}

[[gnu::noinline]] void Agent::unlock_and_admit() {
  Charges released;
  desk_.existing().mailbox.admit(released);
  mutex_.unlock();
}

[[gnu::noinline]] bool Agent::count_for_snapshot(const Message& message, Duration worked) {
  Tape& tape = recovery().tape;
  tape.count(message, nullptr, worked);
  return tape.is_worth_a_snapshot() || tape.is_too_long();
}

[[gnu::noinline]] void Agent::conclude_plain(const Message& message, plugbay_status status,
                                             std::string_view reason) {
  {
    const Lock lists_the_task(*this);
  }
  bool pending = status == PLUGBAY_PENDING;
  Result outcome = pending || status == PLUGBAY_OK ? Result() : instance_->failure(status, reason);
  if (counts_tape_) outcome = review_delivery(message.origin, nullptr, false, outcome, pending);
  conclude(message, message.id(), outcome, pending);
}

}  // namespace plugbay::kernel
