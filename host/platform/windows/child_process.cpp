// A child's group is a job, which the system ends when this process's handle to it closes.
#include "platform/child_process.hpp"

#include <fmt/format.h>

#include <span>
#include <sstream>

#include "platform/process.hpp"
#include "platform/windows/faults.hpp"

namespace plugbay::platform {
namespace {

// Tells a child the values of the handles that it has inherited.
constexpr std::string_view handles_variable = "PLUGBAY_INHERITED_HANDLES";
constexpr DWORD_PTR job_list_attribute = 0x2000D;  // which MinGW's headers lack
constexpr DWORD stop_process_code = 0xFFFFFFFF;    // PowerShell's

// So that the C runtime splits it into the same word again.
std::string as_one_argument(const std::string& word) {
  if (!word.empty() && word.find_first_of(" \t\n\v\"") == std::string::npos) return word;
  std::string quoted = "\"";
  std::size_t backslashes = 0;
  for (const char c : word) {
    if (c == '"') quoted.append(backslashes + 1, '\\');
    backslashes = c == '\\' ? backslashes + 1 : 0;
    quoted += c;
  }
  return quoted.append(backslashes, '\\') + '"';
}

std::wstring command_line(const std::vector<std::string>& command) {
  std::string line = as_one_argument(command[0]);
  for (const std::string& word : std::span(command).subspan(1)) line += ' ' + as_one_argument(word);
  return wide(line);
}

// The system's own search would try the current folder first.
std::filesystem::path program_named(const std::string& name, const std::filesystem::path& folder) {
  if (std::filesystem::path(name).has_parent_path()) return folder / name;
  const std::optional<std::filesystem::path> found = find_on_path(name);
  if (!found) fail("start", name, ERROR_FILE_NOT_FOUND);
  return *found;
}

std::wstring environment_with(const std::string& setting) {
  wchar_t* const own = ::GetEnvironmentStringsW();
  const wchar_t* end = own;
  while (*end != L'\0') end += std::wstring_view(end).size() + 1;
  std::wstring block(static_cast<const wchar_t*>(own), end);
  ::FreeEnvironmentStringsW(own);
  return block + wide(setting) + L'\0';
}

Descriptor new_job() {
  Descriptor job(::CreateJobObjectW(nullptr, nullptr));
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags =
      JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
  if (!job || ::SetInformationJobObject(job.get(), JobObjectExtendedLimitInformation, &limits,
                                        sizeof limits) == 0)
    fail("make", "a job");
  return job;
}

// A child is in its job from its first moment, and inherits these handles and no others.
class StartUp {
 public:
  StartUp(const ChildProcess::Options& options, HANDLE job) : job_(job) {
    const Descriptor nothing =
        owned(::CreateFileW(L"NUL", GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_WRITE, nullptr,
                            OPEN_EXISTING, 0, nullptr));
    STARTUPINFOW& basic = settings.StartupInfo;
    basic.cb = sizeof settings;
    basic.dwFlags = STARTF_USESTDHANDLES;
    basic.hStdInput = pass(nothing.get());
    basic.hStdOutput =
        pass(::GetStdHandle(options.output_to_errors ? STD_ERROR_HANDLE : STD_OUTPUT_HANDLE));
    basic.hStdError = pass(::GetStdHandle(STD_ERROR_HANDLE));
    for (const Descriptor* given : options.inherited)
      handles_setting += fmt::format("{} ", ::HandleToULong(pass(given->get())));

    SIZE_T size = 0;
    ::InitializeProcThreadAttributeList(nullptr, 2, 0, &size);
    attributes_.resize(size);
    auto* const list = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(attributes_.data());
    if (::InitializeProcThreadAttributeList(list, 2, 0, &size) == 0 ||
        !set(list, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, passed_) ||
        !set(list, job_list_attribute, {&job_, 1}))
      fail("prepare", "a child process");
    settings.lpAttributeList = list;
  }
  ~StartUp() { ::DeleteProcThreadAttributeList(settings.lpAttributeList); }
  StartUp(const StartUp&) = delete;
  StartUp& operator=(const StartUp&) = delete;

  STARTUPINFOEXW settings{};
  std::string handles_setting = std::string(handles_variable) + '=';

 private:
  static bool set(LPPROC_THREAD_ATTRIBUTE_LIST list, DWORD_PTR attribute,
                  std::span<HANDLE> handles) {
    return ::UpdateProcThreadAttribute(list, 0, attribute, static_cast<void*>(handles.data()),
                                       handles.size_bytes(), nullptr, nullptr) != 0;
  }

