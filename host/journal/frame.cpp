#include "journal/frame.hpp"

#include <atomic>
#include <cstring>
#include <plugbay/error.hpp>

#include "text/text.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace plugbay::journal {
namespace {

// Mixing in the offset keeps a frame inside some payload from passing for a real one.
std::uint32_t checksum(std::string_view record, std::uint64_t offset) {
  // The same hash either way, but only that of a short record is worth inlining.
  const bool is_short = record.size() > 16 && record.size() <= 128;
  return static_cast<std::uint32_t>(
      (is_short ? XXH3_64bits(record.data(), record.size()) : text::stable_hash(record)) ^ offset);
}

// With its size known, the hash is a few instructions.
[[gnu::flatten]] std::uint32_t checksum(std::uint64_t record, std::uint64_t offset) {
  return static_cast<std::uint32_t>(XXH3_64bits(&record, sizeof record) ^ offset);
}

void write_frame_header(char* frame, std::size_t record_size, std::uint32_t sum) {
  std::memcpy(frame + sizeof(std::uint32_t), &sum, sizeof sum);
  std::atomic_ref(*reinterpret_cast<std::uint32_t*>(frame))
      .store(static_cast<std::uint32_t>(record_size), std::memory_order_release);
}

template <class Word = std::uint32_t>
Word word_at(std::string_view bytes, std::size_t offset = 0) {
  Word word = 0;
  std::memcpy(&word, bytes.data() + offset, sizeof word);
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
      version == 0 || version > format_version) {
    throw Error(Status::journal_failed, "has format version " + std::to_string(version) +
                                            ", and this Plugbay reads up to version " +
                                            std::to_string(format_version));
  }
}

void seal_frame(std::span<char> segment, std::size_t offset, std::size_t record_size) {
  char* const frame = &segment[offset];
  write_frame_header(frame, record_size,
                     checksum({frame + frame_header_size, record_size}, offset));
}

void write_word_frame(std::span<char> segment, std::size_t offset, std::uint64_t record) {
  std::memcpy(&segment[offset + frame_header_size], &record, sizeof record);
  write_frame_header(&segment[offset], sizeof record, checksum(record, offset));
}

std::size_t claimed_size(std::string_view bytes) {
  return bytes.size() < frame_header_size ? 0 : word_at(bytes);
}

std::string_view open_frame(std::string_view bytes, std::uint64_t offset) {
  const std::size_t size = claimed_size(bytes);
  if (size == 0 || size > bytes.size() - frame_header_size) return {};
  const std::string_view record(bytes.data() + frame_header_size, size);
  const std::uint32_t sum = size == sizeof(std::uint64_t)
                                ? checksum(word_at<std::uint64_t>(record), offset)
                                : checksum(record, offset);
  return sum == word_at(bytes, sizeof(std::uint32_t)) ? record : std::string_view();
}

}  // namespace plugbay::journal
