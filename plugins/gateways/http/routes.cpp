// What is at each path. openapi.json describes the same.
#include "assets.hpp"
#include "gateways/http/chat.hpp"
#include "gateways/http/messages.hpp"
#include "gateways/http/service.hpp"

namespace gateway {
namespace {

using Argument = const std::string&;

auto asset(std::string_view type, std::string_view content) {
  return [type, content](const ExchangePtr& exchange, Argument) {
    exchange->add_header(
        "Content-Security-Policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'");
    exchange->respond(200, type, content);
  };
}

JsonObject denial_in(const Exchange& exchange, Argument id) {
  JsonObject body = object_in(exchange);
  allow_only(body, {"reason"});
  if (body.contains("reason") && !body["reason"].is_string())
    throw Refusal(400, R"("reason" must be a text)");
  body["id"] = id;
  return body;
}

void present_health(Exchange& exchange, const Json& health) {
  const bool is_stopping = plugbay::flag_at(health, "stopping");
  const bool is_well = !is_stopping && plugbay::integer_at(health, "unhealthy") == 0;
  const JsonObject body{{"status", is_well ? "ok" : is_stopping ? "stopping" : "unhealthy"}};
  exchange.respond(is_well ? 200 : 503, json_type, plugbay::to_text(body));
}

}  // namespace

void Service::perform(const ExchangePtr& exchange, std::string_view operation,
                      const JsonObject& arguments, std::function<void(const Json&)> present) {
  door_.perform(operation, arguments,
                [exchange, present = std::move(present)](const Message& result) {
                  if (!result.ok())
                    return Refusal(result.status(), result.text()).answer(*exchange);
                  if (!present) return exchange->respond(200, json_type, result.text());
                  present(plugbay::parse_json(result.text(), 2 * plugbay::max_json_depth));
                });
}

std::vector<Route> Service::make_routes() {
  using enum Access;
  using Request = const ExchangePtr&;
  const auto operation = [this](std::string_view name, std::string_view key = "name") {
    return [this, name, key](Request it, Argument given) { perform(it, name, {{key, given}}); };
  };
  return {
      {"POST", "/mcp", client, [this](Request it, Argument) { mcp_endpoint_.post(it); }},
      {"GET", "/mcp", client, [this](Request it, Argument) { mcp_endpoint_.get(it); }},
      {"DELETE", "/mcp", client, [this](Request it, Argument) { mcp_endpoint_.remove(*it); }},
      {"POST", "/v1/chat/completions", client,
       [this](Request it, Argument) { serve_chat(door_, mcp_.catalog(), it); }},
      {"GET", "/v1/models", client,
       [this](Request it, Argument) { serve_models(mcp_.catalog(), *it); }},
      {"GET", "/v1/models/{name}", client,
       [this](Request it, Argument name) { serve_model(mcp_.catalog(), *it, name); }},

      {"POST", "/api/send", owner, [this](Request it, Argument) { serve_send(door_, it); }},
      {"POST", "/api/ask", owner, [this](Request it, Argument) { serve_ask(door_, it); }},
      {"GET", "/api/agents", owner, operation("agents")},
      {"GET", "/api/agents/{name}", owner, operation("agent")},
      {"POST", "/api/agents/{name}/pause", owner, operation("pause")},
      {"POST", "/api/agents/{name}/resume", owner, operation("resume")},
      {"POST", "/api/agents/{name}/interrupt", owner, operation("interrupt")},
      {"POST", "/api/agents/{name}/stop", owner, operation("stop")},
      {"POST", "/api/agents/{name}/reload", owner, operation("reload")},
      {"POST", "/api/agents/{name}/rollback", owner, operation("rollback")},
      {"GET", "/api/wiring", owner, operation("wiring")},
      {"GET", "/api/approvals", owner, operation("approvals")},
      {"POST", "/api/approvals/{id}/approve", owner, operation("approve", "id")},
      {"POST", "/api/approvals/{id}/deny", owner,
       [this](Request it, Argument id) { perform(it, "deny", denial_in(*it, id)); }},
      {"GET", "/api/traces", owner, operation("traces")},
      {"GET", "/api/traces/{id}", owner, operation("trace", "id")},
      {"POST", "/api/traces/{id}/cancel", owner, operation("cancel", "id")},
      {"GET", "/api/dead-letters", owner, operation("dead-letters")},
      {"POST", "/api/dead-letters/retry", owner, operation("retry")},

      {"GET", "/metrics", owner,
       [this](Request it, Argument) {
         perform(it, "agents", {}, [this, it](const Json& agents) {
           it->respond(200, "text/plain; version=0.0.4; charset=utf-8",
                       metrics_.page(agents, server_.connections()));
         });
       }},
      {"GET", "/healthz", anyone,
       [this](Request it, Argument) {
         perform(it, "health", {}, [it](const Json& health) { present_health(*it, health); });
       }},
      {"GET", "/openapi.json", anyone, asset(json_type, assets::openapi)},
      {"GET", "/", anyone, asset("text/html; charset=utf-8", assets::page)},
      {"GET", "/dashboard.css", anyone, asset("text/css; charset=utf-8", assets::style)},
      {"GET", "/dashboard.js", anyone, asset("text/javascript; charset=utf-8", assets::script)},
  };
}

}  // namespace gateway
