#pragma once

#include <cstdint>
#include <utility>

namespace plugbay::platform {

// Owns one operating-system handle.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int native) : native_(native) {}
  Descriptor(Descriptor&& other) noexcept : native_(std::exchange(other.native_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(native_, other.native_);
    return *this;
  }
  ~Descriptor();

  int get() const { return native_; }
  explicit operator bool() const { return native_ >= 0; }

 private:
  int native_ = -1;
};

}  // namespace plugbay::platform
