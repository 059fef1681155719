#pragma once

#include <memory>

namespace plugbay::kernel {

// A part that most of its owners lack. Until it is edited, it takes no room and reads as a new one.
template <class Part>
class Lazy {
 public:
  explicit operator bool() const { return part_ != nullptr; }
  const Part* operator->() const { return part_ ? part_.get() : &blank; }
  Part& edit() {
    if (!part_) [[unlikely]]
      part_ = std::make_unique<Part>();
    return *part_;
  }
  void reset() { part_.reset(); }

 private:
  static inline const Part blank{};

  std::unique_ptr<Part> part_;
};

}  // namespace plugbay::kernel
