// Between MCP's form of tools and results, and the host's.
#pragma once

#include <plugbay/handle.hpp>

#include "common/mcp/wire.hpp"

namespace mcp {

struct Offers {
  Offers() = default;
  // Warns of each tool that it has to leave out.
  Offers(const JsonArray& listed, bool mirrors_arguments, const plugbay::Handle& host);

  std::string declaration = "[]";
  std::map<std::string, std::vector<Mirror>, std::less<>> mirrors;  // for every tool
};

// Throws if the result is a failure.
plugbay::Payload payload_of(const Json& result);

}  // namespace mcp
