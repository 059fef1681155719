#pragma once

#include "cluster/cluster.hpp"

namespace plugbay::cluster {

// Does what another node asks, for this node alone. Both are JSON.
std::string answer_call(Cluster& cluster, std::string_view question);
// Whether this thread is inside that.
bool is_answering_call();

}  // namespace plugbay::cluster
