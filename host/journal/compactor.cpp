#include "journal/compactor.hpp"

#include "journal/quick_fold.hpp"
#include "journal/reader.hpp"
#include "platform/files.hpp"

namespace plugbay::journal {

void Compactor::prepare(std::uint64_t index) {
  const std::lock_guard lock(mutex_);
  if (stopping_ || index <= wanted_) return;
  wanted_ = index;
  if (!thread_.joinable()) thread_ = std::thread([this] { run(); });
  changed_.notify_all();
}

bool Compactor::has_kept(std::uint64_t index) {
  prepare(index);
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return covered_ >= index || !failure_.empty() || stopping_; });
  if (!failure_.empty()) throw Error(Status::journal_failed, failure_);
  return covered_ >= index;
}

void Compactor::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  if (thread_.joinable()) thread_.join();
}

void Compactor::run() {
  std::unique_lock lock(mutex_, std::defer_lock);
  try {
    const auto store = disk_store(files_.folder);
    Base base = files_.read_base();
    for (lock.lock();; changed_.notify_all()) {
      changed_.wait(lock, [this] { return stopping_ || wanted_ > covered_; });
      if (stopping_) return;
      const std::uint64_t last = wanted_;
      lock.unlock();
      QuickFold fold(std::move(base.past));
      Reader reader(
          *store,
          {.run = files_.run, .after = base.covered, .through = last, .must_be_whole = true});
      fold.read(reader);
      base = {last, std::move(fold).finish()};
      platform::replace_file(files_.base(), base.encoded(), true);
      lock.lock();
      covered_ = last;
    }
  } catch (const std::exception& error) {
    if (!lock) lock.lock();
    failure_ = error.what();
    changed_.notify_all();
  }
}

}  // namespace plugbay::journal
