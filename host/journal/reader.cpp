#include "journal/reader.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "journal/frame.hpp"
#include "text/text.hpp"

namespace plugbay::journal {
namespace {

constexpr std::size_t piece_size = 256U << 10U;

bool all_zero(std::string_view bytes) {
  return bytes.find_first_not_of('\0') == std::string_view::npos;
}

}  // namespace

Reader::Reader(const Source& source, Options options)
    : source_(source), options_(std::move(options)) {
  const std::vector<SegmentId> segments = source_.list();
  if (!options_.all_runs && !segments.empty()) segment_.run = segments.back().run;
}

std::optional<RawRecord> Reader::next() {
  while (true) {
    if (const auto record = take_frame()) return record;
    if (refill()) continue;
    // Looked for first: once a later segment exists, a last reading of this one is final.
    const std::optional<SegmentId> later = following();
    if (segment_.index != 0 && !gone_ && (later || !options_.live)) {
      if (refill()) continue;
      check_tail(later && later->run == segment_.run);
    }
    if (!later) return std::nullopt;
    enter(*later);
  }
}

std::optional<SegmentId> Reader::following() const {
  const std::vector<SegmentId> segments = source_.list();
  const auto later = std::ranges::upper_bound(segments, segment_);
  if (later == segments.end()) return std::nullopt;
  const bool wanted = options_.all_runs || segment_.run == 0 || later->run == segment_.run;
  return wanted ? std::optional(*later) : std::nullopt;
}

void Reader::enter(SegmentId segment) {
  const std::uint64_t expected = segment.run == segment_.run ? segment_.index + 1 : 1;
  if (segment.index != expected || gone_) {
    options_.notice(fmt::format("older records of run {} were trimmed to stay within journal.keep",
                                segment.run));
  }
  segment_ = segment;
  offset_ = 0;
  unread_ = {};
  gone_ = false;
}

bool Reader::read_header() {
  const std::optional<std::string> header = source_.read(segment_, 0, segment_header_size);
  gone_ = !header;
  if (!header || header->size() < segment_header_size) return false;
  if (all_zero(header->substr(0, segment_magic.size()))) return false;
  if (!header->starts_with(segment_magic)) damaged("it does not begin like a journal");
  std::uint32_t version = 0;
  Decoder(std::string_view(*header).substr(segment_magic.size())).fixed(version);
  if (version != format_version) {
    throw Error(Status::journal_failed,
                fmt::format("{} has format version {}, and this Plugbay reads version {}",
                            segment_.file_name(), version, format_version));
  }
  offset_ = segment_header_size;
  return true;
}

std::optional<RawRecord> Reader::take_frame() {
  const std::optional<std::string_view> record = open_frame(unread_, offset_);
  if (!record) return std::nullopt;
  offset_ += frame_size(record->size());
  unread_.remove_prefix(std::min(unread_.size(), frame_size(record->size())));
  return RawRecord{*record};
}

// True if a whole record now lies at the reading position.
bool Reader::refill() {
  unread_ = {};
  if (segment_.index == 0 || (offset_ == 0 && !read_header())) return false;
  std::optional<std::string> piece = source_.read(segment_, offset_, piece_size);
  if (piece && frame_size(claimed_size(*piece)) > piece_size) {
    piece = source_.read(segment_, offset_, frame_size(claimed_size(*piece)));
  }
  gone_ = !piece;
  buffer_ = std::move(piece).value_or("");
  unread_ = buffer_;
  return open_frame(unread_, offset_).has_value();
}

void Reader::check_tail(bool sealed) {
  const std::string rest = source_.read(segment_, offset_, max_record_size).value_or("");
  if (rest.empty()) return;
  if (sealed) damaged("a record does not match its checksum");
  if (all_zero(rest)) return;
  for (std::size_t skip = frame_alignment; skip < rest.size(); skip += frame_alignment) {
    if (open_frame(std::string_view(rest).substr(skip), offset_ + skip)) {
      damaged("a record does not match its checksum, and whole ones follow it");
    }
  }
  options_.notice(fmt::format("{} ends in a record that was cut off at byte {}; it is left out",
                              segment_.file_name(), offset_));
}

void Reader::damaged(std::string_view how) const {
  throw Error(Status::journal_failed,
              fmt::format("{} is damaged at byte {}: {}", segment_.file_name(), offset_, how));
}

}  // namespace plugbay::journal
