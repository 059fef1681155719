#pragma once

#include "gateways/common/mcp_request.hpp"
#include "gateways/common/whole_characters.hpp"

namespace gateway {

// A call of a tool that is under way.
struct McpServer::Call {
  std::uint64_t serial;
  std::string id;
  OutletPtr outlet;
  bool is_stateless;
  std::string progress_token = {};  // as JSON
  Id request = {};
  std::size_t parts = 0;
  std::string gathered = {};
  WholeCharacters progress = {};
};

}  // namespace gateway
