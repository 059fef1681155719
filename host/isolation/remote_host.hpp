#pragma once

#include "isolation/channel.hpp"

namespace plugbay::isolation {

// The host table inside a child process. The calling thread's calls go over `calls`, where the host
// is waiting for it, and those of every other thread over `threads`. Call it once.
const plugbay_host& connect_to_host(Channel& calls, Channel& threads);

}  // namespace plugbay::isolation
