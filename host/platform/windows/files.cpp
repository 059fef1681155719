#include "platform/files.hpp"

#include <fmt/format.h>

#include <mutex>
#include <thread>
#include <vector>

#include "platform/file_steps.hpp"
#include "platform/windows/open_file.hpp"

extern "C" LONG NTAPI RtlGetLastNtStatus();

namespace plugbay::platform {
namespace {

using namespace std::chrono_literals;

constexpr auto delete_pending = static_cast<LONG>(0xC0000056);
// For a reader, or a virus scanner, to let go of a file that is to be replaced.
constexpr auto time_to_let_go = 10s;

// A lock keeps others from reading its bytes, so these lie far past the content. The holder takes
// both. Only the second is ever tested, so a test cannot turn a would-be holder away.
constexpr DWORD claim_byte = 1U << 30U;
constexpr DWORD sign_byte = claim_byte + 1;

bool lock_byte(const Descriptor& file, DWORD byte, DWORD flags) {
  OVERLAPPED place{};
  place.Offset = byte;
  return ::LockFileEx(file.get(), flags, 0, 1, 0, &place) != 0;
}

void write_all(const Descriptor& file, std::string_view content, const Path& path) {
  for (DWORD written = 0; !content.empty(); content.remove_prefix(written)) {
    if (::WriteFile(file.get(), content.data(), one_step(content.size()), &written, nullptr) == 0)
      fail("write", path);
  }
}

// Returns an error number, or zero.
DWORD make_folder(const Path& path, SECURITY_ATTRIBUTES* access) {
  const auto make = [&]() -> DWORD {
    if (::CreateDirectoryW(long_path(path).c_str(), access) != 0) return 0;
    const DWORD error = ::GetLastError();
    return error == ERROR_ALREADY_EXISTS && std::filesystem::is_directory(path) ? 0 : error;
  };
  const DWORD error = make();
  if (error != ERROR_PATH_NOT_FOUND || !path.has_relative_path()) return error;
  const DWORD parents_error = make_folder(path.parent_path(), nullptr);
  return parents_error != 0 ? parents_error : make();
}

}  // namespace

Descriptor open_file(const Path& path, DWORD access, DWORD disposition, DWORD sharing) {
  SECURITY_ATTRIBUTES* const if_new = disposition == OPEN_EXISTING ? nullptr : owner_only();
  Descriptor file;
  DWORD error = 0;
  {
    const std::wstring name = long_path(path);
    file = owned(::CreateFileW(name.c_str(), access, sharing, if_new, disposition,
                               FILE_ATTRIBUTE_NORMAL, nullptr));
    error = ::GetLastError();
    // A deleted file may keep its name for as long as anyone has it open.
    if (error == ERROR_ACCESS_DENIED && ::RtlGetLastNtStatus() == delete_pending)
      error = ERROR_DELETE_PENDING;
  }
  ::SetLastError(error);
  return file;
}

bool was_missing() {
  const DWORD error = ::GetLastError();
  return error == ERROR_FILE_NOT_FOUND || error == ERROR_PATH_NOT_FOUND ||
         error == ERROR_DELETE_PENDING || error == ERROR_INVALID_NAME;
}

std::string identity(const Descriptor& file) {
  BY_HANDLE_FILE_INFORMATION facts{};
  if (::GetFileInformationByHandle(file.get(), &facts) == 0) return {};
  return fmt::format("{} {} {}", facts.dwVolumeSerialNumber, facts.nFileIndexHigh,
                     facts.nFileIndexLow);
}

std::optional<std::string> read_file(const Path& path, std::uint64_t offset, std::size_t limit) {
  const Descriptor file = open_file(path, GENERIC_READ);
  if (!file && was_missing()) return std::nullopt;
  const LARGE_INTEGER start{.QuadPart = static_cast<LONGLONG>(offset)};
  if (!file || (offset > 0 && ::SetFilePointerEx(file.get(), start, nullptr, FILE_BEGIN) == 0))
    fail("read", path);
  return read_in_steps(limit, [&](std::span<char> room) -> std::size_t {
    DWORD got = 0;
    if (::ReadFile(file.get(), room.data(), one_step(room.size()), &got, nullptr) == 0 &&
        ::GetLastError() != ERROR_BROKEN_PIPE)
      fail("read", path);
    return got;
  });
}

// To keep writers out during the read would make a linker fail, so it looks before and after.
std::optional<std::string> read_finished_file(const Path& path, std::size_t limit) {
  const std::string before = fingerprint(path);
  if (is_being_written(path)) throw FileBusy();
  std::optional<std::string> content = read_file(path, 0, limit);
  if (fingerprint(path) != before) throw FileBusy();
  return content;
}

bool is_being_written(const Path& path) {
  return !open_file(path, GENERIC_READ, OPEN_EXISTING, share_all & ~FILE_SHARE_WRITE) &&
         ::GetLastError() == ERROR_SHARING_VIOLATION;
}

std::string fingerprint(const Path& path) {
  const Descriptor file = open_file(path, FILE_READ_ATTRIBUTES);
  FILE_BASIC_INFO times{};
  LARGE_INTEGER size{};
  if (!file ||
      ::GetFileInformationByHandleEx(file.get(), FileBasicInfo, &times, sizeof times) == 0 ||
      ::GetFileSizeEx(file.get(), &size) == 0)
    return {};
  return fmt::format("{} {} {} {}", identity(file), size.QuadPart, times.LastWriteTime.QuadPart,
                     times.ChangeTime.QuadPart);
}

void write_private_file(const Path& path, std::string_view content) {
  const Descriptor file = open_file(path, GENERIC_WRITE, CREATE_ALWAYS);
  if (!file) fail("write", path);
  write_all(file, content, path);
}

void move_over(const Path& from, const Path& to, bool durable) {
  const std::wstring source = long_path(from);
  const std::wstring target = long_path(to);
  const DWORD flags = MOVEFILE_REPLACE_EXISTING | (durable ? MOVEFILE_WRITE_THROUGH : 0);
  const auto deadline = std::chrono::steady_clock::now() + time_to_let_go;
  while (::MoveFileExW(source.c_str(), target.c_str(), flags) == 0) {
    const DWORD error = ::GetLastError();
    const bool is_open = error == ERROR_ACCESS_DENIED || error == ERROR_SHARING_VIOLATION;
    if (!is_open || std::chrono::steady_clock::now() > deadline) fail("write", to, error);
    std::this_thread::sleep_for(1ms);
  }
}

void make_private_directory(const Path& path) {
  const DWORD error = make_folder(std::filesystem::absolute(path), owner_only());
  if (error != 0) fail("make the folder", path, error);
  if (!is_own_folder(path)) fail("use another user's folder", path, ERROR_ACCESS_DENIED);
  restrict_to_owner(path);
}

Path make_temporary_directory() {
  Path path = std::filesystem::temp_directory_path() / ("plugbay-" + unguessable_name());
  make_private_directory(path);
  return path;
}

// Holding it could keep its name in the folder.
Descriptor remove_but_hold(const Path& path) {
  if (::DeleteFileW(long_path(path).c_str()) == 0 && !was_missing()) fail("remove", path);
  return {};
}

// A library cannot be deleted while any process has it loaded, so each call tries the earlier ones.
void remove_once_unused(const Path& path) {
  static std::mutex mutex;
  static auto* const waiting = std::make_unique<std::vector<std::wstring>>().release();
  const std::lock_guard lock(mutex);
  waiting->push_back(long_path(path));
  std::erase_if(*waiting, [](const std::wstring& name) {
    return ::DeleteFileW(name.c_str()) != 0 || was_missing();
  });
}

// NTFS logs a folder's entries, and flushing a file flushes that log.
void sync_to_disk(const Path& path) {
  if (std::filesystem::is_directory(path)) return;
  const Descriptor file = open_file(path, GENERIC_WRITE);
  if (!file && was_missing()) return;
  if (!file) fail("sync", path);
  flush_view_of(file, path);
  if (::FlushFileBuffers(file.get()) == 0) fail("sync", path);
}

std::optional<FileLock> FileLock::try_acquire(const Path& path) {
  Descriptor file = open_file(path, GENERIC_READ | GENERIC_WRITE, OPEN_ALWAYS);
  if (!file) fail("open", path);
  if (!lock_byte(file, claim_byte, LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY)) {
    if (::GetLastError() == ERROR_LOCK_VIOLATION) return std::nullopt;
    fail("lock", path);
  }
  write_all(file, note_of_holder(), path);
  if (!lock_byte(file, sign_byte, LOCKFILE_EXCLUSIVE_LOCK)) fail("lock", path);
  return FileLock(std::move(file));
}

bool FileLock::is_held(const Path& path) {
  const Descriptor file = open_file(path, GENERIC_READ);
  if (!file) return false;
  if (!lock_byte(file, sign_byte, LOCKFILE_FAIL_IMMEDIATELY)) return true;
  ::UnlockFile(file.get(), sign_byte, 0, 1, 0);
  return false;
}

}  // namespace plugbay::platform
