#include "journal/log.hpp"

#include <algorithm>

namespace plugbay::journal {
namespace {

// Segments start small, so that a short run costs little, and grow to an eighth of the cap.
constexpr std::uint64_t first_segment_size = 128U << 10U;
constexpr std::uint64_t largest_segment_size = 4U << 20U;

}  // namespace

Log::Log(std::unique_ptr<Store> store, std::uint64_t run, std::uint64_t keep)
    : store_(std::move(store)), run_(run), keep_(keep) {
  for (const SegmentId id : store_->list()) {
    total_size_ += segments_[id].size = store_->size(id);
    if (id.run == run_) index_ = id.index;
  }
}

void Log::begin() {
  const std::lock_guard lock(mutex_);
  roll(0);
}

void Log::roll(std::size_t needed) {
  if (closed_) throw Error(Status::journal_failed, "the journal is closed");
  seal();
  const std::uint64_t usual = std::min(
      {first_segment_size << std::min<std::uint64_t>(index_, 8), largest_segment_size, keep_ / 8});
  const std::uint64_t size = std::max<std::uint64_t>(usual, segment_header_size + needed);
  trim(size);
  memory_ = store_->open({run_, index_ + 1}, size);
  write_segment_header(memory_);
  used_ = segment_header_size;
  current_ = &segments_[{run_, ++index_}];
}

void Log::seal() {
  if (current_ == nullptr) return;
  total_size_ += current_->size = used_;
  current_ = nullptr;
  memory_ = {};
  store_->seal(used_);
}

void Log::trim(std::uint64_t incoming) {
  for (auto oldest = segments_.begin();
       oldest != segments_.end() && total_size_ + incoming > keep_;) {
    if (oldest->second.holds > 0) {
      ++oldest;
      continue;
    }
    store_->remove(oldest->first);
    total_size_ -= oldest->second.size;
    oldest = segments_.erase(oldest);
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
  for (auto each = segments_.lower_bound({run_, synced_.first}); each != segments_.end(); ++each) {
    unsynced.push_back(each->first);
  }
  lock.unlock();
  store_->sync(unsynced, reached.first != synced_.first);
  synced_ = reached;
}

void Log::close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  seal();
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
