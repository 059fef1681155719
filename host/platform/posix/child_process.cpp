#include "platform/child_process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "platform/posix/errors.hpp"

namespace plugbay::platform {
namespace {

constexpr int first_inherited = 3;

class SpawnSettings {
 public:
  explicit SpawnSettings(const ChildProcess::Options& options) {
    ::posix_spawn_file_actions_init(&files);
    ::posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (options.output_to_errors)
      ::posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
    if (!options.folder.empty())
      ::posix_spawn_file_actions_addchdir_np(&files, options.folder.c_str());
    const int past_inherited = first_inherited + static_cast<int>(options.inherited.size());
    int next = first_inherited;
    for (const Descriptor* given : options.inherited) {
      // Moved out of the way first, or putting one in its place could close another.
      const Descriptor& copy =
          copies_.emplace_back(::fcntl(given->get(), F_DUPFD_CLOEXEC, past_inherited));
      ::posix_spawn_file_actions_adddup2(&files, copy.get(), next++);
    }
    ::posix_spawn_file_actions_addclosefrom_np(&files, past_inherited);

    sigset_t signals;
    ::posix_spawnattr_init(&attributes);
    ::sigemptyset(&signals);
    ::posix_spawnattr_setsigmask(&attributes, &signals);
    ::sigfillset(&signals);
    ::posix_spawnattr_setsigdefault(&attributes, &signals);
    ::posix_spawnattr_setflags(
        &attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  }
  ~SpawnSettings() {
    ::posix_spawnattr_destroy(&attributes);
    ::posix_spawn_file_actions_destroy(&files);
  }
  SpawnSettings(const SpawnSettings&) = delete;
  SpawnSettings& operator=(const SpawnSettings&) = delete;

  posix_spawn_file_actions_t files{};
  posix_spawnattr_t attributes{};

 private:
  std::vector<Descriptor> copies_;
};

}  // namespace

bool Ending::came_from_outside() const {
  return signal == SIGKILL || signal == SIGTERM || signal == SIGINT || signal == SIGHUP ||
         signal == SIGQUIT;
}

std::string Ending::text() const {
  if (signal == 0) return fmt::format("exited with code {}", code);
  const char* const name = ::sigabbrev_np(signal);
  if (name == nullptr) return fmt::format("was ended by signal {}", signal);
  return fmt::format("was ended by SIG{} ({})", name, ::sigdescr_np(signal));
}

ChildProcess::ChildProcess(const std::vector<std::string>& command, const Options& options) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  // So that `ps` shows a name for a program that is started through /proc.
  std::error_code not_a_link;
  std::string shown = std::filesystem::read_symlink(command[0], not_a_link);
  if (command[0].starts_with("/proc/") && !shown.empty()) arguments[0] = shown.data();
  const SpawnSettings settings(options);
  const int error = ::posix_spawnp(&id_, command[0].c_str(), &settings.files, &settings.attributes,
                                   arguments.data(), environ);
  if (error != 0) fail("start", command[0], error);
}

// It is left unreaped, so that its id cannot pass to a stranger before kill() uses it.
bool ChildProcess::has_ended() const {
  siginfo_t info{};
  return ending_ ||
         ::waitid(P_PID, static_cast<id_t>(id_), &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
         info.si_pid != 0;
}

Ending ChildProcess::kill() {
  if (ending_) return *ending_;
  ::kill(-id_, SIGKILL);
  ::kill(id_, SIGKILL);  // it may have left its group
  int status = 0;
  retrying([&] { return ::waitpid(id_, &status, 0); });
  return ending_.emplace(WIFSIGNALED(status) ? Ending{0, WTERMSIG(status)}
                                             : Ending{WEXITSTATUS(status), 0});
}

Descriptor inherited_descriptor(int index) {
  const int number = first_inherited + index;
  if (::fcntl(number, F_SETFD, FD_CLOEXEC) != 0) fail("find", "the channel to the host");
  return Descriptor(number);
}

void kill_own_group() {
  if (::getpgrp() == ::getpid()) ::kill(0, SIGKILL);
  ::_exit(1);
}

}  // namespace plugbay::platform
