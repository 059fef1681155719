// W3C trace context. A trace keeps its id, and a message's span has the low half of the message's.
#pragma once

#include <optional>
#include <plugbay/id.hpp>

namespace common {

inline std::string hex_of(plugbay::Id id) {
  std::string digits = id.text();
  std::erase(digits, '-');
  return digits;
}

inline std::string span_of(plugbay::Id message) {
  return hex_of(message).substr(16);
}

inline std::string traceparent_of(const plugbay_origin& origin) {
  return "00-" + hex_of(origin.trace) + "-" + span_of(origin.id) + "-01";
}

// Nothing if the header is void.
inline std::optional<plugbay_origin> cause_in(std::string_view traceparent) {
  constexpr std::string_view shape = "xx-xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx-xxxxxxxxxxxxxxxx-xx";
  if (traceparent.size() < shape.size() || traceparent.starts_with("ff")) return std::nullopt;
  // Later versions may add fields.
  const std::string_view rest = traceparent.substr(shape.size());
  if (!rest.empty() && (traceparent.starts_with("00") || rest[0] != '-')) return std::nullopt;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const std::string_view allowed = shape[i] == '-' ? "-" : "0123456789abcdef";
    if (allowed.find(traceparent[i]) == std::string_view::npos) return std::nullopt;
  }
  const auto trace = plugbay::Id::from_text(traceparent.substr(3, 32));
  const auto span = plugbay::Id::from_text(std::string(16, '0').append(traceparent, 36, 16));
  if (!trace || !span) return std::nullopt;
  return plugbay_origin{span, trace, 0, 0, 0};
}

}  // namespace common
