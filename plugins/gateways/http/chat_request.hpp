#pragma once

#include <plugbay/protocols/directory.hpp>
#include <plugbay/protocols/model.hpp>

#include "gateways/http/answers.hpp"

namespace gateway {

// A request to /v1/chat/completions. Each member throws a Refusal.
struct ChatRequest {
  explicit ChatRequest(const Json& body);

  // For an agent: the last user message, and the metadata that holds what came before it.
  std::string question() const;
  std::string metadata() const;

  std::string model;
  bool streams = false;
  bool streams_usage = false;
  plugbay::model::Request conversation;
};

}  // namespace gateway
