#pragma once

#include <map>
#include <set>
#include <thread>

#include "platform/folder_watcher.hpp"
#include "runtime/system.hpp"

namespace plugbay::runtime {

// Reloads libraries, applies the manifest and follows the plugin folders as their files change.
class Watcher {
 public:
  explicit Watcher(System& system) : system_(system), thread_([this] { run(); }) {}
  ~Watcher();

 private:
  using Path = std::filesystem::path;

  void run();
  void watch_folders(const Roster& roster);
  void follow_libraries(const Roster& roster);
  void follow_manifest(const Roster& roster);
  void follow_folders(const Roster& roster);
  std::set<Path> lingering(const Roster& roster);
  void attempt(std::string_view what, const std::function<void()>& change);

  System& system_;
  platform::FolderWatcher folders_;
  std::map<Path, kernel::Time> missing_since_;
  std::map<Path, std::string> dropped_;  // libraries that no agent runs, as last tried
  bool manifest_failed_ = false;
  std::thread thread_;
};

}  // namespace plugbay::runtime
