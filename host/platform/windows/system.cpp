#include "platform/windows/system.hpp"

#include <array>
#include <system_error>

#include "text/text.hpp"

namespace plugbay::platform {
namespace {

// The standard library's category gives its words in the local code page.
class WindowsErrors final : public std::error_category {
 public:
  const char* name() const noexcept override { return "windows"; }
  std::string message(int error) const override { return error_text(static_cast<DWORD>(error)); }
};

}  // namespace

Descriptor::~Descriptor() {
  if (native_ == none) return;
  const DWORD error = ::GetLastError();  // which a caller may be about to report
  ::CloseHandle(native_);
  ::SetLastError(error);
}

std::wstring wide(std::string_view text) {
  std::wstring result(text.size(), L'\0');
  result.resize(::MultiByteToWideChar(CP_UTF8, 0, text.data(), static_cast<int>(text.size()),
                                      result.data(), static_cast<int>(result.size())));
  return result;
}

std::string narrow(std::wstring_view text) {
  std::string result(3 * text.size(), '\0');
  result.resize(::WideCharToMultiByte(CP_UTF8, 0, text.data(), static_cast<int>(text.size()),
                                      result.data(), static_cast<int>(result.size()), nullptr,
                                      nullptr));
  return result;
}

std::wstring long_path(const std::filesystem::path& path) {
  if (path.empty()) return {};
  std::wstring whole = std::filesystem::absolute(path).make_preferred().native();
  if (whole.starts_with(LR"(\\?\)") || whole.starts_with(LR"(\\.\)")) return whole;
  return whole.starts_with(LR"(\\)") ? LR"(\\?\UNC)" + whole.substr(1) : LR"(\\?\)" + whole;
}

std::string error_text(DWORD error) {
  std::array<wchar_t, 512> words{};
  const DWORD size = ::FormatMessageW(
      FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK,
      nullptr, error, 0, words.data(), words.size(), nullptr);
  const std::string said = narrow({words.data(), size});
  return size == 0 ? "error " + std::to_string(error)
                   : said.substr(0, said.find_last_not_of(". \r\n") + 1);
}

void fail(std::string_view doing, const std::filesystem::path& path, DWORD error) {
  static const WindowsErrors category;
  throw std::system_error(static_cast<int>(error), category,
                          "cannot " + std::string(doing) + " " + text::printable(path.string()));
}

void fail(std::string_view doing, const std::filesystem::path& path) {
  fail(doing, path, ::GetLastError());
}

void fail(std::string_view doing, const char* what) {
  const DWORD error = ::GetLastError();
  fail(doing, what, error);
}

Descriptor new_event() {
  Descriptor event(::CreateEventW(nullptr, TRUE, FALSE, nullptr));
  if (!event) fail("make", "an event");
  return event;
}

HMODULE module_at(const void* address) {
  HMODULE module = nullptr;
  ::GetModuleHandleExW(
      GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
      static_cast<const wchar_t*>(address), &module);
  return module;
}

}  // namespace plugbay::platform

// The sleep behind std::this_thread::sleep_for. MinGW's own rounds down to milliseconds, so a short
// one would not even give up the core.
extern "C" int nanosleep(const timespec* request, timespec*) {
  using namespace std::chrono;
  const nanoseconds time = seconds(request->tv_sec) + nanoseconds(request->tv_nsec);
  if (time < 100us) {
    ::SwitchToThread();
  } else {
    ::Sleep(
        static_cast<DWORD>(std::min<std::int64_t>(ceil<milliseconds>(time).count(), INFINITE - 1)));
  }
  return 0;
}
