#include "isolation/hatch.hpp"

#include <algorithm>
#include <boost/fiber/detail/cpu_relax.hpp>
#include <thread>
#include <utility>

#include "kernel/clock.hpp"
#include "platform/process.hpp"

namespace plugbay::isolation {
namespace {

constexpr std::uint64_t size_mask = 0xffffU;
constexpr unsigned spins_before_yielding = 128;
// Long enough for the other process to be woken, or the two would never get back into step.
constexpr Duration longest_wait = std::chrono::microseconds(50);
constexpr unsigned most_turns_sat_out = 256;

}  // namespace

bool Hatch::offer(std::string_view packet) {
  const bool fits = packet.size() <= out_.bytes.size();
  if (fits) std::ranges::copy(packet, out_.bytes.begin());
  out_.head = (++sent_ << 16U) | (fits ? packet.size() : size_mask);
  return fits && (out_.awaited_asleep != sent_ || out_.awaited_asleep.exchange(0) != sent_);
}

std::optional<std::string_view> Hatch::await() {
  ++received_;
  if (!spin()) {
    in_.awaited_asleep = received_;
    if (!has_come() || in_.awaited_asleep.exchange(0) != received_) return std::nullopt;
  }
  const std::size_t size = in_.head & size_mask;
  if (size > in_.bytes.size()) return std::nullopt;
  return std::string_view(in_.bytes.data(), size);
}

// Yielding lets the other process answer even if both are on one core.
bool Hatch::spin() {
  static const unsigned spins = platform::usable_cores() > 1 ? spins_before_yielding : 0;
  if (turns_to_sit_out_ > 0) {
    --turns_to_sit_out_;
    return false;
  }
  kernel::Time limit = kernel::never;
  for (unsigned tries = 0; !has_come(); ++tries) {
    if (tries < spins) {
      cpu_relax();
      continue;
    }
    const kernel::Time now = kernel::Clock::now();
    if (now >= limit) {
      turns_to_sit_out_ =
          std::exchange(next_sitting_out_, std::min(2 * next_sitting_out_ + 1, most_turns_sat_out));
      return false;
    }
    limit = std::min(limit, now + longest_wait);
    std::this_thread::yield();
  }
  next_sitting_out_ = 0;
  return true;
}

}  // namespace plugbay::isolation
