#pragma once

#include <set>

#include "cluster/inbound.hpp"
#include "cluster/outbound.hpp"
#include "cluster/peers.hpp"
#include "runtime/system.hpp"

namespace plugbay::cluster {

// A host's life as one node of several. Thread-safe.
class Cluster final : public kernel::Abroad {
 public:
  // Before the journal's past is resumed.
  explicit Cluster(runtime::System& owner);
  ~Cluster() override { leave(); }

  void start();
  // Ends its threads, and tells the others.
  void leave();

  void mail_waits(kernel::Agent& envoy) override { outbound.nudge(envoy); }
  void shutdown_waits() override { nudge(); }

  // For the parts in this folder. `rest` is false once it is leaving.
  bool rest(Duration pause);
  void nudge();
  void warn_once(const std::string& warning);
  // Opens and closes queues to suit what runs here.
  void follow_placement();
  // The placed instances that run here, or that have only an envoy.
  std::vector<kernel::Agent*> placed(bool are_envoys) const;

  runtime::System& system;
  kernel::Kernel& kernel;
  Placement& placement;
  Link link;
  Peers peers{link, placement};
  Outbound outbound{*this};
  Inbound inbound{*this};
  std::atomic<bool> has_joined = false;
  std::atomic<bool> is_under_way = false;  // it has begun to wait for its end
  std::atomic<bool> wants_idleness = false;
  std::atomic<bool> is_all_idle = false;
  std::recursive_mutex queues_mutex;  // held while a move keeps one closed

 private:
  bool join();
  void keep_watch();
  void serve_calls();
  void do_chores();
  bool announce(bool is_due, bool has_left = false);

  std::mutex mutex_;
  std::condition_variable nudged_;
  std::uint64_t nudges_ = 0;
  std::atomic<bool> is_leaving_ = false;
  std::set<std::string> warnings_;
  std::string last_news_;
  std::uint64_t beats_ = 0;
  std::vector<std::thread> threads_;
};

}  // namespace plugbay::cluster
