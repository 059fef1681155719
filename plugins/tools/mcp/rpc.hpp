#pragma once

#include "common/loop.hpp"
#include "common/mcp/wire.hpp"
#include "tools/mcp/link.hpp"

namespace mcp {

struct Outcome {
  Json result = {};
  std::string failure = {};  // empty if there is a result
  int code = 0;              // of a JSON-RPC error
  Json data = {};
  int http_status = 0;  // of an answer that was no JSON-RPC
};

struct Query {
  std::string_view method;  // none for the stream on which a session listens
  std::string params = "{}";
  JsonObject meta = {};
  std::vector<std::string> headers = {};  // for the stateless revision
};

// JSON-RPC over one link, as the revision in force has it. All of it runs on the loop.
class Rpc : public std::enable_shared_from_this<Rpc> {
 public:
  using Handler = std::function<void(const Outcome&)>;

  Rpc(const Settings& settings, common::Loop& loop) : settings_(settings), loop_(loop) {}
  virtual ~Rpc();

  std::uint64_t ask(Query query, Handler handler);
  // Its handler hears no more.
  void cancel(std::uint64_t request);
  // Fails what is pending.
  void end(const std::string& reason);

  // The server does not know the session, so it has not acted.
  bool has_lost_session(const Outcome& outcome) const;

 protected:
  virtual void take_notification(std::string_view method) = 0;
  virtual void take_end(const std::string& reason) = 0;

  void connect();
  // Over HTTP, `then` waits until the server has it.
  void notify(std::string_view method, std::string_view params = {},
              const std::function<void()>& then = {});
  void forget(std::uint64_t request);
  // Unless this has ended by then.
  void later(plugbay::Duration delay, std::function<void()> action);
  bool is_http() const { return !settings_.url.empty(); }
  bool is_stateless() const { return revision_ == stateless_revision; }

  const Settings& settings_;
  std::string revision_;  // empty until a handshake has settled it
  std::string session_;

 private:
  std::vector<std::string> session_headers() const;
  void take_message(const std::string& text);
  void take(const Json& message);
  void settle(std::uint64_t request, const Outcome& outcome);

  common::Loop& loop_;
  std::unique_ptr<Link> link_;
  std::map<std::uint64_t, Handler> pending_;
  std::uint64_t last_id_ = 0;
};

std::string header_line(std::string_view name, std::string_view text);

}  // namespace mcp
