#include "platform/standard_input.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <array>

#include "platform/descriptor.hpp"
#include "platform/posix/errors.hpp"

namespace plugbay::platform {

struct StandardInput::State {
  Descriptor cancelled{::eventfd(0, EFD_CLOEXEC)};
};

StandardInput::StandardInput() : state_(std::make_shared<State>()) {
  if (!state_->cancelled) fail("read", "standard input");
}

std::size_t StandardInput::read(std::span<char> buffer) {
  std::array<pollfd, 2> sources{{{STDIN_FILENO, POLLIN, 0}, {state_->cancelled.get(), POLLIN, 0}}};
  retrying([&] { return ::poll(sources.data(), sources.size(), -1); });
  if (sources[1].revents != 0) return 0;
  const ssize_t got = retrying([&] { return ::read(STDIN_FILENO, buffer.data(), buffer.size()); });
  if (got < 0) fail("read", "standard input");
  return static_cast<std::size_t>(got);
}

void StandardInput::cancel() {
  ::eventfd_write(state_->cancelled.get(), 1);
}

}  // namespace plugbay::platform
