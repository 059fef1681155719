// What the journals of all nodes hold together. A message that has crossed is in two.
#pragma once

#include <plugbay/id.hpp>
#include <plugbay/json.hpp>

namespace plugbay::runtime {
struct System;
}

namespace plugbay::door {

JsonObject whole_trace(const runtime::System& system, Id id);
JsonArray all_recent_traces(const runtime::System& system);
JsonObject all_dead_letters(const runtime::System& system);

}  // namespace plugbay::door
