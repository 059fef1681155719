#pragma once

#include <cstddef>
#include <span>

#include "platform/descriptor.hpp"

namespace plugbay::platform {

// Zeroed memory that a child process can map too, but not resize. Failures are thrown.
class SharedMemory {
 public:
  explicit SharedMemory(std::size_t size);
  // In the child.
  SharedMemory(Descriptor inherited, std::size_t size);
  ~SharedMemory();
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;

  const Descriptor& descriptor() const { return file_; }
  void* data() const { return bytes_.data(); }

 private:
  Descriptor file_;
  std::span<char> bytes_;
};

}  // namespace plugbay::platform
