#include "tools/exec/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <system_error>
#include <utility>

namespace command {
namespace {

constexpr std::size_t errors_kept = 2000;
constexpr int milliseconds_between_looks = 20;
constexpr int cannot_start = 127;

[[noreturn]] void fail(const char* doing) {
  throw std::system_error(errno, std::generic_category(), doing);
}

struct Descriptor {
  explicit Descriptor(int opened) : number(opened) {
    if (opened < 0) fail("cannot start the command");
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(); }

  void close() {
    if (number >= 0) ::close(std::exchange(number, -1));
  }

  int number;
};

struct Pipe {
  Pipe() : Pipe(opened()) {}
  explicit Pipe(std::array<int, 2> ends) : out(ends[0]), in(ends[1]) {}

  static std::array<int, 2> opened() {
    std::array<int, 2> ends{-1, -1};
    return ::pipe2(ends.data(), O_CLOEXEC) == 0 ? ends : std::array{-1, -1};
  }

  void read_onto(std::string& text) {
    std::array<char, 65536> buffer{};
    const ssize_t got = ::read(out.number, buffer.data(), buffer.size());
    if (got > 0) text.append(buffer.data(), static_cast<std::size_t>(got));
    if (got == 0) out.close();
  }

  Descriptor out;
  Descriptor in;
};

std::vector<char*> pointers_to(const std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (const std::string& text : texts) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

// By fork, since posix_spawn cannot make it end with the host.
class Group {
 public:
  Group(const Launch& launch, std::array<int, 3> streams) {
    const std::vector<char*> words = pointers_to(launch.words);
    const std::vector<char*> environment = pointers_to(launch.environment);
    leader_ = ::fork();
    if (leader_ < 0) fail("cannot start the command");
    ::setpgid(leader_, leader_);
    if (leader_ > 0) return;
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (int i = 0; i < 3; ++i) ::dup2(streams.at(static_cast<std::size_t>(i)), i);
    ::close_range(3, ~0U, 0);
    if (::chdir(launch.folder.c_str()) == 0)
      ::execve(launch.program.c_str(), words.data(), environment.data());
    ::_exit(cannot_start);
  }
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;
  ~Group() {
    kill();
    ::waitpid(leader_, nullptr, 0);
  }

  void kill() const { ::kill(-leader_, SIGKILL); }
  // It is left unreaped, so that its id cannot pass to another process before the kill.
  bool has_ended(siginfo_t& how) const {
    return ::waitid(P_PID, static_cast<id_t>(leader_), &how, WEXITED | WNOHANG | WNOWAIT) != 0 ||
           how.si_pid != 0;
  }

 private:
  pid_t leader_;
};

}  // namespace

Ending run(const Launch& launch, const std::function<void(std::size_t)>& look) {
  const Descriptor input(::memfd_create("input", MFD_CLOEXEC));
  if (::pwrite(input.number, launch.input.data(), launch.input.size(), 0) !=
      std::ssize(launch.input))
    fail("cannot pass on the input");
  Pipe output;
  Pipe errors;
  const Group group(launch, {input.number, output.in.number, errors.in.number});
  output.in.close();
  errors.in.close();

  Ending ending;
  siginfo_t how{};
  for (bool may_have_more = true; may_have_more;) {
    const bool has_ended = group.has_ended(how);
    if (has_ended) group.kill();
    const bool is_silent = output.out.number < 0 && errors.out.number < 0;
    std::array<pollfd, 2> pipes{{{output.out.number, POLLIN, 0}, {errors.out.number, POLLIN, 0}}};
    const int wait = has_ended ? 0 : is_silent ? 1 : milliseconds_between_looks;
    may_have_more = ::poll(pipes.data(), pipes.size(), wait) != 0 || !has_ended;
    if (pipes[0].revents != 0) output.read_onto(ending.output);
    if (pipes[1].revents != 0) errors.read_onto(ending.errors);
    if (ending.errors.size() > errors_kept)
      ending.errors.erase(0, ending.errors.size() - errors_kept);
    look(ending.output.size());
  }
  if (how.si_code != CLD_EXITED || how.si_status != 0) {
    ending.failure = (how.si_code == CLD_EXITED ? "exited with code " : "was ended by signal ") +
                     std::to_string(how.si_status);
  }
  return ending;
}

}  // namespace command
