#pragma once

#include <string>

namespace plugbay::kernel {

class Agent;

// Its id, name, plugin, version, role and capabilities, as a JSON object.
std::string describe(const Agent& agent);

}  // namespace plugbay::kernel
