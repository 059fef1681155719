#include "journal/reader.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace plugbay::journal {
namespace {

// Small enough for the heap to reuse, and to stay in the cache.
constexpr std::size_t piece_size = 120U << 10U;
constexpr std::size_t sector_size = 512;
// A search tries every position, so it passes over what claims to be long: it would take the
// square.
constexpr std::size_t longest_sought = 4096;

bool all_zero(std::string_view bytes) {
  return bytes.find_first_not_of('\0') == std::string_view::npos;
}

// Whether a whole record that the test likes lies anywhere in these bytes.
template <class Test>
bool holds_record(std::string_view bytes, std::uint64_t offset, const Test& likes) {
  std::size_t long_bytes_left = 4 * bytes.size();
  for (std::size_t at = 0; at < bytes.size();) {
    const std::size_t size = claimed_size(bytes.substr(at));
    const bool is_tried =
        size <= longest_sought || (size <= bytes.size() - at && size <= long_bytes_left);
    if (is_tried && size > longest_sought) long_bytes_left -= size;
    const std::string_view record = is_tried ? open_frame(bytes.substr(at), offset + at) : "";
    if (!record.empty() && likes(RawRecord{record})) return true;
    at += record.empty() ? frame_alignment : frame_size(record.size());
  }
  return false;
}

// A power cut leaves each sector as it once was: written up to some point, and zeros from there.
bool has_unwritten_sector(std::string_view rest, std::uint64_t offset) {
  const std::size_t extent = frame_size(claimed_size(rest));
  for (std::size_t end = sector_size - offset % sector_size;
       end < extent + sector_size && end <= rest.size(); end += sector_size) {
    const std::size_t span = std::min<std::size_t>(end, 16);
    if (all_zero(rest.substr(end - span, span))) return true;
  }
  return extent > rest.size() || all_zero(rest);
}

}  // namespace

Reader::Reader(const Source& source, Options options)
    : source_(source), options_(std::move(options)), segments_(source.list()) {
  segment_ = {options_.run, options_.after};
  if (segment_.run == 0 && !options_.all_runs && !segments_.empty())
    segment_.run = segments_.back().run;
}

std::optional<RawRecord> Reader::next() {
  if (second_half_) {
    half_ = *std::exchange(second_half_, std::nullopt);
  } else {
    const RawRecord record{next_stored(), glossary()};
    if (record.bytes.empty()) return std::nullopt;
    if (record.stored_kind() != RecordKind::moved_on) return record;
    const auto both = fixed_at<MovedOn>(record.bytes);
    half_ = both.handled();
    second_half_ = both.taken();
  }
  return RawRecord{half_.bytes(), glossary()};
}

[[gnu::noinline]] std::string_view Reader::next_after(std::string_view record) {
  for (; !record.empty() || read_on(); record = take_frame()) {
    if (record.empty()) continue;
    if (!Glossary::is_definition(RawRecord{record}.stored_kind())) return record;
    try {
      glossary_->define(record);
    } catch (const Error& error) {
      offset_ -= frame_size(record.size());
      damaged(error.what());
    }
  }
  return {};
}

// True if there is another frame, in this segment or a later one.
bool Reader::read_on() {
  while (!ended_) {
    if (refill()) return true;
    // Looked for first: once a later segment exists, a last reading of this one is final.
    const std::optional<SegmentId> later = following();
    if (entered_ && !gone_ && (later || !options_.live)) {
      if (refill()) return true;
      const bool sealed =
          (later && later->run == segment_.run) || segment_.index == options_.through;
      if (!check_tail(sealed)) break;
    }
    if (!later || later->index > options_.through) break;
    enter(*later);
  }
  pass_ = {};
  return false;
}

std::optional<SegmentId> Reader::following() {
  if (segments_.empty() || segments_.back() <= segment_) {
    // A host that writes faster than this reads would never let it end.
    if (options_.live && pass_.has_listed && pass_.has_read) return std::nullopt;
    segments_ = source_.list();
    pass_.has_listed = true;
  }
  const auto later = std::ranges::upper_bound(segments_, segment_);
  if (later == segments_.end()) return std::nullopt;
  const bool wanted = options_.all_runs || segment_.run == 0 || later->run == segment_.run;
  return wanted ? std::optional(*later) : std::nullopt;
}

