#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

namespace plugbay::kernel {

// Asks for cache lines that will soon be needed. Any address will do, even null.
template <std::size_t Lines = 1>
[[gnu::always_inline]] inline void prefetch(const void* address, std::size_t ahead = 0) {
  __builtin_prefetch(std::bit_cast<const void*>(std::bit_cast<std::uintptr_t>(address) + ahead));
  if constexpr (Lines > 1) prefetch<Lines - 1>(address, ahead + 64);
}

}  // namespace plugbay::kernel
