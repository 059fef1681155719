#include "platform/crash.hpp"

#include <fmt/format.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>

#include "platform/last_words.hpp"
#include "platform/windows/faults.hpp"
#include "platform/windows/open_file.hpp"

namespace plugbay::platform {
namespace {

constexpr DWORD abort_code = 0x40000015;  // STATUS_FATAL_APP_EXIT
constexpr DWORD gcc_throw_code = 0x20474343;
constexpr ULONG room_to_report = 64U << 10U;

constexpr std::array<std::pair<DWORD, std::string_view>, 11> faults{{
    {abort_code, "a call of abort"},
    {EXCEPTION_ACCESS_VIOLATION, "an access violation"},
    {EXCEPTION_STACK_OVERFLOW, "a stack overflow"},
    {EXCEPTION_IN_PAGE_ERROR, "a page that could not be read"},
    {EXCEPTION_ILLEGAL_INSTRUCTION, "an illegal instruction"},
    {EXCEPTION_PRIV_INSTRUCTION, "a privileged instruction"},
    {EXCEPTION_INT_DIVIDE_BY_ZERO, "a division by zero"},
    {EXCEPTION_INT_OVERFLOW, "an integer overflow"},
    {EXCEPTION_BREAKPOINT, "a breakpoint"},
    {0xC0000374, "a corrupt heap"},
    {0xC0000409, "a fast fail"},
}};

std::atomic<CrashContext> crash_context = nullptr;
const char* library_hint = "";
std::atomic<void*> overflow_reporter = nullptr;

std::array<wchar_t, 32768> blame_file{};
std::atomic<CrashContext> blame_context = nullptr;

void write_to(HANDLE file, std::string_view line) {
  DWORD written = 0;
  ::WriteFile(file, line.data(), one_step(line.size()), &written, nullptr);
}

void write_blame() {
  const CrashContext blame = blame_context;
  std::array<char, 512> buffer{};
  const std::string_view line = blame != nullptr ? blame(buffer) : "";
  if (line.empty()) return;
  write_to(::CreateFileW(blame_file.data(), FILE_APPEND_DATA, share_all, nullptr, OPEN_ALWAYS,
                         FILE_ATTRIBUTE_NORMAL, nullptr),
           line);
}

std::string_view library_on_stack(std::span<char> buffer) {
  std::array<void*, 62> frames{};
  const WORD count = ::CaptureStackBackTrace(0, frames.size(), frames.data(), nullptr);
  for (const void* frame : std::span(frames).first(count)) {
    std::array<wchar_t, 1024> name{};
    const DWORD length = ::GetModuleFileNameW(module_at(frame), name.data(), name.size());
    const std::string_view path(
        buffer.data(),
        ::WideCharToMultiByte(CP_UTF8, 0, name.data(), static_cast<int>(length), buffer.data(),
                              static_cast<int>(buffer.size()), nullptr, nullptr));
    if (path.find(library_hint) != std::string_view::npos) return path;
  }
  return {};
}

void write_last_words(std::string_view what, std::string_view context) {
  std::array<char, 1024> library{};
  std::array<char, 2048> line{};
  write_blame();
  write_to(::GetStdHandle(STD_ERROR_HANDLE),
           last_words(line, what, "", context, context.empty() ? library_on_stack(library) : ""));
}

[[noreturn]] void die_of(DWORD code) {
  if (const CrashContext context = crash_context) {
    std::array<char, 1536> buffer{};
    const std::string_view name = fault_name(code);
    write_last_words(name.empty() ? "an unhandled exception" : name, context(buffer));
  }
  end_process(code);
}

LONG WINAPI on_fault(EXCEPTION_POINTERS* fault) {
  // An overflow leaves too little stack for a report, which has to be made on this thread.
  if (fault->ExceptionRecord->ExceptionCode == EXCEPTION_STACK_OVERFLOW) {
    if (void* const spare = overflow_reporter.exchange(nullptr)) {
      ::ConvertThreadToFiber(nullptr);
      ::SwitchToFiber(spare);
    }
  }
  // A throw that nobody catches has to return, so that std::terminate can name it.
  if (fault->ExceptionRecord->ExceptionCode == gcc_throw_code) return EXCEPTION_CONTINUE_EXECUTION;
  die_of(fault->ExceptionRecord->ExceptionCode);
}

void on_exit_call() {
  std::array<char, 1536> buffer{};
  const std::string_view context = crash_context.load()(buffer);
  if (context.empty()) return;
  write_last_words("a call of exit", context);
  end_process(1);
}

}  // namespace

std::string_view fault_name(DWORD code) {
  const auto* const known =
      std::ranges::find(faults, code, &std::pair<DWORD, std::string_view>::first);
  return known != faults.end() ? known->second : "";
}

void end_quietly_on_faults() {
  ::SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX | SEM_NOOPENFILEERRORBOX);
  ::_set_error_mode(_OUT_TO_STDERR);
  ::SetUnhandledExceptionFilter(on_fault);
  std::signal(SIGABRT, [](int) { die_of(abort_code); });
  prepare_thread_for_crashes();
}

void end_process(DWORD code) {
  ::TerminateProcess(::GetCurrentProcess(), code);
  std::_Exit(static_cast<int>(code));
}

void report_crashes(CrashContext context, const char* hint) {
  library_hint = hint;
  crash_context = context;
  overflow_reporter = ::CreateFiber(0, [](void*) { die_of(EXCEPTION_STACK_OVERFLOW); }, nullptr);
  end_quietly_on_faults();
  std::atexit(on_exit_call);
}

void note_crashes_in(const std::filesystem::path& file, CrashContext blame) {
  long_path(file).copy(blame_file.data(), blame_file.size() - 1);
  blame_context = blame;
}

void prepare_thread_for_crashes() {
  ULONG room = room_to_report;
  ::SetThreadStackGuarantee(&room);
}

}  // namespace plugbay::platform
