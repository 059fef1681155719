// A shared library's bytes, read before the system's loader is trusted with them.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace plugbay::platform {

extern const std::string_view library_suffix;

class LibraryImage {
 public:
  // Throws an Error that completes "FILE ...", unless it is a whole library for this machine.
  explicit LibraryImage(std::string bytes);

  const std::string& bytes() const { return bytes_; }
  bool exports(std::string_view symbol) const;

  bool may_start_threads() const;

  // Keeps the library from sharing its inline statics with others, which also lets it unload.
  void privatize_symbols();

  // The libraries it finds relative to itself in `folder`, which a copy elsewhere would miss.
  std::vector<std::filesystem::path> neighbours(const std::filesystem::path& folder) const;

 private:
  std::string bytes_;
};

// The system loader's reason, right after it has failed to open the file on this thread.
std::string why_not_loaded(const std::filesystem::path& file);

}  // namespace plugbay::platform
