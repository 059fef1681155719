#pragma once

#include <plugbay/abi.h>

namespace plugbay::kernel {

// The table of functions that plugins call.
const plugbay_host& host_api();

// A plugin's struct, which may be of an older size, as this host's. Throws if it has no size.
plugbay_outgoing widened(const plugbay_outgoing* given);

}  // namespace plugbay::kernel
