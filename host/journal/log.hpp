#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "journal/frame.hpp"
#include "journal/records.hpp"
#include "journal/store.hpp"

namespace plugbay::journal {

// An append-only series of records, trimmed to a size by whole segments. Failures are thrown.
class Log final : public Source {
 public:
  // Names the segment a record went to.
  using Place = std::uint64_t;

  Log(std::unique_ptr<Store> store, std::uint64_t run, std::uint64_t keep);

  // Each hold keeps the record's segment from being trimmed, until it is released.
  template <class Record>
  Place append(const Record& record, std::size_t holds = 0) {
    const std::lock_guard lock(mutex_);
    write(record);
    current_->holds += holds;
    return index_;
  }
  template <class Record>
  void append_and_release(const Record& record, Place place) {
    const std::lock_guard lock(mutex_);
    --(place == index_ && current_ != nullptr ? *current_ : segments_.at({run_, place})).holds;
    write(record);
  }

  // Opens the run's first segment, so that the run exists even if it stays empty.
  void begin();
  // Returns once all that was appended before the call is on disk. Callers share one sync.
  void sync();
  void close();

  std::vector<SegmentId> list() const override;
  std::optional<std::string> read(SegmentId id, std::uint64_t offset,
                                  std::size_t limit) const override;

 private:
  struct Segment {
    std::uint64_t size = 0;
    std::size_t holds = 0;
  };

  template <class Record>
  void write(const Record& record) {
    const std::size_t size = encode(record, CountingSink()).size;
    if (used_ + frame_size(size) > memory_.size()) roll(frame_size(size));
    encode(record, MemorySink{&memory_[used_ + frame_header_size]});
    seal_frame(memory_, used_, size);
    used_ += frame_size(size);
  }
  void roll(std::size_t needed);
  void seal();
  void trim(std::uint64_t incoming);

  const std::unique_ptr<Store> store_;
  const std::uint64_t run_;
  const std::uint64_t keep_;

  mutable std::mutex mutex_;
  std::map<SegmentId, Segment> segments_;
  std::uint64_t total_size_ = 0;
  std::uint64_t index_ = 0;
  Segment* current_ = nullptr;
  std::span<char> memory_;
  std::size_t used_ = 0;
  bool closed_ = false;

  std::mutex sync_mutex_;
  std::pair<std::uint64_t, std::size_t> synced_;  // index and offset
};

}  // namespace plugbay::journal
