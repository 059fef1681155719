// What an agent does next.
#include "kernel/agent.hpp"

#include <fmt/format.h>

#include "kernel/kernel.hpp"
#include "text/units.hpp"

namespace plugbay::kernel {
namespace {

// An agent whose turns come further apart than this makes a new desk for each.
constexpr Duration desk_kept_for = std::chrono::milliseconds(100);

}  // namespace

Agent::Agent(Kernel& kernel, SpecPtr spec, std::string name)
    : kernel_(kernel), label_{std::move(name)}, id_(new_id()) {
  set_spec(std::move(spec));
}

Agent::~Agent() {
  delete sending_.load();
}

SpecPtr Agent::spec() const {
  const Lock lock(*this);
  return spec_;
}

void Agent::set_spec(SpecPtr spec) {
  Charges released;
  const Lock lock(*this);
  spec_.swap(spec);
  rejects_ = spec_->mailbox.overflow == Overflow::reject;
  asks_approval_ = spec_->approval.is_set();
  is_metered_ = spec_->build.is_metered;
  is_envoy_ = spec_->is_envoy;
  if (is_envoy_ || spec_->build.saves || spec_->build.has_effects || spec_->approval.is_set())
    note_more_than_answers();
  kernel_.registry.outdate_routes();
  if (desk_) {
    desk().mailbox.set_limits(spec_->mailbox);
    desk().mailbox.admit(released);
  }
  wake();
}

Scheduler& Agent::scheduler() const {
  return spec_->blocks() ? kernel_.blocking : kernel_.lanes;
}

[[gnu::flatten]] bool Agent::run(Turn& turn) {
  while (true) {
    TurnEnd end = run_calmly(turn);
    if (end == TurnEnd::other_way) end = run_fully(turn);
    if (end != TurnEnd::other_way) return end == TurnEnd::unfinished;
  }
}

[[gnu::noinline]] Agent::TurnEnd Agent::run_fully(Turn& turn) {
  for (bool may_go_on = !turn.is_over();; may_go_on = turn.spend()) {
    Lock lock(*this);
    // A new build may belong in the other pool.
    const bool is_in_its_pool = &scheduler() == &turn.pool();
    if (may_go_on && is_in_its_pool && seek_calm()) return TurnEnd::other_way;
    const Next work = next();
    if (work == Next::nothing || !is_in_its_pool) {
      fall_idle();
      if (work != Next::nothing) wake();
      return TurnEnd::idle;
    }
    // The steps of a swap follow each other at once, since its mail is waiting.
    if (!may_go_on && work != Next::step && work != Next::rest) {
      busy_since_.store(never, std::memory_order_relaxed);
      return TurnEnd::unfinished;
    }
    busy_since_.store(LaneClock::here().last(), std::memory_order_relaxed);
    perform(work, lock);
  }
}

void Agent::fall_idle() {
  busy_since_.store(never, std::memory_order_relaxed);
  scheduled_ = false;
  const Time now = LaneClock::here().last();
  const bool is_busy = last_rest_ > now - desk_kept_for;
  if (has_run_) last_rest_ = now;
  if (is_busy || desk_->has_work() || !desk_->commands.empty()) return;
  is_calm_ = false;
  desk_.reset();
}

void Agent::perform(Next work, Lock& lock) {
  desk();  // for routes()
  if (work == Next::task) return run_next_task(lock);
  if (work == Next::signal) return run_signal(lock);
  if (work == Next::refeed) return refeed(lock);
  std::function<void()> action;
  if (work == Next::step || work == Next::rest) {
    action = std::exchange(work == Next::step ? hold_->step : hold_->on_rest, nullptr);
  } else if (work == Next::command) {
    action = [this, command = desk().commands.pop()] {
      command->run();
      kernel_.changes.notify();
    };
  } else if (work == Next::stop && crash_) {
    action = [this, why = *crash_] { fail(why, true); };
  } else if (work == Next::stop) {
    action = [this, outcome = remarks_->outcome] { tear_down(outcome); };
  } else {
    action = [this, work] { work == Next::restart ? restart() : take_snapshot(); };
  }
  lock.unlock();
  action();
}

Agent::Next Agent::next() const {
  if (hold_ && hold_->frozen) return hold_->step ? Next::step : Next::nothing;
  if (crash_) return Next::stop;
  if (!desk_->commands.empty()) return Next::command;
  if (is_due_to_stop()) return Next::stop;
  if (hold_ && hold_->on_rest && is_at_rest()) return Next::rest;
  if (!opened_) return Next::nothing;
  // Once a swap counts on its being at rest, it must stay so.
  if (restart_due_) return hold_ && !hold_->on_rest ? Next::nothing : Next::restart;
  return state_ == State::running || closing_ ? next_delivery() : Next::nothing;
}

Agent::Next Agent::next_delivery() const {
  if (refeed_ != Refeed::none) {
    if (hold_ && !hold_->on_rest) return Next::nothing;
    // Until the past has been fed, only what run() needs to reach receive() is let through.
    if (refeed_ == Refeed::anything || wants_task_) return Next::refeed;
    return has_signal_outside_tasks() ? Next::signal : Next::nothing;
  }
  if (!closing_ && (snapshot_ == Snapshot::now ||
                    (snapshot_ == Snapshot::between_tasks && desk_->tasks.empty())))
    return Next::snapshot;
  const bool has_signal =
      !desk_->signals.empty() || (!desk_->waiting_for_room.empty() && !is_held_back());
  // They alternate, so that a loop of checkpoints cannot starve the mail.
  if (has_signal && !signalled_last_) return Next::signal;
  if (can_take_task()) return Next::task;
  return has_signal ? Next::signal : Next::nothing;
}

bool Agent::can_take_mail() const {
  return !desk_->mailbox.empty() && desk_->tasks.size() < spec_->max_concurrent_tasks && !hold_ &&
         !is_envoy_;
}

// A tick needs no free slot, and passes a hold: a task in flight may be waiting for it.
bool Agent::can_take_task() const {
  const bool can_tick = !desk_->ticks.empty() && (!hold_ || hold_->on_rest);
  return (can_take_mail() || can_tick) && (!spec_->pulls() || wants_task_) && !is_held_back() &&
         !closing_;
}

bool Agent::is_due_to_stop() const {
  if (ends_when_fed_ && opened_ && !closing_ && refeed_ == Refeed::none) return true;
  if (stop_ == StopMode::none) return false;
  if (closing_) return stop_ == StopMode::cut;
  if (stop_ >= StopMode::now) return true;
  const bool is_drained = desk_->mailbox.empty() && desk_->tasks.empty() &&
                          desk_->task_signals == 0 && open_requests_ == 0;
  if (!opened_ || ended_ || state_ == State::paused) {
    // One that cannot drain stops at once if told to; the shutdown event waits like other mail.
    return told_to_stop_;
  }
  return is_drained && refeed_ == Refeed::none && state_ == State::running;
}

void Agent::wake() {
  if (scheduled_ || next() == Next::nothing) return;
  scheduled_ = true;
  scheduler().schedule(*this);
}

void Agent::run_signal(Lock& lock) {
  if (refeed_ != Refeed::none) {
    desk().signals.bring_forward([](const Signal& signal) { return !Id(signal.cause.id); });
  }
  while (!desk_->waiting_for_room.empty() && !is_held_back())
    push_signal(desk().waiting_for_room.pop());
  if (desk_->signals.empty()) return;
  const Signal signal = desk().signals.pop();
  if (Id(signal.cause.id)) --desk().task_signals;
  signalled_last_ = true;
  has_run_ = true;
  lock.unlock();

  if (!signal.message) return drop_task(signal.cause.id);
  bool pending = false;
  const Result outcome = deliver(signal.message, signal.cause, pending);
  conclude(*signal.message, signal.cause.id, outcome, pending);
}

Result Agent::deliver(const MessagePtr& message, const plugbay_origin& cause, bool& pending) {
  LaneClock::here().age_of(message->timestamp);  // to catch up with it
  // A wake outside any task belongs to a run() that would start again from the top.
  const bool is_take = (Id(cause.id) || message->kind == PLUGBAY_REPLY) &&
                       !(recovery_ && recovery_->tape.upcoming() != nullptr);
  if (is_take && !kernel_.recorder.taken(label_, *message)) {
    pending = true;  // it is left to the next host
    return {};
  }
  if (message->id() == Id(cause.id) && Id(cause.id)) {
    is_in_prologue_ = false;
    // New work makes its last report out of date.
    if (recovery_) recovery_->echoes.of(Occasion::closing).clear();
  }
  const Spec& spec = instance_->spec();
  if (!spec.process && !spec.build.saves)
    return instance_->deliver(*message, cause, nullptr, pending);
  const bool is_taped =
      is_take && spec.process && (!spec.build.has_effects || spec.build.repeatable);
  return deliver_taped(*message, cause,
                       is_taped ? &recovery().tape.record(message, cause) : nullptr, pending);
}

void Agent::check_stuck(Duration so_far) {
  Lock lock(*this);
  // Waiting is what a blocking plugin is for, so only its own timeout makes it late.
  const Duration usual = spec_->blocks() ? Duration::max() : limits::stuck_handler;
  const Duration limit =
      spec_->timeout > Duration::zero() ? std::min(spec_->timeout, usual) : usual;
  const Time since = busy_since_.load(std::memory_order_relaxed);
  if (so_far < limit || since == never ||
      std::exchange(remarks_.edit().reported_stuck, since) == since)
    return;
  const std::string task =
      desk_->tasks.empty() ? "" : " on message " + desk_->tasks.back().message->id().text();
  lock.unlock();
  kernel_.reporter.log(Level::warning, {},
                       fmt::format("\"{}\" is stuck: one call has run for {}{}", name(),
                                   text::duration_text(so_far), task));
}

}  // namespace plugbay::kernel
