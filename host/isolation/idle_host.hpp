#pragma once

#include <plugbay/abi.h>

namespace plugbay::isolation {

// A host table for trying a plugin out: every call succeeds, and none has any effect.
const plugbay_host& idle_host();

}  // namespace plugbay::isolation
