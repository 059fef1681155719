// Ending agents and runs without overtaking the mail that is on its way from other nodes.
#pragma once

#include "cluster/cluster.hpp"

namespace plugbay::cluster {

// Returns once all that the nodes present have accepted for these agents has reached them; or false
// if the deadline or a stop comes first.
bool gather_mail(Cluster& cluster, const std::vector<kernel::Agent*>& agents,
                 kernel::Time deadline);
void obey_shutdowns(Cluster& cluster);

// Null if this node has work. Otherwise it changes whenever it has had any.
Json idle_mark(Cluster& cluster);
bool are_all_idle(Cluster& cluster);

// For a run that has come to its own end. If all is idle, that is the end of every node's.
void wind_down(Cluster& cluster);
// Returns whether it has ended.
bool end_agent(Cluster& cluster, std::string_view name);

}  // namespace plugbay::cluster
