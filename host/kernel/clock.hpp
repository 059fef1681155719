// The host's clocks.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <plugbay/payload.hpp>

namespace plugbay::kernel {

using Clock = std::chrono::steady_clock;
using Time = Clock::time_point;

constexpr Time never = Time::max();

constexpr Duration century = std::chrono::hours(24 * 365 * 100);

inline Time after(Duration delay) {
  return Clock::now() + std::min(delay, century);
}

// A deadline as plugbay_origin holds it.
inline std::int64_t to_deadline(Time time) {
  return time == never ? 0 : Duration(time.time_since_epoch()).count();
}
inline Time from_deadline(std::int64_t deadline) {
  return deadline == 0 ? never : Time(Duration(deadline));
}

inline std::int64_t wall_time() {
  return Duration(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace plugbay::kernel
