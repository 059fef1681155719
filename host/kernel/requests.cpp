#include "kernel/requests.hpp"

#include <fmt/format.h>

#include "kernel/kernel.hpp"
#include "text/units.hpp"

namespace plugbay::kernel {
namespace {

MessagePtr make_reply(const plugbay_origin& to, std::string_view from, std::string_view asker,
                      const plugbay_outgoing& reply, Id id) {
  plugbay_message fields = draft(PLUGBAY_REPLY, to, from, asker);
  if (id) fields.origin.id = id;
  fill(fields, reply);
  fields.status = reply.status;
  fields.origin.flags = reply.flags & PLUGBAY_PART;
  return Message::make(fields);
}

}  // namespace

Result Requests::check_cycle(const Asker& asker, const Agent& target) const {
  const std::lock_guard lock(mutex_);
  const auto asker_of = [this](const Asker& link) -> const Asker* {
    const auto request = open_.find(link.cause.id);
    const bool awaited =
        request != open_.end() && (request->second.message->origin.flags & PLUGBAY_AWAITED) != 0;
    return awaited ? &request->second.asker : nullptr;
  };
  const SpecPtr spec = target.spec();
  std::size_t waiting = 0;
  for (const Asker* link = &asker; link != nullptr; link = asker_of(*link)) {
    // Outside a task, only an agent that pulls its mail is held up by waiting.
    if (link->agent == &target && (Id(link->cause.id) || spec->pulls())) ++waiting;
  }
  if (waiting < (spec->pulls() ? 1 : spec->max_concurrent_tasks)) return {};
  std::string path = target.name();
  for (const Asker* link = &asker; link != nullptr && link->agent != nullptr;
       link = asker_of(*link)) {
    path.insert(0, link->agent->name() + " -> ");
  }
  return {Status::too_deep,
          fmt::format("the request would wait for itself ({}): \"{}\" takes no other task until "
                      "it is answered",
                      path, target.name())};
}

void Requests::open(MessagePtr request, Asker asker, Agent& target, Duration allowed) {
  const Id id = request->id();
  const Time deadline = from_deadline(request->origin.deadline);
  const std::lock_guard lock(mutex_);
  target.count_open_request(1);
  if (asker.agent != nullptr) {
    made_.emplace(asker.agent, asker.cause.id, id);
    if (Id(asker.cause.id)) asker.agent->count_open_request(1);
  }
  const Alarm alarm = kernel_.traces.at(
      request->origin.trace, deadline, [this, id, allowed, &target, by = asker.agent] {
        // The least that is allowed stands for a deadline that had passed on another node.
        const std::string when =
            allowed > Duration(1) ? "after " + text::duration_text(allowed) : "before it arrived";
        cancel(by, id,
               {Status::timed_out,
                fmt::format("the request to \"{}\" timed out {}", target.name(), when)});
      });
  open_.emplace(id, Request{std::move(request), std::move(asker), &target, alarm});
}

void Requests::resume(const MessagePtr& request, Asker asker, Agent& target, RequestPast past) {
  const bool is_abandoned = asker.agent == nullptr;
  open(request, std::move(asker), target, Duration(past.allowance));
  const std::lock_guard lock(mutex_);
  const auto entry = open_.find(request->id());
  if (entry == open_.end()) return;
  Request& resumed = entry->second;
  resumed.gathered = std::move(past.gathered);
  resumed.gathers = is_abandoned;
  resumed.answered = past.answered;
  if (past.answered) target.count_open_request(-1);
  resumed.wants_part = past.wants_part || !resumed.streams();
  for (MessagePtr& reply : past.replies) {
    resumed.part_bytes += reply->weight();
    resumed.parts.push({std::move(reply), {}});
  }
  pump(entry);
}

Result Requests::answer(Agent& from, const plugbay_origin& to, const plugbay_outgoing& reply,
                        Occasion occasion) {
  const Provenance provenance{occasion, reply.payload.size};
  if ((to.flags & PLUGBAY_REQUEST) == 0) return record_undelivered(from, to, reply, provenance);
  std::unique_lock lock(mutex_);
  const auto entry = open_.find(to.id);
  if (entry == open_.end() || entry->second.answered) {
    lock.unlock();
    from.count_late_reply();
    if ((reply.flags & PLUGBAY_PART) == 0) return record_undelivered(from, to, reply, provenance);
    return {Status::cancelled, "the request has ended, so nobody reads this stream"};
  }
  return answer_open(entry, from, reply, provenance);
}

Result Requests::answer_open(Table::iterator entry, Agent& from, const plugbay_outgoing& reply,
                             const Provenance& provenance) {
  Request& request = entry->second;
  const bool is_part = (reply.flags & PLUGBAY_PART) != 0;
  if (request.streams() || reply.status != PLUGBAY_OK || (!is_part && request.gathered.empty())) {
    return send_reply(entry, from, reply, provenance);
  }
  if (request.gathered.size() + reply.payload.size > limits::payload_bytes) {
    return {Status::too_large,
            fmt::format("the parts add up to more than the limit of {}; ask for a stream",
                        text::size_text(limits::payload_bytes))};
  }
  request.gathered += view(reply.payload);
  if (is_part) return record_undelivered(from, request.message->origin, reply, provenance);
  plugbay_outgoing whole = reply;
  whole.payload = to_abi(request.gathered);
  if (whole.content == PLUGBAY_JSON) whole.content = PLUGBAY_TEXT;  // joined documents are not one
  return send_reply(entry, from, whole, provenance);
}

Result Requests::record_undelivered(Agent& from, const plugbay_origin& to,
                                    const plugbay_outgoing& reply, const Provenance& provenance) {
  const std::string_view asker = reply.to.size > 0 ? view(reply.to) : external_sender;
  return kernel_.recorder.accepted(*make_reply(to, from.name(), asker, reply, provenance.id), {},
                                   provenance);
}

Result Requests::send_reply(Table::iterator entry, Agent& from, const plugbay_outgoing& reply,
                            const Provenance& provenance) {
  Request& request = entry->second;
  const bool is_part = (reply.flags & PLUGBAY_PART) != 0;
  Agent* const courier = request.asker.agent != nullptr && is_courier(request.asker.agent->name())
                             ? request.asker.agent
                             : nullptr;
  const bool overflows =
      is_part && (courier != nullptr || request.parts.size() >= limits::stream_window ||
                  request.part_bytes >= limits::mailbox_bytes);
  if (overflows && from.outbox().full()) return outbox_full(from.name());

  const std::string_view asker = view(request.message->from);
  MessagePtr message =
      make_reply(request.message->origin, from.name(), asker, reply, provenance.id);
  const std::string_view receiver = courier != nullptr ? std::string_view(courier->name()) : asker;
  Result recorded = kernel_.recorder.accepted(*message, {&receiver, 1}, provenance);
  // An error ends the request even if the journal cannot take it.
  if (!recorded.ok() && reply.status == PLUGBAY_OK) return recorded;
  if (!is_part) {
    request.answered = true;
    request.target->count_open_request(-1);
  }
  if (courier != nullptr) {
    courier->accept(as_mail(message), from.outbox());
    if (!is_part) close(entry);
    return {};
  }
  if (!request.streams()) {
    hand_over(entry, std::move(message));
    return {};
  }
  const std::size_t bytes = message->weight();
  request.part_bytes += bytes;
  request.parts.push({std::move(message),
                      overflows ? Charge(from.outbox(), request.asker.agent, bytes) : Charge()});
  pump(entry);
  return {};
}

void Requests::send_error(Table::iterator entry, const Result& why) {
  const MessagePtr& request = entry->second.message;
  request->abandoned = why.status;
  plugbay_outgoing error = to_abi({}, why.reason, {});
  error.priority = request->priority;
  error.status = to_abi(why.status);
  send_reply(entry, *entry->second.target, error, {});
}

void Requests::pump(Table::iterator entry) {
  Request& request = entry->second;
  if (!request.wants_part || request.parts.empty()) return;
  request.wants_part = false;
  Part part = request.parts.pop();
  request.part_bytes -= part.message->weight();
  hand_over(entry, std::move(part.message));
}

void Requests::hand_over(Table::iterator entry, MessagePtr reply) {
  const Asker& asker = entry->second.asker;
  const bool is_last = !reply->is_part();
  if (asker.agent != nullptr) {
    asker.agent->signal(std::move(reply), asker.cause);
  } else {
    asker.call->push(std::move(reply));
  }
  if (is_last) close(entry);
}

void Requests::close(Table::iterator entry) {
  const Asker& asker = entry->second.asker;
  if (asker.agent != nullptr) {
    made_.erase({asker.agent, asker.cause.id, entry->first});
    if (Id(asker.cause.id)) asker.agent->count_open_request(-1);
  }
  kernel_.timeline.cancel(entry->second.deadline);
  open_.erase(entry);
}

bool Requests::read_part(const Agent* reader, Id request) {
  const std::lock_guard lock(mutex_);
  const auto entry = open_.find(request);
  if (entry == open_.end() || entry->second.asker.agent != reader) return false;
  entry->second.wants_part = true;
  pump(entry);
  return true;
}

void Requests::fail(Id request, const Result& why) {
  const std::lock_guard lock(mutex_);
  const auto entry = open_.find(request);
  if (entry != open_.end() && !entry->second.answered) send_error(entry, why);
}

bool Requests::cancel(const Agent* asker, Id request, const Result& why) {
  std::unique_lock lock(mutex_);
  const auto entry = open_.find(request);
  if (entry == open_.end() || entry->second.asker.agent != asker) return false;
  Request& cancelled = entry->second;
  Agent& target = *cancelled.target;
  const bool was_answered = cancelled.answered;
  if (was_answered) target.count_open_request(1);  // the error ends it in place of the unread reply
  cancelled.parts = {};
  cancelled.wants_part = true;
  send_error(entry, why);
  lock.unlock();
  if (!was_answered)
    target.is_envoy() ? cancel_abroad(target, request) : void(target.interrupt(request, why));
  return true;
}

std::vector<Id> Requests::made_by(const Agent& asker, const Id* task) const {
  std::vector<Id> requests;
  for (auto made = made_.lower_bound({&asker, task != nullptr ? *task : Id(), Id()});
       made != made_.end(); ++made) {
    const auto& [agent, its_task, request] = *made;
    if (agent != &asker || (task != nullptr && its_task != *task)) break;
    requests.push_back(request);
  }
  return requests;
}

void Requests::cancel_made_for(const Agent& asker, Id task, const Result& why) {
  std::unique_lock lock(mutex_);
  const std::vector<Id> requests = made_by(asker, &task);
  lock.unlock();
  for (const Id request : requests) cancel(&asker, request, why);
}

std::size_t Requests::cancel_trace(Id trace, const Result& why) {
  std::vector<std::pair<const Agent*, Id>> requests;
  std::unique_lock lock(mutex_);
  for (const auto& [id, request] : open_) {
    if (Id(request.message->origin.trace) == trace) requests.emplace_back(request.asker.agent, id);
  }
  lock.unlock();
  std::size_t ended = 0;
  for (const auto& [asker, request] : requests) ended += cancel(asker, request, why) ? 1 : 0;
  return ended;
}

std::vector<std::pair<Agent*, Id>> Requests::made_for(const Agent& asker, Id task) const {
  std::vector<std::pair<Agent*, Id>> requests;
  const std::lock_guard lock(mutex_);
  for (const Id id : made_by(asker, &task)) requests.emplace_back(open_.at(id).target, id);
  return requests;
}

void Requests::end_all(const Agent& agent, const Result& why) {
  std::unique_lock lock(mutex_);
  const std::vector<Id> asked = made_by(agent, nullptr);
  std::vector<Id> unanswered;
  if (agent.report().open_requests > 0) {
    for (const auto& [id, request] : open_) {
      if (request.target == &agent) unanswered.push_back(id);
    }
  }
  lock.unlock();
  for (const Id request : unanswered) fail(request, why);
  for (const Id request : asked) cancel(&agent, request, {Status::cancelled, why.reason});
}

void Requests::end_outside_calls(const Agent& target, const Result& why) {
  std::vector<Id> calls;
  std::unique_lock lock(mutex_);
  if (target.report().open_requests == 0) return;
  for (const auto& [id, request] : open_) {
    if (request.target == &target && request.asker.agent == nullptr) calls.push_back(id);
  }
  lock.unlock();
  for (const Id request : calls) fail(request, why);
}

std::size_t Requests::size() const {
  const std::lock_guard lock(mutex_);
  return open_.size();
}

std::vector<Agent*> Requests::awaited_by(const Agent& asker) const {
  std::vector<Agent*> targets;
  const std::lock_guard lock(mutex_);
  for (const Id id : made_by(asker, nullptr)) {
    const Request& request = open_.at(id);
    if ((request.message->origin.flags & PLUGBAY_AWAITED) != 0) targets.push_back(request.target);
  }
  return targets;
}

std::vector<std::pair<Agent*, bool>> Requests::made_for_tasks_by(const Agent& asker) const {
  std::vector<std::pair<Agent*, bool>> targets;
  const std::lock_guard lock(mutex_);
  for (const Id id : made_by(asker, nullptr)) {
    const Request& request = open_.at(id);
    if (Id(request.asker.cause.id))
      targets.emplace_back(request.target,
                           !request.message->finished && !request.target->has_task(id));
  }
  return targets;
}

}  // namespace plugbay::kernel
