// A task's way from the mailbox to handled or dead-lettered.
#include <fmt/format.h>

#include <algorithm>

#include "kernel/kernel.hpp"

namespace plugbay::kernel {
namespace {

constexpr unsigned warnings_per_agent = 5;

}  // namespace

std::vector<Agent::Task>::iterator Agent::find_task(Id task) {
  return std::ranges::find(desk().tasks, task, [](const Task& each) { return each.message->id(); });
}

void Agent::run_next_task(Lock& lock) {
  Desk& own = desk();
  // They alternate, so that quick timers cannot starve the mail.
  ticked_last_ = !own.ticks.empty() && (!ticked_last_ || !can_take_mail());
  const MessagePtr first = ticked_last_ ? own.ticks.pop() : own.mailbox.pop();
  Preview* const preview = spec_->process ? &instance_->preview() : nullptr;
  const Message* const last_shown = preview != nullptr ? show_following(*first, *preview) : nullptr;
  if (last_shown != nullptr)
    kernel_.recorder.note({Note::Kind::shown, name(), {}, last_shown->id()});
  bool has_ended = run_task(first, lock);
  while (last_shown != nullptr && has_ended && preview->is_ahead()) {
    lock.lock();
    has_ended = own.mailbox.has_normal() && run_task(own.mailbox.pop_plain(), lock);
  }
}

// Returns the last that was shown, if any.
const Message* Agent::show_following(const Message& first, Preview& preview) const {
  const Desk& own = *desk_;
  if (first.kind != PLUGBAY_MAIL || !first.is_plain() || !spec_->is_simple() ||
      spec_->build.has_effects || spec_->mailbox.overflow != Overflow::block ||
      own.has_more_than_mail() || hold_ || snapshot_ != Snapshot::none)
    return nullptr;
  const Message* last = nullptr;
  for (std::size_t place = 0; const Message* const next = own.mailbox.plain_at(place); ++place) {
    if (!preview.show(*next)) break;
    last = next;
  }
  return last;
}

// Returns whether the task has ended.
bool Agent::run_task(const MessagePtr& message, Lock& lock) {
  Desk& own = desk();
  Charges released;
  own.mailbox.admit(released);
  counts_.waited += LaneClock::here().age_of(message->timestamp);
  own.tasks.emplace_back(message, LaneClock::here().last());
  wants_task_ = false;
  signalled_last_ = false;
  has_run_ = true;
  const SpecPtr terms = spec_->screen || spec_->timeout > Duration::zero() ? spec_ : nullptr;
  lock.unlock();
  released.clear();

  plugbay_origin cause = message->origin;
  const bool cancelled_tick = message->kind == PLUGBAY_TIMER && message->abandoned != Status::ok;
  Result outcome = cancelled_tick ? Result() : begin_task(terms.get(), *message, cause);
  bool pending = false;
  if (cancelled_tick || !outcome.ok()) {
    allow_next_task();
  } else {
    outcome = deliver(message, cause, pending);
  }
  conclude(*message, message->id(), outcome, pending);
  return !pending;
}

// Acts on how a call of deliver has ended.
void Agent::conclude(const Message& message, Id task, const Result& outcome, bool pending) {
  const bool continues_task = message.kind == PLUGBAY_REPLY || message.kind == PLUGBAY_WAKE;
  if (outcome.ok() && (pending || continues_task)) return;
  if (finish_task(task, outcome) || outcome.ok()) return;
  kernel_.reporter.log(Level::error, name(), outcome.reason);
  kernel_.requests.fail(task, {outcome.status, name() + ": " + outcome.reason});
}

// Refuses what is no longer wanted or is not fit for the plugin, and starts the task's clock.
Result Agent::begin_task(const Spec* terms, const Message& message, plugbay_origin& cause) {
  if (const Status abandoned = message.abandoned; abandoned != Status::ok) {
    return {abandoned, "its sender had stopped waiting before its turn came"};
  }
  if (cause.deadline != 0 && from_deadline(cause.deadline) <= kernel_.traces.now(cause.trace)) {
    return {Status::timed_out, "it timed out before its turn came"};
  }
  if (terms != nullptr && terms->screen && message.kind == PLUGBAY_MAIL) {
    if (Result refusal = terms->screen(message); !refusal.ok()) return refusal;
  }
  if (message.is_request()) return {};  // the request's own alarm interrupts it
  if (cause.deadline == 0 && terms != nullptr && terms->timeout > Duration::zero()) {
    cause.deadline =
        to_deadline(kernel_.traces.now(cause.trace) + std::min(terms->timeout, century));
  }
  if (cause.deadline != 0) {
    const Id task = message.id();
    const Alarm alarm = kernel_.traces.at(cause.trace, from_deadline(cause.deadline), [this, task] {
      interrupt(task, {Status::timed_out, "the task timed out"});
    });
    const Lock lock(*this);
    if (const auto found = find_task(task); found != desk().tasks.end()) found->deadline = alarm;
  }
  return {};
}

bool Agent::finish_task(Id task, const Result& given) {
  Lock lock(*this);
  const auto found = find_task(task);
  if (found == desk().tasks.end()) return false;
  const MessagePtr message = std::move(found->message);
  const Alarm deadline = found->deadline;
  // A handler that gives way by returning has not done its work either.
  const Result outcome = given.ok() && found->knows_of_interrupt ? found->interrupted : given;
  const bool watched = !found->interrupted.ok();
  // What an interrupt cut short cannot be fed again, so its mark on the state has to be saved.
  if (watched && (spec_->process || spec_->build.saves) && !crash_)
    snapshot_ = std::max(snapshot_, Snapshot::between_tasks);
  counts_.worked += LaneClock::here().now() - found->taken_at;
  desk().tasks.erase(found);
  // A failure that comes from the bus, or from bad input, is not the build's.
  const bool is_fault = outcome.status == Status::failed || outcome.status == Status::unsupported;
  if (is_fault && !watched) note_fault(outcome.reason);
  ++(outcome.ok() ? counts_.handled : remarks_.edit().counts.dead_letters);
  update_load();
  wake();
  lock.unlock();

  kernel_.timeline.cancel(deadline);
  if (message->kind == PLUGBAY_TIMER || message->is_request()) message->finished = true;
  if (watched && !outcome.ok()) kernel_.recorder.note({Note::Kind::forgotten, name(), {}, task});
  if (outcome.ok()) {
    kernel_.recorder.handled(label_, message->id());
  } else {
    bury(*message, outcome);
  }
  if (watched) kernel_.changes.notify();
  return true;
}

void Agent::bury(const Message& message, const Result& why) {
  ++kernel_.dead_letters;
  kernel_.recorder.buried(name(), message, why);
  if (message.is_request()) {
    const bool names_agent = why.reason.find('"' + name() + '"') != std::string::npos;
    kernel_.requests.fail(message.id(),
                          {why.status, names_agent ? why.reason : name() + ": " + why.reason});
  } else if (const unsigned count = ++warnings_; count <= warnings_per_agent && !kernel_.stopping) {
    kernel_.reporter.log(
        Level::warning, {},
        fmt::format("a message for \"{}\" became a dead letter: {}{}", name(), why.reason,
                    count == warnings_per_agent ? " (more are not shown)" : ""));
  }
}

std::vector<Id> Agent::interrupt(Id task, const Result& why) {
  if (task && decide(task, why)) return {task};
  std::vector<Id> interrupted;
  Lock lock(*this);
  for (Task& each : desk().tasks) {
    if (task && each.message->id() != task) continue;
    interrupted.push_back(each.message->id());
    if (!each.interrupted.ok()) continue;
    each.interrupted = why;
    push_signal({nullptr, each.message->origin});
  }
  wake();
  lock.unlock();
  // Its handler may have returned, leaving requests that were made for it.
  if (task && interrupted.empty()) kernel_.requests.cancel_made_for(*this, task, why);
  for (const Id each : interrupted) {
    kernel_.requests.fail(each, why);
    kernel_.requests.cancel_made_for(*this, each, why);
  }
  return interrupted;
}

void Agent::drop_task(Id task) {
  Lock lock(*this);
  const auto found = find_task(task);
  if (found == desk().tasks.end()) return;
  const Result why = found->interrupted;
  lock.unlock();
  forget(task);
  instance_->interrupt(task, why.status);
  finish_task(task, why);
}

bool Agent::has_task(Id task) const {
  const Lock lock(*this);
  return std::ranges::any_of(desk_->tasks,
                             [task](const Task& each) { return each.message->id() == task; });
}

Result Agent::interruption(Id task) const {
  const Lock lock(*this);
  if (closing_ || is_due_to_stop() || (!opened_ && kernel_.start_is_given_up))
    return {Status::stopped, fmt::format("\"{}\" is stopping", name())};
  for (const Task& each : desk_->tasks) {
    if (each.message->id() != task) continue;
    each.knows_of_interrupt = !each.interrupted.ok();
    return each.interrupted;
  }
  return {};
}

}  // namespace plugbay::kernel
