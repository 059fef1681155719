// The parts of the host's table that need no host, so that a child process has them too.
#pragma once

#include <plugbay/abi.h>

#include <cstdint>

namespace plugbay::kernel {

// A plugin's struct, which may be of an older size, as this host's. Throws if it has no size.
plugbay_outgoing widened(const plugbay_outgoing* given);

void retain_message(const plugbay_message* message);
void release_message(const plugbay_message* message);

}  // namespace plugbay::kernel
