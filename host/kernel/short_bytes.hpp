// Most texts in a message are a few bytes long, and calling the C library costs more than they do.
#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>

namespace plugbay::kernel {

// The first and the last Word of a text, which together cover one of up to twice that size.
template <class Word>
struct Ends {
  Word first;
  Word last;

  explicit Ends(std::string_view text) {
    std::memcpy(&first, std::to_address(text.begin()), sizeof first);
    std::memcpy(&last, &text[text.size() - sizeof last], sizeof last);
  }
  void write(char* text, std::size_t size) const {
    std::memcpy(text, &first, sizeof first);
    std::memcpy(text + size - sizeof last, &last, sizeof last);
  }
  bool operator==(const Ends&) const = default;
};

inline void copy_bytes(char* to, const char* from, std::size_t size) {
  if (size >= 8 && size <= 16) {
    Ends<std::uint64_t>(std::string_view(from, size)).write(to, size);
  } else if (size >= 4 && size < 8) {
    Ends<std::uint32_t>(std::string_view(from, size)).write(to, size);
  } else if (size > 0) {
    std::memcpy(to, from, size);
  }
}

inline bool same_bytes(std::string_view one, std::string_view other) {
  const std::size_t size = one.size();
  if (size != other.size()) return false;
  if (size < 2 || size > 16) return one == other;
  if (size >= 8) return Ends<std::uint64_t>(one) == Ends<std::uint64_t>(other);
  if (size >= 4) return Ends<std::uint32_t>(one) == Ends<std::uint32_t>(other);
  return Ends<std::uint16_t>(one) == Ends<std::uint16_t>(other);
}

}  // namespace plugbay::kernel
