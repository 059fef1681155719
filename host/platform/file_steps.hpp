// Between files.cpp, which every system shares, and each system's own.
#pragma once

#include <functional>

#include "platform/files.hpp"

namespace plugbay::platform {

// Calls `read_some` until it gives 0, or the limit is reached.
std::string read_in_steps(std::size_t limit,
                          const std::function<std::size_t(std::span<char>)>& read_some);

// What a lock's file holds. It is padded, so that it covers a longer one.
std::string note_of_holder();

// Renames, and replaces whatever has the new name.
void move_over(const Path& from, const Path& to, bool durable);

}  // namespace plugbay::platform
