// What the plugins and the C++ peers do with a message, so that all do the same.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace bench {

using Value = std::uint64_t;

// Each step needs the one before, so no compiler can shorten it, yet the harness can predict the
// result with one modular power.
inline Value churn(Value value, std::uint64_t steps) {
  for (; steps > 0; --steps) value = value * 48271 % 2147483647;
  return value;
}

template <class Plain>
std::string_view bytes_of(const Plain& plain) {
  return {reinterpret_cast<const char*>(&plain), sizeof plain};
}

template <class Plain = Value>
Plain read_front(std::string_view bytes) {
  Plain plain{};
  if (bytes.size() >= sizeof plain) bytes.copy(reinterpret_cast<char*>(&plain), sizeof plain);
  return plain;
}

inline void write_front(std::string& bytes, Value value) {
  std::memcpy(bytes.data(), &value, sizeof value);
}

}  // namespace bench
