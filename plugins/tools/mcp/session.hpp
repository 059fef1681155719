#pragma once

#include "tools/mcp/rpc.hpp"

namespace mcp {

// One life of a connection: finds the revision, lists the tools, and follows their changes.
class Session final : public Rpc {
 public:
  using Rpc::Rpc;

  // Failures go to on_end.
  void open(bool skips_probe);
  // Its calls go on, but it reports no more.
  void retire();
  bool mirrors_arguments() const { return is_http() && is_stateless(); }
  // Some servers exit at any first message but the handshake.
  bool ended_in_probe() const { return !is_http() && probe_ != 0 && !is_greeting_; }

  std::function<void(const JsonArray&)> on_tools;
  std::function<void(const std::string& reason)> on_end;
  std::function<void(const std::string& reason)> on_warning;

 private:
  void take_notification(std::string_view method) override;
  void take_end(const std::string& reason) override;

  void probe(bool may_repeat);
  void take_probe(const Outcome& outcome, bool may_repeat);
  void greet();
  void begin(const Json& capabilities);
  void listen(plugbay::Duration pause);
  void list();
  void list_page(const Json& cursor, std::size_t pages);
  void end_listing(const std::string& failure);
  void fail(const std::string& reason);

  std::uint64_t probe_ = 0;
  std::uint64_t greeting_ = 0;
  std::uint64_t listening_ = 0;
  std::uint64_t listing_ = 0;
  JsonArray listed_;
  bool is_greeting_ = false;
  bool is_ready_ = false;
  bool is_list_stale_ = false;
  bool is_over_ = false;
};

}  // namespace mcp
