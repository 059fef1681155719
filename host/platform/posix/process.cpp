#include "platform/process.hpp"

#include <malloc.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <sstream>
#include <thread>

#include "platform/files.hpp"
#include "platform/posix/errors.hpp"

namespace plugbay::platform {
namespace {

sem_t first_signal;
std::atomic<bool> signalled = false;

// Unlike an ignored or blocked signal, a handled one is not passed on to plugins' child processes.
void handle(int signal, void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART | SA_ONSTACK;  // a plugin's threads may have tiny stacks
  ::sigaction(signal, &action, nullptr);
}

void count_termination_signal(int) {
  if (signalled.exchange(true)) ::_exit(1);
  ::sem_post(&first_signal);
}

}  // namespace

int process_id() {
  return ::getpid();
}

std::filesystem::path executable_path() {
  return std::filesystem::read_symlink("/proc/self/exe");
}

std::optional<std::string> environment_variable(const std::string& name) {
  const char* const value = std::getenv(name.c_str());
  return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
}

bool input_is_terminal() {
  return ::isatty(STDIN_FILENO) != 0;
}

bool output_is_terminal() {
  return ::isatty(STDOUT_FILENO) != 0;
}

bool output_reader_has_gone() {
  return errno == EPIPE;
}

std::size_t terminal_rows() {
  winsize size{};
  return ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_row : 0;
}

std::optional<std::filesystem::path> find_on_path(const std::string& program) {
  std::istringstream folders(environment_variable("PATH").value_or(""));
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::filesystem::path file = std::filesystem::path(folder) / program;
    if (::access(file.c_str(), X_OK) == 0) return file;
  }
  return std::nullopt;
}

unsigned usable_cores() {
  cpu_set_t allowed;
  if (::sched_getaffinity(0, sizeof allowed, &allowed) != 0) return 1;
  return static_cast<unsigned>(std::max(1, CPU_COUNT(&allowed)));
}

std::set<int> thread_ids() {
  std::set<int> ids;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task"))
    ids.insert(std::stoi(task.path().filename()));
  return ids;
}

void trim_heap() {
  ::malloc_trim(0);
}

std::uint64_t resident_bytes() {
  std::istringstream pages(read_file("/proc/self/statm", 0, 256).value_or(""));
  std::uint64_t total = 0;
  std::uint64_t resident = 0;
  pages >> total >> resident;
  return resident * static_cast<std::uint64_t>(::getpagesize());
}

bool has_mapped(const std::filesystem::path& file) {
  return read_file("/proc/self/maps").value_or("").find(file.filename().string()) !=
         std::string::npos;
}

std::filesystem::path own_program() {
  return "/proc/self/exe";
}

std::vector<std::string> begin_program(int argc, char** argv) {
  handle(SIGPIPE, [](int) {});
  handle(SIGXFSZ, [](int) {});
  // The usual 1,024 is soon reached by a plugin with a connection for each task.
  if (rlimit files{}; ::getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = std::max(files.rlim_cur, std::min<rlim_t>(files.rlim_max, 65536));
    ::setrlimit(RLIMIT_NOFILE, &files);
  }
  return {argv, argv + argc};
}

void on_termination_signal(std::function<void()> action) {
  ::sem_init(&first_signal, 0, 0);
  std::thread([action = std::move(action)] {
    retrying([] { return ::sem_wait(&first_signal); });
    action();
  }).detach();
  handle(SIGINT, count_termination_signal);
  handle(SIGTERM, count_termination_signal);
}

void exit_now(int code) {
  // A stuck plugin may hold the lock of standard output.
  if (::ftrylockfile(stdout) == 0) std::fflush(stdout);
  ::_exit(code);
}

}  // namespace plugbay::platform
