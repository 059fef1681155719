#include "sources/follow/tail.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "common/text.hpp"

namespace follow {
namespace {

constexpr std::int64_t telling_bytes = 1024;
constexpr std::int64_t usual_step = 16 << 10;
// A longer line comes in pieces.
constexpr std::int64_t longest_line = 1 << 20;

std::int64_t size_of(std::ifstream& stream) {
  stream.clear();
  return stream.seekg(0, std::ios::end).tellg();
}

std::string bytes_at(std::ifstream& stream, std::int64_t offset, std::int64_t most) {
  std::string bytes(
      static_cast<std::size_t>(std::clamp<std::int64_t>(size_of(stream) - offset, 0, most)), '\0');
  stream.seekg(offset).read(bytes.data(), std::ssize(bytes));
  bytes.resize(static_cast<std::size_t>(stream.gcount()));
  return bytes;
}

std::int64_t digest_of(std::ifstream& stream, std::int64_t offset) {
  const std::string head = bytes_at(stream, 0, std::min(offset, telling_bytes));
  return head.empty() ? 0 : static_cast<std::int64_t>(XXH64(head.data(), head.size(), 0) >> 1U);
}

}  // namespace

Tail::Tail(std::filesystem::path file, std::optional<Position> position)
    : file_(std::move(file)),
      stream_(file_, std::ios::binary),
      position_(position.value_or(Position())) {
  if (position || !stream_) return;
  const std::int64_t from = std::max<std::int64_t>(0, size_of(stream_) - longest_line);
  move_to(from + static_cast<std::int64_t>(bytes_at(stream_, from, longest_line).rfind('\n') + 1));
}

void Tail::move_to(std::int64_t offset) {
  position_ = {offset, digest_of(stream_, offset)};
}

bool Tail::is_at(std::ifstream& stream) const {
  return size_of(stream) >= position_.offset &&
         digest_of(stream, position_.offset) == position_.digest;
}

std::string Tail::take(bool is_last) {
  std::string lines = bytes_at(stream_, position_.offset, usual_step);
  if (lines.find('\n') == std::string::npos)
    lines = bytes_at(stream_, position_.offset, longest_line);
  const std::size_t whole = lines.rfind('\n') + 1;
  if (whole > 0 || (!is_last && std::ssize(lines) < longest_line)) lines.resize(whole);
  const bool is_first = position_.offset == 0;
  move_to(position_.offset + std::ssize(lines));
  return is_first ? std::string(common::without_bom(lines)) : lines;
}

std::string Tail::read() {
  std::ifstream named(file_, std::ios::binary);
  const bool is_replaced = named && !is_at(named);
  // What was added before it was moved away comes first.
  if (stream_.is_open() && is_at(stream_)) {
    if (std::string lines = take(is_replaced); !lines.empty() || !named.is_open()) return lines;
  }
  if (!named.is_open()) return {};
  if (is_replaced) position_ = {};
  stream_ = std::move(named);
  return take(false);
}

}  // namespace follow
