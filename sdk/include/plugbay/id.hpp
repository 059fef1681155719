// The id of a message, task or trace.
#pragma once

#include <plugbay/abi.h>

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace plugbay {

struct Id {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  constexpr Id() = default;
  constexpr Id(plugbay_id id) : high(id.high), low(id.low) {}
  constexpr operator plugbay_id() const { return {high, low}; }
  constexpr explicit operator bool() const { return (high | low) != 0; }
  friend constexpr auto operator<=>(const Id&, const Id&) = default;

  // Of 32 hex digits, with or without dashes. None if it is anything else.
  static constexpr Id from_text(std::string_view text) {
    Id id;
    int digits = 0;
    for (const char c : text) {
      if (c == '-') continue;
      const std::size_t value = std::string_view("0123456789abcdefABCDEF").find(c);
      if (value == std::string_view::npos) return {};
      std::uint64_t& half = digits++ < 16 ? id.high : id.low;
      half = half << 4U | (value < 16 ? value : value - 6);
    }
    return digits == 32 ? id : Id();
  }

  // In the usual form of a UUID.
  std::string text() const {
    std::string text;
    for (int digit = 0; digit < 32; ++digit) {
      if (digit == 8 || digit == 12 || digit == 16 || digit == 20) text += '-';
      const std::uint64_t half = digit < 16 ? high : low;
      text += "0123456789abcdef"[(half >> (60 - digit % 16 * 4)) & 15];
    }
    return text;
  }
};

}  // namespace plugbay
