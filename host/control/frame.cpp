#include "control/frame.hpp"

#include <array>
#include <cstring>

namespace plugbay::control {
namespace {

constexpr std::uint32_t largest_header = 1U << 20U;
constexpr std::uint32_t largest_body = 1U << 30U;
constexpr std::size_t read_step = 1U << 20U;

using Sizes = std::array<std::uint32_t, 2>;

// Grows as bytes arrive, so that a claimed size alone costs nothing.
bool read_into(platform::LocalStream& stream, std::string& bytes, std::size_t size) {
  while (bytes.size() < size) {
    const std::size_t had = bytes.size();
    bytes.resize(std::min(size, had + read_step));
    if (!stream.read_exactly(std::span(bytes).subspan(had))) return false;
  }
  return true;
}

}  // namespace

std::string_view Frame::text(std::string_view key) const {
  const Json* value = header.if_contains(key);
  return value != nullptr && value->is_string() ? std::string_view(value->get_string()) : "";
}

std::int64_t Frame::number(std::string_view key) const {
  const Json* value = header.if_contains(key);
  return value != nullptr && value->is_int64() ? value->get_int64() : 0;
}

bool Frame::flag(std::string_view key) const {
  const Json* value = header.if_contains(key);
  return value != nullptr && *value == true;
}

bool write_frame(platform::LocalStream& stream, const JsonObject& header, std::string_view body) {
  std::string bytes(sizeof(Sizes), '\0');
  bytes += boost::json::serialize(header);
  const Sizes sizes{static_cast<std::uint32_t>(bytes.size() - sizeof(Sizes)),
                    static_cast<std::uint32_t>(body.size())};
  std::memcpy(bytes.data(), sizes.data(), sizeof sizes);
  return stream.write(bytes) && stream.write(body);
}

std::optional<Frame> read_frame(platform::LocalStream& stream) {
  Sizes sizes{};
  if (!stream.read_exactly({reinterpret_cast<char*>(sizes.data()), sizeof sizes}))
    return std::nullopt;
  if (sizes[0] > largest_header || sizes[1] > largest_body) {
    throw Error(Status::too_large, "a control frame is past its size limit");
  }
  std::string header;
  Frame frame;
  if (!read_into(stream, header, sizes[0]) || !read_into(stream, frame.body, sizes[1]))
    return std::nullopt;
  Json parsed = parse_json(header);
  if (!parsed.is_object())
    throw Error(Status::invalid, "a control frame's header is not an object");
  frame.header = std::move(parsed.get_object());
  return frame;
}

}  // namespace plugbay::control
