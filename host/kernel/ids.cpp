#include "kernel/ids.hpp"

#include <atomic>
#include <random>

namespace plugbay::kernel {

std::uint64_t random_bits() {
  thread_local std::mt19937_64 generator = [] {
    std::random_device device;
    std::seed_seq seed{device(), device(), device(), device()};
    return std::mt19937_64(seed);
  }();
  return generator();
}

[[gnu::noinline]] void IdBlock::refill() {
  // The low half starts far enough down that counting never reaches the UUID's variant bits.
  static const Id origin =
      plugbay_id{(random_bits() & ~0xf000ULL) | 0x4000U, (random_bits() >> 3U) | (1ULL << 63U)};
  static std::atomic<std::int64_t> reserved = 0;
  first_ = id_after(origin, reserved.fetch_add(size, std::memory_order_relaxed));
  taken_ = 0;
}

}  // namespace plugbay::kernel
