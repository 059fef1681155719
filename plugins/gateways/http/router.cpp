#include "gateways/http/router.hpp"

#include <charconv>

#include "gateways/http/answers.hpp"

namespace gateway {
namespace {

std::string unescaped(std::string_view part) {
  std::string text;
  for (std::size_t at = 0; at < part.size(); ++at) {
    const char* const digits = part.data() + at + 1;
    unsigned char code = 0;
    const bool is_escape = part[at] == '%' && at + 2 < part.size() &&
                           std::from_chars(digits, digits + 2, code, 16).ptr == digits + 2;
    text += is_escape ? static_cast<char>(code) : part[at];
    if (is_escape) at += 2;
  }
  return common::with_valid_utf8(text);
}

std::optional<std::string> argument_in(std::string_view path, std::string_view pattern) {
  const std::size_t start = pattern.find('{');
  if (start == pattern.npos) return path == pattern ? std::optional(std::string()) : std::nullopt;
  const std::string_view end = pattern.substr(pattern.find('}') + 1);
  if (path.size() <= start + end.size() || !path.starts_with(pattern.substr(0, start)) ||
      !path.ends_with(end))
    return std::nullopt;
  const std::string_view part = path.substr(start, path.size() - start - end.size());
  return part.find('/') == part.npos ? std::optional(unescaped(part)) : std::nullopt;
}

}  // namespace

Match find_route(const std::vector<Route>& routes, Exchange& exchange) {
  std::vector<std::string_view> allowed;
  for (const Route& route : routes) {
    std::optional<std::string> argument = argument_in(exchange.path, route.pattern);
    if (!argument) continue;
    exchange.route = route.pattern;
    if (route.method == exchange.method || (route.method == "GET" && exchange.method == "HEAD"))
      return {&route, std::move(*argument)};
    allowed.push_back(route.method);
  }
  if (allowed.empty())
    throw Refusal(404,
                  "there is nothing at " + common::quoted(exchange.path) + "; see /openapi.json");
  exchange.add_header("Allow", common::joined(allowed, ", "));
  throw Refusal(405, "this path takes " + common::joined(allowed, " or "));
}

}  // namespace gateway
