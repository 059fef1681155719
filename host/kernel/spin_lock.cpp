#include "kernel/spin_lock.hpp"

#include <algorithm>
#include <boost/fiber/detail/cpu_relax.hpp>
#include <chrono>
#include <thread>

namespace plugbay::kernel {

// It ends up sleeping, since the holder may be waiting for the disk, or for this very core.
[[gnu::noinline]] void SpinLock::wait() {
  constexpr unsigned spins = 256;
  constexpr unsigned longest_sleep = 500;
  for (unsigned tries = 0;; ++tries) {
    if (!held_.load(std::memory_order_relaxed) && !held_.exchange(true, std::memory_order_acquire))
      return;
    if (tries < spins) {
      cpu_relax();
    } else {
      std::this_thread::sleep_for(
          std::chrono::microseconds(std::min(tries - spins + 1, longest_sleep)));
    }
  }
}

}  // namespace plugbay::kernel
