#pragma once

#include <span>

namespace plugbay::isolation {

// The whole life of a child process, which serves one instance of one library. The arguments are
// those after child_argument.
[[noreturn]] void run_child(std::span<char*> arguments);

}  // namespace plugbay::isolation
