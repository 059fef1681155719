#include "gateways/http/guard.hpp"

#include "gateways/http/answers.hpp"
#include "gateways/http/tokens.hpp"

namespace gateway {
namespace {

std::string without_port(const std::string& host) {
  if (host.starts_with('[')) return host.substr(1, host.find(']') - 1);
  return host.substr(0, host.find(':'));
}

bool is_listed(const std::vector<std::string>& list, std::string_view wanted) {
  return std::ranges::any_of(list, [wanted](const std::string& each) {
    return common::lower(common::trimmed(each, "/")) == wanted;
  });
}

}  // namespace

void Guard::check_source(Exchange& exchange) const {
  const std::string host = common::lower(exchange.header("host").value_or(""));
  const std::string name = without_port(host);
  if (name != "localhost" && !is_ip_address(name) && !is_listed(settings_.hosts, name))
    throw Refusal(403, "the Host " + common::quoted(name) + " is not among the gateway's `hosts`");
  const std::optional<std::string_view> given = exchange.header("origin");
  const std::string origin = common::lower(given.value_or(""));
  if (!given || origin == "http://" + host || origin == "https://" + host) return;
  if (!is_listed(settings_.origins, origin))
    throw Refusal(403,
                  "the Origin " + common::quoted(origin) + " is not among the gateway's `origins`");
  exchange.add_header("Access-Control-Allow-Origin", origin);
  exchange.add_header("Access-Control-Expose-Headers", "Mcp-Session-Id, Retry-After, traceparent");
}

void Guard::check_token(Exchange& exchange, Access needed) const {
  if (needed == Access::anyone || !settings_.require_token) return;
  constexpr std::string_view scheme = "bearer ";
  const std::string_view given = exchange.header("authorization").value_or("");
  if (common::lower(given.substr(0, scheme.size())) == scheme) {
    const std::string_view token = common::trimmed(given.substr(scheme.size()));
    if (is_same_token(token, common::trimmed(settings_.token))) return;
    if (is_same_token(token, common::trimmed(settings_.client_token))) {
      if (needed == Access::client) return;
      throw Refusal(403, "the client_token opens only /mcp and /v1");
    }
  }
  exchange.add_header("WWW-Authenticate", "Bearer");
  throw Refusal(401, given.empty() ? "send the gateway's token, as `Authorization: Bearer TOKEN`"
                                   : "that is not the gateway's token");
}

}  // namespace gateway
