// What the routes share: reading a body, and the form of answers and errors.
#pragma once

#include "gateways/common/door.hpp"
#include "gateways/http/server.hpp"

namespace gateway {

constexpr std::string_view json_type = "application/json";

// Ends an exchange with an error.
struct Refusal : std::runtime_error {
  Refusal(int http_status, std::string_view why);
  Refusal(Status cause, std::string_view why);

  // In the form that OpenAI's clients read.
  std::string body() const;
  // In a stream that has begun, it is the last event.
  void answer(Exchange& exchange) const;

  int status;
  std::string_view code;
};

// Both throw a Refusal. An empty body is an empty object.
JsonObject object_in(const Exchange& exchange);
void allow_only(const JsonObject& body, std::initializer_list<std::string_view> keys);

// Joins the caller's trace if it names one, tells it the trace, and cancels if it leaves.
plugbay_origin send_for(Door& door, const ExchangePtr& exchange, std::string_view to,
                        const plugbay::Payload& payload, plugbay::Options options,
                        std::uint32_t flags, Door::Hearer hearer);

// Its kind, if a part is no part of the answer.
std::string aside_of(const Message& part);

}  // namespace gateway
