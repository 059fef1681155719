#include "journal/frame.hpp"

#include <atomic>
#include <cstring>
#include <plugbay/error.hpp>

#include "text/text.hpp"

namespace plugbay::journal {
namespace {

// Mixing in the offset keeps a frame inside some payload from passing for a real one.
std::uint32_t checksum(std::string_view record, std::uint64_t offset) {
  return static_cast<std::uint32_t>(text::stable_hash(record) ^ offset);
}

std::uint32_t word_at(std::string_view bytes) {
  std::uint32_t word = 0;
  bytes.copy(reinterpret_cast<char*>(&word), sizeof word);
  return word;
}

}  // namespace

void write_segment_header(std::span<char> segment) {
  std::memcpy(&segment[segment_magic.size()], &format_version, sizeof format_version);
  std::atomic_signal_fence(std::memory_order_release);
  std::memcpy(segment.data(), segment_magic.data(), segment_magic.size());
}

void check_segment_header(std::string_view segment) {
  if (segment.size() < segment_header_size || !segment.starts_with(segment_magic)) {
    throw Error(Status::journal_failed, "is damaged at byte 0: it does not begin like a journal");
  }
  if (const std::uint32_t version = word_at(segment.substr(segment_magic.size()));
      version != format_version) {
    throw Error(Status::journal_failed, "has format version " + std::to_string(version) +
                                            ", and this Plugbay reads version " +
                                            std::to_string(format_version));
  }
}

void seal_frame(std::span<char> segment, std::size_t offset, std::size_t record_size) {
  char* const frame = &segment[offset];
  const std::uint32_t sum = checksum({frame + frame_header_size, record_size}, offset);
  std::memcpy(frame + sizeof(std::uint32_t), &sum, sizeof sum);
  std::atomic_ref(*reinterpret_cast<std::uint32_t*>(frame))
      .store(static_cast<std::uint32_t>(record_size), std::memory_order_release);
}

std::size_t claimed_size(std::string_view bytes) {
  return bytes.size() < frame_header_size ? 0 : word_at(bytes);
}

std::optional<std::string_view> open_frame(std::string_view bytes, std::uint64_t offset) {
  const std::size_t size = claimed_size(bytes);
  if (size == 0 || size > bytes.size() - frame_header_size) return std::nullopt;
  const std::string_view record = bytes.substr(frame_header_size, size);
  if (checksum(record, offset) != word_at(bytes.substr(sizeof(std::uint32_t)))) return std::nullopt;
  return record;
}

}  // namespace plugbay::journal
