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
  constexpr std::uint64_t size = 1024;
  static const std::uint64_t key = (random_bits() & ~0xf000ULL) | 0x4000U;
  // It starts far enough down that counting never reaches the UUID's variant bits.
  static std::atomic<std::uint64_t> unreserved = (random_bits() >> 3U) | (1ULL << 63U);
  key_ = key;
  next_ = unreserved.fetch_add(size, std::memory_order_relaxed);
  end_ = next_ + size;
}

}  // namespace plugbay::kernel
