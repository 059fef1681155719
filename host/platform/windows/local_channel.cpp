// Named pipes. A listener's path is a private file that holds its pipe's random name.
#include "platform/local_channel.hpp"

#include <winternl.h>

#include <array>
#include <mutex>
#include <shared_mutex>
#include <thread>

#include "platform/files.hpp"
#include "platform/windows/security.hpp"

namespace plugbay::platform {
namespace {

using namespace std::chrono_literals;

constexpr DWORD pipe_buffer = 64U << 10U;
constexpr ULONG pipe_is_connected = 3;
constexpr std::size_t name_size = 32;
// Only a read can wait for the other end to go, and that would take its bytes. So it is polled.
constexpr auto longest_poll = 1000ms;

std::wstring pipe_path(const std::string& name) {
  return LR"(\\.\pipe\plugbay-)" + wide(name);
}

Descriptor new_instance(const std::wstring& pipe, bool is_first) {
  return owned(::CreateNamedPipeW(
      pipe.c_str(),
      PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | (is_first ? FILE_FLAG_FIRST_PIPE_INSTANCE : 0),
      PIPE_REJECT_REMOTE_CLIENTS, PIPE_UNLIMITED_INSTANCES, pipe_buffer, pipe_buffer, 0,
      owner_only()));
}

// The listener may learn who has called, but not act as them.
Descriptor open_pipe(const std::wstring& pipe) {
  return owned(::CreateFileW(pipe.c_str(), GENERIC_READ | GENERIC_WRITE, 0, nullptr, OPEN_EXISTING,
                             FILE_FLAG_OVERLAPPED | SECURITY_SQOS_PRESENT | SECURITY_IDENTIFICATION,
                             nullptr));
}

struct Transfer {
  DWORD error;  // WAIT_TIMEOUT if the time ran out
  DWORD bytes;
};

// Begins an operation, and waits until it ends, `stop` is set, or the time is up.
template <class Begin>
Transfer transfer(const Descriptor& pipe, const Descriptor& stop, DWORD time, const Begin& begin) {
  thread_local const Descriptor done = new_event();
  OVERLAPPED operation{};
  operation.hEvent = done.get();
  DWORD woken = WAIT_OBJECT_0;
  if (begin(&operation) == 0) {
    if (const DWORD error = ::GetLastError(); error != ERROR_IO_PENDING) return {error, 0};
    const std::array<HANDLE, 2> sources{done.get(), stop.get()};
    woken = ::WaitForMultipleObjects(sources.size(), sources.data(), FALSE, time);
    if (woken != WAIT_OBJECT_0) ::CancelIoEx(pipe.get(), &operation);
  }
  DWORD bytes = 0;
  if (::GetOverlappedResult(pipe.get(), &operation, &bytes, TRUE) != 0) return {0, bytes};
  const DWORD error = ::GetLastError();
  return {error == ERROR_OPERATION_ABORTED && woken == WAIT_TIMEOUT ? WAIT_TIMEOUT : error, 0};
}

bool is_connected(const Descriptor& pipe) {
  IO_STATUS_BLOCK status{};
  FILE_PIPE_LOCAL_INFORMATION facts{};
  return ::NtQueryInformationFile(pipe.get(), &status, &facts, sizeof facts,
                                  FilePipeLocalInformation) >= 0 &&
         facts.NamedPipeState == pipe_is_connected;
}

}  // namespace

struct LocalStream::State {
  // Hanging up closes the handle, since to disconnect would drop what the other end has yet to
  // read. Each use of the handle holds this shared.
  std::shared_mutex in_use;
  Descriptor reading_stopped = new_event();
  Descriptor hung_up = new_event();
  DWORD read_timeout = INFINITE;
};

LocalStream::LocalStream(Descriptor socket)
    : socket_(std::move(socket)), state_(std::make_shared<State>()) {}

std::optional<LocalStream> LocalStream::connect(const std::filesystem::path& path) {
  const std::string name = read_file(path, 0, name_size).value_or("");
  if (name.size() < name_size || name.find_first_not_of("0123456789abcdef") != std::string::npos)
    return std::nullopt;
  const std::wstring pipe = pipe_path(name);
  Descriptor end = open_pipe(pipe);
  while (!end && ::GetLastError() == ERROR_PIPE_BUSY && ::WaitNamedPipeW(pipe.c_str(), 1000) != 0)
    end = open_pipe(pipe);
  if (!end && ::GetLastError() == ERROR_ACCESS_DENIED) fail("connect to", path);
  if (!end) return std::nullopt;
  LocalStream stream(std::move(end));
  if (stream.peer_is_same_user()) return stream;
  if (stream.peer_has_gone()) return std::nullopt;
  fail("control another user's host at", path, ERROR_ACCESS_DENIED);
}

std::pair<LocalStream, LocalStream> LocalStream::pair() {
  const std::wstring pipe = pipe_path(unguessable_name());
  Descriptor first = new_instance(pipe, true);
  Descriptor second = first ? open_pipe(pipe) : Descriptor();
  if (!second) fail("make", "a pipe");
  return {LocalStream(std::move(first)), LocalStream(std::move(second))};
}

void LocalStream::set_read_timeout(std::chrono::milliseconds timeout) {
  state_->read_timeout = static_cast<DWORD>(timeout.count());
}

std::optional<std::size_t> LocalStream::read_some(std::span<char> buffer) {
  const std::shared_lock lock(state_->in_use);
  const Transfer read =
      transfer(socket_, state_->reading_stopped, state_->read_timeout, [&](OVERLAPPED* operation) {
        return ::ReadFile(socket_.get(), buffer.data(), one_step(buffer.size()), nullptr,
                          operation);
      });
  if (read.error == WAIT_TIMEOUT) return std::nullopt;
  return read.bytes;
}

bool LocalStream::read_exactly(std::span<char> buffer) {
  while (!buffer.empty()) {
    const std::size_t got = read_some(buffer).value_or(0);
    if (got == 0) return false;
    buffer = buffer.subspan(got);
  }
  return true;
}

bool LocalStream::write(std::string_view bytes) {
  const std::shared_lock lock(state_->in_use);
  while (!bytes.empty()) {
    const Transfer sent = transfer(socket_, state_->hung_up, INFINITE, [&](OVERLAPPED* operation) {
      return ::WriteFile(socket_.get(), bytes.data(), one_step(bytes.size()), nullptr, operation);
    });
    if (sent.error != 0) return false;
    bytes.remove_prefix(sent.bytes);
  }
  return true;
}

bool LocalStream::wait_for_hang_up(std::optional<std::chrono::milliseconds> timeout) const {
  const std::shared_lock lock(state_->in_use);
  for (auto waited = 0ms; is_connected(socket_);) {
    if (timeout && waited >= *timeout) return false;
    auto step = std::clamp(waited / 8, 5ms, longest_poll);
    if (timeout) step = std::min(step, *timeout - waited);
    if (::WaitForSingleObject(state_->hung_up.get(), static_cast<DWORD>(step.count())) !=
        WAIT_TIMEOUT)
      break;
    waited += step;
  }
  return true;
}

bool LocalStream::peer_is_same_user() const {
  ULONG client = 0;
  ULONG server = 0;
  return ::GetNamedPipeClientProcessId(socket_.get(), &client) != 0 &&
         ::GetNamedPipeServerProcessId(socket_.get(), &server) != 0 && is_own_process(client) &&
         is_own_process(server);
}

void LocalStream::stop_reading() {
  ::SetEvent(state_->reading_stopped.get());
}

void LocalStream::hang_up() {
  stop_reading();
  ::SetEvent(state_->hung_up.get());
  const std::lock_guard lock(state_->in_use);
  socket_ = {};
}

struct LocalListener::State {
  std::string name = unguessable_name();
  Descriptor closing = new_event();
};

LocalListener::LocalListener(std::filesystem::path path)
    : path_(std::move(path)), state_(std::make_shared<State>()) {
  socket_ = new_instance(pipe_path(state_->name), true);
  if (!socket_) fail("listen on", path_);
  write_private_file(path_, state_->name);
}

LocalListener::~LocalListener() {
  close();
}

std::optional<LocalStream> LocalListener::accept() {
  while (!is_signalled(state_->closing)) {
    const Transfer call = transfer(socket_, state_->closing, INFINITE, [this](OVERLAPPED* waiting) {
      return ::ConnectNamedPipe(socket_.get(), waiting);
    });
    // The next is made before this one can close, so that the name is never free to take.
    Descriptor next = new_instance(pipe_path(state_->name), false);
    if (!next) {
      std::this_thread::sleep_for(10ms);
      continue;
    }
    Descriptor called = std::exchange(socket_, std::move(next));
    if (call.error == 0 || call.error == ERROR_PIPE_CONNECTED)
      return LocalStream(std::move(called));
  }
  socket_ = {};
  return std::nullopt;
}

void LocalListener::close() {
  if (std::exchange(closed_, true)) return;
  ::DeleteFileW(long_path(path_).c_str());
  ::SetEvent(state_->closing.get());
}

}  // namespace plugbay::platform
