#include "kernel/lane_clock.hpp"

#include <utility>

namespace plugbay::kernel {
namespace {

constexpr Duration quick_use = std::chrono::microseconds(1);
constexpr std::uint64_t quick_uses_before_reuse = 256;
constexpr std::uint64_t uses_per_reading = 96;

}  // namespace

void LaneClock::begin_work() {
  is_on_lane_ = true;
  read();
}

[[gnu::noinline]] void LaneClock::read() {
  const Time before = std::exchange(last_, Clock::now());
  if (is_on_lane_) last_wall_time_ = kernel::wall_time();
  seen_beats_ = beats.load(std::memory_order_relaxed);
  const std::uint64_t uses = uses_ - std::exchange(last_reading_, uses_);
  const bool is_quick = last_ - before < quick_use * static_cast<std::int64_t>(uses + 1);
  quick_uses_ = is_quick && is_on_lane_ ? quick_uses_ + uses : 0;
  next_reading_ = quick_uses_ >= quick_uses_before_reuse ? uses_ + uses_per_reading : 0;
}

}  // namespace plugbay::kernel
