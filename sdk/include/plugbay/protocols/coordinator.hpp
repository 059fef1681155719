// The Coordinator protocol. A coordinator is asked as a reasoner is, and asks its members likewise;
// these are the two replies that it adds. See docs/protocols.md.
#pragma once

#include <plugbay/protocols/reasoner.hpp>

namespace plugbay::coordinator {

constexpr std::string_view protocol = "coordinator/1";

// A member's reply that passes the question to another.
struct Handoff {
  std::string to;
  std::string note = {};

  static std::optional<Handoff> in(const reasoner::Reply& reply) {
    const Json given = reply.content == Content::json ? reply.value() : Json();
    if (text_at(given, "handoff").empty()) return std::nullopt;
    return Handoff{std::string(text_at(given, "handoff")), std::string(text_at(given, "note"))};
  }
  reasoner::Reply reply() const {
    return {to_text(JsonObject{{"handoff", to}, {"note", note}}), Content::json};
  }
};

// What several members said, by their names.
struct Gathering {
  JsonObject answers;
  JsonObject failures;

  static Gathering in(const reasoner::Reply& reply) {
    const Json given = reply.value();
    return {given.at("answers").as_object(), given.at("failures").as_object()};
  }
  reasoner::Reply reply() const {
    return {to_text(JsonObject{{"answers", answers}, {"failures", failures}}), Content::json};
  }
};

}  // namespace plugbay::coordinator
