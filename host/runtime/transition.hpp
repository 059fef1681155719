#pragma once

#include "runtime/system.hpp"

namespace plugbay::runtime {

// Brings the running agents in line with a roster, and makes that the system's. If it throws,
// nothing has changed. The caller holds the change mutex.
ChangeReport transition(System& system, Roster next, manifest::Problems& problems,
                        const ChangeOptions& options);

}  // namespace plugbay::runtime
