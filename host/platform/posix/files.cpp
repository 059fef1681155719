#include "platform/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>

#include "platform/file_steps.hpp"
#include "platform/posix/errors.hpp"

namespace plugbay::platform {
namespace {

Descriptor open_file(const Path& path, int flags) {
  return Descriptor(retrying([&] { return ::open(path.c_str(), flags | O_CLOEXEC, 0600); }));
}

void write_all(const Descriptor& file, std::string_view content, const Path& path) {
  while (!content.empty()) {
    const ssize_t written =
        retrying([&] { return ::write(file.get(), content.data(), content.size()); });
    if (written < 0) fail("write", path);
    content.remove_prefix(static_cast<std::size_t>(written));
  }
}

// Returns an error number, or zero.
int write_zeros(const Descriptor& file, std::size_t size) {
  static std::array<char, 256U << 10U> zeros;
  while (size > 0) {
    const ssize_t written =
        retrying([&] { return ::write(file.get(), zeros.data(), std::min(size, zeros.size())); });
    if (written < 0) return errno;
    size -= static_cast<std::size_t>(written);
    ::sched_yield();  // an agent that waits for this core must not wait for the whole file
  }
  return 0;
}

// A read lease is refused while the file is open for writing, and holds off a writer who comes
// later. Where leases are not to be had, as on another user's file, it is taken to be finished.
bool lease_for_reading(const Descriptor& file) {
  ::fcntl(file.get(), F_SETSIG, SIGURG);  // the usual notice of a writer, SIGIO, would kill us
  return ::fcntl(file.get(), F_SETLEASE, F_RDLCK) == 0 || errno != EAGAIN;
}

struct flock whole_file() {
  struct flock range{};
  range.l_type = F_WRLCK;
  range.l_whence = SEEK_SET;
  return range;
}

}  // namespace

Descriptor::~Descriptor() {
  if (native_ >= 0) ::close(native_);
}

std::optional<std::string> read_file(const Path& path, std::uint64_t offset, std::size_t limit) {
  const Descriptor file = open_file(path, O_RDONLY);
  if (!file && (errno == ENOENT || errno == ENOTDIR)) return std::nullopt;
  if (!file || (offset > 0 && ::lseek(file.get(), static_cast<off_t>(offset), SEEK_SET) < 0)) {
    fail("read", path);
  }
  return read_in_steps(limit, [&](std::span<char> room) {
    const ssize_t got = retrying([&] { return ::read(file.get(), room.data(), room.size()); });
    if (got < 0) fail("read", path);
    return static_cast<std::size_t>(got);
  });
}

std::optional<std::string> read_finished_file(const Path& path, std::size_t limit) {
  const Descriptor file =
      std::filesystem::is_regular_file(path) ? open_file(path, O_RDONLY) : Descriptor();
  if (file && !lease_for_reading(file)) throw FileBusy();
  return read_file(path, 0, limit);
}

bool is_being_written(const Path& path) {
  const Descriptor file = open_file(path, O_RDONLY | O_NONBLOCK);
  return file && !lease_for_reading(file);
}

std::string fingerprint(const Path& path) {
  struct stat file{};
  if (::stat(path.c_str(), &file) != 0) return {};
  return fmt::format("{} {} {} {}.{} {}.{}", file.st_dev, file.st_ino, file.st_size,
                     file.st_mtim.tv_sec, file.st_mtim.tv_nsec, file.st_ctim.tv_sec,
                     file.st_ctim.tv_nsec);
}

void write_private_file(const Path& path, std::string_view content) {
  const Descriptor file = open_file(path, O_WRONLY | O_CREAT | O_TRUNC);
  if (!file) fail("write", path);
  write_all(file, content, path);
}

void move_over(const Path& from, const Path& to, bool durable) {
  if (::rename(from.c_str(), to.c_str()) != 0) fail("write", to);
  if (durable) sync_to_disk(to.parent_path());
}

void make_private_directory(const Path& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) fail("make the folder", path, error.value());
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) fail("use", path);
  if (status.st_uid != ::geteuid()) fail("use another user's folder", path, EACCES);
  if (::chmod(path.c_str(), 0700) != 0) fail("restrict access to", path);
}

Path make_temporary_directory() {
  std::string pattern = std::filesystem::temp_directory_path() / "plugbay-XXXXXX";
  if (::mkdtemp(pattern.data()) == nullptr) fail("make the folder", pattern);
  return pattern;
}

Descriptor remove_but_hold(const Path& path) {
  Descriptor file = open_file(path, O_RDONLY);
  std::filesystem::remove(path);
  return file;
}

void remove_once_unused(const Path& path) {
  ::unlink(path.c_str());
}

void sync_to_disk(const Path& path) {
  const Descriptor file = open_file(path, O_RDONLY);
  if (!file && errno == ENOENT) return;
  if (!file || retrying([&] { return ::fdatasync(file.get()); }) != 0) fail("sync", path);
}

std::optional<FileLock> FileLock::try_acquire(const Path& path) {
  Descriptor file = open_file(path, O_RDWR | O_CREAT);
  if (!file) fail("open", path);
  struct flock range = whole_file();
  if (::fcntl(file.get(), F_OFD_SETLK, &range) != 0) {
    if (errno == EAGAIN || errno == EACCES) return std::nullopt;
    fail("lock", path);
  }
  write_all(file, note_of_holder(), path);
  return FileLock(std::move(file));
}

bool FileLock::is_held(const Path& path) {
  const Descriptor file = open_file(path, O_RDONLY);
  struct flock range = whole_file();
  return file && ::fcntl(file.get(), F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

MappedFile::MappedFile(const Path& path, std::size_t size, bool prefilled)
    : file_(open_file(path, O_RDWR | O_CREAT | O_EXCL)) {
  if (!file_) fail("create", path);
  int error = EINTR;
  while (error == EINTR) error = ::posix_fallocate(file_.get(), 0, static_cast<off_t>(size));
  if (error == 0 && prefilled) error = write_zeros(file_, size);
  if (error == 0) {
    void* const memory = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), 0);
    if (memory != MAP_FAILED) {
      bytes_ = {static_cast<char*>(memory), size};
      if (prefilled) ::madvise(memory, size, MADV_POPULATE_WRITE);
      return;
    }
    error = errno;
  }
  ::unlink(path.c_str());
  fail("write", path, error);
}

MappedFile::~MappedFile() {
  ::munmap(bytes_.data(), bytes_.size());
}

void MappedFile::truncate(std::size_t size) {
  if (retrying([&] { return ::ftruncate(file_.get(), static_cast<off_t>(size)); }) != 0) {
    fail("shorten", "a journal segment");
  }
}

}  // namespace plugbay::platform
