#pragma once

#include <list>

#include "gateways/common/mcp_server.hpp"
#include "gateways/http/server.hpp"

namespace gateway {

// MCP's Streamable HTTP.
class McpEndpoint {
 public:
  explicit McpEndpoint(McpServer& server) : server_(server) {}

  // Each may throw a Refusal.
  void post(const ExchangePtr& exchange);
  void get(const ExchangePtr& exchange);
  void remove(Exchange& exchange);

 private:
  class Way;

  std::string open_session();
  void close_session(const std::string& id);
  // Empty if it names none.
  std::string session_of(const Exchange& exchange);

  McpServer& server_;
  std::list<std::string> by_last_use_;
  std::map<std::string, std::list<std::string>::iterator, std::less<>> sessions_;
};

}  // namespace gateway
