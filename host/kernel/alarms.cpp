#include "kernel/alarms.hpp"

namespace plugbay::kernel {

Alarms::Alarms(bool is_virtual) : is_virtual_(is_virtual) {
  if (!is_virtual_) thread_ = std::thread([this] { run(); });
}

std::int64_t Alarms::wall_time() const {
  return is_virtual_ ? wall_offset_ + to_deadline(virtual_now_) : kernel::wall_time();
}

bool Alarms::fire_next(Time limit) {
  std::unique_lock lock(mutex_);
  const bool is_due = !actions_.empty() && actions_.begin()->first.time <= limit;
  virtual_now_ = std::max(now(), is_due ? actions_.begin()->first.time : limit);
  if (!is_due) return false;
  const auto due = actions_.extract(actions_.begin());
  lock.unlock();
  due.mapped()();
  return true;
}

Alarm Alarms::at(Time time, std::function<void()> action) {
  const std::lock_guard lock(mutex_);
  const Alarm alarm{time, ++last_serial_};
  actions_.emplace_hint(actions_.end(), alarm, std::move(action));
  if (time < sleeping_until_) {
    sleeping_until_ = time;
    changed_.notify_one();
  }
  return alarm;
}

void Alarms::cancel(Alarm alarm) {
  if (alarm.serial == 0) return;
  const std::lock_guard lock(mutex_);
  actions_.erase(alarm);
}

void Alarms::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void Alarms::run() {
  std::unique_lock lock(mutex_);
  Time planned = never;
  while (!stopping_) {
    const Time now = Clock::now();
    const Time next = actions_.empty() ? never : actions_.begin()->first.time;
    if (next <= now) {
      const auto due = actions_.extract(actions_.begin());
      lock.unlock();
      due.mapped()();
      lock.lock();
      continue;
    }
    // Keeping to the time of a cancelled alarm spares a wake-up for each later one that is set.
    planned = planned > now ? std::min(planned, next) : next;
    sleeping_until_ = planned;
    changed_.wait_until(lock, planned);
    planned = sleeping_until_;
    sleeping_until_ = Time::min();
  }
}

}  // namespace plugbay::kernel
