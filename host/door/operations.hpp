#pragma once

#include <plugbay/json.hpp>

namespace plugbay::runtime {
struct System;
}

namespace plugbay::door {

struct Order {
  runtime::System& system;
  std::string_view gateway;  // the agent that gives it
  const Json& arguments;
};

// docs/abi.md lists them. It may wait for agents. Failures are thrown.
Json perform(std::string_view operation, const Order& order);

}  // namespace plugbay::door
