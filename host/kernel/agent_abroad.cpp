// An agent as an envoy, or as one that other nodes send to.
#include <algorithm>

#include "kernel/kernel.hpp"
#include "text/text.hpp"

namespace plugbay::kernel {

plugbay_origin cause_for_courier(std::string_view name) {
  return {{}, {1, text::stable_hash(name)}, 0, 0, 0};
}

MessagePtr as_mail(const MessagePtr& reply) {
  plugbay_message fields = static_cast<const plugbay_message&>(*reply);
  fields.kind = PLUGBAY_MAIL;
  fields.priority = PLUGBAY_NORMAL;  // or the end of a stream could pass its parts
  return Message::make(fields, reply);
}

std::vector<MessagePtr> Agent::take_for_shipping(std::size_t most, std::size_t bytes) {
  Charges released;
  std::vector<MessagePtr> batch;
  const Lock lock(*this);
  if (!spec_->is_envoy || !opened_ || closing_ || ended_) return batch;
  for (std::size_t size = 0, largest = 0;
       batch.size() < most && size + largest <= bytes && !desk_->mailbox.empty();) {
    const std::size_t weight = batch.emplace_back(desk().mailbox.pop())->weight();
    size += weight;
    largest = std::max(largest, weight);
    desk().tasks.emplace_back(batch.back(), LaneClock::here().now());
  }
  desk().mailbox.admit(released);
  return batch;
}

void Agent::take_back_unshipped() {
  const Lock lock(*this);
  std::vector<MessagePtr> all;
  for (Task& task : std::exchange(desk().tasks, {})) all.push_back(std::move(task.message));
  desk().mailbox.extract([](const Message&) { return true; }, all);
  for (MessagePtr& message : all) desk().mailbox.push(std::move(message));
  wake();
}

void Agent::mirror(bool has_ended, bool is_unreachable) {
  is_unreachable_ = is_unreachable;
  Lock lock(*this);
  if (!spec_->is_envoy || closing_ || ended_ || takes_mail_ != has_ended) return;
  set_takes_mail(!has_ended);
  lock.unlock();
  ++kernel_.endings;
  kernel_.changes.notify();
}

bool Agent::holds_shutdown() const {
  const Lock lock(*this);
  return desk_->shutdown && takes_mail_;
}

void Agent::close_for_shutdown() {
  const Lock lock(*this);
  if (ended_) return;
  set_takes_mail(false);
  stop_ = std::max(stop_, StopMode::when_drained);
  wake();
}

bool Agent::is_stopped_by_host() const {
  const Lock lock(*this);
  return is_stopped_by_host_;
}

void Agent::sort_in(const std::function<bool(const Message&)>& has_arrived) {
  const auto declared = kernel_.declared_tools.of(*this);
  std::vector<MessagePtr> all;
  std::vector<Id> done;
  Charges released;
  Lock lock(*this);
  is_unreachable_ = false;
  desk().mailbox.extract(has_arrived, all);
  const std::size_t arrivals = all.size();
  desk().mailbox.extract([](const Message&) { return true; }, all);
  const ApprovalRule& rule =
      spec_->approval.follows_declared_tools && declared ? declared->approval : spec_->approval;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const MessagePtr& message = all[i];
    if (i >= arrivals) kernel_.recorder.note({Note::Kind::requeued, name(), {}, message->id()});
    if (view(message->name) == cancel_event || (message->is_shutdown() && desk_->shutdown)) {
      done.push_back(message->id());
    } else if (message->is_shutdown()) {
      desk().shutdown = message;
    } else if (rule.covers(view(message->port))) {
      await_approval(message);
    } else {
      desk().mailbox.push(message);
    }
  }
  desk().mailbox.admit(released);
  counts_.handled += done.size();
  update_load();
  lock.unlock();
  for (const Id id : done) kernel_.recorder.handled(label_, id);
}

}  // namespace plugbay::kernel
