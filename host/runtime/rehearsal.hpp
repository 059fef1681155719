#pragma once

#include "runtime/system.hpp"

namespace plugbay::runtime {

// Its first line is the id of the build, and the others are what it did differently.
struct Unconfirmed : Error {
  explicit Unconfirmed(std::string_view lines) : Error(Status::cancelled, lines) {}
};

// Replays each agent's recent traffic against its new build, in a child process, and says how that
// went. Throws if it crashes, and Unconfirmed if it differs and the options do not accept that.
std::vector<std::string> rehearse(System& system, const Roster& next, const Plugin& candidate,
                                  const ChangeOptions& options);

}  // namespace plugbay::runtime
