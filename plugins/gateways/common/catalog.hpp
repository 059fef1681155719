#pragma once

#include <plugbay/protocols/directory.hpp>

#include "common/mcp/wire.hpp"
#include "gateways/common/door.hpp"

namespace gateway {

// What the manifest exposes.
struct Catalog {
  struct Tool {
    std::string address;
    bool is_agent;
    std::vector<mcp::Mirror> mirrors = {};
  };

  Catalog() = default;
  explicit Catalog(const Door& door);

  std::vector<plugbay::Profile> agents;  // those that have no tools
  std::map<std::string, Tool, std::less<>> tools;
  std::string listing = "[]";  // as MCP has it
  std::string builds;
};

}  // namespace gateway
