#include "platform/folder_watcher.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <array>

#include "platform/posix/errors.hpp"

namespace plugbay::platform {

// If the system has no watch to spare, the caller's timeout still finds each change.
FolderWatcher::FolderWatcher()
    : events_(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC)), cancelled_(::eventfd(0, EFD_CLOEXEC)) {
  if (!cancelled_) fail("watch", "files");
}

void FolderWatcher::watch(const std::filesystem::path& folder) {
  ::inotify_add_watch(events_.get(), folder.c_str(),
                      IN_CLOSE_WRITE | IN_MOVE | IN_CREATE | IN_DELETE);
}

bool FolderWatcher::wait(std::chrono::milliseconds timeout) {
  std::array<pollfd, 2> sources{{{events_.get(), POLLIN, 0}, {cancelled_.get(), POLLIN, 0}}};
  retrying(
      [&] { return ::poll(sources.data(), sources.size(), static_cast<int>(timeout.count())); });
  std::array<char, 4096> unread{};
  while (::read(events_.get(), unread.data(), unread.size()) > 0) {
  }
  return sources[1].revents == 0;
}

void FolderWatcher::cancel() {
  ::eventfd_write(cancelled_.get(), 1);
}

}  // namespace plugbay::platform
