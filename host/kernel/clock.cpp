#include "kernel/clock.hpp"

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

Id new_id() {
  return plugbay_id{(random_bits() & ~0xf000ULL) | 0x4000U, (random_bits() >> 2U) | (1ULL << 63U)};
}

}  // namespace plugbay::kernel
