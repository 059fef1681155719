#pragma once

#include <plugbay/abi.h>

#include <filesystem>
#include <memory>

namespace plugbay::loader {

// A copy of a shared library, opened in this process.
class Library {
 public:
  // Throws an Error that completes "FILE ...".
  Library(const std::filesystem::path& copy, const std::filesystem::path& original_folder);
  ~Library();

  const plugbay_plugin* descriptor() const { return descriptor_; }

 private:
  struct Opened;

  std::unique_ptr<Opened> opened_;
  const plugbay_plugin* descriptor_ = nullptr;
};

}  // namespace plugbay::loader
