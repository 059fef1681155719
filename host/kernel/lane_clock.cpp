#include "kernel/lane_clock.hpp"

#include <utility>

namespace plugbay::kernel {
namespace {

constexpr Duration quick_use = std::chrono::microseconds(1);
constexpr std::uint64_t quick_uses_before_reuse = 256;
constexpr std::uint64_t uses_per_reading = 48;

}  // namespace

void LaneClock::begin_work() {
  is_on_lane_ = true;
  seen_beats_ = beats.load(std::memory_order_relaxed) - 1;
  read();
}

[[gnu::noinline]] void LaneClock::read() {
  const Time before = std::exchange(last_, Clock::now());
  const std::uint32_t beat = beats.load(std::memory_order_relaxed);
  // The wall clock can be set at any time.
  if (std::exchange(seen_beats_, beat) != beat && is_on_lane_)
    wall_offset_ = kernel::wall_time() - Duration(last_.time_since_epoch()).count();
  const std::uint64_t uses = uses_ - std::exchange(last_reading_, uses_);
  const bool is_quick = last_ - before < quick_use * static_cast<std::int64_t>(uses + 1);
  quick_uses_ = is_quick && is_on_lane_ ? quick_uses_ + uses : 0;
  next_reading_ = quick_uses_ >= quick_uses_before_reuse ? uses_ + uses_per_reading : 0;
}

}  // namespace plugbay::kernel
