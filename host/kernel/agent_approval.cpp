// What people decide about an agent's mail: to approve it, to deny it, or to cancel its trace.
#include <fmt/format.h>

#include <algorithm>

#include "kernel/kernel.hpp"

namespace plugbay::kernel {

// Nobody should be asked about a call that would be refused anyway.
bool Agent::needs_approval(const Message& message) const {
  if (!asks_approval_ || message.kind != PLUGBAY_MAIL || message.is_shutdown() ||
      message.abandoned != Status::ok)
    return false;
  const SpecPtr terms = spec();
  if (terms->approval.follows_declared_tools) {
    const auto declared = kernel_.declared_tools.of(*this);
    return !declared || declared->approval.covers(view(message.port));
  }
  return terms->approval.covers(view(message.port)) &&
         (!terms->screen || terms->screen(message).ok());
}

void Agent::await_approval(MessagePtr message) {
  kernel_.traces.begin_wait(message->origin.trace);
  desk().unapproved.push_back(std::move(message));
}

void Agent::declare_tools(std::string_view json) {
  if (!spec()->build.declares_tools)
    throw Error(Status::invalid, "its metadata does not say \"declares_tools\"");
  const bool is_first = !kernel_.declared_tools.of(*this);
  kernel_.declared_tools.declare(*this, json);
  kernel_.registry.outdate_routes();
  kernel_.on_tools_declared();
  if (!is_first || !spec()->approval.follows_declared_tools) return;
  for (const MessagePtr& message : unapproved()) {
    if (needs_approval(*message)) {
      announce_wait(*message);
    } else {
      decide(message->id(), {});
    }
  }
}

void Agent::announce_wait(const Message& message) const {
  if (spec()->approval.follows_declared_tools && !kernel_.declared_tools.of(*this)) return;
  kernel_.reporter.log(
      Level::info, {},
      fmt::format("a message from \"{}\" to \"{}\" waits for approval; see `plugbay approvals`",
                  view(message.from), name()));
  kernel_.changes.notify();
}

std::vector<MessagePtr> Agent::end_waits(const std::function<bool(const Message&)>& is_chosen) {
  std::vector<MessagePtr> ended;
  std::erase_if(desk().unapproved, [&](const MessagePtr& message) {
    if (!is_chosen(*message)) return false;
    kernel_.traces.end_wait(message->origin.trace);
    ended.push_back(message);
    return true;
  });
  return ended;
}

std::vector<MessagePtr> Agent::unapproved() const {
  const Lock lock(*this);
  return desk_->unapproved;
}

bool Agent::decide(Id message, const Result& verdict) {
  Lock lock(*this);
  if (desk_->unapproved.empty()) return false;
  const std::vector<MessagePtr> chosen =
      end_waits([message](const Message& each) { return each.id() == message; });
  if (chosen.empty()) return false;
  if (verdict.ok()) {
    kernel_.recorder.note({Note::Kind::approved, name(), {}, message});
    desk().mailbox.push(chosen.front());
    update_load();
  } else {
    ++remarks_.edit().counts.dead_letters;
  }
  wake();
  lock.unlock();
  if (!verdict.ok()) bury(*chosen.front(), verdict);
  return true;
}

bool Agent::is_blocked_by_approval(Id task) const {
  const std::vector<MessagePtr> waiting = unapproved();
  if (std::ranges::find(waiting, task, &Message::id) != waiting.end()) return true;
  const std::vector<std::pair<Agent*, Id>> requests = kernel_.requests.made_for(*this, task);
  return !requests.empty() && std::ranges::all_of(requests, [](const auto& request) {
    return request.first->is_blocked_by_approval(request.second);
  });
}

bool Agent::waits_only_for_approval() const {
  Lock lock(*this);
  const bool has_more_to_do = can_take_mail() || desk_->task_signals > 0;
  if (has_more_to_do || (desk_->tasks.empty() && desk_->unapproved.empty())) return false;
  std::vector<Id> tasks;
  for (const Task& task : desk_->tasks) tasks.push_back(task.message->id());
  lock.unlock();
  return std::ranges::all_of(tasks, [this](Id task) { return is_blocked_by_approval(task); });
}

std::size_t Agent::cancel_trace(Id trace, const Result& why) {
  const auto is_in_trace = [trace](const Message& each) { return Id(each.origin.trace) == trace; };
  Charges released;
  Lock lock(*this);
  if (!desk_->has_work()) return 0;
  std::vector<MessagePtr> dead = end_waits(is_in_trace);
  desk().mailbox.extract(is_in_trace, dead);
  desk().mailbox.admit(released);
  if (!dead.empty()) remarks_.edit().counts.dead_letters += dead.size();
  std::vector<Id> tasks;
  for (const Task& task : desk_->tasks) {
    if (is_in_trace(*task.message)) tasks.push_back(task.message->id());
  }
  update_load();
  wake();
  lock.unlock();
  for (const MessagePtr& message : dead) bury(*message, why);
  for (const Id task : tasks) interrupt(task, why);
  return dead.size() + tasks.size();
}

}  // namespace plugbay::kernel
