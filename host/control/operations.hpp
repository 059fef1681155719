#pragma once

#include "control/frame.hpp"
#include "runtime/runtime.hpp"

namespace plugbay::control {

// Does what a client asks, and returns the answer. Failures are thrown.
Frame perform(Runtime& runtime, const Frame& request, platform::LocalStream& client);

}  // namespace plugbay::control
