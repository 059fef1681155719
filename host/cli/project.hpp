#pragma once

#include <atomic>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "platform/folder_watcher.hpp"

namespace plugbay::cli {

// A CMake project that builds plugins, in build/ inside it. The tools' output goes to standard
// error.
class Project {
 public:
  // Throws a UsageError if the folder has no CMakeLists.txt.
  explicit Project(std::filesystem::path folder);

  bool build();
  // Builds after each change to a source file, until cancelled.
  void build_on_save();
  // From any thread. It ends a build that is under way.
  void cancel();

 private:
  using Sources = std::map<std::filesystem::path, std::string>;

  Sources look_at_sources();
  bool run(const std::vector<std::string>& command);

  std::filesystem::path folder_;
  platform::FolderWatcher watcher_;
  Sources built_;
  std::atomic<bool> cancelled_ = false;
};

}  // namespace plugbay::cli
