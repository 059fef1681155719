#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "kernel/clock.hpp"

namespace plugbay::kernel {

// The time as one thread sees it. Reading the system's clock costs a third as much as a message, so
// a lane that has long been asking more than once a microsecond reuses each reading a few times.
// A beat from the watchdog ends that, so it is never more than about a millisecond behind.
class LaneClock {
 public:
  static LaneClock& here() {
    constinit thread_local LaneClock clock;
    return clock;
  }
  static void beat() { beats.fetch_add(1, std::memory_order_relaxed); }

  // Outside these two, every reading is exact.
  void begin_work();
  void end_work() { *this = {}; }

  Time now() {
    ++uses_;
    if (uses_ >= next_reading_ || beats.load(std::memory_order_relaxed) != seen_beats_) read();
    return last_;
  }
  std::int64_t wall_time() {
    if (!is_on_lane_) return kernel::wall_time();
    now();
    return last_wall_time_;
  }
  // The latest reading, for which a lane pays nothing.
  Time last() const { return last_; }
  // If another thread's stamp seems to lie ahead, it catches up, so that no effect seems to come
  // before its cause.
  Duration age_of(std::int64_t wall_time) {
    const std::int64_t age = last_wall_time_ - wall_time;
    if (age >= 0) [[likely]]
      return Duration(age);
    read();
    return Duration(std::max<std::int64_t>(0, last_wall_time_ - wall_time));
  }
  // Each send and each call into a plugin asks, so this tells how fine-grained the work is.
  std::uint64_t uses() const { return uses_; }

 private:
  static inline std::atomic<std::uint32_t> beats = 0;

  void read();

  Time last_;
  std::int64_t last_wall_time_ = 0;
  std::uint64_t uses_ = 0;
  std::uint64_t last_reading_ = 0;
  std::uint64_t next_reading_ = 0;
  std::uint64_t quick_uses_ = 0;
  std::uint32_t seen_beats_ = 0;
  bool is_on_lane_ = false;
};

}  // namespace plugbay::kernel
