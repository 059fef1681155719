// What an agent does next.
#include "kernel/agent.hpp"

#include "kernel/kernel.hpp"

namespace plugbay::kernel {

Agent::Agent(Kernel& kernel, std::shared_ptr<const Spec> spec, std::string name)
    : kernel_(kernel),
      spec_(std::move(spec)),
      name_(std::move(name)),
      id_(new_id()),
      pulls_((spec_->plugin->flags & PLUGBAY_PULLS) != 0),
      scheduler_((spec_->plugin->flags & PLUGBAY_BLOCKS) != 0 ? kernel.blocking : kernel.lanes),
      outbox_(std::make_shared<Outbox>([this] {
        const Lock lock(mutex_);
        wake();
      })),
      mailbox_(spec_->mailbox) {}

bool Agent::run(Turn& turn) {
  for (bool may_go_on = true;; may_go_on = turn.spend()) {
    Lock lock(mutex_);
    const Next work = next();
    if (work == Next::nothing || !may_go_on) {
      busy_since_.store(never, std::memory_order_relaxed);
      return scheduled_ = work != Next::nothing;
    }
    busy_since_.store(turn.now(), std::memory_order_relaxed);
    if (work == Next::task) {
      run_task(lock);
    } else if (work == Next::signal) {
      run_signal(lock);
    } else if (work == Next::command) {
      run_command(lock);
    } else {
      const Result outcome = outcome_;
      lock.unlock();
      tear_down(outcome);
    }
  }
}

Agent::Next Agent::next() const {
  if (!commands_.empty()) return Next::command;
  if (is_due_to_stop()) return Next::stop;
  if ((state_ != State::running && !closing_) || !opened_) return Next::nothing;
  const bool has_signal = !signals_.empty() || (!waiting_for_room_.empty() && !is_held_back());
  // They alternate, so that a loop of checkpoints cannot starve the mail.
  if (has_signal && !signalled_last_) return Next::signal;
  if (can_take_task()) return Next::task;
  return has_signal ? Next::signal : Next::nothing;
}

bool Agent::can_take_mail() const {
  return !mailbox_.empty() && tasks_.size() < spec_->max_concurrent_tasks;
}

// A tick needs no free slot: it may be what a task in flight is waiting for.
bool Agent::can_take_task() const {
  return (can_take_mail() || !ticks_.empty()) && (!pulls_ || wants_task_) && !is_held_back() &&
         !closing_;
}

bool Agent::is_due_to_stop() const {
  if (stop_ == StopMode::none) return false;
  if (closing_) return stop_ == StopMode::cut;
  if (stop_ >= StopMode::now) return true;
  // One that cannot drain stops at once if told to; the shutdown event waits like other mail.
  if (state_ != State::running || !opened_) return told_to_stop_;
  return mailbox_.empty() && tasks_.empty() && task_signals_ == 0 && open_requests_ == 0;
}

void Agent::wake() {
  if (scheduled_ || next() == Next::nothing) return;
  scheduled_ = true;
  scheduler_.schedule(*this);
}

void Agent::run_command(Lock& lock) {
  const CommandPtr command = commands_.pop();
  lock.unlock();
  command->run();
  kernel_.changes.notify();
}

void Agent::run_signal(Lock& lock) {
  while (!waiting_for_room_.empty() && !is_held_back()) push_signal(waiting_for_room_.pop());
  if (signals_.empty()) return;
  const Signal signal = signals_.pop();
  if (Id(signal.cause.id)) --task_signals_;
  signalled_last_ = true;
  lock.unlock();

  if (!signal.message) return drop_task(signal.cause.id);
  kernel_.recorder.taken(name_, *signal.message);
  bool pending = false;
  const Result result = instance_->deliver(*signal.message, signal.cause, pending);
  if (result.ok() || finish_task(signal.cause.id, result)) return;
  kernel_.reporter.log(Level::error, name_, "failed on a reply: " + result.reason);
  kernel_.requests.fail(signal.cause.id, {result.status, name_ + ": " + result.reason});
}

}  // namespace plugbay::kernel
