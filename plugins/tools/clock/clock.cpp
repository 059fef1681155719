#include <cstdio>
#include <plugbay/tool.hpp>

#include "common/local_time.hpp"

namespace {

using namespace std::chrono;

std::string iso_text(sys_seconds time) {
  const year_month_day date(floor<days>(time));
  const hh_mm_ss clock(time - floor<days>(time));
  std::array<char, 80> text{};
  std::snprintf(text.data(), text.size(), "%04d-%02u-%02uT%02d:%02d:%02d", int{date.year()},
                unsigned{date.month()}, unsigned{date.day()},
                static_cast<int>(clock.hours().count()), static_cast<int>(clock.minutes().count()),
                static_cast<int>(clock.seconds().count()));
  return text.data();
}

std::string offset_text(minutes offset) {
  const auto size = static_cast<int>(abs(offset).count());
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%c%02d:%02d", offset.count() < 0 ? '-' : '+', size / 60,
                size % 60);
  return text.data();
}

struct Clock {
  static constexpr auto description = "Tells the date and time, in UTC and where the host is.";
  static constexpr auto metadata = R"({"read_only": true})";

  static void describe(plugbay::Fields<Clock>&) {}

  static plugbay::JsonObject call(const plugbay::Context& ctx) {
    constexpr std::array weekdays{"Sunday",   "Monday", "Tuesday", "Wednesday",
                                  "Thursday", "Friday", "Saturday"};
    const sys_seconds now = floor<seconds>(ctx.now());
    const minutes offset = common::utc_offset(now);
    return {{"utc", iso_text(now) + "Z"},
            {"local", iso_text(now + offset) + offset_text(offset)},
            {"weekday", weekdays.at(weekday(floor<days>(now + offset)).c_encoding())},
            {"unix", now.time_since_epoch().count()}};
  }
};

}  // namespace

PLUGBAY_TOOL(Clock, "clock", "1.0.0")
