#include "platform/folder_watcher.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <array>

#include "platform/descriptor.hpp"
#include "platform/posix/errors.hpp"

namespace plugbay::platform {

struct FolderWatcher::State {
  // If the system has no watch to spare, the caller's timeout still finds each change.
  Descriptor events{::inotify_init1(IN_NONBLOCK | IN_CLOEXEC)};
  Descriptor cancelled{::eventfd(0, EFD_CLOEXEC)};
};

FolderWatcher::FolderWatcher() : state_(std::make_unique<State>()) {
  if (!state_->cancelled) fail("watch", "files");
}

FolderWatcher::~FolderWatcher() = default;

void FolderWatcher::watch(const std::filesystem::path& folder) {
  ::inotify_add_watch(state_->events.get(), folder.c_str(),
                      IN_CLOSE_WRITE | IN_MOVE | IN_CREATE | IN_DELETE);
}

bool FolderWatcher::wait(std::chrono::milliseconds timeout) {
  std::array<pollfd, 2> sources{
      {{state_->events.get(), POLLIN, 0}, {state_->cancelled.get(), POLLIN, 0}}};
  retrying(
      [&] { return ::poll(sources.data(), sources.size(), static_cast<int>(timeout.count())); });
  std::array<char, 4096> unread{};
  while (::read(state_->events.get(), unread.data(), unread.size()) > 0) {
  }
  return sources[1].revents == 0;
}

void FolderWatcher::cancel() {
  ::eventfd_write(state_->cancelled.get(), 1);
}

}  // namespace plugbay::platform
