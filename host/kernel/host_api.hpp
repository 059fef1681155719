#pragma once

#include <plugbay/door.h>
#include <plugbay/link.h>

namespace plugbay::kernel {

// The table of functions that plugins call.
const plugbay_host& host_api();
// Each is defined beside what it leads to, which the kernel does not know.
const plugbay_doors& door_table();
const plugbay_links& link_table();

}  // namespace plugbay::kernel
