#include "platform/folder_watcher.hpp"

#include <map>
#include <thread>
#include <vector>

#include "platform/windows/system.hpp"

namespace plugbay::platform {
namespace {

// Nothing tells that a writer has closed a file. So after a change it looks again, ever later.
constexpr std::chrono::milliseconds first_look{5};

}  // namespace

struct FolderWatcher::State {
  using Watch = std::unique_ptr<void, decltype(&::FindCloseChangeNotification)>;

  Descriptor cancelled = new_event();
  std::map<std::wstring, Watch> watches;
  std::optional<std::chrono::milliseconds> next_look;
};

FolderWatcher::FolderWatcher() : state_(std::make_unique<State>()) {}
FolderWatcher::~FolderWatcher() = default;

// Past the most that one wait can take, the caller's timeout still finds each change.
void FolderWatcher::watch(const std::filesystem::path& folder) {
  const std::wstring name = long_path(folder);
  if (state_->watches.size() + 1 == MAXIMUM_WAIT_OBJECTS || state_->watches.contains(name)) return;
  HANDLE watch = ::FindFirstChangeNotificationW(
      name.c_str(), FALSE,
      FILE_NOTIFY_CHANGE_FILE_NAME | FILE_NOTIFY_CHANGE_DIR_NAME | FILE_NOTIFY_CHANGE_LAST_WRITE);
  if (watch != INVALID_HANDLE_VALUE)
    state_->watches.emplace(name, State::Watch(watch, ::FindCloseChangeNotification));
}

bool FolderWatcher::wait(std::chrono::milliseconds timeout) {
  std::vector<HANDLE> sources{state_->cancelled.get()};
  for (const auto& [name, watch] : state_->watches) sources.push_back(watch.get());
  const auto time = std::min(timeout, state_->next_look.value_or(timeout));
  const DWORD woken = ::WaitForMultipleObjects(static_cast<DWORD>(sources.size()), sources.data(),
                                               FALSE, static_cast<DWORD>(time.count()));
  if (woken == WAIT_OBJECT_0) return false;
  if (woken == WAIT_TIMEOUT) {
    state_->next_look = time < timeout ? std::optional(2 * time) : std::nullopt;
    return true;
  }
  std::this_thread::sleep_for(first_look);
  state_->next_look = 2 * first_look;
  // A watch that cannot go on has lost its folder.
  std::erase_if(state_->watches, [](const auto& entry) {
    return ::WaitForSingleObject(entry.second.get(), 0) != WAIT_TIMEOUT &&
           ::FindNextChangeNotification(entry.second.get()) == 0;
  });
  return true;
}

void FolderWatcher::cancel() {
  ::SetEvent(state_->cancelled.get());
}

}  // namespace plugbay::platform
