#pragma once

#include <atomic>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "platform/folder_watcher.hpp"

namespace plugbay::cli {

// The folder of a manifest, with the way to build its plugins: the manifest's `dev` key, or else
// CMake, in build/. With neither there is nothing to build. The tools' output goes to standard
// error.
class Project {
 public:
  explicit Project(const std::filesystem::path& manifest);

  void build();
  // Builds after each change to a source file, until cancelled.
  void build_on_save();
  // From any thread. It ends a build that is under way.
  void cancel();

 private:
  using Sources = std::map<std::filesystem::path, std::string>;

  Sources look_at_sources();
  bool run_cmake();
  bool run(const std::vector<std::string>& command);

  std::filesystem::path folder_;
  std::vector<std::string> command_;
  std::vector<std::string> source_endings_;
  platform::FolderWatcher watcher_;
  Sources built_;
  std::atomic<bool> cancelled_ = false;
};

}  // namespace plugbay::cli
