// What each node tells of its agents, and what the others make of it.
#pragma once

#include <set>

#include "cluster/cluster.hpp"

namespace plugbay::cluster {

JsonObject own_news(Cluster& cluster);

// Brings the envoys in line with the news. For one thread.
class Mirror {
 public:
  explicit Mirror(Cluster& cluster) : cluster_(cluster) {}

  void reflect();

 private:
  using Waits = std::map<std::string, std::vector<std::string>>;

  void reflect_agent(kernel::Agent& envoy, const std::string& node, const Peers::View& view);
  void stop_clocks(const std::set<Id>& traces);
  void break_circles(const Waits& remote);

  Cluster& cluster_;
  std::map<const kernel::Agent*, Json> reflected_;
  std::set<std::string> lost_;
  std::set<Id> stopped_clocks_;
  std::set<kernel::Agent*> unjammed_;
};

}  // namespace plugbay::cluster
