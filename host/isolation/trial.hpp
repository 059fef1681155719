#pragma once

#include <optional>

#include "kernel/result.hpp"
#include "kernel/spec.hpp"
#include "kernel/tape.hpp"

namespace plugbay::isolation {

// Runs load, init and restore through a proxy, with a host that does nothing. It fails only for a
// crash or a hang: an ordinary failure may come of that host, and is harmless inside the real one.
kernel::Result try_out(const plugbay_plugin& proxy, const kernel::Spec& spec,
                       const std::optional<kernel::SavedState>& state);

}  // namespace plugbay::isolation
