#include "isolation/hatch.hpp"

#include <algorithm>
#include <boost/fiber/detail/cpu_relax.hpp>
#include <plugbay/error.hpp>
#include <thread>
#include <utility>

#include "kernel/clock.hpp"

namespace plugbay::isolation {
namespace {

constexpr std::uint32_t away = 0;
constexpr std::uint32_t listening = UINT32_MAX;

constexpr unsigned spins_before_yielding = 48;
// Long enough for the other process to be woken, or the two would never get back into step.
constexpr Duration longest_wait = std::chrono::microseconds(50);
constexpr unsigned most_turns_sat_out = 256;

}  // namespace

bool Hatch::offer(std::string_view packet) {
  // Before the packet leaves, since the answer may come at once.
  in_.state.store(turns_to_sit_out_ == 0 ? listening : away, std::memory_order_release);
  if (turns_to_sit_out_ > 0) --turns_to_sit_out_;

  const bool fits = packet.size() <= out_.bytes.size();
  if (fits) std::ranges::copy(packet, out_.bytes.begin());
  std::uint32_t expected = listening;
  return out_.state.compare_exchange_strong(
             expected, fits ? static_cast<std::uint32_t>(packet.size()) : away) &&
         fits;
}

std::optional<std::string_view> Hatch::await() {
  std::uint32_t state = spin();
  if (state == listening && in_.state.compare_exchange_strong(state, away)) {
    turns_to_sit_out_ =
        std::exchange(next_sitting_out_, std::min(2 * next_sitting_out_ + 1, most_turns_sat_out));
    return std::nullopt;
  }
  if (state == away) return std::nullopt;
  if (state > in_.bytes.size()) throw Error(Status::invalid, "a packet is past its size limit");
  next_sitting_out_ = 0;
  return std::string_view(in_.bytes.data(), state);
}

// Yielding lets the other process answer even if both are on one core.
std::uint32_t Hatch::spin() {
  kernel::Time limit = kernel::never;
  for (unsigned spins = 0;; ++spins) {
    const std::uint32_t state = in_.state.load(std::memory_order_acquire);
    if (state != listening) return state;
    if (spins < spins_before_yielding) {
      cpu_relax();
      continue;
    }
    const kernel::Time now = kernel::Clock::now();
    if (now >= limit) return state;
    limit = std::min(limit, now + longest_wait);
    std::this_thread::yield();
  }
}

}  // namespace plugbay::isolation
