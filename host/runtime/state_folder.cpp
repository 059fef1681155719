#include "runtime/state_folder.hpp"

#include <fmt/format.h>

#include <chrono>
#include <plugbay/error.hpp>
#include <thread>

#include "text/text.hpp"

namespace plugbay::runtime {

namespace fs = std::filesystem;

StateFolder::StateFolder(const fs::path& path)
    : StatePaths{path.empty() ? platform::make_temporary_directory() : fs::absolute(path)},
      temporary_(path.empty()) {
  // A folder that holds the user's own files keeps its permissions, and git keeps seeing them.
  const bool is_ours = !fs::is_directory(root) || fs::is_empty(root);
  if (is_ours) platform::make_private_directory(root);
  lock_ = platform::FileLock::try_acquire(lock());
  // A host that was just killed holds it for a moment more.
  for (int tries = 0; !lock_ && tries < 25; ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    lock_ = platform::FileLock::try_acquire(lock());
  }
  if (!lock_) {
    throw Error(Status::wrong_state, fmt::format("another host (process {}) is already running on "
                                                 "{}; stop it, or choose another --state-dir",
                                                 platform::FileLock::holder(lock()).value_or(0),
                                                 text::printable(path.string())));
  }
  if (!fs::exists(root / ".gitignore")) {
    platform::write_private_file(
        root / ".gitignore",
        is_ours ? "*\n"
                : "/host.lock\n/journal*\n/*dead-letters\n/plugin-*\n/node.json\n/node-arrivals\n");
  }
  std::error_code still_loaded;  // on Windows, by a child of a host that was just killed
  fs::remove_all(copies(), still_loaded);
  platform::make_private_directory(copies());
}

StateFolder::~StateFolder() {
  std::error_code ignored;
  if (temporary_) fs::remove_all(root, ignored);
}

}  // namespace plugbay::runtime
