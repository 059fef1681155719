#pragma once

#include <plugbay/abi.h>

#include <filesystem>
#include <memory>

namespace plugbay::loader {

// A shared library, checked and then opened from a private copy. The user's file can therefore be
// overwritten at any time, and the system's loader never mistakes a new build for an old one.
class Library {
 public:
  // Throws an Error that completes "FILE ...".
  Library(const std::filesystem::path& file, const std::filesystem::path& copies);
  ~Library();

  const plugbay_plugin* descriptor() const { return descriptor_; }

 private:
  struct Opened;

  std::unique_ptr<Opened> opened_;
  const plugbay_plugin* descriptor_ = nullptr;
};

}  // namespace plugbay::loader
