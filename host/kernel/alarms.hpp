#pragma once

#include <atomic>
#include <compare>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <thread>

#include "kernel/clock.hpp"

namespace plugbay::kernel {

struct Alarm {
  Time time = never;
  std::uint64_t serial = 0;

  friend auto operator<=>(const Alarm&, const Alarm&) = default;
};

// Runs short host actions at set times, on a thread that no plugin can hold up.
class Alarms {
 public:
  // Virtual time stands still, and moves only in fire_next.
  explicit Alarms(bool is_virtual = false);
  ~Alarms() { stop(); }

  bool is_virtual() const { return is_virtual_; }
  Time now() const { return is_virtual_ ? virtual_now_.load() : Clock::now(); }
  Time after(Duration delay) const { return now() + std::min(delay, century); }
  std::int64_t wall_time() const;
  // In virtual time: runs the next action that is due by `limit`, or else moves the clock there.
  bool fire_next(Time limit);

  Alarm at(Time time, std::function<void()> action);
  // The action may already be running, so it has to check that it is still wanted.
  void cancel(Alarm alarm);
  void stop();

 private:
  void run();

  const bool is_virtual_;
  std::atomic<Time> virtual_now_ = Clock::now();
  const std::int64_t wall_offset_ = kernel::wall_time() - to_deadline(virtual_now_);
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<Alarm, std::function<void()>> actions_;
  std::uint64_t last_serial_ = 0;
  Time sleeping_until_ = Time::min();
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace plugbay::kernel
