// /api/send and /api/ask.
#pragma once

#include "gateways/http/answers.hpp"

namespace gateway {

void serve_send(Door& door, const ExchangePtr& exchange);
void serve_ask(Door& door, const ExchangePtr& exchange);

}  // namespace gateway
