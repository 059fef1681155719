#include "platform/local_channel.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <thread>

#include "platform/posix/errors.hpp"

namespace plugbay::platform {
namespace {

// A socket's address holds only 108 bytes, so it names the folder by an open descriptor.
class ShortAddress {
 public:
  explicit ShortAddress(const std::filesystem::path& path)
      : folder_(::open(path.parent_path().c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)) {
    address_.sun_family = AF_UNIX;
    fmt::format_to_n(address_.sun_path, sizeof address_.sun_path - 1, "/proc/self/fd/{}/{}",
                     folder_.get(), path.filename().string());
  }
  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address_); }

 private:
  Descriptor folder_;
  sockaddr_un address_{};
};

Descriptor new_socket() {
  return Descriptor(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
}

}  // namespace

LocalStream::LocalStream(Descriptor socket) : socket_(std::move(socket)) {}

std::optional<LocalStream> LocalStream::connect(const std::filesystem::path& path) {
  Descriptor socket = new_socket();
  const ShortAddress address(path);
  if (retrying([&] { return ::connect(socket.get(), address.get(), sizeof(sockaddr_un)); }) != 0) {
    if (errno == ENOENT || errno == ECONNREFUSED) return std::nullopt;
    fail("connect to", path);
  }
  LocalStream stream(std::move(socket));
  if (!stream.peer_is_same_user()) fail("control another user's host at", path, EACCES);
  return stream;
}

bool LocalStream::read_exactly(std::span<char> buffer) {
  while (!buffer.empty()) {
    const ssize_t got =
        retrying([&] { return ::recv(socket_.get(), buffer.data(), buffer.size(), 0); });
    if (got <= 0) return false;
    buffer = buffer.subspan(static_cast<std::size_t>(got));
  }
  return true;
}

bool LocalStream::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent =
        retrying([&] { return ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL); });
    if (sent < 0) return false;
    bytes.remove_prefix(static_cast<std::size_t>(sent));
  }
  return true;
}

std::pair<LocalStream, LocalStream> LocalStream::pair() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    fail("make", "a socket pair");
  return {LocalStream(Descriptor(ends[0])), LocalStream(Descriptor(ends[1]))};
}

void LocalStream::set_read_timeout(std::chrono::milliseconds timeout) {
  const timeval time{timeout.count() / 1000, timeout.count() % 1000 * 1000};
  ::setsockopt(socket_.get(), SOL_SOCKET, SO_RCVTIMEO, &time, sizeof time);
}

std::optional<std::size_t> LocalStream::read_some(std::span<char> buffer) {
  const ssize_t got = ::recv(socket_.get(), buffer.data(), buffer.size(), 0);
  if (got < 0 && (errno == EAGAIN || errno == EINTR)) return std::nullopt;
  return got < 0 ? 0 : static_cast<std::size_t>(got);
}

bool LocalStream::wait_for_hang_up(std::optional<std::chrono::milliseconds> timeout) const {
  pollfd state{socket_.get(), 0, 0};
  return retrying([&] {
           return ::poll(&state, 1, timeout ? static_cast<int>(timeout->count()) : -1);
         }) > 0;
}

bool LocalStream::peer_is_same_user() const {
  ucred peer{};
  socklen_t size = sizeof peer;
  return ::getsockopt(socket_.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
         peer.uid == ::geteuid();
}

void LocalStream::stop_reading() {
  ::shutdown(socket_.get(), SHUT_RD);
}

void LocalStream::hang_up() {
  ::shutdown(socket_.get(), SHUT_RDWR);
}

LocalListener::LocalListener(std::filesystem::path path)
    : path_(std::move(path)), socket_(new_socket()) {
  ::unlink(path_.c_str());
  const ShortAddress address(path_);
  if (::bind(socket_.get(), address.get(), sizeof(sockaddr_un)) != 0 ||
      ::chmod(path_.c_str(), 0600) != 0 || ::listen(socket_.get(), SOMAXCONN) != 0) {
    fail("listen on", path_);
  }
}

LocalListener::~LocalListener() {
  close();
}

std::optional<LocalStream> LocalListener::accept() {
  while (true) {
    Descriptor accepted(::accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (accepted) return LocalStream(std::move(accepted));
    if (errno == EINVAL) return std::nullopt;
    // Out of descriptors: the client stays in the backlog until another has left.
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

void LocalListener::close() {
  if (std::exchange(closed_, true)) return;
  ::unlink(path_.c_str());
  ::shutdown(socket_.get(), SHUT_RDWR);
}

}  // namespace plugbay::platform
