#include "platform/standard_input.hpp"

#include <array>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "platform/windows/system.hpp"

namespace plugbay::platform {
namespace {

// Empty at the end, which Ctrl-Z at the start of a line stands for.
std::string read_typed(HANDLE console) {
  std::array<wchar_t, 4096> typed{};
  DWORD count = 0;
  if (::ReadConsoleW(console, typed.data(), typed.size() - 1, &count, nullptr) == 0)
    fail("read", "standard input");
  DWORD more = 0;
  if (count > 0 && IS_HIGH_SURROGATE(typed[count - 1]))
    ::ReadConsoleW(console, &typed[count], 1, &more, nullptr);
  return typed[0] == L'\x1a' ? std::string() : narrow({typed.data(), count + more});
}

// Empty at the end.
std::string read_input(std::size_t most) {
  HANDLE input = ::GetStdHandle(STD_INPUT_HANDLE);
  if (DWORD mode = 0; ::GetConsoleMode(input, &mode) != 0) return read_typed(input);
  std::string bytes(most, '\0');
  DWORD got = 0;
  // A writer to a pipe can send nothing, which is not its end.
  do {
    if (::ReadFile(input, bytes.data(), one_step(most), &got, nullptr) != 0) continue;
    if (::GetLastError() == ERROR_BROKEN_PIPE || ::GetLastError() == ERROR_HANDLE_EOF) return {};
    fail("read", "standard input");
  } while (got == 0 && ::PeekNamedPipe(input, nullptr, 0, nullptr, nullptr, nullptr) != 0);
  bytes.resize(got);
  return bytes;
}

}  // namespace

// A read of a console or an inherited pipe cannot be ended reliably. So a thread of its own does
// each, and is left to it.
struct StandardInput::State {
  std::mutex mutex;
  std::condition_variable changed;
  std::string unread;
  std::exception_ptr failure;
  bool is_reading = false;
  bool cancelled = false;

  void fill(std::size_t most) {
    std::string bytes;
    std::exception_ptr thrown;
    try {
      bytes = read_input(most);
    } catch (const std::exception&) {
      thrown = std::current_exception();
    }
    const std::lock_guard lock(mutex);
    unread = std::move(bytes);
    failure = thrown;
    is_reading = false;
    changed.notify_all();
  }
};

StandardInput::StandardInput() : state_(std::make_shared<State>()) {}

std::size_t StandardInput::read(std::span<char> buffer) {
  std::unique_lock lock(state_->mutex);
  if (state_->unread.empty() && !state_->cancelled) {
    state_->is_reading = true;
    std::thread(&State::fill, state_, buffer.size()).detach();
    state_->changed.wait(lock, [this] { return !state_->is_reading || state_->cancelled; });
  }
  if (state_->cancelled) return 0;
  if (state_->failure) std::rethrow_exception(state_->failure);
  const std::size_t size = state_->unread.copy(buffer.data(), buffer.size());
  state_->unread.erase(0, size);
  return size;
}

void StandardInput::cancel() {
  const std::lock_guard lock(state_->mutex);
  state_->cancelled = true;
  state_->changed.notify_all();
}

}  // namespace plugbay::platform
