// /v1: the exposed agents, as models for OpenAI's clients.
#pragma once

#include "gateways/common/catalog.hpp"
#include "gateways/http/answers.hpp"

namespace gateway {

void serve_models(const Catalog& catalog, Exchange& exchange);
void serve_model(const Catalog& catalog, Exchange& exchange, std::string_view name);
void serve_chat(Door& door, const Catalog& catalog, const ExchangePtr& exchange);

}  // namespace gateway
