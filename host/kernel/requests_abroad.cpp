// Requests whose asker or receiver is on another node.
#include "kernel/kernel.hpp"

namespace plugbay::kernel {

Result Requests::take_answer(const plugbay_message& reply, Provenance provenance) {
  const std::lock_guard lock(mutex_);
  const auto entry = open_.find(reply.parent);
  if (entry == open_.end() || entry->second.answered) return {};
  plugbay_outgoing outgoing = to_abi({}, Payload(view(reply.payload)), {});
  outgoing.flags = reply.origin.flags & PLUGBAY_PART;
  outgoing.name = reply.name;
  outgoing.metadata = reply.metadata;
  outgoing.content = reply.content;
  outgoing.priority = entry->second.message->priority;
  outgoing.status = reply.status;
  provenance.id = reply.origin.id;
  return answer_open(entry, *entry->second.target, outgoing, provenance);
}

std::optional<const Agent*> Requests::asker_of(Id request) const {
  const std::lock_guard lock(mutex_);
  const auto entry = open_.find(request);
  if (entry == open_.end() || entry->second.answered) return std::nullopt;
  return entry->second.asker.agent;
}

void Requests::hand_on(Id request) {
  const std::lock_guard lock(mutex_);
  const auto entry = open_.find(request);
  if (entry == open_.end() || entry->second.answered) return;
  kernel_.recorder.note({Note::Kind::handed_on, entry->second.target->name(), {}, request});
  entry->second.target->count_open_request(-1);
  close(entry);
}

void Requests::cancel_to(const Agent& target, const Result& why) {
  if (target.report().open_requests == 0) return;
  std::vector<std::pair<const Agent*, Id>> requests;
  std::unique_lock lock(mutex_);
  for (const auto& [id, request] : open_) {
    if (request.target == &target && !request.answered)
      requests.emplace_back(request.asker.agent, id);
  }
  lock.unlock();
  for (const auto& [asker, request] : requests) cancel(asker, request, why);
}

// As mail, so that it follows the request through a crash or a partition.
void Requests::cancel_abroad(Agent& envoy, Id request) {
  const std::string id = request.text();
  plugbay_message fields = draft(PLUGBAY_MAIL, {}, external_sender, envoy.name());
  fill(fields, to_abi({}, Payload::event(cancel_event, id), {.priority = Priority::urgent}));
  const MessagePtr notice = Message::make(fields);
  const std::string_view receiver = envoy.name();
  if (envoy.takes_mail() && kernel_.recorder.accepted(*notice, {&receiver, 1}).ok())
    envoy.accept(notice, envoy.outbox());
}

}  // namespace plugbay::kernel
