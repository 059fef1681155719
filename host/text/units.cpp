#include "text/units.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <plugbay/error.hpp>
#include <span>

#include "text/text.hpp"

namespace plugbay::text {
namespace {

struct Unit {
  std::string_view name;
  double scale;
};

constexpr auto time_units = std::to_array<Unit>({
    {"ns", 1},         {"us", 1e3},      {"ms", 1e6},       {"s", 1e9},        {"sec", 1e9},
    {"secs", 1e9},     {"second", 1e9},  {"seconds", 1e9},  {"m", 6e10},       {"min", 6e10},
    {"mins", 6e10},    {"minute", 6e10}, {"minutes", 6e10}, {"h", 3.6e12},     {"hour", 3.6e12},
    {"hours", 3.6e12}, {"d", 8.64e13},   {"day", 8.64e13},  {"days", 8.64e13},
});
constexpr auto size_units = std::to_array<Unit>({
    {"b", 1},
    {"kb", 1e3},
    {"mb", 1e6},
    {"gb", 1e9},
    {"tb", 1e12},
    {"kib", 0x1p10},
    {"mib", 0x1p20},
    {"gib", 0x1p30},
    {"tib", 0x1p40},
});

// Leaves room to add a duration to the clock.
constexpr double largest = 3e18;

// Adds up each number times its unit. The two units given are the ones an error proposes.
double parse_quantity(std::string_view typed, std::span<const Unit> units, std::string_view what,
                      std::string_view one_unit, std::string_view other_unit) {
  const std::string lowered = lower(trimmed(typed));
  std::string_view rest = lowered;
  double total = 0;
  do {
    double number = 0;
    const auto [end, error] =
        std::from_chars(rest.data(), rest.data() + rest.size(), number, std::chars_format::fixed);
    const bool is_number = error == std::errc() && number >= 0;
    if (is_number && rest.size() == lowered.size() && end == rest.data() + rest.size()) {
      throw Error(Status::invalid, fmt::format("{0} has no unit; write {0}{1} or {0}{2}", lowered,
                                               one_unit, other_unit));
    }
    rest = trimmed(rest.substr(static_cast<std::size_t>(end - rest.data())));
    const std::string_view name = rest.substr(0, rest.find_first_of("0123456789. "));
    const auto unit = std::ranges::find(units, name, &Unit::name);
    if (!is_number || unit == units.end()) {
      throw Error(Status::invalid, fmt::format("{} is not a {}; write it like 30{} or 500{}",
                                               text::quoted(typed), what, one_unit, other_unit));
    }
    total += number * unit->scale;
    rest = trimmed(rest.substr(name.size()));
  } while (!rest.empty());
  if (total < 1) throw Error(Status::invalid, fmt::format("a {} must be more than zero", what));
  if (total > largest) throw Error(Status::invalid, text::quoted(typed) + " is too large");
  return total;
}

}  // namespace

std::chrono::nanoseconds parse_duration(std::string_view text) {
  const double nanoseconds = parse_quantity(text, time_units, "duration", "s", "ms");
  return std::chrono::round<std::chrono::nanoseconds>(
      std::chrono::duration<double, std::nano>(nanoseconds));
}

std::uint64_t parse_size(std::string_view text) {
  return static_cast<std::uint64_t>(parse_quantity(text, size_units, "size", "MiB", "KiB"));
}

std::string duration_text(std::chrono::nanoseconds duration) {
  const auto count = static_cast<double>(duration.count());
  if (count >= 1.2e11) return fmt::format("{:.4g}min", count / 6e10);
  if (count >= 0.9995e9) return fmt::format("{:.3g}s", count / 1e9);
  if (count >= 0.9995e6) return fmt::format("{:.3g}ms", count / 1e6);
  return fmt::format("{:.3g}us", count / 1e3);
}

std::string size_text(std::uint64_t bytes) {
  const auto count = static_cast<double>(bytes);
  if (count >= 0x1p30) return fmt::format("{:.4g} GiB", count / 0x1p30);
  if (count >= 0x1p20) return fmt::format("{:.4g} MiB", count / 0x1p20);
  if (count >= 0x1p10) return fmt::format("{:.4g} KiB", count / 0x1p10);
  return counted(bytes, "byte");
}

std::string iso_time(std::int64_t nanoseconds_since_1970) {
  const std::time_t seconds = nanoseconds_since_1970 / 1'000'000'000;
  return fmt::format("{:%Y-%m-%dT%H:%M:%S}.{:06}Z", fmt::gmtime(seconds),
                     nanoseconds_since_1970 % 1'000'000'000 / 1000);
}

}  // namespace plugbay::text
