#include "gateways/http/mcp_endpoint.hpp"

#include "common/text.hpp"
#include "gateways/http/answers.hpp"
#include "gateways/http/tokens.hpp"

namespace gateway {
namespace {

// A client whose session has given way gets a 404, and begins another.
constexpr std::size_t most_sessions = 16384;

}  // namespace

class McpEndpoint::Way final : public Outlet {
 public:
  Way(McpEndpoint& owner, ExchangePtr exchange) : owner_(owner), exchange_(std::move(exchange)) {
    session = owner.session_of(*exchange_);
    may_skip_metadata = true;
  }

  void notify(const std::string& message) override { exchange_->event(message, "message"); }
  void answer(const std::string& message, int http_status) override {
    if (http_status == 429) exchange_->add_header("Retry-After", "1");
    if (exchange_->is_streaming) notify(message);
    exchange_->respond(http_status, json_type, message);
  }
  void pass(bool was_request) override {
    was_request ? exchange_->end_stream() : exchange_->respond(202, {}, {});
  }
  void when_drained(std::function<void()> action) override {
    exchange_->when_drained(std::move(action));
  }
  void when_gone(std::function<void()> action) override { exchange_->on_gone = std::move(action); }
  void begin_session() override { exchange_->add_header("Mcp-Session-Id", owner_.open_session()); }
  bool has_headers() const override { return true; }
  std::optional<std::string_view> header(std::string_view name) const override {
    return exchange_->header(name);
  }

 private:
  McpEndpoint& owner_;
  ExchangePtr exchange_;
};

void McpEndpoint::post(const ExchangePtr& exchange) {
  exchange->may_stream =
      exchange->header("accept").value_or("").find("text/event-stream") != std::string_view::npos;
  server_.handle(common::without_bom(exchange->body), std::make_shared<Way>(*this, exchange));
}

void McpEndpoint::get(const ExchangePtr& exchange) {
  const auto way = std::make_shared<Way>(*this, exchange);
  if (way->session.empty() || exchange->method != "GET") {
    exchange->add_header("Allow", "POST");
    throw Refusal(405, "this stream is for a session; without one, use subscriptions/listen");
  }
  exchange->begin_stream();
  server_.listen(way);
}

void McpEndpoint::remove(Exchange& exchange) {
  const std::string session = session_of(exchange);
  if (session.empty()) {
    exchange.add_header("Allow", "POST");
    throw Refusal(405, "there is no session to end");
  }
  close_session(session);
  exchange.respond(200, {}, {});
}

std::string McpEndpoint::open_session() {
  if (sessions_.size() >= most_sessions) close_session(std::string(by_last_use_.front()));
  const auto place = by_last_use_.insert(by_last_use_.end(), new_token());
  sessions_.emplace(*place, place);
  return *place;
}

void McpEndpoint::close_session(const std::string& id) {
  by_last_use_.erase(sessions_.extract(id).mapped());
  server_.end_session(id);
}

std::string McpEndpoint::session_of(const Exchange& exchange) {
  const std::optional<std::string_view> id = exchange.header("mcp-session-id");
  if (!id || exchange.header("mcp-protocol-version") == mcp::stateless_revision) return {};
  const auto found = sessions_.find(*id);
  if (found == sessions_.end()) throw Refusal(404, "that session has ended; initialize again");
  by_last_use_.splice(by_last_use_.end(), by_last_use_, found->second);
  return found->first;
}

}  // namespace gateway
