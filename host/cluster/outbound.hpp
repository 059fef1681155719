#pragma once

#include <condition_variable>
#include <map>
#include <thread>

#include "kernel/agent.hpp"

namespace plugbay::cluster {

class Cluster;

// Ships the envoys' mail. Each has one parcel under way, so that no retry can change the order, and
// a message counts as handled only once its parcel is stored. Thread-safe.
class Outbound {
 public:
  explicit Outbound(Cluster& cluster);

  void nudge(kernel::Agent& envoy);
  // Keeps its mail in its mailbox until then. False if a parcel is still under way after a wait.
  bool park(kernel::Agent& envoy, kernel::Time until);
  // Whether all that they hold now is stored by the deadline.
  bool flush(const std::vector<kernel::Agent*>& envoys, kernel::Time deadline);
  void stop();

 private:
  struct Lane {
    std::thread thread;
    std::condition_variable nudged;
    kernel::Time parked_until = {};
    bool is_running = false;
    bool is_nudged = false;
    bool is_shipping = false;
  };

  void run(kernel::Agent& envoy, Lane& lane);
  // Returns whether there was any mail.
  bool ship(kernel::Agent& envoy, const Lane& lane);
  bool store(kernel::Agent& envoy, const Lane& lane, const std::string& parcel);
  // Under the lock.
  bool is_parked(const kernel::Agent& envoy, const Lane& lane) const;

  Cluster& cluster_;
  std::atomic<std::uint64_t> last_stamp_;
  std::mutex mutex_;
  std::condition_variable shipped_;
  std::map<const kernel::Agent*, Lane> lanes_;
  bool is_stopped_ = false;
};

}  // namespace plugbay::cluster
