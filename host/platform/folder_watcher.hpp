#pragma once

#include <chrono>
#include <filesystem>
#include <memory>

namespace plugbay::platform {

// Tells when it is worth looking at files again. It does not say what has changed.
class FolderWatcher {
 public:
  FolderWatcher();
  ~FolderWatcher();

  // A folder that is missing, or is watched already, is passed over.
  void watch(const std::filesystem::path& folder);
  // Returns once a file in one of them has been finished, moved or removed, or the time is up.
  // False once cancelled.
  bool wait(std::chrono::milliseconds timeout);
  // From any thread.
  void cancel();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace plugbay::platform
