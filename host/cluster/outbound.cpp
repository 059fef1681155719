#include "cluster/outbound.hpp"

#include "cluster/cluster.hpp"
#include "cluster/parcel.hpp"

namespace plugbay::cluster {
namespace {

using namespace std::chrono_literals;
using kernel::Agent;
using kernel::MessagePtr;

// Under the megabyte at which a link is likely to cut it into pieces.
constexpr std::size_t parcel_bytes = 900U << 10U;
constexpr auto idle_thread_life = 10s;
constexpr auto longest_parking = 5s;
constexpr Duration longest_pause = 100ms;

}  // namespace

Outbound::Outbound(Cluster& cluster)
    : cluster_(cluster), last_stamp_(cluster.placement.incarnation() << 31U) {}

void Outbound::nudge(Agent& envoy) {
  const std::lock_guard lock(mutex_);
  if (is_stopped_) return;
  Lane& lane = lanes_[&envoy];
  if (std::exchange(lane.is_nudged, true)) return;
  if (std::exchange(lane.is_running, true)) return lane.nudged.notify_one();
  if (lane.thread.joinable()) lane.thread.join();
  lane.thread = std::thread([this, &envoy, &lane] { run(envoy, lane); });
}

bool Outbound::is_parked(const Agent& envoy, const Lane& lane) const {
  const std::optional<Move> move = cluster_.placement.move_of(envoy.name());
  return !cluster_.has_joined || kernel::Clock::now() < lane.parked_until ||
         (move && (move->phase == Move::Phase::arriving || move->phase == Move::Phase::watching));
}

void Outbound::run(Agent& envoy, Lane& lane) {
  std::unique_lock lock(mutex_);
  while (lane.nudged.wait_for(lock, idle_thread_life, [&] {
    return lane.is_nudged || is_stopped_;
  }) && !is_stopped_) {
    if (is_parked(envoy, lane)) {
      lane.nudged.wait_for(lock, 10ms);
      continue;
    }
    lane.is_nudged = false;
    lane.is_shipping = true;
    lock.unlock();
    const bool may_have_more = ship(envoy, lane);
    lock.lock();
    lane.is_shipping = false;
    lane.is_nudged = lane.is_nudged || may_have_more;
    shipped_.notify_all();
  }
  lane.is_running = false;
}

bool Outbound::ship(Agent& envoy, const Lane& lane) {
  kernel::Kernel& kernel = cluster_.kernel;
  const std::vector<MessagePtr> batch = envoy.take_for_shipping(most_in_parcel, parcel_bytes);
  Parcel parcel{.sender = cluster_.placement.identity(), .stamp = ++last_stamp_};
  std::vector<Id> handed_on;
  for (const MessagePtr& message : batch) {
    if (const Status why = message->abandoned; why != Status::ok) {
      envoy.finish_task(message->id(),
                        {why, "its sender had stopped waiting before it could be shipped"});
      continue;
    }
    Parcel::Item& item =
        parcel.items.emplace_back(Parcel::Item{*message, cluster_.placement.own()});
    if (kernel::is_courier(envoy.name())) item.message.kind = PLUGBAY_REPLY;
    if (std::int64_t& deadline = item.message.origin.deadline; deadline != 0)
      deadline =
          std::max(kernel::from_deadline(deadline) - kernel.traces.now(message->origin.trace), 1ns)
              .count();
    // It came from a third node, before its agent moved away.
    const Agent* const asker =
        message->is_request() ? kernel.requests.asker_of(message->id()).value_or(nullptr) : nullptr;
    if (asker == nullptr || !kernel::is_courier(asker->name())) continue;
    item.reply_to = std::string_view(asker->name()).substr(kernel::courier_prefix.size());
    handed_on.push_back(message->id());
  }
  if (parcel.items.empty()) return !batch.empty();
  // Or a power cut could have them sent again under other ids.
  if (!cluster_.system.journal.sync().ok()) return false;
  if (!store(envoy, lane, parcel.encoded())) return true;
  for (const Id request : handed_on) kernel.requests.hand_on(request);
  for (auto message = batch.rbegin(); message != batch.rend(); ++message)
    envoy.finish_task((*message)->id(), {});
  return true;
}

bool Outbound::store(Agent& envoy, const Lane& lane, const std::string& parcel) {
  bool may_be_stored = false;
  for (Duration pause = 1ms;; pause = std::min(2 * pause, longest_pause)) {
    const kernel::Result stored =
        cluster_.link(&plugbay_link::put, to_abi(envoy.name()), to_abi(parcel));
    if (stored.ok()) return true;
    may_be_stored = may_be_stored || stored.status != Status::full;
    std::unique_lock lock(mutex_);
    if (!may_be_stored && is_parked(envoy, lane)) break;
    if (shipped_.wait_for(lock, pause, [this] { return is_stopped_; })) return false;
  }
  envoy.take_back_unshipped();
  return false;
}

bool Outbound::park(Agent& envoy, kernel::Time until) {
  std::unique_lock lock(mutex_);
  Lane& lane = lanes_[&envoy];
  lane.parked_until = until;
  return until <= kernel::Clock::now() ||
         shipped_.wait_for(lock, longest_parking, [&lane] { return !lane.is_shipping; });
}

bool Outbound::flush(const std::vector<Agent*>& envoys, kernel::Time deadline) {
  for (Agent* envoy : envoys) {
    const std::uint64_t held = envoy->report().accepted;
    for (kernel::Report now = envoy->report(); now.accepted - now.queued < held;
         now = envoy->report()) {
      std::unique_lock lock(mutex_);
      if (is_stopped_ || kernel::Clock::now() >= deadline) return false;
      shipped_.wait_for(lock, 10ms);
    }
  }
  return true;
}

void Outbound::stop() {
  {
    const std::lock_guard lock(mutex_);
    is_stopped_ = true;
    for (auto& [envoy, lane] : lanes_) lane.nudged.notify_one();
  }
  shipped_.notify_all();
  std::unique_lock lock(mutex_);
  for (auto& [envoy, lane] : lanes_) {
    lock.unlock();
    if (lane.thread.joinable()) lane.thread.join();
    lock.lock();
  }
}

}  // namespace plugbay::cluster
