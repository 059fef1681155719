#pragma once

#include <string>
#include <vector>

#include "manifest/node.hpp"

namespace plugbay::manifest {

struct Expanded {
  std::string text;
  bool has_variables = false;
  bool complete = true;  // false if a problem was reported
  std::vector<std::string> from_environment;
};

// Replaces ${NAME} and ${NAME:-default} in a scalar; $${ stands for ${.
Expanded expand(const Node& scalar, Problems& problems);

}  // namespace plugbay::manifest
