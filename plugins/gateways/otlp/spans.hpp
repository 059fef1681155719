#pragma once

#include "gateways/common/door.hpp"

namespace telemetry {

using plugbay::Json;
using plugbay::JsonArray;
using plugbay::JsonObject;

JsonObject attribute(std::string_view key, const Json& value);

// Makes OTLP spans of the journal's messages: one for each request, and a moment for plain mail.
class Spans {
 public:
  // `facts_of` gives what the host's "agent" operation does, or null.
  Spans(std::function<const Json&(std::string_view)> facts_of, bool with_payloads)
      : facts_of_(std::move(facts_of)), with_payloads_(with_payloads) {}

  void take(const plugbay_message& message);

  JsonArray ended;

 private:
  struct Span {
    JsonObject fields;
    JsonArray attributes = {};
    bool is_model = false;

    void set(std::string_view key, const auto& value) {
      attributes.emplace_back(attribute(key, Json(value)));
    }
  };

  void name_request(Span& span, const plugbay_message& request) const;
  void take_reply(const plugbay_message& reply);
  void end(Span span, const plugbay_message& last);

  std::function<const Json&(std::string_view)> facts_of_;
  bool with_payloads_;
  std::map<plugbay::Id, Span> open_;
};

}  // namespace telemetry
