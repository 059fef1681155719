#include "runtime/resume.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cluster/envoy.hpp"
#include "text/text.hpp"

namespace plugbay::runtime {
namespace {

using kernel::Agent;
using kernel::AgentPast;
using kernel::Level;
using kernel::Result;

// One crash may have had another cause.
constexpr unsigned crashes_per_task = 2;

std::vector<const AgentPast::Mail*> in_order(const AgentPast& past) {
  std::vector<const AgentPast::Mail*> mail;
  mail.reserve(past.mail.size());
  for (const auto& [id, each] : past.mail) mail.push_back(&each);
  std::ranges::sort(mail, {}, &AgentPast::Mail::serial);
  return mail;
}

Duration time_until(const kernel::Kernel& kernel, std::int64_t due) {
  return Duration(
      std::max<std::int64_t>(0, std::max<std::int64_t>(due, 0) - kernel.timeline.wall_time()));
}

std::int64_t deadline_in(const kernel::Kernel& kernel, std::int64_t allowance) {
  return allowance <= 0 ? 0 : kernel::to_deadline(kernel.timeline.after(Duration(allowance)));
}

Agent* courier_with(const System& system, const plugbay_origin& cause) {
  for (const std::string& node :
       system.placement ? system.placement->others() : std::vector<std::string>()) {
    const std::string name = cluster::courier_name(node);
    if (Id(kernel::cause_for_courier(name).trace) == Id(cause.trace))
      return system.kernel.registry.find(name);
  }
  return nullptr;
}

}  // namespace

Resumption::Resumption(System& system)
    : system_(system), opening_(std::exchange(system.journal.opening(), {})) {
  respawn();
  for (auto& [name, past] : opening_.past.agents) {
    if (Agent* agent = system_.kernel.registry.find(name)) {
      inherit(*agent, past);
      continue;
    }
    for (const AgentPast::Mail* mail : in_order(past)) {
      bury(name, *mail->message,
           {Status::not_found, text::quoted(name) + " is no longer in the manifest"});
    }
  }
  reopen_requests();
  for (const auto& [name, past] : opening_.past.agents) {
    Agent* const agent = system_.kernel.registry.find(name);
    if (agent != nullptr && !has_ended(*agent)) rearm(*agent, past);
  }
  if (opening_.resumes && !opening_.past.agents.empty()) {
    system_.reporter.log(
        Level::info, {},
        fmt::format(
            "resuming run {} where it was, with {} to handle; `run --fresh` would start over",
            opening_.run, text::counted(messages_, "message")));
  }
}

// An owner's name sorts before those of its children.
void Resumption::respawn() {
  for (const auto& [name, child] : opening_.past.children) {
    const auto is_live = [this](const std::string& instance) {
      const auto past = opening_.past.agents.find(instance);
      return past == opening_.past.agents.end() || past->second.end != AgentPast::End::reached;
    };
    Agent* const parent = system_.kernel.registry.find(child.parent);
    if (parent == nullptr || !is_live(name) || child.entry.empty()) continue;
    try {
      spawn_child(system_, *parent, child.entry, false);
    } catch (const Error& error) {
      system_.reporter.log(Level::warning, {},
                           fmt::format("\"{}\" cannot be spawned again: {}", name, error.what()));
    }
  }
}

void Resumption::bury(const std::string& agent, const kernel::Message& message, const Result& why) {
  if (message.kind == PLUGBAY_TIMER || message.is_shutdown())
    return system_.journal.handled({agent}, message.id());
  system_.journal.buried(agent, message, why);
  ++system_.kernel.dead_letters;
  if (message.is_request()) failed_[message.id()] = why;
}

// What becomes of a task that was in flight: it goes on, counts as done, or fails.
Result Resumption::settle(const Agent& agent, const AgentPast& past, const AgentPast::Mail& mail,
                          bool& is_done) const {
  const auto crashes = opening_.crashes.find({mail.message->id(), agent.name()});
  if (crashes != opening_.crashes.end() && crashes->second >= crashes_per_task) {
    return {Status::crashed,
            fmt::format("\"{}\" crashed the host {} times on it", agent.name(), crashes->second)};
  }
  const bool acts_outside = past.has(kernel::has_effects) && !past.has(kernel::repeatable);
  const bool has_only_its_result =
      past.has(kernel::has_effects) || (past.has(kernel::is_tool) && !past.has(kernel::saves));
  is_done = has_only_its_result && mail.answer == Status::ok;
  if (is_done || !acts_outside) return {};
  return {Status::crashed,
          fmt::format("\"{}\" was at work on it when the host ended, so the outcome is unknown",
                      agent.name())};
}

kernel::MessagePtr Resumption::renewed(const AgentPast& past, const AgentPast::Mail& mail) const {
  const auto shown = past.mail.find(past.last_shown);
  const bool was_shown = shown != past.mail.end() && mail.serial <= shown->second.serial &&
                         mail.message->kind == PLUGBAY_MAIL;
  const std::uint32_t flags = mail.taken || was_shown ? PLUGBAY_REDELIVERED : 0;
  if (flags == 0 && mail.allowance == 0) return mail.message;
  // The time that the host was down does not count against it.
  kernel::MessagePtr message =
      kernel::amended(mail.message, flags, deadline_in(system_.kernel, mail.allowance));
  if (!mail.taken && mail.answer)
    message->abandoned = mail.answer == Status::ok ? Status::cancelled : *mail.answer;
  return message;
}

void Resumption::tell_of_other_build(const Agent& agent, const AgentPast& past) const {
  const kernel::SpecPtr spec = agent.spec();
  const auto fed =
      static_cast<std::size_t>(std::ranges::count_if(past.takes, &kernel::Take::begins_task));
  if (past.build == spec->build.number() || past.end == AgentPast::End::reached ||
      (fed == 0 && !opening_.resumes))
    return;
  system_.reporter.log(
      Level::warning, {},
      fmt::format("\"{}\" was running build {:08x}, and its file now holds {}{}", agent.name(),
                  past.build, spec->build.id,
                  fed == 0 ? ""
                           : ", which rebuilds the state from the " +
                                 text::counted(fed, "message") + " since the last snapshot"));
}

void Resumption::inherit(Agent& agent, AgentPast& past) {
  const kernel::SpecPtr spec = agent.spec();
  const bool is_same_plugin =
      past.plugin == spec->build.plugin && (opening_.resumes || spec->persists);
  if (!is_same_plugin && (past.state || !past.takes.empty())) {
    if (opening_.resumes || spec->persists) {
      system_.reporter.log(Level::warning, {},
                           fmt::format("\"{}\" was a {}, so it starts without that one's state",
                                       agent.name(), past.plugin));
    }
    system_.journal.snapshot(agent.name(), {}, true, {});
    past.state.reset();
    past.takes.clear();
  }
  const auto forget = [&](Id task) {
    std::erase_if(past.takes,
                  [task](const kernel::Take& take) { return Id(take.cause.id) == task; });
    system_.journal.note({kernel::Note::Kind::forgotten, agent.name(), {}, task});
    dropped_tasks_.emplace(agent.name(), task);
  };
  // A task that had ended can crash the host too, when it is fed again or in a later reply.
  for (const auto& [task, count] : opening_.crashes) {
    if (task.second != agent.name() || count < crashes_per_task) continue;
    const auto take = std::ranges::find(
        past.takes, task.first, [](const kernel::Take& each) { return each.message->id(); });
    if (take != past.takes.end() && !past.mail.contains(task.first))
      agent.bury_handled(*take->message,
                         {Status::crashed, fmt::format("it crashed the host {} times", count)});
    forget(task.first);
  }
  if (is_same_plugin) tell_of_other_build(agent, past);

  kernel::Inheritance inheritance;
  for (const AgentPast::Mail* mail : in_order(past)) {
    const Id id = mail->message->id();
    bool is_done = false;
    Result why = mail->taken ? settle(agent, past, *mail, is_done) : Result();
    if (past.end == AgentPast::End::reached)
      why = {Status::stopped, text::quoted(agent.name()) + " has stopped"};
    if (is_done || !why.ok()) {
      forget(id);
      is_done ? system_.journal.handled({agent.name()}, mail->message->id())
              : bury(agent.name(), *mail->message, why);
      if (why.status == Status::crashed)
        system_.reporter.log(Level::warning, {},
                             fmt::format("message {} is a dead letter: {}", id.text(), why.reason));
      continue;
    }
    const kernel::MessagePtr message = renewed(past, *mail);
    const auto first =
        mail->taken ? std::ranges::find(past.takes, id,
                                        [](const kernel::Take& take) { return take.message->id(); })
                    : past.takes.end();
    if (first != past.takes.end()) first->message = message;
    if (mail->taken && first == past.takes.end()) forget(id);
    (first != past.takes.end() ? inheritance.in_flight : inheritance.queued).push_back(message);
    if (message->is_request()) requests_[id] = message;
    if (message->kind == PLUGBAY_TIMER)
      ticks_[{&agent, std::string(view(message->name))}] = message;
    ++messages_;
  }
  if (past.has(kernel::has_effects) && !past.has(kernel::repeatable)) past.takes.clear();
  if (past.end == AgentPast::End::reached) {
    ended_.insert(&agent);
    return;
  }
  inheritance.has_started = opening_.resumes && is_same_plugin;
  inheritance.generation = past.generation;
  inheritance.state = std::move(past.state);
  inheritance.takes = std::move(past.takes);
  inheritance.echoes = std::move(past.echoes);
  inheritance.approved = past.approved;
  agent.resume(std::move(inheritance));
  if (past.end == AgentPast::End::asked) agent.end_when_fed();
}

void Resumption::reopen_requests() {
  kernel::Kernel& kernel = system_.kernel;
  for (auto& [id, past] : opening_.past.requests) {
    const std::string_view from = view(past.message->from);
    kernel::Requests::Asker asker{kernel.registry.find(from), past.cause};
    if (!Id(past.cause.id) && Id(past.cause.trace)) asker.agent = courier_with(system_, past.cause);
    if (asker.agent == nullptr) asker.call = std::make_shared<kernel::Call>();
    Agent* const target = kernel.registry.find(past.target);
    if (target == nullptr && asker.agent == nullptr) continue;
    Result why;
    if (past.buried) why = {Status::failed, text::quoted(past.target) + " failed on it"};
    if (target == nullptr || has_ended(*target))
      why = {Status::stopped, text::quoted(past.target) + " has stopped"};
    if (const auto failure = failed_.find(id); failure != failed_.end()) why = failure->second;
    const bool is_unwanted = dropped_tasks_.contains({std::string(from), past.cause.id});
    Agent* const owner = asker.agent;

    const auto queued = requests_.find(id);
    const kernel::MessagePtr message =
        queued != requests_.end()
            ? queued->second
            : kernel::amended(past.message, 0, deadline_in(kernel, past.allowance));
    kernel.requests.resume(message, std::move(asker), target != nullptr ? *target : *owner,
                           std::move(past));
    if (!why.ok()) kernel.requests.fail(id, why);
    if (is_unwanted)
      kernel.requests.cancel(owner, id,
                             {Status::cancelled, "the task that it was made for has failed"});
  }
}

void Resumption::rearm(Agent& agent, const AgentPast& past) {
  kernel::Kernel& kernel = system_.kernel;
  for (auto tick = ticks_.lower_bound({&agent, ""});
       tick != ticks_.end() && tick->first.first == &agent; ++tick) {
    if (!past.timers.contains(tick->first.second))
      kernel.timers.resume(agent, tick->first.second, std::nullopt, {}, tick->second);
  }
  for (const auto& [name, timer] : past.timers) {
    kernel.timers.resume(agent, name, time_until(kernel, timer.due), Duration(timer.period),
                         ticks_[{&agent, name}]);
  }
  for (const auto& [id, wait] : past.waits) {
    if (!dropped_tasks_.contains({agent.name(), wait.cause.id}))
      kernel.timers.sleep(agent, id, time_until(kernel, wait.due), wait.cause);
  }
}

void Resumption::complete() {
  for (const auto& [name, past] : opening_.past.agents) {
    Agent* const agent = system_.kernel.registry.find(name);
    if (agent == nullptr) continue;
    // Its start has just joined the topics that it began with.
    for (const auto& [topic, is_subscribed] : past.topics) {
      system_.journal.note(
          {kernel::Note::Kind::subscribed, name, topic, {}, is_subscribed ? 1 : 0});
      is_subscribed ? system_.kernel.registry.subscribe(*agent, topic)
                    : system_.kernel.registry.unsubscribe(*agent, topic);
    }
    const std::string parent = agent->spec()->parent;
    const Agent* const owner = parent.empty() ? nullptr : system_.kernel.registry.find(parent);
    if (owner != nullptr && has_ended(*owner)) {
      agent->open();
      agent->stop(kernel::StopMode::when_drained);
    }
  }
}

}  // namespace plugbay::runtime
