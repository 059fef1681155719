#pragma once

#include <plugbay/abi.h>

namespace plugbay::kernel {

// The table of functions that plugins call.
const plugbay_host& host_api();

}  // namespace plugbay::kernel
