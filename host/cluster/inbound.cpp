#include "cluster/inbound.hpp"

#include <fmt/format.h>

#include "cluster/cluster.hpp"
#include "cluster/envoy.hpp"
#include "text/text.hpp"

namespace plugbay::cluster {

using namespace std::chrono_literals;
using kernel::Agent;
using kernel::Result;

Inbound::Inbound(Cluster& cluster)
    : cluster_(cluster),
      arrivals_(cluster.system.state.arrivals(), cluster.system.journal.opening().past) {}

void Inbound::open(const std::string& queue, std::set<Id> gathered) {
  const std::lock_guard lock(mutex_);
  if (is_stopped_ || inboxes_.contains(queue)) return;
  const InboxPtr inbox = inboxes_[queue] = std::make_shared<Inbox>();
  inbox->queue = queue;
  inbox->gathered = std::move(gathered);
  inbox->outbox =
      std::make_shared<kernel::Outbox>([&changes = cluster_.kernel.changes] { changes.notify(); });
  inbox->thread = std::thread([this, &own = *inbox] { run(own); });
}

std::set<Id> Inbound::close(const std::string& queue) {
  std::unique_lock lock(mutex_);
  const auto closed = inboxes_.extract(queue);
  lock.unlock();
  if (!closed) return {};
  closed.mapped()->is_closed = true;
  cluster_.kernel.changes.notify();
  closed.mapped()->thread.join();
  return std::move(closed.mapped()->gathered);
}

std::vector<std::string> Inbound::queues() {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> all;
  all.reserve(inboxes_.size());
  for (const auto& [queue, inbox] : inboxes_) all.push_back(queue);
  return all;
}

Inbound::InboxPtr Inbound::find(const std::string& queue) {
  const std::lock_guard lock(mutex_);
  const auto found = inboxes_.find(queue);
  return found != inboxes_.end() ? found->second : nullptr;
}

bool Inbound::settle(const std::string& queue, kernel::Time deadline) {
  const InboxPtr inbox = find(queue);
  if (!inbox) return false;
  ++inbox->settlers;
  cluster_.kernel.changes.notify();
  bool is_settled = false;
  for (std::uint64_t enough = UINT64_MAX;
       !is_settled && !inbox->is_closed && kernel::Clock::now() < deadline;) {
    std::uint64_t waiting = 0;
    const bool is_counted = cluster_.link(&plugbay_link::count, to_abi(queue), &waiting).ok();
    // One may have been removed, and not yet counted.
    if (is_counted) enough = std::min(enough, inbox->parcels + waiting + 1);
    is_settled = (is_counted && waiting == 0) || inbox->parcels >= enough;
    if (!is_settled) std::this_thread::sleep_for(is_counted ? 2ms : 50ms);
  }
  --inbox->settlers;
  return is_settled;
}

Inbound::Haste::Haste(Inbound& inbound, const std::vector<Agent*>& agents) {
  for (const Agent* agent : agents) {
    if (InboxPtr inbox = inbound.find(agent->name()))
      ++inboxes_.emplace_back(std::move(inbox))->settlers;
  }
  inbound.cluster_.kernel.changes.notify();
}

Inbound::Haste::~Haste() {
  for (const InboxPtr& inbox : inboxes_) --inbox->settlers;
}

void Inbound::stop() {
  {
    const std::lock_guard lock(mutex_);
    if (std::exchange(is_stopped_, true)) return;
    for (const auto& [queue, inbox] : inboxes_) inbox->is_closed = true;
  }
  for (const std::string& queue : queues()) close(queue);
  arrivals_.save();
}

void Inbound::run(Inbox& inbox) {
  kernel::Kernel& kernel = cluster_.kernel;
  // At a stop, mail stays in its queue for the next run, but replies let the work under way end.
  const auto is_over = [&] {
    return inbox.is_closed || (kernel.stopping && !kernel::is_courier(inbox.queue));
  };
  const auto may_go_on = [&] {
    const Agent* const agent = kernel.registry.find(inbox.queue);
    return is_over() || inbox.outbox->empty() || inbox.settlers > 0 ||
           (agent != nullptr && agent->is_envoy());
  };
  for (int continues = 0; kernel.changes.wait_until(kernel::never, may_go_on) && !is_over();) {
    std::int64_t age = 0;
    const Result parcel =
        cluster_.link(&plugbay_link::peek, to_abi(inbox.queue), std::exchange(continues, 1), &age);
    if (parcel.status == Status::not_found) continue;
    if (parcel.ok() && !is_over() && unpack(inbox, parcel.reason, Duration(age)) &&
        cluster_.system.journal.sync().ok() &&
        cluster_.link(&plugbay_link::remove, to_abi(inbox.queue)).ok()) {
      ++inbox.parcels;
      ++parcels_;
    } else {
      kernel.changes.wait_until(kernel::after(50ms), is_over);
    }
  }
}

bool Inbound::unpack(Inbox& inbox, std::string_view bytes, Duration age) {
  Parcel parcel;
  try {
    parcel = Parcel::decoded(bytes);
  } catch (const Error& error) {
    const bool is_kept = error.status() == Status::unsupported;
    cluster_.warn_once(fmt::format("a parcel for {} cannot be read, and {}: {}",
                                   text::quoted(inbox.queue),
                                   is_kept ? "holds up its queue" : "is dropped", error.what()));
    return !is_kept;
  }
  // A message may rightly come again once its agent has moved away and back.
  const std::uint64_t epoch = cluster_.placement.move_of(inbox.queue).value_or(Move()).epoch;
  std::array<std::string, 4> lanes;
  for (Parcel::Item& item : parcel.items) {
    plugbay_message& message = item.message;
    message.size = sizeof message;
    message.priority = std::clamp<std::int32_t>(message.priority, PLUGBAY_LOW, PLUGBAY_URGENT);
    // Only within a priority are they sent again in the same order.
    const std::int32_t level = message.kind == PLUGBAY_REPLY ? 0 : message.priority - PLUGBAY_LOW;
    std::string& lane = lanes.at(static_cast<std::size_t>(level));
    if (lane.empty())
      lane = fmt::format("{:x}", text::stable_hash(fmt::format("{} {} {} {}", parcel.sender,
                                                               inbox.queue, epoch, level)));
    if (arrivals_.has(lane, parcel.stamp, message.origin.id)) continue;
    const kernel::Provenance provenance{kernel::Occasion::arrived, parcel.stamp, lane};
    const Result taken = message.kind == PLUGBAY_REPLY
                             ? cluster_.kernel.requests.take_answer(message, provenance)
                             : take_mail(inbox, item, provenance, age);
    if (taken.status == Status::too_large) {
      cluster_.kernel.requests.fail(message.parent, taken);
    } else if (!taken.ok()) {
      return false;
    }
    arrivals_.add(lane, parcel.stamp, message.origin.id);
  }
  return true;
}

Result Inbound::take_mail(Inbox& inbox, const Parcel::Item& item, kernel::Provenance provenance,
                          Duration age) {
  kernel::Kernel& kernel = cluster_.kernel;
  Agent* const receiver = kernel.registry.find(inbox.queue);
  if (receiver == nullptr) return {Status::not_found, "it has been removed"};
  Agent* const courier = kernel.registry.find(courier_name(item.reply_to));
  plugbay_message fields = item.message;
  if (view(fields.name) == kernel::cancel_event) {
    if (courier != nullptr)
      kernel.requests.cancel(courier, Id::from_text(view(fields.payload)),
                             {Status::cancelled, "its sender has given up"});
    return {};
  }
  fields.kind = PLUGBAY_MAIL;
  if (fields.origin.deadline != 0) {
    const Duration left = std::clamp(Duration(fields.origin.deadline) - age, 1ns, kernel::century);
    provenance.allowance = left.count();
    fields.origin.deadline = kernel::to_deadline(kernel.traces.now(fields.origin.trace) + left);
  }
  const kernel::MessagePtr message = kernel::Message::make(fields);
  // Without a courier, it was asked on this node, and has come back with its agent.
  const bool opens = message->is_request() && courier != nullptr;
  if (opens) provenance.cause = kernel::cause_for_courier(courier->name());
  Result refusal;
  if (kernel.traces.is_cancelled(fields.origin.trace) ||
      (message->is_request() && !opens && !kernel.requests.asker_of(message->id())))
    refusal = {Status::cancelled, "it was cancelled on its way"};
  if (refusal.ok() && receiver->is_metered())
    refusal = kernel.traces.spend_call(fields.origin.trace);

  const std::string_view name = receiver->name();
  if (Result recorded = kernel.recorder.accepted(*message, {&name, 1}, provenance); !recorded.ok())
    return recorded;
  if (opens)
    kernel.requests.open(message, {courier, provenance.cause}, *receiver,
                         Duration(provenance.allowance));
  if (!refusal.ok()) {
    message->abandoned = refusal.status;
    kernel.requests.fail(message->id(), refusal);
  }
  if (receiver->is_envoy()) inbox.gathered.insert(message->id());
  receiver->accept(message, *inbox.outbox);
  return {};
}

}  // namespace plugbay::cluster
