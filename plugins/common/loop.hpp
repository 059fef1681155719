#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <thread>

namespace common {

// A thread that runs actions in the order of their times. Thread-safe.
class Loop {
 public:
  using Clock = std::chrono::steady_clock;

  ~Loop() { stop(); }

  // An action must not throw.
  void post(std::function<void()> action, Clock::duration delay = {}) {
    {
      const std::lock_guard lock(mutex_);
      due_.emplace(Clock::now() + delay, std::move(action));
    }
    changed_.notify_one();
  }

  void start() {
    thread_ = std::thread([this] {
      while (const std::function<void()> action = next()) action();
    });
  }

  // What has not begun is dropped.
  void stop() {
    {
      const std::lock_guard lock(mutex_);
      is_stopped_ = true;
    }
    changed_.notify_one();
    if (thread_.joinable()) thread_.join();
  }

 private:
  std::function<void()> next() {
    std::unique_lock lock(mutex_);
    while (!is_stopped_) {
      if (due_.empty()) {
        changed_.wait(lock);
      } else if (const Clock::time_point first = due_.begin()->first; first > Clock::now()) {
        changed_.wait_until(lock, first);
      } else {
        return std::move(due_.extract(due_.begin()).mapped());
      }
    }
    return nullptr;
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::multimap<Clock::time_point, std::function<void()>> due_;
  bool is_stopped_ = false;
  std::thread thread_;
};

}  // namespace common
