// An agent's moves through the table in lifecycle.hpp.
#include <fmt/format.h>

#include "kernel/kernel.hpp"
#include "text/units.hpp"

namespace plugbay::kernel {
namespace {

bool is_crash(Status status) {
  return status == Status::crashed || status == Status::killed;
}

}  // namespace

CommandPtr Agent::post(std::function<Result()> action) {
  auto command = std::make_shared<Command>(std::move(action));
  const Lock lock(*this);
  desk().commands.push(command);
  wake();
  return command;
}

CommandPtr Agent::command(Step step) {
  return post([this, step] { return take_step(step); });
}

void Agent::launch() {
  post([this] {
    Result result = take_step(Step::init);
    if (result.ok() && state_ == State::ready) result = take_step(Step::start);
    if (!result.ok()) kernel_.reporter.log(Level::error, {}, result.reason);
    open();
    return result;
  });
}

CommandPtr Agent::inspect() {
  return post([this] {
    refresh_inspection();
    return Result();
  });
}

void Agent::open() {
  const Lock lock(*this);
  opened_ = true;
  wake();
}

void Agent::stop(StopMode mode) {
  const Lock lock(*this);
  if (state_ == State::shutdown) return;
  stop_ = std::max(stop_, mode);
  is_stopped_by_host_ = is_stopped_by_host_ || (kernel_.stopping && takes_mail_);
  told_to_stop_ = true;
  wake();
}

void Agent::exit(const Result& outcome) {
  if (outcome.ok() && takes_mail_) kernel_.recorder.note({Note::Kind::ending, name()});
  const Lock lock(*this);
  if (!outcome.ok()) note_fault(outcome.reason);
  if (is_crash(outcome.status) && !closing_) {
    if (!crash_) crash_ = std::make_unique<Result>(outcome);
  } else {
    if (remarks_->outcome.ok()) remarks_.edit().outcome = outcome;
    stop_ = std::max(stop_, closing_ ? StopMode::cut : StopMode::now);
  }
  wake();
}

void Agent::abandon() {
  set_takes_mail(false);
  const Result why{Status::stopped, fmt::format("\"{}\" was stuck when the host stopped", name())};
  kernel_.timers.cancel_all(*this);
  if (kernel_.suspends) set_aside_mail(why);
  bury_all(why);
  suspended_ ? kernel_.requests.end_outside_calls(*this, why)
             : kernel_.requests.end_all(*this, why);
}

void Agent::rewire(SpecPtr spec) {
  kernel_.registry.rewire(*this, spec);
  set_spec(std::move(spec));
}

void Agent::renew(SpecPtr spec) {
  kernel_.declared_tools.forget(*this);
  set_spec(std::move(spec));
  const Lock lock(*this);
  state_ = State::uninitialized;
  ended_ = false;
  set_takes_mail(true);
  generation_ = 0;
  recovery_.reset();
  warnings_ = 0;
  opened_ = told_to_stop_ = wants_pause_ = false;
  stop_ = StopMode::none;
  counts_ = {};
  remarks_.reset();
}

void Agent::enter(Step step) {
  const Lock lock(*this);
  state_ = next_state(state_, step).value_or(state_);
}

Result Agent::take_step(Step step) {
  if (!next_state(state_, step) || closing_ || ended_) {
    return {
        Status::wrong_state,
        fmt::format("cannot {} \"{}\": {}", name_of(step), name(),
                    closing_ ? "it is stopping" : "its state is " + std::string(name_of(state_)))};
  }
  if (step == Step::pause) refresh_inspection();
  Result result = step == Step::init    ? initialize()
                  : step == Step::start ? instance_->start()
                  : step == Step::pause ? instance_->pause()
                                        : instance_->resume();
  if (result.ok()) {
    if (step == Step::pause || step == Step::resume) wants_pause_ = step == Step::pause;
    enter(step == Step::init ? Step::initialized : step);
    return result;
  }
  const bool is_first = step == Step::init || step == Step::start;
  fail({result.status, fmt::format("in {}: {}", name_of(step), result.reason)},
       is_first ? spec()->restart.covers_start : is_crash(result.status));
  if (is_first && !ended_) return {};  // its restart policy has taken over
  return {result.status,
          fmt::format("\"{}\" failed to {}: {}", name(), name_of(step), result.reason)};
}

Result Agent::initialize() {
  enter(Step::init);
  instance_ = std::make_unique<Instance>(*this, spec());
  Result result = instance_->init(generation_);
  if (!result.ok()) return result;
  {
    const Lock lock(*this);
    set_process_id(instance_->process_id());
  }
  if (!recovery_) return {};
  result = instance_->restore(recovery_->tape.snapshot());
  if (result.ok()) plan_from_tape(false);
  if (!result.ok())
    result.reason = fmt::format(
        "it refused the state of the earlier run ({}); `run --fresh` starts over", result.reason);
  return result;
}

void Agent::refresh_inspection() {
  if (state_ != State::running || refeed_ != Refeed::none) return;
  Result health = instance_->health();
  std::string stats = instance_->stats();
  const Lock lock(*this);
  if (health.reason == remarks_->illness && stats == remarks_->stats) return;
  remarks_.edit().illness = std::move(health.reason);
  remarks_.edit().stats = std::move(stats);
}

// Returns whether the plugin goes on, to finish its stop later.
bool Agent::stop_plugin(const Result& outcome) {
  Lock lock(*this);
  if (closing_) return false;
  const bool is_sound = outcome.ok() && opened_ && refeed_ == Refeed::none;
  const bool is_between_tasks = desk_->tasks.empty() && refeed_ == Refeed::none;
  // One that ends by its own wish, or has failed, has no use for its mail in a later run.
  const bool is_cut_short =
      kernel_.suspends && told_to_stop_ && !ended_ && (outcome.ok() || !opened_);
  closing_ = true;
  suspended_ = is_cut_short || (kernel_.suspends && !opened_);
  set_takes_mail(false);
  if (remarks_->outcome.ok() && !outcome.ok()) remarks_.edit().outcome = outcome;
  lock.unlock();
  if (instance_ && is_sound) refresh_inspection();
  if (instance_ && is_sound && is_between_tasks && kernel_.stopping &&
      instance_->spec().build.saves)
    take_snapshot();
  if (suspended_) set_aside_mail({Status::stopped, fmt::format("\"{}\" has stopped", name())});
  if (!instance_) return false;

  bool pending = false;
  const Result stopped = !is_sound               ? instance_->stop(PLUGBAY_STOP_FAILURE)
                         : kernel_.set_aside > 0 ? instance_->stop(PLUGBAY_STOP_SUSPEND)
                                                 : instance_->stop(PLUGBAY_STOP_FINAL, pending);
  lock.lock();
  if (remarks_->outcome.ok() && !stopped.ok())
    remarks_.edit().outcome = {stopped.status, "in stop: " + stopped.reason};
  return pending;
}

void Agent::tear_down(const Result& outcome) {
  if (stop_plugin(outcome)) return;
  instance_.reset();
  if (recovery_) kernel_.alarms.cancel(recovery_->restart);
  kernel_.timers.cancel_all(*this);
  const Result why = why_closed();
  // The host's own stop ends no agent for good: a crash may yet follow, and the run be resumed.
  const bool is_by_host = [this] {
    const Lock lock(*this);
    return kernel_.stopping && told_to_stop_;
  }();
  if (why.status == Status::stopped && !is_by_host)
    kernel_.recorder.note({Note::Kind::ended, name()});
  bury_all(why);
  suspended_ ? kernel_.requests.end_outside_calls(*this, why)
             : kernel_.requests.end_all(*this, why);
  for (Agent* child : kernel_.registry.children(*this)) child->stop(StopMode::when_drained);

  Lock lock(*this);
  const bool fails = !remarks_->outcome.ok() && !ended_;
  const bool is_news = fails && opened_ && !kernel_.stopping;
  // A spawned agent that fails stays listed until its owner lets it go.
  const bool leaves = !spec_->parent.empty() && (!fails || told_to_stop_);
  lock.unlock();
  if (!fails) recovery_.reset();
  if (leaves) kernel_.registry.remove(*this);
  if (is_news) kernel_.reporter.log(Level::error, {}, why.reason);
  if (fails) ++kernel_.failures;

  lock.lock();
  state_ = fails ? State::error : State::shutdown;
  stop_ = StopMode::none;
  crash_.reset();
  closing_ = restart_due_ = wants_task_ = ends_when_fed_ = false;
  refeed_ = Refeed::none;
  snapshot_ = Snapshot::none;
  set_process_id(0);
  desk().signals = {};
  desk().waiting_for_room = {};
  desk().task_signals = 0;
  ended_ = true;
  lock.unlock();
  ++kernel_.endings;
  kernel_.changes.notify();
}

void Agent::bury_all(const Result& why) {
  Charges released;
  std::vector<MessagePtr> dead;
  std::vector<MessagePtr> done;
  Lock lock(*this);
  for (Task& task : std::exchange(desk().tasks, {})) {
    kernel_.timeline.cancel(task.deadline);
    dead.push_back(std::move(task.message));
  }
  while (!desk_->mailbox.empty()) dead.push_back(desk().mailbox.pop());
  std::ranges::move(end_waits([](const Message&) { return true; }), std::back_inserter(dead));
  while (!desk_->ticks.empty()) done.push_back(desk().ticks.pop());
  desk().mailbox.admit(released);
  if (desk_->shutdown) done.push_back(std::exchange(desk().shutdown, nullptr));
  if (!dead.empty()) remarks_.edit().counts.dead_letters += dead.size();
  counts_.handled += done.size();
  update_load();
  lock.unlock();
  for (const MessagePtr& message : dead) bury(*message, why);
  // A tick that is left may be a one-shot timer's only one.
  if (suspended_) return;
  for (const MessagePtr& message : done) kernel_.recorder.handled(label_, message->id());
}

Report Agent::report() const {
  const Lock lock(*this);
  Report report;
  static_cast<Throughput&>(report) = counts_;
  static_cast<Mishaps&>(report) = remarks_->counts;
  report.state = state_;
  report.failure = remarks_->outcome.reason;
  report.last_fault = remarks_->last_fault;
  report.illness = remarks_->illness;
  report.active = desk_->tasks.size();
  report.queued = desk_->mailbox.size() + desk_->ticks.size() + desk_->tasks.size() +
                  desk_->unapproved.size() + (desk_->shutdown ? 1 : 0) + remarks_->set_aside;
  report.open_requests = static_cast<std::uint64_t>(open_requests_);
  report.closing = closing_;
  report.process_id = remarks_->process_id;
  report.stats = remarks_->stats;
  const Time since = busy_since_.load(std::memory_order_relaxed);
  if (since != never && since == remarks_->reported_stuck) {
    report.illness =
        "it is stuck: one call has run for " + text::duration_text(Clock::now() - since);
  }
  return report;
}

bool Agent::has_work_left() const {
  const Lock lock(*this);
  return desk_->has_work() || closing_ || hold_ || (state_ == State::error && !ended_);
}

}  // namespace plugbay::kernel
