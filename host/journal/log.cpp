#include "journal/log.hpp"

#include <algorithm>

namespace plugbay::journal {
namespace {

// Segments start small, so that a short run costs little, and grow to an eighth of the cap.
constexpr std::uint64_t first_segment_size = 128U << 10U;
constexpr std::uint64_t largest_segment_size = 8U << 20U;
// Two are mapped at a time, so only a log that needs larger ones gets them.
constexpr std::uint64_t modest_segment_size = 2U << 20U;
constexpr std::chrono::nanoseconds fast_time_per_byte{8};

}  // namespace

Log::Log(std::unique_ptr<Store> store, SegmentId last, std::uint64_t keep, Keeper* keeper)
    : store_(std::move(store)), run_(last.run), keep_(keep), keeper_(keeper), index_(last.index) {
  for (const SegmentId id : store_->list()) {
    total_size_ += sealed_[id] = store_->size(id);
    if (id.run == run_) index_ = std::max(index_, id.index);
  }
}

void Log::begin() {
  const std::lock_guard lock(mutex_);
  roll(0);
}

// A failure is final, and every later writer hears its cause, since any of them may report first.
[[gnu::noinline]] void Log::roll(std::size_t needed) {
  if (!why_closed_.empty()) throw Error(Status::journal_failed, why_closed_);
  try {
    seal();
    open_next(needed);
  } catch (const std::exception& error) {
    why_closed_ = error.what();
    throw;
  }
}

std::uint64_t Log::usual_size() const {
  return std::min({first_segment_size << std::min<std::uint64_t>(opened_, 8),
                   is_wide_   ? 2 * largest_segment_size
                   : is_fast_ ? largest_segment_size
                              : modest_segment_size,
                   keep_ / 8});
}

void Log::open_next(std::size_t needed) {
  if (needed > max_record_size)
    throw Error(Status::journal_failed, "a record is past the limit of 1 GiB");
  const std::uint64_t size = std::max<std::uint64_t>(usual_size(), segment_header_size + needed);
  ++opened_;
  // A fast one may slow to a third before it changes back, since each change wastes a little.
  const auto now = std::chrono::steady_clock::now();
  is_fast_ = now - std::exchange(opened_at_, now) <
             fast_time_per_byte * static_cast<std::int64_t>(used_ * (is_fast_ ? 3 : 1));
  const std::uint64_t incoming = size + store_->spare_for(usual_size());
  if (keeper_ != nullptr) plan_trimming(std::min(incoming, keep_ / 8));
  trim(incoming);
  memory_ = store_->open({run_, index_ + 1}, size, usual_size());
  write_segment_header(memory_);
  used_ = segment_header_size;
  ++index_;
}

void Log::seal() {
  if (memory_.empty()) return;
  total_size_ += sealed_[{run_, index_}] = used_;
  memory_ = {};
  store_->seal(used_);
}

// The keeper is given a quarter of the cap at a time, well before it has to go.
void Log::plan_trimming(std::uint64_t incoming) {
  std::uint64_t unprepared = incoming;
  const auto first = sealed_.upper_bound({run_, prepared_});
  for (auto each = first; each != sealed_.end(); ++each) unprepared += each->second;
  if (unprepared <= keep_ / 4 * 3) return;
  for (auto each = first; unprepared > keep_ / 2; ++each) {
    unprepared -= each->second;
    prepared_ = each->first.index;
  }
  keeper_->prepare(prepared_);
}

void Log::trim(std::uint64_t incoming) {
  while (!sealed_.empty() && total_size_ + incoming > keep_) {
    const auto [oldest, size] = *sealed_.begin();
    if (keeper_ != nullptr && oldest.run == run_ && !keeper_->has_kept(oldest.index)) return;
    store_->remove(oldest);
    total_size_ -= size;
    sealed_.erase(oldest);
  }
}

void Log::sync() {
  std::unique_lock lock(mutex_);
  const std::pair wanted(index_, used_);
  lock.unlock();

  const std::lock_guard one_at_a_time(sync_mutex_);
  if (synced_ >= wanted) return;
  lock.lock();
  const std::pair reached(index_, used_);
  std::vector<SegmentId> unsynced;
  for (auto each = sealed_.lower_bound({run_, synced_.first}); each != sealed_.end(); ++each)
    unsynced.push_back(each->first);
  if (!memory_.empty()) unsynced.push_back({run_, index_});
  lock.unlock();
  store_->sync(unsynced, reached.first != synced_.first);
  synced_ = reached;

  // The mark tells later damage from what a power cut may do. It is not worth a new segment.
  const Noted mark{{kernel::Note::Kind::synced,
                    {},
                    {},
                    {},
                    static_cast<std::int64_t>(reached.first),
                    static_cast<std::int64_t>(reached.second)}};
  const std::size_t size = encode(mark, CountingSink()).size;
  lock.lock();
  if (used_ + frame_size(size) > memory_.size()) return;
  const bool is_last = reached == std::pair(index_, used_);
  write(mark);
  if (is_last) synced_.second = used_;
}

void Log::close() {
  const std::lock_guard lock(mutex_);
  if (why_closed_.empty()) why_closed_ = "the journal is closed";
  seal();
  store_->close();
}

std::vector<SegmentId> Log::list() const {
  const std::lock_guard lock(mutex_);
  return store_->list();
}

std::optional<std::string> Log::read(SegmentId id, std::uint64_t offset, std::size_t limit) const {
  const std::lock_guard lock(mutex_);
  return store_->read(id, offset, limit);
}

}  // namespace plugbay::journal
