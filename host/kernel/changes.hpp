#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>

#include "kernel/clock.hpp"

namespace plugbay::kernel {

// Lets threads outside the lanes wait for a condition on the system.
class Changes {
 public:
  void notify() {
    const std::lock_guard lock(mutex_);
    ++version_;
    changed_.notify_all();
  }

  // The condition runs without the lock, so it may take others. False if the deadline came first.
  template <class Condition>
  bool wait_until(Time deadline, const Condition& holds) {
    std::unique_lock lock(mutex_);
    while (true) {
      const std::uint64_t seen = version_;
      lock.unlock();
      if (holds()) return true;
      if (Clock::now() >= deadline) return false;
      lock.lock();
      changed_.wait_until(lock, deadline, [&] { return version_ != seen; });
    }
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::uint64_t version_ = 0;
};

}  // namespace plugbay::kernel
