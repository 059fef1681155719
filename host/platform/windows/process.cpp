#include "platform/process.hpp"

#include "platform/windows/faults.hpp"
// These need <windows.h> first.
#include <fcntl.h>
#include <io.h>
#include <psapi.h>
#include <tlhelp32.h>
#include <winternl.h>

#include <atomic>
#include <bit>
#include <cstdio>
#include <span>
#include <sstream>
#include <thread>

extern "C" {
NTSTATUS NTAPI NtSetTimerResolution(ULONG wanted, BOOLEAN set, ULONG* present);
// The C runtime's own splitter. The system's would load the whole shell.
int __wgetmainargs(  // NOLINT(bugprone-reserved-identifier)
    int* count, wchar_t*** words, wchar_t*** environment, int expand_wildcards, int* new_mode);
}

namespace plugbay::platform {
namespace {

constexpr ULONG timer_tick = 10'000;  // 1 ms, where the system's own is 15.6
constexpr auto thread_start_address = static_cast<THREADINFOCLASS>(9);

UINT earlier_code_page = 0;
std::function<void()>* termination_action = nullptr;
std::atomic<bool> signalled = false;

std::optional<DWORD> console_mode(DWORD stream) {
  DWORD mode = 0;
  return ::GetConsoleMode(::GetStdHandle(stream), &mode) != 0 ? std::optional(mode) : std::nullopt;
}

// The console outlasts this process.
void restore_code_page() {
  if (earlier_code_page != 0 && earlier_code_page != CP_UTF8)
    ::SetConsoleOutputCP(earlier_code_page);
}

void prepare_streams() {
  for (std::FILE* stream : {stdin, stdout, stderr}) ::_setmode(::_fileno(stream), _O_BINARY);
  std::setvbuf(stderr, nullptr, _IONBF, 0);
  for (const DWORD stream : {STD_OUTPUT_HANDLE, STD_ERROR_HANDLE}) {
    const std::optional<DWORD> mode = console_mode(stream);
    if (!mode) continue;
    ::SetConsoleMode(::GetStdHandle(stream), *mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
    if (earlier_code_page == 0) earlier_code_page = ::GetConsoleOutputCP();
    ::SetConsoleOutputCP(CP_UTF8);
  }
  std::atexit(restore_code_page);
}

// The system calls it on a new thread.
BOOL WINAPI on_console_event(DWORD event) {
  const bool is_key = event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT;
  if (!signalled.exchange(true)) {
    (*termination_action)();
  } else if (is_key) {
    restore_code_page();
    end_process(1);
  }
  // When the console closes, the process lasts only until this returns, and a few seconds at most.
  if (!is_key) ::Sleep(INFINITE);
  return TRUE;
}

// The system's loader and its pools start and end threads as they please.
bool is_systems_own(DWORD id) {
  const Descriptor thread(::OpenThread(THREAD_QUERY_INFORMATION, FALSE, id));
  void* start = nullptr;
  return thread &&
         ::NtQueryInformationThread(thread.get(), thread_start_address, static_cast<void*>(&start),
                                    sizeof start, nullptr) >= 0 &&
         module_at(start) == ::GetModuleHandleW(L"ntdll.dll");
}

}  // namespace

std::vector<std::string> begin_program(int, char**) {
  prepare_streams();
  end_quietly_on_faults();
  ULONG tick = 0;
  ::NtSetTimerResolution(timer_tick, TRUE, &tick);
  int count = 0;
  int new_mode = 0;
  wchar_t** words = nullptr;
  wchar_t** environment = nullptr;
  ::__wgetmainargs(&count, &words, &environment, 0, &new_mode);
  std::vector<std::string> arguments;
  for (const wchar_t* word : std::span(words, count)) arguments.push_back(narrow(word));
  return arguments;
}

int process_id() {
  return static_cast<int>(::GetCurrentProcessId());
}

std::filesystem::path executable_path() {
  std::wstring path(32768, L'\0');
  path.resize(::GetModuleFileNameW(nullptr, path.data(), static_cast<DWORD>(path.size())));
  return path;
}

std::optional<std::string> environment_variable(const std::string& name) {
  const std::wstring wide_name = wide(name);
  std::wstring value(::GetEnvironmentVariableW(wide_name.c_str(), nullptr, 0), L'\0');
  if (value.empty()) return std::nullopt;
  ::GetEnvironmentVariableW(wide_name.c_str(), value.data(), static_cast<DWORD>(value.size()));
  value.pop_back();
  return narrow(value);
}

bool input_is_terminal() {
  return console_mode(STD_INPUT_HANDLE).has_value();
}

bool output_is_terminal() {
  return console_mode(STD_OUTPUT_HANDLE).has_value();
}

// The C runtime has no number of its own for a pipe that is closing.
bool output_reader_has_gone() {
  return errno == EPIPE ||
         (errno == EINVAL && ::GetFileType(::GetStdHandle(STD_OUTPUT_HANDLE)) == FILE_TYPE_PIPE);
}

std::size_t terminal_rows() {
  CONSOLE_SCREEN_BUFFER_INFO screen{};
  if (::GetConsoleScreenBufferInfo(::GetStdHandle(STD_OUTPUT_HANDLE), &screen) == 0) return 0;
  return screen.srWindow.Bottom - screen.srWindow.Top + 1;
}

std::optional<std::filesystem::path> find_on_path(const std::string& program) {
  std::istringstream folders(environment_variable("PATH").value_or(""));
  for (std::string folder; std::getline(folders, folder, ';');) {
    std::erase(folder, '"');
    if (folder.empty()) continue;
    std::filesystem::path file = std::filesystem::path(folder) / program;
    if (::lstrcmpiW(file.extension().c_str(), L".exe") != 0) file += ".exe";
    if (::GetFileAttributesW(file.c_str()) != INVALID_FILE_ATTRIBUTES) return file;
  }
  return std::nullopt;
}

unsigned usable_cores() {
  DWORD_PTR allowed = 0;
  DWORD_PTR present = 0;
  ::GetProcessAffinityMask(::GetCurrentProcess(), &allowed, &present);
  return static_cast<unsigned>(std::max(1, std::popcount(allowed)));
}

std::set<int> thread_ids() {
  const Descriptor all = owned(::CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0));
  if (!all) fail("list", "the threads");
  std::set<int> ids;
  THREADENTRY32 thread{};
  thread.dwSize = sizeof thread;
  for (BOOL more = ::Thread32First(all.get(), &thread); more != 0;
       more = ::Thread32Next(all.get(), &thread)) {
    if (thread.th32OwnerProcessID == ::GetCurrentProcessId() &&
        !is_systems_own(thread.th32ThreadID))
      ids.insert(static_cast<int>(thread.th32ThreadID));
  }
  return ids;
}

void trim_heap() {
  ::_heapmin();
}

std::uint64_t resident_bytes() {
  PROCESS_MEMORY_COUNTERS memory{};
  ::K32GetProcessMemoryInfo(::GetCurrentProcess(), &memory, sizeof memory);
  return memory.WorkingSetSize;
}

bool has_mapped(const std::filesystem::path& file) {
  return ::GetModuleHandleW(file.filename().c_str()) != nullptr;
}

// A program cannot be overwritten while it runs.
std::filesystem::path own_program() {
  return executable_path();
}

void on_termination_signal(std::function<void()> action) {
  termination_action = std::make_unique<std::function<void()>>(std::move(action)).release();
  ::SetConsoleCtrlHandler(on_console_event, TRUE);
}

void exit_now(int code) {
  // A stuck plugin may hold the lock of standard output, and there is no call to try it.
  static const Descriptor flushed = new_event();
  std::thread([] {
    std::fflush(stdout);
    ::SetEvent(flushed.get());
  }).detach();
  ::WaitForSingleObject(flushed.get(), 1000);
  restore_code_page();
  end_process(static_cast<DWORD>(code));
}

}  // namespace plugbay::platform
