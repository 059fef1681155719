// An agent's side of a Swap.
#include <fmt/format.h>

#include "kernel/kernel.hpp"
#include "text/text.hpp"

namespace plugbay::kernel {

void Agent::hold(bool patient, std::function<void()> on_rest) {
  const Lock lock(*this);
  hold_ = std::make_unique<Hold>(Hold{.patient = patient, .on_rest = std::move(on_rest)});
  wake();
}

void Agent::freeze_for(std::function<void()> step) {
  const Lock lock(*this);
  hold_->frozen = true;
  hold_->step = std::move(step);
  wake();
}

void Agent::release() {
  std::unique_ptr<Hold> ended;
  const Lock lock(*this);
  ended.swap(hold_);
  wake();
}

bool Agent::is_at_rest() const {
  if (closing_) return false;
  if (state_ == State::shutdown || (state_ != State::running && is_rebuilding())) return true;
  if (!opened_ || !desk_->tasks.empty() || refeed_ != Refeed::none) return false;
  if (spec_->pulls() && !wants_task_ && has_run_) return false;
  if (!hold_ || !hold_->patient || state_ == State::paused) return true;
  return desk_->task_signals == 0 &&
         (open_requests_ == 0 ||
          static_cast<std::size_t>(open_requests_) <= desk_->mailbox.requests());
}

std::string Agent::unrest() const {
  const Lock lock(*this);
  if (is_at_rest() && busy_since_.load() == never) return {};
  const std::string_view paused = state_ == State::paused ? "is paused, and " : "";
  if (!desk_->tasks.empty())
    return fmt::format("\"{}\" {}still has {} in flight", name(), paused,
                       text::counted(desk_->tasks.size(), "task"));
  if (spec_->pulls() && !wants_task_)
    return fmt::format("\"{}\" {}has not come back to receive()", name(), paused);
  return fmt::format("\"{}\" is inside a call that has not returned", name());
}

CommandPtr Agent::sample_state(std::shared_ptr<std::optional<SavedState>> state) {
  return post([this, state = std::move(state)] {
    Lock lock(*this);
    if (!desk_->tasks.empty() || refeed_ != Refeed::none || closing_) return Result();
    lock.unlock();
    return capture(*state);
  });
}

Result Agent::capture(std::optional<SavedState>& state) {
  if (instance_ && !is_rebuilding()) return instance_->save(state);
  if (recovery_) state = recovery_->tape.snapshot();
  return {};
}

Result Agent::exchange(std::unique_ptr<Instance>& instance, SpecPtr spec) {
  if (instance_) {
    // Refusing here would keep a build with a faulty stop in service for ever.
    const Result stopped = instance_->stop(PLUGBAY_STOP_RELOAD);
    if (!stopped.ok())
      kernel_.reporter.log(
          Level::warning, {},
          fmt::format("the old build of \"{}\" failed in stop: {}", name(), stopped.reason));
  }
  instance_.swap(instance);
  rewire(std::move(spec));
  {
    const Lock lock(*this);
    wants_task_ = has_run_ = false;
    if (instance) crash_.reset();
  }
  Result result = instance_->start();
  return result.ok() && wants_pause_ ? instance_->pause() : result;
}

void Agent::adopt(std::optional<SavedState> state, bool keeps_state) {
  const bool was_down = is_rebuilding();
  if (recovery_) {
    kernel_.alarms.cancel(recovery_->restart);
    recovery_->failures.clear();
  }
  // One that was down still has its tape to be fed.
  if (!was_down || !keeps_state) {
    recovery_.reset();
    if (state || !keeps_state) record_snapshot(state, !keeps_state);
    if (instance_->spec().process) recovery().tape.restart_from(std::move(state));
  }
  Lock lock(*this);
  ++remarks_.edit().counts.reloads;
  restart_due_ = false;
  snapshot_ = Snapshot::none;
  refeed_ = Refeed::none;
  if (ended_.exchange(false)) set_takes_mail(true);
  std::vector<Id> orphans;
  for (const Task& task : desk_->tasks) {
    if (!keeps_state) orphans.push_back(task.message->id());
  }
  lock.unlock();
  for (const Id task : orphans)
    finish_task(task, {Status::crashed, fmt::format("\"{}\" crashed, and was replaced", name())});
  resume_service();
}

void Agent::revert(std::unique_ptr<Instance>& failed, SpecPtr spec,
                   std::optional<SavedState> state) {
  instance_->stop(PLUGBAY_STOP_RELOAD);
  failed = std::move(instance_);
  rewire(std::move(spec));
  {
    const Lock lock(*this);
    crash_.reset();
    snapshot_ = Snapshot::none;
  }
  if (state_ == State::error) return ended_ ? kernel_.timers.cancel_all(*this) : void();
  if (!is_rebuilding()) {
    if (state) record_snapshot(state, false);
    recovery().tape.restart_from(std::move(state));
  }
  const Result result = bring_up(recovery_->tape.snapshot());
  if (!result.ok()) return fail(result, true);
  resume_service();
}

}  // namespace plugbay::kernel
