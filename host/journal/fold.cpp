#include "journal/fold.hpp"

#include <algorithm>

#include "kernel/abroad.hpp"

namespace plugbay::journal {
namespace {

using kernel::AgentPast;
using kernel::Note;
using kernel::Occasion;

// Past these, memory matters more than not repeating a send.
constexpr std::size_t most_echoes = 1'000'000;
constexpr std::size_t most_takes = 500'000;

void drop_takes_of(AgentPast& agent, Id task) {
  if (!agent.takes.empty() && Id(agent.takes.back().cause.id) == task)
    agent.last_take_is_open = false;
  std::erase_if(agent.takes,
                [task](const kernel::Take& take) { return Id(take.cause.id) == task; });
}

void add_echo(AgentPast& agent, Occasion occasion, std::uint64_t mark) {
  if (!kernel::Echoes::covers(occasion) || mark == 0) return;
  if (auto& list = agent.echoes.of(occasion); list.size() < most_echoes) list.push_back(mark);
}

std::int64_t saturated_sum(std::int64_t time, std::int64_t period) {
  return period > 0 ? std::min(time, INT64_MAX - period) + period : time;
}

void drop_ticks(AgentPast& agent, std::string_view timer) {
  if (agent.queued_ticks == 0) return;
  agent.queued_ticks -= std::erase_if(agent.mail, [timer](const auto& entry) {
    const kernel::Message& message = *entry.second.message;
    return message.kind == PLUGBAY_TIMER && !entry.second.taken && view(message.name) == timer;
  });
}

}  // namespace

AgentPast& Fold::agent(std::string_view name) {
  const auto known = past.agents.find(name);
  return known != past.agents.end() ? known->second : past.agents[std::string(name)];
}

void Fold::add(RawRecord record) {
  if (record.is<Accepted>()) {
    const auto accepted = record.as<Accepted>();
    if (accepted.following > 0) {
      held_.emplace_back(record.bytes);
      return;
    }
    const std::vector<std::string> earlier = std::exchange(held_, {});
    for (const std::string& each : earlier)
      accept(RawRecord{each}.as<Accepted>(), &each == earlier.data());
    accept(accepted, earlier.empty());
  } else if (record.is<Taken>()) {
    take(record.as<Taken>());
  } else if (record.is<Handled>() || record.is<Buried>()) {
    const auto progress = record.as<Handled>();
    finish(progress.agent, progress.message, record.is<Buried>());
  } else if (record.is<Answered>()) {
    auto answered = record.as<Answered>();
    AgentPast& asker = agent(answered.agent);
    if (answered.occasion == Occasion::take && asker.last_take_is_open)
      asker.takes.back().answers.push_back(std::move(answered.answer));
  } else if (record.is<Snapshot>()) {
    snapshot(record.as<Snapshot>());
  } else if (record.is<Noted>()) {
    note(record.as<Noted>().note);
  }
}

void Fold::accept(const Accepted& record, bool is_first) {
  const kernel::Provenance& provenance = record.provenance;
  const bool is_reply = record.message.kind == PLUGBAY_REPLY;
  if (provenance.occasion == Occasion::listed) {
    past.listed = provenance.mark;
  } else if (provenance.occasion == Occasion::arrived) {
    past.arrivals[std::string(provenance.address)].add(provenance.mark, record.message.origin.id);
  } else if (is_first && provenance.occasion != Occasion::other) {
    note_send(agent(view(record.message.from)),
              is_reply ? kernel::HostCall::reply : kernel::HostCall::send, record.message.origin.id,
              provenance);
  }
  if (is_reply ? !past.requests.contains(record.message.parent) : record.receivers.empty()) return;
  is_reply ? accept_reply(record, message_of(record)) : accept_mail(record, message_of(record));
}

void Fold::note_send(AgentPast& sender, kernel::HostCall call, Id message,
                     const kernel::Provenance& provenance) {
  add_echo(sender, provenance.occasion, provenance.mark);
  if (provenance.occasion != Occasion::take || !sender.last_take_is_open) return;
  kernel::Take& take = sender.takes.back();
  call == kernel::HostCall::send ? take.add_send(message)
                                 : take.answers.push_back({call, Status::ok, message});
}

kernel::MessagePtr Fold::message_of(const Accepted& record) {
  plugbay_message fields = record.message;
  fields.size = sizeof fields;
  fields.origin.deadline = 0;
  fields.priority = std::clamp<std::int32_t>(fields.priority, PLUGBAY_LOW, PLUGBAY_URGENT);
  return kernel::Message::make(fields);
}

void Fold::accept_mail(const Accepted& record, const kernel::MessagePtr& message) {
  for (const std::string_view name : record.receivers) {
    AgentPast& receiver = agent(name);
    const bool is_new = receiver.mail
                            .emplace(message->id(), AgentPast::Mail{++past.serial, message,
                                                                    record.provenance.allowance})
                            .second;
    if (!is_new || message->kind != PLUGBAY_TIMER) continue;
    ++receiver.queued_ticks;
    const auto timer = receiver.timers.find(std::string(view(message->name)));
    if (timer == receiver.timers.end()) continue;
    timer->second.due = saturated_sum(message->timestamp, timer->second.period);
    if (timer->second.period == 0) receiver.timers.erase(timer);
  }
  // One that has arrived without a courier was asked here, and has come back with its agent.
  if (!message->is_request() ||
      (record.provenance.occasion == Occasion::arrived && !Id(record.provenance.cause.trace)))
    return;
  kernel::RequestPast& request = past.requests[message->id()];
  request.message = message;
  request.target = record.receivers.front();
  request.cause = record.provenance.cause;
  request.allowance = record.provenance.allowance;
}

void Fold::accept_reply(const Accepted& record, const kernel::MessagePtr& reply) {
  const auto entry = past.requests.find(reply->parent);
  kernel::RequestPast& request = entry->second;
  if (record.receivers.empty()) {
    if (reply->is_part() && !request.answered) request.gathered += view(reply->payload);
    return;
  }
  request.answered = request.answered || !reply->is_part();
  // Kept with the mail, which outlives the request.
  auto& mail = agent(request.target).mail;
  if (const auto task = mail.find(reply->parent); task != mail.end() && !reply->is_part()) {
    task->second.answer = static_cast<Status>(reply->status);
  }
  const std::string_view asker = record.receivers.front();
  if (kernel::is_courier(asker))
    agent(asker).mail.emplace(reply->id(), AgentPast::Mail{++past.serial, kernel::as_mail(reply)});
  if (asker != kernel::external_sender && !kernel::is_courier(asker)) {
    request.replies.push_back(reply);
  } else if (request.answered) {
    past.requests.erase(entry);
  }
}

void Fold::take(const Taken& record) {
  AgentPast& taker = agent(record.agent);
  if (!taker.takes.empty()) taker.takes.back().complete = true;
  // A take that belongs to no task in flight was kept only because it might have been cut short.
  if (!taker.takes.empty() && !taker.is_fed_again() &&
      !taker.mail.contains(taker.takes.back().cause.id))
    taker.takes.pop_back();
  if (taker.takes.size() >= most_takes && !taker.is_fed_again()) taker.takes.clear();
  taker.last_take_is_open = false;

  kernel::Take take{};
  if (record.message_kind == PLUGBAY_WAKE) {
    const auto wait = taker.waits.extract(record.message);
    if (wait) take = {kernel::make_wake(record.message), wait.mapped().cause};
  } else if (record.message_kind == PLUGBAY_REPLY) {
    const auto entry = past.requests.find(record.request);
    if (entry == past.requests.end()) return;
    kernel::RequestPast& request = entry->second;
    const auto reply = std::ranges::find(request.replies, record.message, &kernel::Message::id);
    if (reply == request.replies.end()) return;
    take = {*reply, request.cause};
    request.replies.erase(request.replies.begin(), reply + 1);
    request.wants_part = false;
    if (!take.message->is_part()) past.requests.erase(entry);
  } else if (const auto mail = taker.mail.find(record.message); mail != taker.mail.end()) {
    if (mail->second.message->kind == PLUGBAY_TIMER && !mail->second.taken) --taker.queued_ticks;
    mail->second.taken = true;
    taker.echoes.of(Occasion::closing).clear();
    take = {mail->second.message, mail->second.message->origin};
  }
  if (!take.message) return;
  taker.takes.push_back(std::move(take));
  taker.last_take_is_open = true;
}

void Fold::finish(std::string_view name, Id task, bool buried) {
  AgentPast& owner = agent(name);
  const auto mail = owner.mail.extract(task);
  std::erase(owner.approved, task);
  if (mail && mail.mapped().message->kind == PLUGBAY_TIMER && !mail.mapped().taken)
    --owner.queued_ticks;
  if (const auto request = past.requests.find(task); buried && request != past.requests.end())
    request->second.buried = true;
  if (!owner.is_fed_again()) {
    drop_takes_of(owner, task);
  } else if (!owner.takes.empty() && Id(owner.takes.back().cause.id) == task) {
    kernel::Take& last = owner.takes.back();
    last.complete = last.complete || last.begins_task();
    last.succeeded = !buried;
  }
}

void Fold::snapshot(const Snapshot& record) {
  AgentPast& owner = agent(record.agent);
  owner.state = record.state();
  // A task in flight goes on from its takes, if it would go the same way with the later state.
  const bool keeps_tasks = owner.has(kernel::has_independent_tasks) && !record.is_break;
  std::erase_if(owner.takes, [&](const kernel::Take& take) {
    return !keeps_tasks || !owner.mail.contains(take.cause.id);
  });
  if (!owner.takes.empty()) owner.takes.back().complete = true;
  owner.last_take_is_open = false;
  owner.echoes.of(Occasion::loose).assign(record.unechoed.begin(), record.unechoed.end());
}

void Fold::note(const Note& note) {
  if (note.kind == Note::Kind::job) {
    past.job = note.text;
  } else if (note.kind == Note::Kind::suspended) {
    for (auto& [name, each] : past.agents) {
      each.echoes.of(Occasion::closing).clear();
      each.last_shown = {};
    }
  } else if (note.kind == Note::Kind::spawned) {
    const std::string_view name = note.text.substr(0, static_cast<std::size_t>(note.first));
    if (AgentPast& child = agent(name); child.end == AgentPast::End::reached)
      child.end = AgentPast::End::none;
    past.children[std::string(name)] = {std::string(note.agent),
                                        std::string(note.text.substr(name.size()))};
  } else if (note.kind == Note::Kind::wants_part) {
    if (const auto request = past.requests.find(note.id); request != past.requests.end())
      request->second.wants_part = true;
  } else if (note.kind == Note::Kind::handed_on) {
    past.requests.erase(note.id);
  } else if (note.kind != Note::Kind::synced) {
    note_for(agent(note.agent), note);
  }
}

void Fold::note_for(AgentPast& owner, const Note& note) {
  switch (note.kind) {
    case Note::Kind::started:
      owner.echoes = {};
      owner.end = AgentPast::End::none;
      [[fallthrough]];
    case Note::Kind::resumed:
      owner.plugin = note.text;
      owner.build = note.id.low;
      owner.traits = static_cast<std::uint32_t>(note.first);
      owner.generation = static_cast<std::uint32_t>(note.second);
      break;
    case Note::Kind::forgotten:
      drop_takes_of(owner, note.id);
      std::erase_if(owner.waits,
                    [&note](const auto& wait) { return Id(wait.second.cause.id) == Id(note.id); });
      break;
    case Note::Kind::timer_set:
      drop_ticks(owner, note.text);
      owner.timers[std::string(note.text)] = {
          note.first, std::clamp<std::int64_t>(note.second, 0, kernel::century.count())};
      add_echo(owner, static_cast<Occasion>(note.id.high), note.id.low);
      break;
    case Note::Kind::timer_cancelled:
      drop_ticks(owner, note.text);
      owner.timers.erase(std::string(note.text));
      break;
    case Note::Kind::waits:
      if (owner.last_take_is_open) owner.waits[note.id] = {owner.takes.back().cause, note.first};
      break;
    case Note::Kind::waits_no_more:
      owner.waits.erase(note.id);
      break;
    case Note::Kind::subscribed:
      owner.topics[std::string(note.text)] = note.first != 0;
      break;
    case Note::Kind::shown:
      owner.last_shown = note.id;
      break;
    case Note::Kind::approved:
      owner.approved.emplace_back(note.id);
      break;
    case Note::Kind::requeued:
      if (const auto mail = owner.mail.find(note.id); mail != owner.mail.end())
        mail->second.serial = ++past.serial;
      break;
    case Note::Kind::ending:
      owner.end = std::max(owner.end, AgentPast::End::asked);
      break;
    case Note::Kind::ended: {
      AgentPast ended;
      ended.end = AgentPast::End::reached;
      ended.mail = std::move(owner.mail);
      ended.queued_ticks = owner.queued_ticks;
      if (owner.has(kernel::persists)) {
        ended.plugin = owner.plugin;
        ended.build = owner.build;
        ended.traits = owner.traits;
        ended.state = std::move(owner.state);
        ended.takes = std::move(owner.takes);
      }
      owner = std::move(ended);
      break;
    }
    default:
      break;
  }
}

}  // namespace plugbay::journal
