#pragma once

#include <compare>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <thread>

#include "kernel/clock.hpp"

namespace plugbay::kernel {

struct Alarm {
  Time time = never;
  std::uint64_t serial = 0;

  friend auto operator<=>(const Alarm&, const Alarm&) = default;
};

// Runs short host actions at set times, on a thread that no plugin can hold up.
class Alarms {
 public:
  Alarms();
  ~Alarms() { stop(); }

  Alarm at(Time time, std::function<void()> action);
  // The action may already be running, so it has to check that it is still wanted.
  void cancel(Alarm alarm);
  void stop();

 private:
  void run();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<Alarm, std::function<void()>> actions_;
  std::uint64_t last_serial_ = 0;
  Time sleeping_until_ = Time::min();
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace plugbay::kernel
