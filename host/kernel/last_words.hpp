#pragma once

#include <span>
#include <string_view>

namespace plugbay::kernel {

// Names the agent, library and message that this thread is running, or gives nothing. It allocates
// nothing and takes no lock, so a signal handler can use it.
std::string_view describe_current_call(std::span<char> buffer);

// "ID AGENT" and a newline, for the task that this thread is working on; under the same terms.
std::string_view blame_current_task(std::span<char> buffer);

}  // namespace plugbay::kernel
