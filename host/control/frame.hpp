// The control channel's unit: two little-endian 32-bit sizes, a JSON header, and a raw body.
#pragma once

#include <optional>
#include <plugbay/json.hpp>
#include <string>
#include <string_view>

#include "platform/local_channel.hpp"

namespace plugbay::control {

// An upgrade can leave an older host running, and sdk/python speaks it too.
constexpr std::int64_t protocol_version = 2;

struct Frame {
  JsonObject header = {};
  std::string body = {};

  // Each gives an empty value for a key that is missing or of another type.
  std::string_view text(std::string_view key) const;
  std::int64_t number(std::string_view key) const;
  bool flag(std::string_view key) const;
};

// False if the other end has gone.
bool write_frame(platform::LocalStream& stream, const JsonObject& header,
                 std::string_view body = {});
// Nothing if the other end has gone. Throws if what comes is not a frame.
std::optional<Frame> read_frame(platform::LocalStream& stream);

}  // namespace plugbay::control