  // Null if this process has no such handle, as may be so of a standard one.
  HANDLE pass(HANDLE handle) {
    HANDLE copy = nullptr;
    if (handle == INVALID_HANDLE_VALUE ||
        ::DuplicateHandle(::GetCurrentProcess(), handle, ::GetCurrentProcess(), &copy, 0, TRUE,
                          DUPLICATE_SAME_ACCESS) == 0)
      return nullptr;
    copies_.emplace_back(copy);
    return passed_.emplace_back(copy);
  }

  HANDLE job_;
  std::vector<Descriptor> copies_;
  std::vector<HANDLE> passed_;
  std::vector<char> attributes_;
};

// The console's events reach every process on it, and are the parent's to act on.
BOOL WINAPI leave_to_parent(DWORD event) {
  if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) ::Sleep(INFINITE);
  return TRUE;
}

std::vector<HANDLE> take_inherited_handles() {
  std::istringstream values(environment_variable(std::string(handles_variable)).value_or(""));
  ::SetEnvironmentVariableW(wide(handles_variable).c_str(), nullptr);
  ::SetConsoleCtrlHandler(leave_to_parent, TRUE);
  std::vector<HANDLE> handles;
  for (ULONG value = 0; values >> value;) handles.push_back(::ULongToHandle(value));
  return handles;
}

}  // namespace

// A kill leaves no trace but the code that the killer chose.
bool Ending::came_from_outside() const {
  const auto status = static_cast<DWORD>(code);
  return status == killed_code || status == stop_process_code || status == STATUS_CONTROL_C_EXIT;
}

std::string Ending::text() const {
  const auto status = static_cast<DWORD>(code);
  if (const std::string_view fault = fault_name(status); !fault.empty())
    return fmt::format("was ended by {} (0x{:08X})", fault, status);
  if (came_from_outside()) return fmt::format("was killed, or exited with code {}", code);
  return code < 0 ? fmt::format("was ended by exception 0x{:08X}", status)
                  : fmt::format("exited with code {}", code);
}

struct ChildProcess::State {
  Descriptor job = new_job();
  Descriptor process;
};

ChildProcess::ChildProcess(const std::vector<std::string>& command, const Options& options)
    : state_(std::make_shared<State>()) {
  const std::filesystem::path program = program_named(command[0], options.folder);
  StartUp start_up(options, state_->job.get());
  std::wstring line = command_line(command);
  std::wstring environment = environment_with(start_up.handles_setting);
  const std::filesystem::path folder =
      std::filesystem::absolute(options.folder.empty() ? "." : options.folder);
  PROCESS_INFORMATION started{};
  if (::CreateProcessW(
          program.c_str(), line.data(), nullptr, nullptr, TRUE,
          EXTENDED_STARTUPINFO_PRESENT | CREATE_UNICODE_ENVIRONMENT | CREATE_NEW_PROCESS_GROUP,
          environment.data(), options.folder.empty() ? nullptr : folder.c_str(),
          &start_up.settings.StartupInfo, &started) == 0)
    fail("start", program);
  const Descriptor thread(started.hThread);
  state_->process = Descriptor(started.hProcess);
  id_ = static_cast<int>(started.dwProcessId);
}

bool ChildProcess::has_ended() const {
  return is_signalled(state_->process);
}

Ending ChildProcess::kill() {
  if (ending_) return *ending_;
  // Asked first, since the kill could replace the code of a process that is on its way out.
  DWORD code = STILL_ACTIVE;
  ::GetExitCodeProcess(state_->process.get(), &code);
  ::TerminateJobObject(state_->job.get(), killed_code);
  ::WaitForSingleObject(state_->process.get(), INFINITE);
  if (code == STILL_ACTIVE) ::GetExitCodeProcess(state_->process.get(), &code);
  return ending_.emplace(Ending{static_cast<int>(code), 0});
}

Descriptor inherited_descriptor(int index) {
  static const std::vector<HANDLE> handles = take_inherited_handles();
  const auto place = static_cast<std::size_t>(index);
  if (place >= handles.size() ||
      ::SetHandleInformation(handles[place], HANDLE_FLAG_INHERIT, 0) == 0)
    fail("find", "the channel to the host", ERROR_INVALID_HANDLE);
  return Descriptor(handles[place]);
}

// The rest of the job ends when the parent lets go of it, or dies.
void kill_own_group() {
  end_process(killed_code);
}

}  // namespace plugbay::platform
