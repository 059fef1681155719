// An agent's moves through the table in lifecycle.hpp.
#include <fmt/format.h>

#include "kernel/kernel.hpp"
#include "text/units.hpp"

namespace plugbay::kernel {

CommandPtr Agent::post(std::function<Result()> action) {
  auto command = std::make_shared<Command>(std::move(action));
  const Lock lock(mutex_);
  commands_.push(command);
  wake();
  return command;
}

CommandPtr Agent::command(Step step) {
  return post([this, step] { return take_step(step); });
}

CommandPtr Agent::inspect() {
  return post([this] {
    refresh_inspection();
    return Result();
  });
}

void Agent::open() {
  const Lock lock(mutex_);
  opened_ = true;
  wake();
}

void Agent::stop(StopMode mode) {
  const Lock lock(mutex_);
  if (state_ == State::shutdown) return;
  stop_ = std::max(stop_, mode);
  told_to_stop_ = true;
  wake();
}

void Agent::exit(const Result& outcome) {
  const Lock lock(mutex_);
  if (outcome_.ok()) outcome_ = outcome;
  stop_ = std::max(stop_, closing_ ? StopMode::cut : StopMode::now);
  wake();
}

void Agent::abandon() {
  {
    const Lock lock(mutex_);
    takes_mail_ = false;
  }
  const Result why{Status::stopped, fmt::format("\"{}\" was stuck when the host stopped", name_)};
  kernel_.timers.cancel_all(*this);
  bury_all(why);
  kernel_.requests.end_all(*this, why);
}

void Agent::enter(Step step) {
  const Lock lock(mutex_);
  state_ = next_state(state_, step).value_or(state_);
}

Result Agent::take_step(Step step) {
  if (!next_state(state_, step)) {
    return {Status::wrong_state, fmt::format("cannot {} \"{}\": its state is {}", name_of(step),
                                             name_, name_of(state_))};
  }
  if (closing_)
    return {Status::wrong_state,
            fmt::format("cannot {} \"{}\": it is stopping", name_of(step), name_)};
  if (step == Step::pause) refresh_inspection();
  Result result = step == Step::init    ? initialize()
                  : step == Step::start ? instance_->start()
                  : step == Step::pause ? instance_->pause()
                                        : instance_->resume();
  if (result.ok()) {
    enter(step == Step::init ? Step::initialized : step);
    return result;
  }
  tear_down({result.status, fmt::format("in {}: {}", name_of(step), result.reason)});
  return {result.status,
          fmt::format("\"{}\" failed to {}: {}", name_, name_of(step), result.reason)};
}

Result Agent::initialize() {
  enter(Step::init);
  instance_ = std::make_unique<Instance>(*this, spec_->plugin);
  return instance_->init(spec_->config);
}

void Agent::refresh_inspection() {
  if (state_ != State::running) return;
  Result health = instance_->health();
  std::string stats = instance_->stats();
  const Lock lock(mutex_);
  illness_ = std::move(health.reason);
  stats_ = std::move(stats);
}

// Returns whether the plugin goes on, to finish its stop later.
bool Agent::stop_plugin(const Result& outcome) {
  Lock lock(mutex_);
  const bool is_final = outcome.ok() && opened_;
  takes_mail_ = false;
  if (outcome_.ok()) outcome_ = outcome;
  if (std::exchange(closing_, true) || !instance_) return false;
  lock.unlock();
  if (is_final) refresh_inspection();
  bool pending = false;
  const Result stopped =
      instance_->stop(is_final ? PLUGBAY_STOP_FINAL : PLUGBAY_STOP_FAILURE, pending);
  lock.lock();
  if (outcome_.ok() && !stopped.ok()) outcome_ = {stopped.status, "in stop: " + stopped.reason};
  return pending && is_final;
}

void Agent::tear_down(const Result& outcome) {
  if (stop_plugin(outcome)) return;
  instance_.reset();
  kernel_.timers.cancel_all(*this);
  const Result why = why_closed();
  bury_all(why);
  kernel_.requests.end_all(*this, why);

  Lock lock(mutex_);
  const bool fails = !outcome_.ok() && state_ != State::error;
  const bool is_news = fails && opened_ && !kernel_.stopping;
  state_ = next_state(state_, fails ? Step::fail : Step::stop).value_or(State::shutdown);
  stop_ = StopMode::none;
  closing_ = false;
  signals_ = {};
  waiting_for_room_ = {};
  task_signals_ = 0;
  lock.unlock();
  if (fails) ++kernel_.failures;
  if (is_news) kernel_.reporter.log(Level::error, {}, why.reason);
  kernel_.changes.notify();
}

void Agent::bury_all(const Result& why) {
  std::vector<Charge> released;
  std::vector<MessagePtr> dead;
  std::vector<MessagePtr> done;
  Lock lock(mutex_);
  for (Task& task : std::exchange(tasks_, {})) {
    kernel_.alarms.cancel(task.deadline);
    dead.push_back(std::move(task.message));
  }
  while (!mailbox_.empty()) dead.push_back(mailbox_.pop());
  while (!ticks_.empty()) done.push_back(ticks_.pop());
  mailbox_.admit(released);
  if (shutdown_) done.push_back(std::exchange(shutdown_, nullptr));
  counters_.dead_letters += dead.size();
  counters_.handled += done.size();
  update_load();
  lock.unlock();
  for (const MessagePtr& message : dead) bury(*message, why);
  for (const MessagePtr& message : done) kernel_.recorder.handled(name_, *message);
}

Report Agent::report() const {
  const Lock lock(mutex_);
  Report report;
  static_cast<Counters&>(report) = counters_;
  report.state = state_;
  report.failure = outcome_.reason;
  report.illness = illness_;
  report.active = tasks_.size();
  report.queued = mailbox_.size() + ticks_.size() + tasks_.size() + (shutdown_ ? 1 : 0);
  report.open_requests = static_cast<std::uint64_t>(open_requests_);
  report.stats = stats_;
  report.closing = closing_;
  const Time since = busy_since_.load(std::memory_order_relaxed);
  if (since != never && Clock::now() - since > limits::stuck_handler) {
    report.illness = "one call has run for " + text::duration_text(Clock::now() - since);
  }
  return report;
}

bool Agent::has_work_left() const {
  const Lock lock(mutex_);
  return !mailbox_.empty() || !ticks_.empty() || !tasks_.empty() || !signals_.empty() ||
         !waiting_for_room_.empty() || shutdown_ || closing_;
}

}  // namespace plugbay::kernel
