// One clock for timing and pacing. Its readings can be compared between processes.
#pragma once

#include <chrono>
#include <cstdint>
#include <thread>

namespace bench {

inline std::int64_t now_ns() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// When each of the messages 1, 2, 3 and so on is due.
struct Schedule {
  std::int64_t start_ns = 0;
  std::uint64_t rate = 1;

  std::int64_t due_ns(std::uint64_t number) const {
    return start_ns + static_cast<std::int64_t>(number * 1'000'000'000 / rate);
  }

  // Sleeping would add the kernel's timer slack to every latency.
  void wait_for(std::uint64_t number) const {
    while (now_ns() < due_ns(number)) std::this_thread::yield();
  }
};

}  // namespace bench
