#pragma once

#include <atomic>

#include "gateways/http/mcp_endpoint.hpp"
#include "gateways/http/metrics.hpp"
#include "gateways/http/router.hpp"

namespace gateway {

// The gateway while it runs. All but its public members run on the server's thread.
class Service final : Site {
 public:
  Service(const plugbay::Handle& host, const Settings& settings);
  ~Service() override;

  const Server& server() const { return server_; }

  std::atomic<bool> is_paused = false;

 private:
  bool admit(Exchange& exchange) override;
  void serve(const ExchangePtr& exchange) override;
  void refuse(Exchange& exchange, int status, std::string_view reason) override;
  void count(const Exchange& exchange, int status, std::chrono::nanoseconds taken) override;

  // routes.cpp
  std::vector<Route> make_routes();
  // Answers with the operation's result, or hands that to `present`.
  void perform(const ExchangePtr& exchange, std::string_view operation, const JsonObject& arguments,
               std::function<void(const Json&)> present = {});

  Guard guard_;
  Metrics metrics_;
  Server server_;
  Door door_;
  McpServer mcp_{door_};
  McpEndpoint mcp_endpoint_{mcp_};
  std::vector<Route> routes_ = make_routes();
  bool is_accepting_ = false;
};

}  // namespace gateway
