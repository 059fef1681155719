#pragma once

#include <filesystem>
#include <optional>

#include "platform/files.hpp"

namespace plugbay::runtime {

constexpr const char* copies_folder = "plugin-copies";

// Where things are in a host's state folder. The journal names its own folders.
struct StatePaths {
  std::filesystem::path root;

  std::filesystem::path lock() const { return root / "host.lock"; }
  std::filesystem::path control() const { return root / "control.socket"; }
  std::filesystem::path copies() const { return root / copies_folder; }
  std::filesystem::path placement() const { return root / "node.json"; }
  std::filesystem::path arrivals() const { return root / "node-arrivals"; }
  std::filesystem::path data() const { return root / "plugin-data"; }
  // Marks that the latest run left nothing on disk, so the journal here is an older run's.
  std::filesystem::path in_memory_mark() const { return root / "journal-in-memory"; }
  // Asks the next run to send the dead letters again.
  std::filesystem::path retry_mark() const { return root / "retry-dead-letters"; }
};

// The right to run a host on a state folder.
class StateFolder : public StatePaths {
 public:
  // Makes it if need be. Throws if another host has it. With no path, it is a temporary one.
  explicit StateFolder(const std::filesystem::path& path);
  ~StateFolder();
  StateFolder(const StateFolder&) = delete;
  StateFolder& operator=(const StateFolder&) = delete;

  void release() { lock_.reset(); }

 private:
  bool temporary_;
  std::optional<platform::FileLock> lock_;
};

}  // namespace plugbay::runtime
