#include "platform/private_output.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cstdio>
#include <system_error>

#include "platform/posix/errors.hpp"

namespace plugbay::platform {
namespace {

int private_output = -1;

}  // namespace

void make_output_private() {
  private_output = ::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  if (private_output < 0 || ::dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
    throw std::system_error(errno, std::generic_category(), "cannot set standard output aside");
  std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
}

bool has_private_output() {
  return private_output >= 0;
}

bool write_private_output(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written =
        retrying([&] { return ::write(private_output, bytes.data(), bytes.size()); });
    if (written >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
    } else if (pollfd room{private_output, POLLOUT, 0}; errno == EAGAIN) {
      ::poll(&room, 1, -1);
    } else {
      return false;
    }
  }
  return true;
}

}  // namespace plugbay::platform
