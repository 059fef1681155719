#pragma once

#include <functional>
#include <string>

#include "common/process/group.hpp"

namespace command {

struct Ending {
  std::string failure;  // empty if it exited with 0
  std::string output;
  std::string errors;  // their end
};

// Runs it to its end. `look` is called now and then with the size of the output so far. If that
// throws, and in any case at the end, all that the program has started is killed.
Ending run(const process::Command& command, std::string_view input,
           const std::function<void(std::size_t)>& look);

}  // namespace command
