#pragma once

#include <optional>

#include "kernel/result.hpp"
#include "kernel/spec.hpp"
#include "kernel/tape.hpp"

namespace plugbay::isolation {

// Where the old instance cannot be kept, the state must be known to be accepted.
enum class Refusal { is_harmless, fails };

// Runs load, init and restore through a proxy, with a host that does nothing. It fails for a crash
// or a hang. An ordinary failure may come of that host, and is harmless inside the real one.
kernel::Result try_out(const plugbay_plugin& proxy, const kernel::Spec& spec,
                       const std::optional<kernel::SavedState>& state,
                       Refusal of_state = Refusal::is_harmless);

}  // namespace plugbay::isolation
