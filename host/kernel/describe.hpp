#pragma once

#include <string>

namespace plugbay::kernel {

class Agent;

// What it is and offers, as a JSON object. docs/abi.md lists the keys.
std::string describe(const Agent& agent);

}  // namespace plugbay::kernel
