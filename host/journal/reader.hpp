#pragma once

#include <functional>
#include <optional>
#include <string>

#include "journal/frame.hpp"
#include "journal/raw_record.hpp"
#include "journal/store.hpp"

namespace plugbay::journal {

struct Position {
  SegmentId segment;
  std::uint64_t offset = 0;

  friend auto operator<=>(const Position&, const Position&) = default;
};

// Reads a log's records in order, a piece at a time, even while a host is writing to it.
class Reader {
 public:
  struct Options {
    std::uint64_t run = 0;  // zero for the latest
    bool all_runs = false;
    // Only the segments between these.
    std::uint64_t after = 0;
    std::uint64_t through = UINT64_MAX;
    bool must_be_whole = false;  // a missing segment is lost, not trimmed
    bool live = false;           // a record that is half there is being written, not torn
    // Told of trimmed stretches and torn tails.
    std::function<void(const std::string&)> notice = [](const std::string&) {};
  };

  Reader(const Source& source, Options options);

  // Nothing at the end, which a later call may find has moved on. By then it has given all that was
  // written before this pass began. Throws on damage.
  std::optional<RawRecord> next();
  // The same for a reader that knows MovedOn records, which next() splits. Empty at the end.
  std::string_view next_stored() {
    const std::string_view record = take_frame();
    if (record.empty() || Glossary::is_definition(RawRecord{record}.stored_kind())) [[unlikely]]
      return next_after(record);
    return record;
  }
  const Glossary* glossary() const { return glossary_.get(); }
  // Just past the last record.
  Position position() const { return {segment_, offset_}; }

 private:
  std::optional<SegmentId> following();
  void enter(SegmentId segment);
  bool read_header();
  // Empty if no whole frame has been read in.
  std::string_view take_frame() {
    const std::string_view record = open_frame(unread_, offset_);
    const std::size_t size = record.empty() ? 0 : frame_size(record.size());
    offset_ += size;
    unread_.remove_prefix(std::min(unread_.size(), size));
    return record;
  }
  std::string_view next_after(std::string_view record);
  bool read_on();
  bool refill();
  bool check_tail(bool sealed);
  bool end_at_lost_data(std::string_view how);
  [[noreturn]] void damaged(std::string_view how) const;

  const Source& source_;
  Options options_;
  std::vector<SegmentId> segments_;
  SegmentId segment_;
  std::uint64_t offset_ = 0;
  std::shared_ptr<Glossary> glossary_;
  ShortHead half_ = {};  // of a MovedOn
  std::optional<ShortHead> second_half_;
  std::string buffer_;
  std::string_view unread_;
  struct {
    bool has_listed = false;
    bool has_read = false;
  } pass_;  // since the last end
  bool entered_ = false;
  bool gone_ = false;
  bool ended_ = false;
};

}  // namespace plugbay::journal
