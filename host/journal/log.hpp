#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "journal/frame.hpp"
#include "journal/records.hpp"
#include "journal/store.hpp"
#include "kernel/prefetch.hpp"
#include "kernel/spin_lock.hpp"

namespace plugbay::journal {

// Saves what is still needed of the present run's segments, before they are trimmed.
class Keeper {
 public:
  virtual ~Keeper() = default;

  // The segments up to this one will soon have to go.
  virtual void prepare(std::uint64_t index) = 0;
  // Waits until it has, and throws if it cannot. False if it has been stopped.
  virtual bool has_kept(std::uint64_t index) = 0;
};

// An append-only series of records, trimmed to a size by whole segments. Failures are thrown, and
// after one, nothing more can be appended.
class Log final : public Source {
 public:
  // It goes on after the segment `last`, or the last of that run in the store.
  Log(std::unique_ptr<Store> store, SegmentId last, std::uint64_t keep, Keeper* keeper);

  // Holds the log, so that what it writes lies together.
  class Pen {
   public:
    explicit Pen(Log& log) : log_(log), lock_(log.mutex_) {}

    // Differs from that of the segment before, and from zero once one is open.
    std::uint32_t segment() const { return static_cast<std::uint32_t>(log_.index_); }
    bool has_room(std::size_t frames) const { return log_.used_ + frames <= log_.memory_.size(); }
    void make_room(std::size_t frames) {
      if (!has_room(frames)) log_.roll(frames);
    }

    // Later segments may be twice the size.
    void widen() { log_.is_wide_ = true; }

    // These need room.
    template <class Record>
    void write(const Record& record) {
      log_.write(record);
    }
    void write_word(std::uint64_t record) {
      write_word_frame(log_.memory_,
                       std::exchange(log_.used_, log_.used_ + frame_size(sizeof record)), record);
    }
    char* next_record() const { return log_.next_record(); }
    void seal(std::size_t record_size) {
      kernel::prefetch<2>(next_record(), 1024);
      log_.seal_record(record_size);
    }

   private:
    Log& log_;
    std::lock_guard<kernel::SpinLock> lock_;
  };

  template <class Record>
  void append(const Record& record) {
    append_all(1, [only = &record](std::size_t) -> const Record& { return *only; });
  }
  // These lie together in one segment.
  template <class RecordAt>
  void append_all(std::size_t count, const RecordAt& record_at) {
    std::size_t total = 0;
    for (std::size_t i = 0; i < count; ++i)
      total += frame_size(encode(record_at(i), CountingSink()).size);
    Pen pen(*this);
    pen.make_room(total);
    for (std::size_t i = 0; i < count; ++i) pen.write(record_at(i));
  }

  // Opens a segment, so that a failure shows before anything is accepted.
  void begin();
  // Returns once all that was appended before the call is on disk. Callers share one sync.
  void sync();
  void close();

  std::vector<SegmentId> list() const override;
  std::optional<std::string> read(SegmentId id, std::uint64_t offset,
                                  std::size_t limit) const override;

 private:
  template <class Record>
  void write(const Record& record) {
    char* const start = next_record();
    seal_record(static_cast<std::size_t>(encode(record, MemorySink{start}).next - start));
  }
  char* next_record() const { return &memory_[used_ + frame_header_size]; }
  void seal_record(std::size_t size) {
    seal_frame(memory_, std::exchange(used_, used_ + frame_size(size)), size);
  }
  void roll(std::size_t needed);
  std::uint64_t usual_size() const;
  void open_next(std::size_t needed);
  void seal();
  void trim(std::uint64_t incoming);
  void plan_trimming(std::uint64_t incoming);

  const std::unique_ptr<Store> store_;
  const std::uint64_t run_;
  const std::uint64_t keep_;
  Keeper* const keeper_;

  mutable kernel::SpinLock mutex_;
  std::map<SegmentId, std::uint64_t> sealed_;  // and their sizes
  std::uint64_t total_size_ = 0;
  std::uint64_t index_;
  std::uint64_t opened_ = 0;
  std::uint64_t prepared_ = 0;
  std::chrono::steady_clock::time_point opened_at_;
  bool is_fast_ = false;
  bool is_wide_ = false;
  std::span<char> memory_;
  std::size_t used_ = 0;
  std::string why_closed_;

  std::mutex sync_mutex_;
  std::pair<std::uint64_t, std::size_t> synced_;  // index and offset
};

}  // namespace plugbay::journal
