// Moving an instance to another node. Its queue stays the same: the other nodes hold back their
// mail while its old node puts what it had there first, and then hands over the state. Each node
// records its step before taking it, so a move that has begun is finished after any crash.
#pragma once

#include "cluster/cluster.hpp"

namespace plugbay::cluster {

// On any node. Failures are thrown.
void move_instance(Cluster& cluster, const std::string& name, const std::string& node);
// Goes on with those that have left this node and not yet arrived.
void finish_moves(Cluster& cluster);
// Learns of others' moves from their news.
void follow_moves(Cluster& cluster);
void follow_move(Cluster& cluster, const std::string& name, Move move);

// The new node's steps, in arrival.cpp.
void check_can_take(Cluster& cluster, const std::string& name, std::string_view version,
                    const Json& cargo);
void begin_arrival(Cluster& cluster, const std::string& name, Move move);
void finish_arrival(Cluster& cluster, const std::string& name, const Move& move);

}  // namespace plugbay::cluster
