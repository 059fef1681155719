#pragma once

#include <array>
#include <bitset>
#include <chrono>
#include <string>

namespace schedule {

using Minute = std::chrono::sys_time<std::chrono::minutes>;

// The five fields of a crontab.
class Cron {
 public:
  // Throws an Error that names the field.
  explicit Cron(const std::string& line);

  bool is_due(Minute on_the_wall) const;
  bool names_its_hours() const { return !is_open_[1]; }

 private:
  bool is_on(std::chrono::sys_days day) const;

  std::array<std::bitset<60>, 5> values_;
  std::array<bool, 5> is_open_{};  // it begins with a star
};

}  // namespace schedule
