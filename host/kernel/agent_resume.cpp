// Going on from an earlier host's run, and leaving work to a later one.
#include <fmt/format.h>

#include <algorithm>

#include "kernel/kernel.hpp"

namespace plugbay::kernel {

std::uint32_t traits_of(const Spec& spec) {
  const auto trait_if = [](bool holds, Traits trait) -> std::uint32_t {
    return holds ? trait : 0U;
  };
  return trait_if(spec.build.saves, saves) | trait_if(spec.build.has_effects, has_effects) |
         trait_if(spec.build.repeatable, repeatable) |
         trait_if(spec.kind != Kind::agent || spec.screen, is_tool) |
         trait_if(spec.persists, persists) |
         trait_if(spec.build.has_independent_tasks, has_independent_tasks) |
         trait_if(spec.is_envoy, runs_elsewhere);
}

void Agent::resume(Inheritance inheritance) {
  Recovery& own = recovery();
  own.tape.restart_from(std::move(inheritance.state), std::move(inheritance.takes));
  own.echoes = std::move(inheritance.echoes);
  own.is_resumed = inheritance.has_started;
  generation_ = inheritance.generation;
  std::vector<MessagePtr> unwanted;
  std::vector<MessagePtr> waiting;
  std::erase_if(inheritance.queued, [&](const MessagePtr& message) {
    if (!needs_approval(*message) ||
        std::ranges::find(inheritance.approved, message->id()) != inheritance.approved.end())
      return false;
    waiting.push_back(message);
    return true;
  });
  Lock lock(*this);
  counts_.accepted += inheritance.in_flight.size() + inheritance.queued.size() + waiting.size();
  for (const MessagePtr& message : waiting) await_approval(message);
  for (MessagePtr& task : inheritance.in_flight)
    desk().tasks.emplace_back(std::move(task), Clock::now());
  for (MessagePtr& message : inheritance.queued) {
    if (message->kind == PLUGBAY_TIMER) {
      desk().ticks.push(std::move(message));
    } else if (!takes_mail_) {
      unwanted.push_back(std::move(message));
    } else if (message->is_shutdown() && !is_envoy_) {
      desk().shutdown = std::move(message);
      if (spec_->is_placed) continue;
      set_takes_mail(false);
      stop_ = StopMode::when_drained;
    } else {
      desk().mailbox.push(std::move(message));
    }
  }
  remarks_.edit().counts.dead_letters += unwanted.size();
  update_load();
  lock.unlock();
  for (const MessagePtr& message : unwanted) bury(*message, why_closed());
  for (const MessagePtr& message : waiting) announce_wait(*message);
}

void Agent::end_when_fed() {
  const Lock lock(*this);
  ends_when_fed_ = true;
  wake();
}

void Agent::note_start(const Instance& instance) {
  const bool is_resumed = recovery_ && std::exchange(recovery_->is_resumed, false);
  if (recovery_ && !is_resumed) recovery_->echoes = {};
  is_in_prologue_ = true;
  kernel_.recorder.note({is_resumed ? Note::Kind::resumed : Note::Kind::started,
                         name(),
                         instance.spec().build.plugin,
                         {0, instance.spec().build.number()},
                         traits_of(instance.spec()),
                         instance.generation()});
}

Occasion Agent::occasion_outside_tasks(std::string_view call) const {
  if (call == "start") return Occasion::opening;
  if (instance_ && instance_->is_closing()) return Occasion::closing;
  // Without saved state, it would go through all of its past again, sleeps and all.
  const bool can_repeat =
      call == "deliver" && instance_ && (is_in_prologue_ || instance_->spec().build.saves);
  return can_repeat ? Occasion::loose : Occasion::other;
}

bool Agent::is_echo(Occasion occasion, std::uint64_t mark) {
  if (!recovery_ || !Echoes::covers(occasion)) return false;
  std::deque<std::uint64_t>& expected = recovery_->echoes.of(occasion);
  if (!expected.empty() && expected.front() != mark) expected.clear();
  if (expected.empty()) return false;
  expected.pop_front();
  return true;
}

void Agent::note_loose_sleep() {
  is_in_prologue_ = false;
  if (!instance_ || !instance_->spec().build.saves) return;
  const Lock lock(*this);
  snapshot_ = std::max(snapshot_, Snapshot::between_tasks);
}

void Agent::record_snapshot(const std::optional<SavedState>& state, bool is_break) {
  std::vector<std::uint64_t> unechoed;
  if (recovery_)
    unechoed.assign(recovery_->echoes.of(Occasion::loose).begin(),
                    recovery_->echoes.of(Occasion::loose).end());
  kernel_.recorder.snapshot(name(), state, is_break, unechoed);
}

void Agent::check_refed(Take& take, const Result& outcome) {
  if (outcome.ok() || !std::exchange(take.succeeded, false)) return;
  if (const MessagePtr message = recovery().tape.message_of(take.cause.id))
    bury_handled(*message, {outcome.status, "it failed: " + outcome.reason});
}

void Agent::give_up_strayed(Id task) {
  if (!task || !has_task(task)) return;
  interrupt(task,
            {Status::crashed,
             fmt::format("\"{}\" could not go on with it from where it was, as happens if its "
                         "build or config has changed",
                         name())});
}

void Agent::bury_handled(const Message& message, const Result& why) {
  const Result lost{
      why.status,
      fmt::format("\"{}\" had handled it, but when it was fed again to rebuild the state, {}",
                  name(), why.reason)};
  if (message.kind == PLUGBAY_MAIL) {
    ++kernel_.dead_letters;
    kernel_.recorder.buried(name(), message, lost);
  }
  kernel_.reporter.log(Level::warning, {},
                       fmt::format("the state of \"{}\" lacks {} {}: {}", name(),
                                   message.kind == PLUGBAY_MAIL ? "the dead letter" : "the tick",
                                   message.id().text(), lost.reason));
}

void Agent::forget(Id task) {
  if (recovery_) recovery_->tape.forget([task](Id each) { return each == task; });
  kernel_.recorder.note({Note::Kind::forgotten, name(), {}, task});
}

// A caller outside will not be there for the next host, so it gets its error now.
void Agent::set_aside_mail(const Result& why) {
  Charges released;
  std::vector<MessagePtr> all;
  Lock lock(*this);
  suspended_ = true;
  const std::size_t in_flight = desk_->tasks.size();
  for (Task& task : std::exchange(desk().tasks, {})) {
    kernel_.timeline.cancel(task.deadline);
    all.push_back(std::move(task.message));
  }
  while (!desk_->mailbox.empty()) all.push_back(desk().mailbox.pop());
  std::ranges::move(end_waits([](const Message&) { return true; }), std::back_inserter(all));
  desk().mailbox.admit(released);
  if (desk_->shutdown) all.push_back(std::exchange(desk().shutdown, nullptr));
  const auto is_unwanted = [](const MessagePtr& message) {
    return message->is_request() &&
           (view(message->from) == external_sender || message->abandoned != Status::ok);
  };
  const auto unwanted = static_cast<std::size_t>(std::ranges::count_if(all, is_unwanted));
  remarks_.edit().counts.dead_letters += unwanted;
  remarks_.edit().set_aside += all.size() - unwanted;
  kernel_.set_aside += all.size() - unwanted;
  update_load();
  lock.unlock();
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (!is_unwanted(all[i])) continue;
    if (i < in_flight) kernel_.recorder.note({Note::Kind::forgotten, name(), {}, all[i]->id()});
    bury(*all[i], why);
    kernel_.requests.cancel_made_for(*this, all[i]->id(), why);
  }
}

}  // namespace plugbay::kernel
