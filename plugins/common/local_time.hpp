#pragma once

#include <chrono>
#include <ctime>

namespace common {

// How far this machine's clocks are ahead of UTC at that time.
inline std::chrono::minutes utc_offset(std::chrono::sys_seconds time) {
  using namespace std::chrono;
  const std::time_t plain = time.time_since_epoch().count();
  std::tm local{};
#ifdef _WIN32
  localtime_s(&local, &plain);
#else
  localtime_r(&plain, &local);
#endif
  const sys_days date = year(local.tm_year + 1900) / (local.tm_mon + 1) / local.tm_mday;
  return date + hours(local.tm_hour) + minutes(local.tm_min) - floor<minutes>(time);
}

}  // namespace common
