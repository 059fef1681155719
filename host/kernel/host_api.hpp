#pragma once

#include <plugbay/door.h>

namespace plugbay::kernel {

// The table of functions that plugins call.
const plugbay_host& host_api();
// Defined beside the doors, which the kernel does not know.
const plugbay_doors& door_table();

}  // namespace plugbay::kernel
