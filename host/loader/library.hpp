#pragma once

#include <plugbay/abi.h>

#include <filesystem>
#include <memory>
#include <string>

namespace plugbay::loader {

// A checked, private copy of a shared library. The user's file can therefore be overwritten at any
// time, and the system's loader never mistakes a new build for an old one. The copy stays on disk
// for as long as this lives, so debuggers find its symbols.
class LibraryCopy {
 public:
  // Throws an Error that completes "FILE ...", or platform::FileBusy.
  LibraryCopy(const std::filesystem::path& file, const std::filesystem::path& copies);
  ~LibraryCopy();
  LibraryCopy(const LibraryCopy&) = delete;
  LibraryCopy& operator=(const LibraryCopy&) = delete;

  const std::filesystem::path& path() const { return path_; }
  const std::filesystem::path& original_folder() const { return original_folder_; }
  // The same for the same bytes.
  const std::string& id() const { return id_; }

 private:
  std::filesystem::path path_;
  std::filesystem::path original_folder_;
  std::string id_;
};

// A copy, opened in this process.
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
