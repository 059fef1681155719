#pragma once

#include <memory>

namespace plugbay::kernel {

// A part that most of its owners lack. Until it is edited, it takes no room and reads as a new one.
template <class Part>
class Lazy {
 public:
  explicit operator bool() const { return part_ != nullptr; }
  const Part& operator*() const { return part_ ? *part_ : blank; }
  const Part* operator->() const { return &**this; }
  Part& existing() { return *part_; }
  Part& edit() {
    if (!part_) [[unlikely]]
      make();
    return *part_;
  }
  [[gnu::noinline]] void reset() { part_.reset(); }

 private:
  [[gnu::noinline]] void make() { part_ = std::make_unique<Part>(); }

  static inline const Part blank{};

  std::unique_ptr<Part> part_;
};

}  // namespace plugbay::kernel
