#include "gateways/http/service.hpp"

#include "gateways/http/answers.hpp"

namespace gateway {
namespace {

constexpr std::chrono::seconds grace_at_stop{2};

bool attempt(Exchange& exchange, const auto& action) {
  try {
    action();
    return true;
  } catch (const Refusal& refusal) {
    refusal.answer(exchange);
  } catch (const Error& error) {
    Refusal(error.status(), error.what()).answer(exchange);
  } catch (const std::exception& error) {
    Refusal(Status::failed, error.what()).answer(exchange);
  }
  return false;
}

// A browser's question whether a page of another site may call, which the guard has allowed.
bool answer_preflight(Exchange& exchange) {
  if (exchange.method != "OPTIONS" || !exchange.header("access-control-request-method"))
    return false;
  exchange.add_header("Access-Control-Allow-Methods", "GET, POST, DELETE");
  exchange.add_header("Access-Control-Allow-Headers",
                      exchange.header("access-control-request-headers").value_or(""));
  exchange.respond(204, {}, {});
  return true;
}

}  // namespace

Service::Service(const plugbay::Handle& host, const Settings& settings)
    : guard_(settings),
      server_(Endpoint(settings.listen),
              {settings.max_connections, settings.max_body.bytes, settings.client_timeout}, *this),
      door_(host, [this](const Message& message) {
        server_.post([this, message] { door_.dispatch(message); });
      }) {
  door_.on_change = [this] {
    if (!std::exchange(is_accepting_, true)) server_.begin_accepting();
    mcp_.refresh();
  };
  server_.start();
}

Service::~Service() {
  server_.post([this] { mcp_.end_all_listening(); });
  server_.stop(grace_at_stop);
}

bool Service::admit(Exchange& exchange) {
  bool is_answered = false;
  const bool is_allowed = attempt(exchange, [&] {
    guard_.check_source(exchange);
    is_answered = answer_preflight(exchange);
    if (is_answered) return;
    guard_.check_token(exchange, find_route(routes_, exchange).route->access);
    if (is_paused) throw Refusal(503, "the gateway is paused");
  });
  return is_allowed && !is_answered;
}

void Service::serve(const ExchangePtr& exchange) {
  attempt(*exchange, [&] {
    const Match match = find_route(routes_, *exchange);
    match.route->serve(exchange, match.argument);
  });
}

void Service::refuse(Exchange& exchange, int status, std::string_view reason) {
  Refusal(status, reason).answer(exchange);
}

void Service::count(const Exchange& exchange, int status, std::chrono::nanoseconds taken) {
  metrics_.count(exchange.route, status, taken);
}

}  // namespace gateway
