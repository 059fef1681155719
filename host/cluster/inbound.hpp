#pragma once

#include <set>
#include <thread>

#include "cluster/arrivals.hpp"
#include "cluster/parcel.hpp"
#include "kernel/agent.hpp"

namespace plugbay::cluster {

class Cluster;

// Takes parcels from the queues of this node's agents, and from its queue of replies. One is
// removed only once the journal has its messages on disk, and the next is taken when there is room
// for them. Thread-safe.
class Inbound {
 public:
  explicit Inbound(Cluster& cluster);

  // While it exists, mail for these agents is taken even beyond their room.
  class Haste;

  // Both carry what has come for an agent that is moving here.
  void open(const std::string& queue, std::set<Id> gathered = {});
  std::set<Id> close(const std::string& queue);
  std::vector<std::string> queues();
  // Takes all that is in the queue now, even beyond the room. False if the deadline came first.
  bool settle(const std::string& queue, kernel::Time deadline);
  std::uint64_t parcels() const { return parcels_; }
  void stop();

 private:
  struct Inbox {
    std::string queue;
    std::shared_ptr<kernel::Outbox> outbox;
    std::thread thread = {};
    std::atomic<bool> is_closed = false;
    std::atomic<int> settlers = 0;
    std::atomic<std::uint64_t> parcels = 0;
    std::set<Id> gathered = {};
  };
  using InboxPtr = std::shared_ptr<Inbox>;

  InboxPtr find(const std::string& queue);
  void run(Inbox& inbox);
  // False if it is to stay in the queue.
  bool unpack(Inbox& inbox, std::string_view bytes, Duration age);
  kernel::Result take_mail(Inbox& inbox, const Parcel::Item& item, kernel::Provenance provenance,
                           Duration age);

  Cluster& cluster_;
  Arrivals arrivals_;
  std::mutex mutex_;
  std::map<std::string, InboxPtr> inboxes_;
  std::atomic<std::uint64_t> parcels_ = 0;
  bool is_stopped_ = false;
};

class Inbound::Haste {
 public:
  Haste(Inbound& inbound, const std::vector<kernel::Agent*>& agents);
  ~Haste();
  Haste(const Haste&) = delete;
  Haste& operator=(const Haste&) = delete;

 private:
  std::vector<InboxPtr> inboxes_;
};

}  // namespace plugbay::cluster
