#pragma once

#include <functional>
#include <optional>
#include <string>

#include "journal/records.hpp"
#include "journal/store.hpp"

namespace plugbay::journal {

// Reads a log's records in order, a piece at a time, even while a host is writing to it.
class Reader {
 public:
  struct Options {
    bool all_runs = false;  // otherwise the latest
    bool live = false;      // a record that is half there is being written, not torn
    // Told of trimmed stretches and torn tails.
    std::function<void(const std::string&)> notice = [](const std::string&) {};
  };

  Reader(const Source& source, Options options);

  // Nothing at the end, which a later call may find has moved on. Throws on damage.
  std::optional<RawRecord> next();

 private:
  std::optional<SegmentId> following() const;
  void enter(SegmentId segment);
  bool read_header();
  std::optional<RawRecord> take_frame();
  bool refill();
  void check_tail(bool sealed);
  [[noreturn]] void damaged(std::string_view how) const;

  const Source& source_;
  Options options_;
  SegmentId segment_;
  std::uint64_t offset_ = 0;
  std::string buffer_;
  std::string_view unread_;
  bool gone_ = false;
};

}  // namespace plugbay::journal
