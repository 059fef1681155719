#pragma once

#include "gateways/common/mcp_server.hpp"

namespace gateway {

// Ends a request with a JSON-RPC error.
struct McpRefusal : std::runtime_error {
  McpRefusal(int its_code, const std::string& why, int status = 400, Json detail = {})
      : std::runtime_error(why), code(its_code), http_status(status), data(std::move(detail)) {}

  int code;
  int http_status;
  Json data;
};

// A message from a client. It borrows the text that it is read from.
struct McpServer::Request {
  Request(std::string_view message, const Json& parsed, OutletPtr way_back);

  // Each throws an McpRefusal.
  void check_revision();
  void check_header(const std::string& name, const std::optional<std::string>& expected) const;

  std::string_view text;
  std::string id;  // as JSON; empty for a notification
  std::string_view method;
  const Json& params;
  const Json& meta;
  OutletPtr outlet;
  bool is_stateless = false;
};

// The stateless revision adds members to each result.
std::string result_for(std::string_view id, std::string result, bool is_stateless);
JsonArray all_revisions();

}  // namespace gateway
