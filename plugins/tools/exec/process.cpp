#include "tools/exec/process.hpp"

#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <system_error>

namespace command {
namespace {

constexpr std::size_t errors_kept = 2000;
constexpr int milliseconds_between_looks = 20;

}  // namespace

Ending run(const process::Command& command, std::string_view input,
           const std::function<void(std::size_t)>& look) {
  const process::Descriptor file(::memfd_create("input", MFD_CLOEXEC));
  if (::pwrite(file.number, input.data(), input.size(), 0) != std::ssize(input))
    throw std::system_error(errno, std::generic_category(), "cannot pass on the input");
  process::Pipe output;
  process::Pipe errors;
  const process::Group group(command, {file.number, output.in.number, errors.in.number});
  output.in.close();
  errors.in.close();

  Ending ending;
  for (bool may_have_more = true; may_have_more;) {
    const std::optional<std::string> failure = group.failure();
    if (failure) group.signal(SIGKILL);
    ending.failure = failure.value_or("");
    const bool is_silent = output.out.number < 0 && errors.out.number < 0;
    std::array<pollfd, 2> pipes{{{output.out.number, POLLIN, 0}, {errors.out.number, POLLIN, 0}}};
    const int wait = failure ? 0 : is_silent ? 1 : milliseconds_between_looks;
    may_have_more = ::poll(pipes.data(), pipes.size(), wait) != 0 || !failure;
    if (pipes[0].revents != 0) output.read_onto(ending.output);
    if (pipes[1].revents != 0) errors.read_onto(ending.errors);
    if (ending.errors.size() > errors_kept)
      ending.errors.erase(0, ending.errors.size() - errors_kept);
    look(ending.output.size());
  }
  return ending;
}

}  // namespace command
