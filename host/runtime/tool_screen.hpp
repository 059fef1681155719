#pragma once

#include "kernel/result.hpp"
#include "loader/metadata.hpp"

namespace plugbay::runtime {

// Checks a call's arguments against the schema of the tool that its port names. A plugin with one
// tool needs no port.
kernel::Result screen_call(const loader::Metadata& plugin, const plugbay_message& call);

}  // namespace plugbay::runtime
