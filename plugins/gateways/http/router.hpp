#pragma once

#include "gateways/http/guard.hpp"

namespace gateway {

struct Route {
  std::string_view method;
  std::string_view pattern;  // with at most one part in braces
  Access access;
  std::function<void(const ExchangePtr&, const std::string& argument)> serve;
};

struct Match {
  const Route* route;
  std::string argument;
};

// Throws a Refusal if there is none.
Match find_route(const std::vector<Route>& routes, Exchange& exchange);

}  // namespace gateway
