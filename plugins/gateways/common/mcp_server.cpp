#include "gateways/common/mcp_server.hpp"

#include "common/raw_json.hpp"
#include "gateways/common/mcp_call.hpp"

namespace gateway {
namespace {

using plugbay::json_at;
using plugbay::text_at;
using plugbay::to_text;

JsonObject capabilities() {
  return {{"tools", JsonObject{{"listChanged", true}}}};
}

std::string of_subscription(std::string_view id, std::string object = "{}") {
  return common::with_member(std::move(object), "_meta",
                             common::with_member("{}", mcp::subscription_key, id));
}

// Any reload may change it, and it is for those who hold the token.
JsonObject uncached(JsonObject result) {
  result.insert({{"ttlMs", 0}, {"cacheScope", "private"}});
  return result;
}

}  // namespace

void McpServer::handle(std::string_view text, const OutletPtr& outlet) {
  std::optional<plugbay::Glance> message;
  try {
    message.emplace(text);
  } catch (const Error& error) {
    return outlet->answer(mcp::error_text({}, mcp::code::not_json, error.what()), 400);
  }
  const Json& parsed = *message;
  Request request(text, parsed, outlet);
  try {
    if (parsed.is_array()) throw McpRefusal(mcp::code::bad_request, "batches are not supported");
    const auto has = [&parsed](const char* key) { return parsed.get_object().contains(key); };
    const bool is_rpc = text_at(parsed, "jsonrpc") == "2.0";
    if (is_rpc && !has("method") && (has("result") || has("error"))) return outlet->pass(false);
    if (!is_rpc || request.method.empty() || (has("id") && request.id.empty()))
      throw McpRefusal(mcp::code::bad_request, "this is no JSON-RPC 2.0 request");
    if (request.id.empty()) return take_notification(request);
    request.check_revision();
    serve(request);
  } catch (McpRefusal& refusal) {
    // With a handshake, a 404 would mean that the session has ended.
    const bool is_ordinary = !request.is_stateless && (refusal.code == mcp::code::no_method ||
                                                       refusal.code == mcp::code::bad_params);
    outlet->answer(
        mcp::error_text(request.id, refusal.code, refusal.what(), std::move(refusal.data)),
        is_ordinary ? 200 : refusal.http_status);
  }
}

void McpServer::take_notification(const Request& request) {
  const Outlet& from = *request.outlet;
  // Without a session, one HTTP client's ids cannot be told from another's.
  if (request.method == "notifications/cancelled" &&
      !(from.has_headers() && from.session.empty())) {
    const std::string id = to_text(json_at(request.params, "requestId"));
    const auto is_meant = [&](const auto& it) {
      return it.id == id && it.outlet->session == from.session;
    };
    std::erase_if(listeners_, [&](const auto& entry) { return is_meant(entry.second); });
    const auto call =
        std::ranges::find_if(calls_, [&](const auto& entry) { return is_meant(*entry.second); });
    if (call != calls_.end()) cancel(call->first);
  }
  request.outlet->pass(false);
}

void McpServer::serve(const Request& request) {
  const auto answer = [&request](std::string result) {
    request.outlet->answer(result_for(request.id, std::move(result), request.is_stateless), 200);
  };
  if (request.method == "tools/call") return call_tool(request);
  if (request.method == "tools/list") {
    if (!json_at(request.params, "cursor").is_null())
      throw McpRefusal(mcp::code::bad_params, "there is no such cursor; the list has one page");
    return answer(common::with_member(request.is_stateless ? to_text(uncached({})) : "{}", "tools",
                                      catalog_.listing));
  }
  if (request.is_stateless) {
    if (request.method == "subscriptions/listen") return subscribe(request);
    if (request.method == "server/discover") {
      return answer(to_text(uncached({{"supportedVersions", all_revisions()},
                                      {"capabilities", capabilities()},
                                      {"_meta", JsonObject{{mcp::server_key, mcp::identity()}}}})));
    }
  } else if (request.method == "initialize") {
    const std::string_view asked = text_at(request.params, "protocolVersion");
    request.outlet->begin_session();
    return answer(to_text(JsonObject{
        {"protocolVersion", mcp::has_handshake(asked) ? asked : mcp::handshake_revisions[0]},
        {"capabilities", capabilities()},
        {"serverInfo", mcp::identity()}}));
  } else if (request.method == "ping") {
    return answer("{}");
  }
  throw McpRefusal(mcp::code::no_method, "there is no method " + common::quoted(request.method),
                   404);
}

void McpServer::subscribe(const Request& request) {
  const bool wants_changes =
      plugbay::flag_at(json_at(request.params, "notifications"), "toolsListChanged");
  const std::string agreed = common::with_member(
      "{}", "notifications", wants_changes ? R"({"toolsListChanged":true})" : "{}");
  request.outlet->notify(mcp::request_text({}, "notifications/subscriptions/acknowledged",
                                           of_subscription(request.id, agreed)));
  add_listener({request.outlet, request.id, wants_changes});
}

void McpServer::listen(const OutletPtr& outlet) {
  // Each notification may go on only one of a session's streams.
  for (auto& [serial, other] : listeners_) {
    if (other.id.empty() && !outlet->session.empty() && other.outlet->session == outlet->session)
      other.wants_changes = false;
  }
  add_listener({outlet, {}, true});
}

void McpServer::add_listener(Listener listener) {
  const std::uint64_t serial = ++last_serial_;
  listener.outlet->when_gone([this, serial] { listeners_.erase(serial); });
  listeners_.emplace(serial, std::move(listener));
}

void McpServer::end_session(const std::string& session) {
  std::erase_if(listeners_, [&session](const auto& entry) {
    const bool is_its = entry.second.outlet->session == session;
    if (is_its) entry.second.outlet->pass(true);
    return is_its;
  });
  for (auto next = calls_.begin(); next != calls_.end();) {
    const auto call = next++;
    if (call->second->outlet->session == session) cancel(call->first);
  }
}

void McpServer::end_all_listening() {
  for (const auto& [serial, listener] : std::exchange(listeners_, {})) {
    listener.id.empty()
        ? listener.outlet->pass(true)
        : listener.outlet->answer(result_for(listener.id, of_subscription(listener.id), true), 200);
  }
}

void McpServer::refresh() {
  const Catalog before = std::exchange(catalog_, Catalog(door_));
  if (before.listing == catalog_.listing && before.builds == catalog_.builds) return;
  for (const auto& [serial, listener] : listeners_) {
    if (!listener.wants_changes) continue;
    listener.outlet->notify(mcp::request_text(
        {}, mcp::list_changed, listener.id.empty() ? "" : of_subscription(listener.id)));
  }
}

}  // namespace gateway
