// What a message carries, and how it is sent.
#pragma once

#include <plugbay/abi.h>

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace plugbay {

using Duration = std::chrono::nanoseconds;

enum class Content : std::int32_t {
  text = PLUGBAY_TEXT,
  binary = PLUGBAY_BINARY,
  json = PLUGBAY_JSON,
  event = PLUGBAY_EVENT,
};

enum class Priority : std::int32_t {
  low = PLUGBAY_LOW,
  normal = PLUGBAY_NORMAL,
  high = PLUGBAY_HIGH,
  urgent = PLUGBAY_URGENT,
};

// An agent that is sent the event of this name finishes its earlier mail, then stops.
constexpr std::string_view shutdown_event = "shutdown";

constexpr plugbay_bytes to_abi(std::string_view text) {
  return {text.data(), text.size()};
}

constexpr std::string_view view(plugbay_bytes bytes) {
  return {bytes.data, static_cast<std::size_t>(bytes.size)};
}

// An argument type: like a string_view, it borrows what it is made from, except a temporary string.
// It has constructors because g++ 12 frees aggregate temporaries twice inside a co_await.
class Payload {
 public:
  Payload() = default;
  Payload(std::string_view text) : borrowed_(text) {}
  Payload(const char* text) : borrowed_(text) {}
  Payload(const std::string& text) : borrowed_(text) {}
  Payload(std::string&& text) : owned_(std::move(text)) {}

  static Payload binary(Payload bytes) { return as(Content::binary, std::move(bytes)); }
  static Payload json(Payload text) { return as(Content::json, std::move(text)); }
  static Payload event(std::string_view name, Payload detail = "") {
    return as(Content::event, std::move(detail), name);
  }
  static Payload as(Content content, Payload payload, std::string_view name = {}) {
    payload.content_ = content;
    payload.name_ = name;
    return payload;
  }

  std::string_view bytes() const { return owned_.empty() ? borrowed_ : owned_; }
  std::string_view name() const { return name_; }
  Content content() const { return content_; }

 private:
  std::string owned_;
  std::string_view borrowed_;
  std::string_view name_;
  Content content_ = Content::text;
};

// Holds nothing that needs freeing, so it is safe to write inside a co_await.
struct Options {
  Priority priority = Priority::normal;
  Duration timeout = Duration::zero();    // zero: the default for a request, none for a plain send
  std::string_view type = {};             // the task's type, which the receiver reads as name()
  std::string_view metadata = {};         // a JSON object
  const plugbay_origin* cause = nullptr;  // continue this trace, not the current one
};

inline plugbay_outgoing to_abi(std::string_view to, const Payload& payload, const Options& options,
                               std::uint32_t flags = 0) {
  plugbay_outgoing outgoing{};
  outgoing.size = sizeof outgoing;
  outgoing.flags = flags;
  outgoing.to = to_abi(to);
  outgoing.payload = to_abi(payload.bytes());
  outgoing.name = to_abi(options.type.empty() ? payload.name() : options.type);
  outgoing.metadata = to_abi(options.metadata);
  outgoing.content = static_cast<std::int32_t>(payload.content());
  outgoing.priority = static_cast<std::int32_t>(options.priority);
  outgoing.timeout = options.timeout.count();
  outgoing.cause = options.cause;
  return outgoing;
}

}  // namespace plugbay
