#pragma once

#include <memory>

#include "gateways/common/catalog.hpp"

namespace gateway {

// The way back for one message from an MCP client.
class Outlet {
 public:
  virtual ~Outlet() = default;

  virtual void notify(const std::string& message) = 0;
  virtual void answer(const std::string& message, int http_status) = 0;
  // In place of an answer. A request then has been cancelled.
  virtual void pass(bool was_request) = 0;
  virtual void when_drained(std::function<void()> action) = 0;
  virtual void when_gone(std::function<void()> action) = 0;
  virtual void begin_session() = 0;

  virtual bool has_headers() const { return false; }
  virtual std::optional<std::string_view> header(std::string_view) const { return std::nullopt; }

  std::string session;  // within which the ids of requests are unique
  bool may_skip_metadata = false;
};

using OutletPtr = std::shared_ptr<Outlet>;

// Serves the catalog's tools in every revision, on any transport. For one thread at a time.
class McpServer {
 public:
  explicit McpServer(Door& door) : door_(door) {}

  void handle(std::string_view text, const OutletPtr& outlet);
  // For the notifications of a session that began with a handshake.
  void listen(const OutletPtr& outlet);
  void end_session(const std::string& session);
  void end_all_listening();

  // Reads the catalog again, and tells the listeners if it has changed.
  void refresh();
  const Catalog& catalog() const { return catalog_; }

 private:
  struct Request;
  struct Call;
  struct Listener {
    OutletPtr outlet;
    std::string id;  // of its subscription, if it has one
    bool wants_changes;
  };

  void take_notification(const Request& request);
  void serve(const Request& request);
  void subscribe(const Request& request);
  void add_listener(Listener listener);
  void call_tool(const Request& request);
  void take_reply(Call& call, const Message& reply);
  void cancel(std::uint64_t serial);

  Door& door_;
  Catalog catalog_;
  std::map<std::uint64_t, Listener> listeners_;
  std::map<std::uint64_t, std::shared_ptr<Call>> calls_;
  std::uint64_t last_serial_ = 0;
};

}  // namespace gateway
