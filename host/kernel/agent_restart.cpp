// Supervision: restarting an agent that has failed, and rebuilding its state.
#include <fmt/format.h>

#include <algorithm>

#include "kernel/kernel.hpp"
#include "text/text.hpp"
#include "text/units.hpp"

namespace plugbay::kernel {
namespace {

using namespace std::chrono_literals;

constexpr Duration first_back_off = 25ms;
constexpr Duration longest_back_off = 5s;
// A kill from outside blames no task, unless it keeps happening, as when memory runs out.
constexpr unsigned kills_per_task = 3;

}  // namespace

[[gnu::noinline]] Agent::Recovery& Agent::recovery() {
  if (!recovery_) recovery_ = std::make_unique<Recovery>();
  return *recovery_;
}

void Agent::fail(Result why, bool may_restart) {
  const RestartPolicy policy = spec()->restart;
  salvage(why);
  std::vector<Time>& failures = recovery().failures;
  std::erase_if(failures,
                [since = Clock::now() - policy.within](Time time) { return time < since; });
  Lock lock(*this);
  crash_.reset();
  note_fault(why.reason);
  if (!may_restart || failures.size() >= policy.max || stop_ >= StopMode::now) {
    if (may_restart && failures.size() >= policy.max && policy.max > 0) {
      why.reason +=
          fmt::format("; given up after {} within {}", text::counted(policy.max, "restart"),
                      text::duration_text(policy.within));
    }
    remarks_.edit().outcome = {};
    // They are about to be dead letters, which a reload must not bring back to life.
    std::vector<Id> given_up;
    for (const Task& task : desk_->tasks) {
      if (opened_) given_up.push_back(task.message->id());
    }
    lock.unlock();
    for (const Id task : given_up) forget(task);
    return tear_down(why);
  }
  const Duration back_off = std::min(
      first_back_off * (1 << std::min<std::size_t>(failures.size(), 10)), longest_back_off);
  failures.push_back(Clock::now());
  state_ = State::error;
  remarks_.edit().outcome = why;
  set_process_id(0);
  lock.unlock();
  kernel_.reporter.log(Level::error, {},
                       fmt::format("\"{}\" failed: {}; restart {} of {} in {}", name(), why.reason,
                                   failures.size(), policy.max, text::duration_text(back_off)));
  recovery_->restart = kernel_.alarms.at(after(back_off), [this] {
    const Lock held(*this);
    restart_due_ = state_ == State::error && !ended_;
    wake();
  });
  kernel_.changes.notify();
}

// Keeps what the next instance can go on from, and ends the tasks that it cannot.
void Agent::salvage(const Result& why) {
  Tape& tape = recovery().tape;
  const SpecPtr terms = spec();
  if (instance_ && !terms->process && instance_->phase() == Instance::Phase::started) {
    std::optional<SavedState> state;
    if (tape.upcoming() == nullptr && instance_->save(state).ok()) {
      record_snapshot(state, false);
      tape.restart_from(std::move(state));
    }
  }
  if (instance_) instance_->stop(PLUGBAY_STOP_FAILURE);
  instance_.reset();

  Lock lock(*this);
  std::set<Id> kept;
  std::set<Id> lost;
  for (const Task& task : desk_->tasks)
    (task.interrupted.ok() && tape.holds(task.message->id()) ? kept : lost)
        .insert(task.message->id());
  refeed_ = Refeed::none;
  snapshot_ = Snapshot::none;
  lock.unlock();
  // An agent without saved state has no past to rebuild, only tasks to go on with.
  if (!terms->build.saves || terms->build.has_effects)
    tape.forget([&](Id task) { return !kept.contains(task); });
  const Result lost_because{
      Status::crashed, fmt::format("\"{}\" crashed: {}{}", name(), why.reason,
                                   terms->build.has_effects ? "; the outcome is unknown" : "")};
  for (const Id task : lost) {
    forget(task);
    finish_task(task, lost_because);
    kernel_.requests.cancel_made_for(*this, task, lost_because);
  }
  kernel_.timers.cancel_sleeps(*this, [&kept](Id task) { return !kept.contains(task); });
}

void Agent::restart() {
  {
    const Lock lock(*this);
    restart_due_ = false;
    ++remarks_.edit().counts.restarts;
  }
  enter(Step::init);
  const Result result = bring_up(recovery().tape.snapshot());
  if (!result.ok()) return fail(result, true);
  resume_service();
}

Result Agent::bring_up(const std::optional<SavedState>& state) {
  const auto in = [](std::string_view call, const Result& result) {
    return Result{result.status, fmt::format("in {}: {}", call, result.reason)};
  };
  instance_ = std::make_unique<Instance>(*this, spec());
  if (const Result result = instance_->init(next_generation()); !result.ok())
    return in("init", result);
  if (const Result result = instance_->restore(state); !result.ok()) return in("restore", result);
  {
    const Lock lock(*this);
    wants_task_ = has_run_ = false;
  }
  if (const Result result = instance_->start(); !result.ok()) return in("start", result);
  if (const Result result = wants_pause_ ? instance_->pause() : Result(); !result.ok())
    return in("pause", result);
  return {};
}

// For an instance that has just started in the place of another.
void Agent::resume_service() {
  if (recovery_) recovery_->tape.rewind();
  {
    const Lock lock(*this);
    state_ = wants_pause_ ? State::paused : State::running;
    if (stop_ < StopMode::now) remarks_.edit().outcome = {};
    remarks_.edit().illness.clear();
    set_process_id(instance_->process_id());
  }
  if (recovery_) {
    recovery_->unfinished = {};
    plan_from_tape(false);
  }
  kernel_.changes.notify();
}

Result Agent::deliver_taped(const Message& message, const plugbay_origin& cause, Take* take,
                            bool& pending) {
  const Time began = LaneClock::here().last();
  const bool is_replay = take != nullptr && take->complete;
  // A wake that no task asked for is not recorded, so what it does for tasks has to be saved.
  if (message.kind == PLUGBAY_WAKE && !Id(cause.id)) {
    const Lock lock(*this);
    if (!desk().tasks.empty()) snapshot_ = std::max(snapshot_, Snapshot::between_tasks);
  }
  Result outcome = instance_->deliver(message, cause, take, pending);
  recovery().tape.count(message, take, LaneClock::here().now() - began);
  return review_delivery(cause, take, is_replay, std::move(outcome), pending);
}

// Sees to what a call of deliver means for the tape and the next snapshot.
Result Agent::review_delivery(const plugbay_origin& cause, Take* take, bool is_replay,
                              Result outcome, bool& pending) {
  Tape& tape = recovery().tape;
  Lock lock(*this);
  const std::optional<Result> crash = crash_ ? std::optional(*crash_) : std::nullopt;
  const Id task = cause.id;
  const auto in_flight = find_task(task);
  const bool was_interrupted = in_flight != desk().tasks.end() && !in_flight->interrupted.ok();
  lock.unlock();
  if (crash && !outcome.ok()) {
    if (crash->status == Status::killed && take != nullptr && survives_kill(task)) {
      if (take->begins_task())
        take->message = amended(take->message, PLUGBAY_REDELIVERED, cause.deadline);
      pending = true;
      return {};
    }
    if (task) forget(task);
    // Outside a task, the take has only its message to be known by.
    if (!task && take != nullptr) tape.drop(*take);
    const bool in_doubt = instance_->spec().build.has_effects;
    return {Status::crashed, fmt::format("\"{}\" crashed: {}{}", name(), crash->reason,
                                         in_doubt ? "; the outcome is unknown" : "")};
  }
  if (take != nullptr) take->complete = true;
  if (task && was_interrupted) forget(task);
  // What has effects is never fed again, so its state is saved after each task instead.
  plan_from_tape(instance_->spec().build.has_effects && instance_->spec().build.saves);
  if (!is_replay) return outcome;
  check_refed(*take, outcome);
  pending = true;  // its end was dealt with the first time
  return {};
}

bool Agent::survives_kill(Id task) {
  const Lock lock(*this);
  const auto found = find_task(task);
  return found == desk().tasks.end() || ++found->kills < kills_per_task;
}

void Agent::refeed(Lock& lock) {
  Tape& tape = recovery_->tape;
  Take& take = *tape.upcoming();
  const bool gives_task = take.begins_task();
  if (gives_task && spec_->pulls() && !wants_task_) {
    // It is still waiting inside the task before, for something that the tape does not have.
    refeed_ = Refeed::needs_receive;
    lock.unlock();
    if (const Id task = std::exchange(recovery_->unfinished, {}))
      instance_->interrupt(task, Status::cancelled);
    return;
  }
  if (gives_task) wants_task_ = false;
  has_run_ = true;
  lock.unlock();

  const MessagePtr message = take.message;
  const plugbay_origin cause = take.cause;
  if (gives_task) recovery_->unfinished = cause.id;
  is_in_prologue_ = is_in_prologue_ && !gives_task;
  tape.advance();
  bool pending = false;
  const Result outcome = deliver_taped(*message, cause, &take, pending);
  conclude(*message, cause.id, outcome, pending);
  // Saving now keeps whatever built up to the crash, such as a leak, from being fed again.
  if (tape.upcoming() == nullptr) plan_from_tape(true);
}

void Agent::plan_from_tape(bool snapshot_soon) {
  Tape& tape = recovery_->tape;
  const Lock lock(*this);
  refeed_ = tape.upcoming() != nullptr ? Refeed::anything : Refeed::none;
  if (snapshot_soon || tape.is_worth_a_snapshot()) snapshot_ = Snapshot::between_tasks;
  if (tape.is_too_long()) snapshot_ = Snapshot::now;
}

void Agent::take_snapshot() {
  std::optional<SavedState> state;
  const Result saved = instance_->save(state);
  Lock lock(*this);
  snapshot_ = Snapshot::none;
  if (crash_) return;
  lock.unlock();
  if (!saved.ok()) {
    kernel_.reporter.log(
        Level::warning, {},
        fmt::format("\"{}\" failed to save, so a crash would lose its recent state: {}", name(),
                    saved.reason));
    state = recovery().tape.snapshot();
  } else if (state) {
    record_snapshot(state, false);
  }
  recovery().tape.restart_from(std::move(state));
}

}  // namespace plugbay::kernel
