#pragma once

#include <cstddef>
#include <utility>

namespace plugbay::platform {

// Owns one operating-system handle.
class Descriptor {
 public:
#ifdef _WIN32
  using Native = void*;
  static constexpr std::nullptr_t none = nullptr;
#else
  using Native = int;
  static constexpr Native none = -1;
#endif

  Descriptor() = default;
  explicit Descriptor(Native native) : native_(native) {}
  Descriptor(Descriptor&& other) noexcept : native_(std::exchange(other.native_, none)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(native_, other.native_);
    return *this;
  }
  ~Descriptor();

  Native get() const { return native_; }
  explicit operator bool() const { return native_ != none; }

 private:
  Native native_ = none;
};

}  // namespace plugbay::platform
