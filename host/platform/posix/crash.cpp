#include "platform/crash.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "platform/last_words.hpp"

namespace plugbay::platform {
namespace {

constexpr std::array fatal_signals{SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};
constexpr std::size_t spare_stack_size = 64U << 10U;

CrashContext crash_context = nullptr;
const char* library_hint = "";
std::array<struct sigaction, NSIG> earlier_actions{};

std::array<char, PATH_MAX> blame_file{};
std::atomic<CrashContext> blame_context = nullptr;

void write_blame() {
  const CrashContext blame = blame_context;
  std::array<char, 512> buffer{};
  const std::string_view line = blame != nullptr ? blame(buffer) : "";
  if (line.empty()) return;
  const int file = ::open(blame_file.data(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  [[maybe_unused]] const ssize_t written = ::write(file, line.data(), line.size());
}

std::string_view library_on_stack() {
  std::array<void*, 64> frames{};
  const int count = ::backtrace(frames.data(), frames.size());
  for (void* frame : std::span(frames).first(static_cast<std::size_t>(count))) {
    Dl_info place{};
    if (::dladdr(frame, &place) != 0 && std::strstr(place.dli_fname, library_hint) != nullptr)
      return place.dli_fname;
  }
  return {};
}

void write_last_words(std::string_view what, std::string_view detail, std::string_view context) {
  std::array<char, 2048> line{};
  const std::string_view words =
      last_words(line, what, detail, context, context.empty() ? library_on_stack() : "");
  [[maybe_unused]] const ssize_t written = ::write(STDERR_FILENO, words.data(), words.size());
}

void on_fatal_signal(int signal, siginfo_t* info, void*) {
  ::sigaction(signal, &earlier_actions[static_cast<std::size_t>(signal)], nullptr);
  std::array<char, 1536> buffer{};
  // A signal that another process has sent is no fault of the task in hand.
  if (info->si_code > 0 || info->si_pid == ::getpid()) write_blame();
  write_last_words("SIG", ::sigabbrev_np(signal), crash_context(buffer));
  // A fault happens again on return, which gives a sanitizer or a core dump its true place.
  if (info->si_code <= 0 || signal == SIGTRAP) ::raise(signal);
}

void on_exit_call() {
  std::array<char, 1536> buffer{};
  const std::string_view context = crash_context(buffer);
  if (context.empty()) return;
  write_blame();
  write_last_words("a call of exit", "", context);
  ::_exit(1);
}

class SpareStack {
 public:
  SpareStack() {
    stack_t present{};
    // A sanitizer brings its own.
    if (::sigaltstack(nullptr, &present) != 0 || (present.ss_flags & SS_DISABLE) == 0) return;
    memory_ = std::make_unique_for_overwrite<char[]>(spare_stack_size);
    const stack_t spare{memory_.get(), 0, spare_stack_size};
    ::sigaltstack(&spare, nullptr);
  }
  ~SpareStack() {
    const stack_t none{nullptr, SS_DISABLE, 0};
    if (memory_) ::sigaltstack(&none, nullptr);
  }

 private:
  std::unique_ptr<char[]> memory_;
};

}  // namespace

void report_crashes(CrashContext context, const char* hint) {
  crash_context = context;
  library_hint = hint;
  std::array<void*, 1> frame{};
  ::backtrace(frame.data(), 1);  // its first call loads a library, which a handler may not do
  struct sigaction action{};
  action.sa_sigaction = on_fatal_signal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (const int signal : fatal_signals)
    ::sigaction(signal, &action, &earlier_actions[static_cast<std::size_t>(signal)]);
  std::atexit(on_exit_call);
  prepare_thread_for_crashes();
}

void note_crashes_in(const std::filesystem::path& file, CrashContext blame) {
  file.native().copy(blame_file.data(), blame_file.size() - 1);
  blame_context = blame;
}

void prepare_thread_for_crashes() {
  thread_local const SpareStack stack;
}

}  // namespace plugbay::platform
