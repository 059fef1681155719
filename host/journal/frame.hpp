// How records lie in a segment. docs/journal.md describes the format.
#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <string_view>

namespace plugbay::journal {

static_assert(std::endian::native == std::endian::little, "the format is little-endian");

constexpr std::string_view segment_magic = "PLUGBAYJ";
constexpr std::uint32_t format_version = 2;
constexpr std::size_t segment_header_size = 16;

constexpr std::size_t frame_header_size = 8;
constexpr std::size_t frame_alignment = 4;
constexpr std::size_t max_record_size = 1U << 30U;

constexpr std::size_t frame_size(std::size_t record_size) {
  return (frame_header_size + record_size + frame_alignment - 1) / frame_alignment *
         frame_alignment;
}

void write_segment_header(std::span<char> segment);

// Throws an Error that completes "FILE ...", unless this version can read it.
void check_segment_header(std::string_view segment);

// The record is already in place. Its size is stored last, so it is either whole or absent.
void seal_frame(std::span<char> segment, std::size_t offset, std::size_t record_size);

// The same for a record of 8 bytes, which this also puts in place.
void write_word_frame(std::span<char> segment, std::size_t offset, std::uint64_t record);

// The size that the frame at the start of `bytes` claims for its record; 0 if there is none.
std::size_t claimed_size(std::string_view bytes);

// The record at the start of `bytes`, which lie at `offset` in their segment. Empty unless it is
// intact.
std::string_view open_frame(std::string_view bytes, std::uint64_t offset);

}  // namespace plugbay::journal
