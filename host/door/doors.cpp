#include "door/doors.hpp"

#include "door/door.hpp"
#include "runtime/system.hpp"

namespace plugbay::door {
namespace {

constexpr std::size_t most_workers = 16;
constexpr std::size_t most_jobs = 1024;

}  // namespace

void Doors::add(std::shared_ptr<Door> door) {
  const std::lock_guard lock(doors_mutex_);
  if (system.opened) door->tell(kernel::make_wake({}));
  doors_.insert(std::move(door));
}

void Doors::remove(const std::shared_ptr<Door>& door) {
  const std::lock_guard lock(doors_mutex_);
  doors_.erase(door);
}

void Doors::announce_change() {
  const std::lock_guard lock(doors_mutex_);
  if (!system.opened) return;
  for (const std::shared_ptr<Door>& door : doors_) door->tell(kernel::make_wake({}));
}

void Doors::after_sync(std::function<void(const kernel::Result&)> action) {
  std::unique_lock lock(mutex_);
  if (is_closed_) return;
  unsynced_.push_back(std::move(action));
  if (!syncer_.joinable()) syncer_ = std::thread([this] { sync_in_turn(); });
  lock.unlock();
  sync_wanted_.notify_one();
}

void Doors::sync_in_turn() {
  while (true) {
    std::unique_lock lock(mutex_);
    sync_wanted_.wait(lock, [this] { return is_closed_ || !unsynced_.empty(); });
    const auto batch = std::exchange(unsynced_, {});
    lock.unlock();
    if (batch.empty()) return;
    const kernel::Result synced = system.journal.sync();
    for (const auto& action : batch) action(synced);
  }
}

void Doors::run_soon(std::function<void()> job) {
  const std::lock_guard lock(mutex_);
  if (is_closed_) throw Error(Status::closed, "the host has stopped");
  if (jobs_.size() >= most_jobs) throw Error(Status::full, "the host has too much to look up");
  jobs_.push_back(std::move(job));
  if (jobs_.size() > idle_workers_ && workers_.size() < most_workers)
    workers_.emplace_back([this] { work(); });
  job_added_.notify_one();
}

void Doors::work() {
  while (true) {
    std::unique_lock lock(mutex_);
    ++idle_workers_;
    job_added_.wait(lock, [this] { return is_closed_ || !jobs_.empty(); });
    --idle_workers_;
    if (is_closed_) return;
    const std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    job();
  }
}

void Doors::close() {
  {
    const std::lock_guard lock(mutex_);
    if (std::exchange(is_closed_, true)) return;
  }
  sync_wanted_.notify_all();
  job_added_.notify_all();
  if (syncer_.joinable()) syncer_.join();
  for (std::thread& worker : workers_) worker.join();
}

}  // namespace plugbay::door
