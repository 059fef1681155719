#include "tools/mcp/client.hpp"

namespace mcp {

class Tools {
 public:
  // Its start waits for the server.
  static constexpr bool blocking = true;
  static constexpr auto metadata = R"({
    "description": "The tools of an MCP server.", "role": "tool", "effects": true,
    "declares_tools": true, "max_concurrent_tasks": 256, "ports": {"outputs": ["out"]}})";

  plugbay::Config<Settings> config;

  void on_start(plugbay::Context& ctx) { client_ = std::make_unique<Client>(ctx.handle(), config); }
  void on_stop(plugbay::Context&) { client_.reset(); }
  void on_message(plugbay::Context& ctx, const plugbay::Message& call) const {
    client_->call(ctx.defer(call));
  }
  void on_interrupt(plugbay::Context&, plugbay::Id task) const { client_->cancel(task); }

  bool healthy() const { return client_->is_connected(); }
  std::string stats() const { return client_->stats(); }

 private:
  std::unique_ptr<Client> client_;
};

}  // namespace mcp

PLUGBAY_AGENT(mcp::Tools, "mcp", "1.0.0")
