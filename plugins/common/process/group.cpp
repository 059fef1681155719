#include "common/process/group.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <sstream>
#include <system_error>

#include "common/text.hpp"

namespace process {
namespace {

namespace fs = std::filesystem;

// It leads the group, and kills it once the host's end of its input has closed.
constexpr auto guardian_script = "trap '' TERM; read -r _; kill -KILL 0";

[[noreturn]] void fail_to_start(int error) {
  throw std::system_error(error, std::generic_category(), "cannot start the command");
}

std::array<int, 2> opened_pipe() {
  std::array<int, 2> ends{-1, -1};
  return ::pipe2(ends.data(), O_CLOEXEC) == 0 ? ends : std::array{-1, -1};
}

std::vector<char*> pointers_to(const std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (const std::string& text : texts) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> variables_for(const Command& command) {
  std::map<std::string, std::string> variables(command.environment.begin(),
                                               command.environment.end());
  for (const char* name : {"PATH", "HOME", "LANG", "TZ"}) {
    if (const char* value = std::getenv(name)) variables.emplace(name, value);
  }
  std::vector<std::string> lines;
  lines.reserve(variables.size());
  for (const auto& [name, value] : variables)
    lines.push_back(std::string(name).append("=").append(value));
  return lines;
}

// Returns an error number. A group of 0 is a new one.
int spawn(pid_t& started, const Command& command, std::array<int, 3> streams, pid_t group) {
  const std::string program = command.program();
  const std::vector<std::string> variables = variables_for(command);
  const std::vector<char*> words = pointers_to(command.words);
  const std::vector<char*> environment = pointers_to(variables);
  posix_spawn_file_actions_t files;
  ::posix_spawn_file_actions_init(&files);
  int target = 0;
  for (const int stream : streams) ::posix_spawn_file_actions_adddup2(&files, stream, target++);
  ::posix_spawn_file_actions_addclosefrom_np(&files, target);
  ::posix_spawn_file_actions_addchdir_np(&files, command.folder.c_str());
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  ::posix_spawnattr_setpgroup(&attributes, group);
  const int error = ::posix_spawn(&started, program.c_str(), &files, &attributes, words.data(),
                                  environment.data());
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&files);
  return error;
}

}  // namespace

Descriptor::Descriptor(int opened) : number(opened) {
  if (opened < 0) fail_to_start(errno);
}

void Descriptor::close() {
  if (number >= 0) ::close(std::exchange(number, -1));
}

Pipe::Pipe() : Pipe(opened_pipe()) {}

void Pipe::read_onto(std::string& text) {
  std::array<char, 65536> buffer;
  const ssize_t got = ::read(out.number, buffer.data(), buffer.size());
  if (got > 0) text.append(buffer.data(), static_cast<std::size_t>(got));
  if (got == 0) out.close();
}

std::string Command::program() const {
  const bool is_path = words[0].find('/') != std::string::npos;
  const char* const path = std::getenv("PATH");
  std::istringstream folders(is_path ? "." : path != nullptr ? path : "/usr/bin:/bin");
  for (std::string each; std::getline(folders, each, ':');) {
    const fs::path file = fs::absolute(fs::path(folder) / each / words[0]);
    if ((is_path || each.starts_with('/')) && ::access(file.c_str(), X_OK) == 0 &&
        fs::is_regular_file(file))
      return file;
  }
  return {};
}

void Command::check(plugbay::Mistakes& mistakes) const {
  if (!fs::is_directory(folder)) mistakes.add({"folder"}, "there is no folder " + folder);
  if (!program().empty()) return;
  const bool has_space = words[0].find(' ') != std::string::npos;
  mistakes.add({"command"}, "there is no program " + common::quoted(words[0]) +
                                (has_space ? "; no shell reads it, so list its words" : ""));
}

Group::Group(const Command& command, std::array<int, 3> streams) {
  const int host = lifeline_.out.number;
  int error =
      spawn(guardian_, {{"/bin/sh", "-c", guardian_script}, "/", {}}, {host, host, host}, 0);
  if (error == 0) error = spawn(program_, command, streams, guardian_);
  lifeline_.out.close();
  if (error == 0) return;
  end();
  fail_to_start(error);
}

Group::~Group() {
  end();
}

void Group::end() {
  signal(SIGKILL);
  for (const pid_t child : {guardian_, program_}) {
    if (child > 0) ::waitpid(child, nullptr, 0);
  }
}

// Both are left unreaped, so their ids cannot pass to other processes. The program may have left.
void Group::signal(int number) const {
  if (guardian_ > 0) ::kill(-guardian_, number);
  if (program_ > 0 && ::getpgid(program_) != guardian_ && ::kill(-program_, number) != 0)
    ::kill(program_, number);
}

std::optional<std::string> Group::failure() const {
  siginfo_t how{};
  if (::waitid(P_PID, static_cast<id_t>(program_), &how, WEXITED | WNOHANG | WNOWAIT) == 0 &&
      how.si_pid == 0)
    return std::nullopt;
  if (how.si_code == CLD_EXITED && how.si_status == 0) return "";
  return (how.si_code == CLD_EXITED ? "exited with code " : "was ended by signal ") +
         std::to_string(how.si_status);
}

}  // namespace process