void Reader::enter(SegmentId segment) {
  const std::uint64_t expected = segment.run == segment_.run ? segment_.index + 1 : 1;
  if (segment.index != expected || gone_) {
    if (options_.must_be_whole) {
      segment_.index = gone_ ? segment_.index : expected;
      offset_ = 0;
      damaged("it is missing");
    }
    options_.notice(fmt::format("older records of run {} were trimmed to stay within journal.keep",
                                segment.run));
  }
  segment_ = segment;
  offset_ = 0;
  unread_ = {};
  glossary_ = std::make_shared<Glossary>();
  entered_ = true;
  gone_ = false;
}

bool Reader::read_header() {
  const std::optional<std::string> header = source_.read(segment_, 0, segment_header_size);
  gone_ = !header;
  if (!header || header->size() < segment_header_size ||
      all_zero(header->substr(0, segment_magic.size())))
    return false;
  try {
    check_segment_header(*header);
  } catch (const Error& error) {
    throw Error(error.status(), segment_.file_name() + " " + error.what());
  }
  offset_ = segment_header_size;
  return true;
}

// True if a whole record now lies at the reading position.
bool Reader::refill() {
  unread_ = {};
  if (!entered_ || (offset_ == 0 && !read_header())) return false;
  std::optional<std::string> piece = source_.read(segment_, offset_, piece_size);
  if (piece && frame_size(claimed_size(*piece)) > piece_size) {
    piece = source_.read(segment_, offset_, frame_size(claimed_size(*piece)));
  }
  gone_ = !piece;
  buffer_ = std::move(piece).value_or("");
  unread_ = buffer_;
  const bool has_record = !open_frame(unread_, offset_).empty();
  pass_.has_read = pass_.has_read || has_record;
  return has_record;
}

// Returns whether reading goes on with the next segment.
bool Reader::check_tail(bool sealed) {
  const std::string rest = source_.read(segment_, offset_, max_record_size).value_or("");
  if (rest.empty() || (!sealed && all_zero(rest))) return true;
  if (!sealed && !holds_record(rest, offset_, [](RawRecord) { return true; })) {
    options_.notice(fmt::format("{} ends in a record that was cut off at byte {}; it is left out",
                                segment_.file_name(), offset_));
    return true;
  }
  constexpr std::string_view how = "a record does not match its checksum, and whole ones follow it";
  if (segment_.index == options_.through || !has_unwritten_sector(rest, offset_)) damaged(how);
  if (!sealed && frame_size(claimed_size(rest)) > rest.size()) damaged(how);
  return end_at_lost_data(how);
}

// Pages reach the disk in any order, so a power cut can leave a hole. But not in what was synced.
bool Reader::end_at_lost_data(std::string_view how) {
  const auto covers_hole = [this](RawRecord record) {
    if (!record.is<Noted>()) return false;
    const kernel::Note note = record.as<Noted>().note;
    const Position synced{{segment_.run, static_cast<std::uint64_t>(note.first)},
                          static_cast<std::uint64_t>(note.second)};
    return note.kind == kernel::Note::Kind::synced && synced > position();
  };
  for (const SegmentId id : source_.list()) {
    if (id < segment_ || id.run != segment_.run) continue;
    const std::uint64_t from = id == segment_ ? offset_ : 0;
    if (holds_record(source_.read(id, from, max_record_size).value_or(""), from, covers_hole))
      damaged(how);
  }
  options_.notice(
      fmt::format("{} lost data at byte {} that had not been synced, as in a power cut; what "
                  "follows is left out",
                  segment_.file_name(), offset_));
  ended_ = !options_.all_runs;
  return !ended_;
}

void Reader::damaged(std::string_view how) const {
  throw Error(Status::journal_failed,
              fmt::format("{} is damaged at byte {}: {}", segment_.file_name(), offset_, how));
}

}  // namespace plugbay::journal
