// Durations, sizes and times, as people write them.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace plugbay::text {

// "30s", "1.5 min", "1h30m"; and "256MiB". Both throw an Error that says how to write one.
std::chrono::nanoseconds parse_duration(std::string_view text);
std::uint64_t parse_size(std::string_view text);

std::string duration_text(std::chrono::nanoseconds duration);
std::string size_text(std::uint64_t bytes);
std::string iso_time(std::int64_t nanoseconds_since_1970);

}  // namespace plugbay::text
